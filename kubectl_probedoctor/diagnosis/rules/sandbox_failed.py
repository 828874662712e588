"""The node cannot set up the pod's sandbox: its network, or its runtime.

## Evidence
Repeated `FailedCreatePodSandBox` or `NetworkNotReady` events on a pod whose containers have not been created.

## Remedy
Fix what the message names: most often the network plugin, a subnet with no free addresses, or a RuntimeClass that the
node lacks.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote

FAMILY = "Cannot start"
_TIME_TO_RETRY = 30


def check_pod(story: PodStory) -> Answer:
    event = story.last_event("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer", "Pulling")
    if not story.awaits_creation or event is None or event.reason == "Pulling":
        return None
    if story.age < _TIME_TO_RETRY and event.times < 2:
        return None
    is_runtime = "no runtime for" in event.text or "RuntimeHandler" in event.text
    remedy = (
        "use a RuntimeClass that the node has"
        if is_runtime
        else f"fix the network plugin or runtime on {story.node_name}"
    )
    return Supported(
        f"{story.node_name} cannot create the pod's sandbox",
        "confirmed",
        (link("the sandbox is not created, so no container can start", quote(event)),),
        (Remedy(remedy),),
        culprit="" if is_runtime else story.node_name,
        may_clear=story.age < 4 * _TIME_TO_RETRY and not is_runtime,
    )
