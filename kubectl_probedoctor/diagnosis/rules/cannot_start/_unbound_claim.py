"""Why a claim has no volume. Its events say little, so its class and the volumes on offer are read too."""

from collections.abc import Iterator
from typing import NamedTuple

from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.rules._may_clear import TIME_TO_RETRY
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kubectl_probedoctor.kube.quantities import parse_quantity
from kubectl_probedoctor.kube.selectors import matches
from kubectl_probedoctor.report.contract import Confidence, Evidence
from kubectl_probedoctor.state.claims import TIME_TO_MAKE_A_VOLUME, ClaimState
from kubectl_probedoctor.state.provisioning import TIME_TO_ANSWER
from kubectl_probedoctor.state.runs import quote


class Unbound(NamedTuple):
    why: str
    remedy: str
    evidence: tuple[Evidence, ...]
    confidence: Confidence = "confirmed"
    command: str | None = None


def why_unbound(state: ClaimState) -> Unbound | None:
    """None while it waits by design, or may still get its volume."""
    facts, spec = state.facts, state.claim.spec
    name = spec.storage_class_name
    # kubernetes/kubernetes pkg/controller/volume/persistentvolume/pv_controller.go, and the external provisioners.
    event = state.last_event("ProvisioningFailed", "FailedBinding", "VolumeMismatch") or state.last_event(
        "ExternalProvisioning", "Provisioning"
    )
    told = (quote(event),) if event else ()
    if spec.volume_name:
        return _named_volume(state, told)
    is_static = not name or (state.storage_class is not None and not state.storage_class.makes_volumes)
    is_said_missing = event and f'"{name}" not found' in event.text and state.storage_class is None
    if name and (is_said_missing or facts.is_absent(Ref(StorageClass.kind, "", name))):
        # Volumes that are made by hand may share the name of a class that was never created.
        if any(
            each.spec.storage_class_name == name for each in facts.select(PersistentVolume) if not each.spec.claim_ref
        ):
            return _no_volume_fits(state, told)
        remedy = f"create the class, or create the claim again with {_classes(state)}"
        missing = Evidence(f"its storageClassName is {name}", "claim")
        return _retained(state, told) or Unbound(f"there is no StorageClass `{name}`", remedy, (*told, missing))
    if state.waits_for_a_pod:
        refusals = (pod.status.condition("PodScheduled") for pod in state.users if is_static)
        if not any(each and "available persistent volumes" in each.message for each in refusals):
            return None
    if is_static or (event and "no-provisioner" in event.text):
        return _no_volume_fits(state, told)
    provisioner = f"`{state.storage_class.provisioner}`" if state.storage_class else f"of class `{name}`"
    if event and event.reason == "ProvisioningFailed":
        why = f"the provisioner {provisioner} fails"
        return Unbound(why, "correct what the provisioner's error names", told) if state.age > TIME_TO_RETRY else None
    if state.age < TIME_TO_MAKE_A_VOLUME or state.is_being_provisioned:
        return None
    waited = Evidence(f"it is Pending, of class {name}, and no provisioner has reported an error", "claim")
    remedy = f"install or restore the provisioner {provisioner}"
    return Unbound(f"the provisioner {provisioner} does not answer", remedy, (*told, waited), "likely")


def _named_volume(state: ClaimState, told: tuple[Evidence, ...]) -> Unbound | None:
    claim, volume = state.claim, state.volume
    ref = Ref(PersistentVolume.kind, "", claim.spec.volume_name)
    named = Evidence(f"it is {claim.status.phase}, and its volumeName is {ref.name}", "claim")
    if claim.status.phase == "Lost" or state.facts.is_absent(ref):
        why = f"{ref} is now another claim's" if volume else f"{ref} does not exist"
        return Unbound(why, f"create {ref} again over the same disk, or correct volumeName", (named, *told))
    if retained := _retained(state, told):
        return retained
    if volume and (faults := listed(_misfits(volume, claim))):
        return Unbound(f"{ref} {faults}", "create the claim again, so that it fits a free volume", (named, *told))
    if state.age < TIME_TO_ANSWER:
        return None
    return Unbound(f"it is not bound to {ref}", "make the claim fit the volume", (named, *told), "likely")


