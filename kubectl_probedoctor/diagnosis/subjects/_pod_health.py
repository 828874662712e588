"""What to say of pods in which nothing was found."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.objects.base import Conditions
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import PROBE_KINDS, Pod
from kubectl_probedoctor.kube.objects.workload import CronJob, Workload
from kubectl_probedoctor.kube.probes import kill_window
from kubectl_probedoctor.kube.resources import qos_class
from kubectl_probedoctor.report.contract import Note
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.pod import PodState

# A controller writes the first status within a second, unless it is very busy.
_TIME_TO_GET_A_STATUS = 60


def overview_of_pods(cluster: ClusterState, pods: Sequence[Pod], name: str, found: Sequence[Diagnosis]) -> Overview:
    running = [pod for pod in pods if not pod.is_finished]
    return Overview(
        all_well=_describe_health(pods, name),
        starting=describe_start(starting_pods(cluster, pods, found)),
        unknown=without_status(pods, cluster.facts),
        notes=() if found or not running else tuple(_notes_on_health(cluster.of(running[0]))),
    )


def without_status(objects: Iterable[Pod | Workload | Node | None], facts: Facts) -> str:
    """Why they cannot be judged, or nothing. An object that was created just now has no status yet either."""
    for each in objects:
        # A CronJob has none until its first run.
        if each is None or isinstance(each, CronJob) or each.status != _blank(type(each.status)):
            continue
        age = seconds_between(each.metadata.creation_timestamp, facts.now)
        if isinstance(each, Pod) or age is None or age > _TIME_TO_GET_A_STATUS:
            return f"{each.ref} has no status: it was saved without one, or no controller has seen it"
    return ""


@cache
def _blank(shape: type[Conditions]) -> Conditions:
    return shape()


def starting_pods(cluster: ClusterState, pods: Sequence[Pod], found: Iterable[Diagnosis]) -> list[PodState]:
    """Those that are not failing, and not yet up either."""
    failing = {id(each.subject.object) for each in found if each.active}
    unsure = (cluster.of(pod) for pod in cluster.to_examine(pods) if id(pod) not in failing)
    return [
        state
        for state in unsure
        if not (state.has_left or state.is_partly_done or state.node.is_retired)
        and (not state.pod.is_ready or any(map(_has_yet_to_pass, state.containers)))
    ]


def describe_start(starting: Sequence[PodState]) -> str:
    if not starting:
        return ""
    if len(starting) > 1:
        return f"{len(starting)} pods are still starting, within their start-up budget"
    state = starting[0]
    return f"{state.pod.ref} is still starting: {format_duration(state.age)} old, and within its start-up budget"


def _describe_health(pods: Sequence[Pod], name: str) -> str:
    live = [pod for pod in pods if pod.is_live]
    restarts = count(sum(pod.restarts for pod in live), "restart")
    if len(pods) == 1 and name == str(pods[0].ref):
        if pods[0].is_deleted:
            return f"{name} is being stopped"
        return f"{name} is Ready, with {restarts}" if live else f"{name} has finished its work"
    if live:
        return f"{name}: {count(len(live), 'pod')}, all Ready, with {restarts}"
    return f"{name}: its pods have finished or are being stopped" if pods else f"{name} has no pods"


def _notes_on_health(state: PodState) -> Iterator[Note]:
    if state.has_left:
        return
    unprobed = [each.name for each in state.pod.spec.containers if not any(map(each.probe, PROBE_KINDS))]
    if unprobed:
        yield Note(
            "probes", f"{listed(f'`{name}`' for name in unprobed)} has no probes, so Ready means only that it runs"
        )
    elif not state.pod.is_ready and (failures := [event for event in state.events if event.reason == "Unhealthy"]):
        yield Note("probes", f'"{failures[-1].text}"')
    else:
        yield Note("QoS", qos_class(state.pod))


def _has_yet_to_pass(container: ContainerState) -> bool:
    """With no readiness probe it counts as ready at once, though liveness may be about to kill it."""
    liveness = container.spec.liveness_probe
    if liveness is None or container.spec.readiness_probe or container.spec.startup_probe or container.age is None:
        return False
    is_failing = any(container.happened_in_current_run(each.event) for each in container.failures_of("liveness"))
    return is_failing and container.age <= kill_window(liveness, container.pod.spec, timing_out=True).latest
