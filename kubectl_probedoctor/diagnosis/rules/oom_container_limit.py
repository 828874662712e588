"""The kernel killed a process in the container when it reached its memory limit.

## Evidence
The reason `OOMKilled`, whatever the exit code, on a container with a memory limit, and no OOM on the node as a whole.

## Remedy
Raise the limit. If it is reached again after a longer run, the app leaks, and a higher limit only buys time.
"""

from kubectl_probedoctor.diagnosis.advice import change_resource, offer
from kubectl_probedoctor.diagnosis.answers import Answer, Refuted, Remedy, Supported, link
from kubectl_probedoctor.model.quantities import MEBIBYTE, format_memory
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.resources import heap_flag, limit, request
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote

FAMILY = "Resources"


def check_container(container: ContainerStory) -> Answer:
    death, pod_level = container.death, container.pod.spec.resources
    if death is None:
        return None
    if death.reason != "OOMKilled" and "OOM-killed" not in death.message:
        is_suspected = death.exit_code in (137, 143) or container.kill is not None
        return Refuted(f"the reason is {death.reason or 'not given'}, not OOMKilled") if is_suspected else None
    own = limit(container.resources, "memory")
    allowed = own or (limit(pod_level, "memory") if pod_level else 0)
    if not allowed:
        return Refuted("it has no memory limit")
    heap = heap_flag(container.spec)
    too_big = (
        Evidence(f"{heap[0]} lets the heap alone outgrow the limit", "pod spec")
        if heap and heap[1] >= allowed
        else None
    )
    return Supported(
        f"{container.title} is OOM-killed at its memory limit of {format_memory(allowed)}",
        "confirmed",
        (
            link(
                f"it needs more than its limit of {format_memory(allowed)}, and the kernel kills it",
                container.exit_evidence,
                Evidence(f'"{death.message.strip()}"', "pod status") if death.reason != "OOMKilled" else None,
                too_big,
            ),
        ),
        (_raise_limit(container, own, heap[1] if heap else 0),),
        may_clear=container.status.restart_count < 1,
    )


def check_pod(story: PodStory) -> Answer:
    event = story.last_event("FailedCreatePodSandBox")
    if not story.awaits_creation or event is None or "OOM-killed" not in event.text:
        return None
    return Supported(
        f"the memory limit of {story.family.owner.ref} is too low for the pod even to start",
        "likely",
        (link("the runtime is OOM-killed while it sets the pod up", quote(event)),),
        (Remedy("raise the memory limit, and check its unit: `128m` is an eighth of a byte, `128Mi` is meant"),),
    )


def _raise_limit(container: ContainerStory, own: float, heap: float) -> Remedy:
    if not own:
        return Remedy("raise the pod's memory limit")
    raised = format_memory(max(2 * own, 1.5 * heap, 128 * MEBIBYTE))
    asked = request(container.resources, "memory")
    # A request that equals the limit goes up with it, so that the QoS class stays.
    amounts = {"limits": raised} | ({"requests": raised} if asked == own else {})
    basis = "twice the limit, at least 128Mi, and above any heap flag; a killed container does not show what it needs"
    return offer(
        f"raise the memory limit to {raised}", change_resource(container, "memory", basis, guessed=True, **amounts)
    )
