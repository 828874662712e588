"""The pod refers to a Secret, a ConfigMap or a key that does not exist.

## Evidence
`CreateContainerConfigError`, or a `FailedMount` event that says the object is not found. The kubelet reports a
`runAsNonRoot` pod with a root image in the same way. Secrets themselves are never read.

## Remedy
Create the object in the pod's namespace, or correct the reference. The kubelet retries by itself.
"""

import re

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote, quote_status

FAMILY = "Cannot start"
_MISSING = re.compile(
    r"""(secret|configmap)s? "[^"]*" not found|couldn't find key \S+ in \w+ \S+|references non-existent \w+ key: \S+""",
    re.I,
)
# An operator may still be about to create it.
_TIME_TO_APPEAR = 30


def check_container(container: ContainerStory) -> Answer:
    blocked = container.blocked
    if blocked is None or blocked.reason != "CreateContainerConfigError":
        return None
    said = quote_status(blocked)
    if missing := _MISSING.search(blocked.message):
        return _missing(container.story, missing[0], said)
    if "subPath" in blocked.message:
        return None
    is_root = "runAsNonRoot" in blocked.message
    return Supported(
        f"{container.title} "
        + ("must not run as root, and no other user is set" if is_root else "cannot be configured"),
        "confirmed",
        (link("the kubelet refuses to create the container", said),),
        (Remedy("set a numeric runAsUser" if is_root else "correct the setting that the message names"),),
        may_clear=container.story.age < _TIME_TO_APPEAR,
    )


def check_pod(story: PodStory) -> Answer:
    if not story.awaits_creation:
        return None
    for event in reversed(story.events):
        if event.reason == "FailedMount" and (missing := _MISSING.search(event.text)):
            return _missing(story, missing[0], quote(event))
    return None


def _missing(story: PodStory, what: str, said: Evidence) -> Supported:
    return Supported(
        f"configuration is missing: {what}",
        "confirmed",
        (link("the pod refers to configuration that does not exist, so the container is not created", said),),
        (Remedy(f"create it in namespace {story.pod.namespace}, or correct the reference"),),
        culprit=f"{story.pod.namespace} {what}",
        may_clear=story.age < _TIME_TO_APPEAR,
    )
