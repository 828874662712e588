"""The fixes for a node that is crowded with boots, each with the link that it breaks."""

from collections.abc import Iterator

from kubectl_probedoctor.diagnosis.advice import (
    STARTUP_PERIOD,
    attempts_for,
    change_resource,
    offer,
    startup_probe_change,
)
from kubectl_probedoctor.diagnosis.answers import Remedy, SpecChange
from kubectl_probedoctor.diagnosis.skew.crowd import Crowd
from kubectl_probedoctor.diagnosis.undo import undo_rollouts
from kubectl_probedoctor.model.quantities import format_cpu
from kubectl_probedoctor.model.resources import limit
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.times import format_duration

_SHORTEST_BUDGET = 300
_LONGEST_BUDGET = 1800


def overpack_remedies(crowd: Crowd, links: list[str], is_jvm: bool) -> Iterator[Remedy]:
    """`links` names the chain's links in order. The probe's kill comes after them."""

    def breaking(*names: str) -> tuple[int, ...]:
        return tuple(index for index, name in enumerate([*links, "kill"]) if name in names)

    failing = (victim.story for victim in crowd.suspect.victims if victim.story and victim.active)
    if undo := undo_rollouts(failing, breaking("contention")):
        yield undo
    if crowd.are_booting:
        yield _startup_probes(crowd, breaking("kill"))
    yield _requests(crowd, breaking("request") or breaking("placement", "starvation"))
    yield _spreading(crowd, breaking("placement") or breaking("contention"))
    if crowd.are_booting:
        yield Remedy("roll out in waves", breaks=breaking("contention"))
    if crowd.are_booting and not all(limit(each.spec.resources, "cpu") for each in crowd.containers):
        cap = "cap the boot with a CPU limit" + (", and fix -XX:ActiveProcessorCount" if is_jvm else "")
        yield Remedy(cap, breaks=breaking("contention", "starvation"))


def _startup_probes(crowd: Crowd, breaks: tuple[int, ...]) -> Remedy:
    seconds, basis = float(_SHORTEST_BUDGET), "no finished boot was seen"
    if crowd.quickest_boot:
        pod, boot = crowd.quickest_boot
        seconds = min(max(boot * len(crowd.arrivals), _SHORTEST_BUDGET), _LONGEST_BUDGET)
        basis = (
            f"a boot took {format_duration(boot)} on {pod.spec.node_name}, and {len(crowd.arrivals)} share this node;"
            f" never less than {format_duration(_SHORTEST_BUDGET)}"
        )
    changes = (startup_probe_change(each, seconds, basis, guessed=not crowd.quickest_boot) for each in crowd.containers)
    has_one = crowd.containers[0].spec.startup_probe is not None
    summary = f"add a startupProbe ({STARTUP_PERIOD}s × {attempts_for(seconds)})"
    return offer(
        f"let the startupProbe allow {format_duration(seconds)}" if has_one else summary, *changes, breaks=breaks
    )


def _requests(crowd: Crowd, breaks: tuple[int, ...]) -> Remedy:
    if not crowd.lowered_requests:
        return Remedy(f"size the CPU request for {'the boot' if crowd.are_booting else 'the load'}", breaks=breaks)
    changes = (_restored(each.container, each.before, each.revisions) for each in crowd.lowered_requests)
    return offer(
        f"size the CPU request for the boot: it was {format_cpu(crowd.lowered_requests[0].before)}",
        *changes,
        breaks=breaks,
    )


def _restored(container: ContainerStory, cores: float, revisions: str) -> SpecChange:
    amounts, basis = {"requests": format_cpu(cores)}, f"the request before {revisions}"
    if 0 < limit(container.spec.resources, "cpu") < cores:
        amounts["limits"] = amounts["requests"]
        basis += "; the limit may not be below it"
    return change_resource(container, "cpu", basis, guessed=False, **amounts)


def _spreading(crowd: Crowd, breaks: tuple[int, ...]) -> Remedy:
    """One replica has nothing to be spread from, so the constraint counts all pods with a common label."""
    stories = [each.story for each in crowd.containers if each.story.family.workload and not each.pod.spec.is_spread]
    labels = [set(workload.template.metadata.labels) for story in stories if (workload := story.family.workload)]
    common = sorted(set.intersection(*labels)) if labels else []
    if not common:
        return Remedy("spread the pods over nodes", breaks=breaks)
    constraint = {
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": {"matchExpressions": [{"key": common[0], "operator": "Exists"}]},
    }
    basis = f"all these workloads have the label `{common[0]}`, so they are spread as one group"
    changes = (SpecChange(story, "spread", {"topologySpreadConstraints": [constraint]}, basis) for story in stories)
    return offer("spread the pods over nodes", *changes, breaks=breaks)