def _retained(state: ClaimState, told: tuple[Evidence, ...]) -> Unbound | None:
    claim = state.claim
    for volume in state.facts.select(PersistentVolume):
        held = volume.spec.claim_ref
        is_meant = held and (held.namespace, held.name) == (claim.namespace, claim.name)
        if volume.status.phase == "Released" and (
            volume.name == claim.spec.volume_name if claim.spec.volume_name else is_meant
        ):
            stale = Evidence(
                f"{volume.ref} is Released: its claimRef has the uid of a claim that was deleted", "volume"
            )
            body = f'{{"spec":{{"claimRef":{{"namespace":"{claim.namespace}","name":"{claim.name}","uid":null}}}}}}'
            command = state.facts.origin.kubectl("patch", volume.ref, "--type=merge", "-p", body)
            remedy = f"to use the old data, give {volume.ref} to the new claim"
            why = f"{volume.ref} is Released, and still kept for a claim that was deleted"
            return Unbound(why, remedy, (stale, *told), command=command)
    return None


def _no_volume_fits(state: ClaimState, told: tuple[Evidence, ...]) -> Unbound | None:
    if retained := _retained(state, told):
        return retained
    if state.age < TIME_TO_RETRY:
        return None
    claim, name = state.claim, state.claim.spec.storage_class_name
    volumes = [each for each in state.facts.select(PersistentVolume) if each.spec.storage_class_name == name]
    volumes.sort(key=lambda each: each.status.phase != "Available")
    offers = [
        Evidence(
            f"{each.ref} {listed(_misfits(each, claim)) or 'fits, but not on a node that the pod may use'}", "volumes"
        )
        for each in volumes[:3]
    ]
    wanted = f"{claim.spec.resources.requests.get('storage')} and {listed(claim.spec.access_modes)}"
    asks = Evidence(f"it asks for {wanted}, of class {name or 'none'}", "claim")
    confidence: Confidence = "confirmed" if state.facts.knows(Listing(PersistentVolume.kind)) else "likely"
    if not name and not any(each.status.phase == "Available" for each in volumes):
        remedy = f"mark a StorageClass as the default, or create the claim again with {_classes(state)}"
        return Unbound("it names no StorageClass, and got no default one", remedy, (*told, asks), confidence)
    why = "no free volume fits it, and none is made by itself"
    return Unbound(why, f"create a volume with {wanted}, or change the claim", (*offers, asks, *told), confidence)


def _misfits(volume: PersistentVolume, claim: PersistentVolumeClaim) -> Iterator[str]:
    has, wants, held = volume.spec, claim.spec, volume.spec.claim_ref
    size, asked = has.capacity.get("storage"), wants.resources.requests.get("storage")
    if held and (held.namespace, held.name) != (claim.namespace, claim.name):
        yield f"is {volume.status.phase}, and belongs to the claim {held.namespace}/{held.name}"
    if (parse_quantity(size) or 0) < (parse_quantity(asked) or 0):
        yield f"has {size}, not {asked}"
    if not set(wants.access_modes) <= set(has.access_modes):
        yield f"offers {listed(has.access_modes)}, not {listed(wants.access_modes)}"
    if has.volume_mode != wants.volume_mode:
        yield f"has the volumeMode {has.volume_mode}"
    if has.storage_class_name != wants.storage_class_name:
        yield f"is of class {has.storage_class_name or 'none'}, not {wants.storage_class_name or 'none'}"
    if not matches(wants.selector, volume.metadata.labels):
        yield "lacks the labels that the claim selects"


def _classes(state: ClaimState) -> str:
    names = listed(f"`{each.name}`" for each in state.facts.select(StorageClass))
    return f"one of those that exist: {names}" if names else "a class that exists"
