"""A volume claim's state: its class, its volume, the pods that use it, and what its provisioner said."""

from collections.abc import Sequence

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kubectl_probedoctor.kube.quantities import parse_quantity

# A cloud makes most disks within a minute, and a provisioner that fails says so.
TIME_TO_MAKE_A_VOLUME = 120


class ClaimState(Struct, frozen=True, eq=False, dict=True):
    facts: Facts
    claim: PersistentVolumeClaim

    @property
    def age(self) -> float:
        return seconds_between(self.claim.metadata.creation_timestamp, self.facts.now) or 0

    @property
    def storage_class(self) -> StorageClass | None:
        return self.facts.get(StorageClass, "", self.claim.spec.storage_class_name)

    @property
    def volume(self) -> PersistentVolume | None:
        return self.facts.get(PersistentVolume, "", self.claim.spec.volume_name)

    @property
    def growth(self) -> str:
        """`from 10Gi to 20Gi`, while it asks for more than it has."""
        has, wants = self.claim.status.capacity.get("storage"), self.claim.spec.resources.requests.get("storage")
        return f"from {has} to {wants}" if 0 < (parse_quantity(has) or 0) < (parse_quantity(wants) or 0) else ""

    @cached_property
    def users(self) -> list[Pod]:
        """A pod that has ended still counts, for as long as it exists."""
        pods = self.facts.select(Pod, self.claim.namespace)
        return [pod for pod in pods if self.claim.name in pod.claim_names]

    @cached_property
    def events(self) -> Sequence[Event]:
        """Without those of an earlier claim of the same name."""
        uid = self.claim.metadata.uid
        return [each for each in self.facts.events_about(self.claim.ref) if not uid or each.about.uid in ("", uid)]

    def last_event(self, *reasons: str) -> Event | None:
        return next((event for event in reversed(self.events) if event.reason in reasons), None)

    @property
    def is_being_provisioned(self) -> bool:
        latest = self.last_event("ExternalProvisioning", "Provisioning")
        if self.claim.status.phase != "Pending" or latest is None or self.last_event("ProvisioningFailed"):
            return False
        return min(self.age, (self.facts.now - latest.first_seen).total_seconds()) < TIME_TO_MAKE_A_VOLUME

    @property
    def waits_for_a_pod(self) -> bool:
        """By design, its volume is made only once a pod that uses it has been given a node."""
        if self.claim.status.phase != "Pending" or self.claim.spec.volume_name:
            return False
        waiting = ("WaitForFirstConsumer", "WaitForPodScheduled")
        latest = self.last_event(*waiting, "ExternalProvisioning", "Provisioning", "ProvisioningFailed")
        if latest:
            return latest.reason in waiting
        return self.storage_class is not None and self.storage_class.volume_binding_mode == "WaitForFirstConsumer"
