"""A volume of the pod cannot be bound, attached or mounted.

## Evidence
The scheduler names a claim that is missing or unbound, or the kubelet reports `FailedMount` or `FailedAttachVolume`.

## Remedy
Create or bind the claim. For `Multi-Attach`, the volume is still held by a pod on another node: end that pod, and use
the `Recreate` strategy for a volume that only one node may have.
"""

import re
from collections.abc import Iterator

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.objects.cluster import PersistentVolumeClaim
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote

FAMILY = "Cannot start"
_CLAIM = re.compile(
    r'persistentvolumeclaim "[^"]*"[\w ]*|unbound immediate PersistentVolumeClaims|volume node affinity conflict'
    r"|didn't find available persistent volumes to bind|didn't match PersistentVolume's node affinity|binding volumes",
    re.I,
)
_MOUNT_AT_START = re.compile(r"error mounting|failed to prepare subPath|failed to create subPath")
_TIME_TO_PROVISION = 60


def check_pod(story: PodStory) -> Answer:
    refusal = story.scheduling_refusal
    if refusal and (claim := _CLAIM.search(refusal.text)):
        remedy = "give the claim a StorageClass that can provision it where the pod can run"
        if "not found" in claim[0]:
            remedy = "create the claim, or correct its name"
        return _unavailable(story, f"its volume cannot be bound: {claim[0]}", remedy, refusal, *_claims(story))
    events = [each for each in story.events if each.reason in ("FailedMount", "FailedAttachVolume", "FailedMapVolume")]
    if not story.awaits_creation or not events or story.last_event("Pulling", "FailedCreatePodSandBox"):
        return None
    if story.age < _TIME_TO_PROVISION and sum(each.times for each in events) < 4:
        return None
    # The kubelet's summary of all unmounted volumes says less than the error about one of them.
    event = max(events, key=lambda each: (not each.text.startswith("Unable to attach or mount"), each.last_seen))
    if "Multi-Attach" in event.text:
        return _unavailable(
            story, "its volume is still attached to another node", "end the pod that holds the volume", quote(event)
        )
    return _unavailable(story, "its volume cannot be mounted", "fix the volume that the message names", quote(event))


def check_container(container: ContainerStory) -> Answer:
    state = container.death or container.blocked
    if state is None or container.own_exit or not _MOUNT_AT_START.search(state.message):
        return None
    said = Evidence(f'{state.reason}: "{state.message.strip()}"', "pod status")
    return _unavailable(
        container.story, "a volume cannot be mounted at its path", "correct the mountPath or subPath", said
    )


def _claims(story: PodStory) -> Iterator[Evidence]:
    for volume in story.pod.spec.volumes:
        source = volume.persistent_volume_claim
        claim = story.facts.get(PersistentVolumeClaim, story.pod.namespace, source.claim_name) if source else None
        if claim and claim.status.phase != "Bound":
            yield Evidence(
                f"claim {claim.name} is {claim.status.phase}, of class {claim.spec.storage_class_name or 'none'}",
                "claim",
            )


def _unavailable(story: PodStory, what: str, remedy: str, *evidence: Evidence) -> Supported:
    return Supported(
        f"the pod cannot start: {what}",
        "confirmed",
        (link(what, *evidence),),
        (Remedy(remedy),),
        may_clear=story.age < (_TIME_TO_PROVISION / 2 if "not found" in what else 3 * _TIME_TO_PROVISION),
    )
