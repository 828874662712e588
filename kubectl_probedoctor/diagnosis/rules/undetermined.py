"""Something is failing, and the facts at hand fit no cause well enough to name it.

## Evidence
What is known, and what was ruled out. Most often the events have expired, or could not be read.

## Remedy
Run the check that the report names, or run the diagnosis again just after the next failure, while its events exist.
"""

from kubectl_probedoctor.diagnosis.advice import ask_node, call_probe, kubectl
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Supported, link
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote, quote_status
from kubectl_probedoctor.model.story.trouble import STABLE_AFTER, Trouble
from kubectl_probedoctor.model.times import format_duration, seconds_between

FAMILY = "None fits"
_TIME_TO_CREATE = 120
_TIME_TO_PULL = 900


def check_container(container: ContainerStory) -> Answer:
    if not container.is_overdue:
        return None
    probing, blocked = container.probing, container.blocked
    if blocked:
        return _refused_by_the_runtime(container, quote_status(blocked))
    if container.trouble is Trouble.ENDED:
        what, state = (
            f"was killed by its {probing.kind} probe"
            if probing
            else "restarted"
            if container.status.restart_count
            else "ended",
            container.exit_evidence,
        )
    else:
        what, state = "is not ready", Evidence(f"it has run for {format_duration(container.age or 0)}", "pod status")
    known = [state, container.deciding_words]
    if probing:
        known += probing.failure_evidence or [Evidence(f"no event says how {probing.target} fails", "events")]
    check = call_probe(container, probing, "see how it fails") if probing else None
    return _undetermined(
        container.story,
        f"{container.title} {what}",
        known,
        check,
        starvable=probing is not None and probing.failure is None,
    )


def check_pod(story: PodStory) -> Answer:
    status = story.pod.status
    if status.phase == "Failed" and not story.pod.is_deleted and not any(each.death for each in story.containers):
        return _undetermined(
            story,
            "the pod failed",
            [Evidence(f"phase Failed: {status.reason} {status.message}".strip(": "), "pod status")],
        )
    if (
        story.has_left
        or story.pod.is_ready
        or not status.phase
        or any(each.trouble and not each.is_over for each in story.containers)
    ):
        return None
    latest = story.events[-1] if story.events else None
    waited = seconds_between(story.last_sign_of_trouble, story.facts.now) or 0
    if waited < (_TIME_TO_PULL if latest and latest.reason == "Pulling" else _TIME_TO_CREATE):
        return None
    what = (
        "has not been scheduled"
        if not story.node_name
        else "has not started"
        if status.phase == "Pending"
        else "is not Ready"
    )
    state = Evidence(f"it has been {status.phase}, and unchanged, for {format_duration(waited)}", "pod status")
    return _undetermined(story, f"the pod {what}", [state, quote(latest) if latest else None])


def check_workload(family: Family) -> Answer:
    progress = family.workload.status.condition("Progressing") if family.workload else None
    if progress is None or progress.status != "False":
        return None
    command = family.facts.origin.kubectl("describe", family.owner.ref, namespace=family.owner.namespace)
    return Supported(
        f"the rollout of {family.owner.ref} has stalled, for a reason that the facts do not show",
        "possible",
        (link("it makes no progress", Evidence(f'{progress.reason}: "{progress.message}"', "status")),),
        (),
        Check("see what its controller reports", command),
    )


def _refused_by_the_runtime(container: ContainerStory, said: Evidence) -> Supported:
    story = container.story
    return Supported(
        f"{story.node_name} cannot start {container.title}, with an error that fits no known cause",
        "possible",
        (link("the container is not started", said, container.deciding_words),),
        (),
        ask_node(story, "see whether the node is at fault: if it is well, the error lies in the pod's spec or image"),
        may_clear=story.age < STABLE_AFTER,
    )


def _undetermined(
    story: PodStory, what: str, known: list[Evidence | None], check: Check | None = None, *, starvable: bool = False
) -> Supported:
    watch = kubectl(story, "events", "--for", story.pod.ref, "--watch")
    return Supported(
        f"{what}, for a reason that the facts do not show",
        "possible",
        (link(what, *known),),
        (),
        check if check and check.command else Check("watch for the pod's next event", watch),
        starvable=starvable,
        may_clear=story.age < STABLE_AFTER,
    )
