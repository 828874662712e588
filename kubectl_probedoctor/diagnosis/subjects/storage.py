"""A claim works if it is bound, or waits by design. A volume and a class work if their claims do."""

from collections.abc import Iterable, Sequence

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.diagnosis.engine.answers import Edge
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kubectl_probedoctor.state.claims import ClaimState
from kubectl_probedoctor.state.cluster import ClusterState

_OF_THE_VOLUME = ("volume-unavailable", "volume-full")


class ClaimSubject(Subject[PersistentVolumeClaim]):
    made_from = (PersistentVolumeClaim,)

    @cached_property
    def state(self) -> ClaimState:
        return ClaimState(self.facts, self.object)

    def members(self) -> Iterable[Edge]:
        """A bound volume shows its faults only in the pods that use it."""
        is_waiting = self.state.waits_for_a_pod

        def matters(diagnosis: Diagnosis) -> bool:
            return diagnosis.active and (is_waiting or diagnosis.cause.id in _OF_THE_VOLUME)

        # With a fault of its own it is where the chains of its pods end.
        users = () if self.walk.own(self) else self.cluster.to_examine(self.state.users)
        return [Edge(pod, only=matters) for pod in users]

    @property
    def is_outage(self) -> bool:
        return False

    def symptom(self, diagnosis: Diagnosis) -> str:
        if self.object.metadata.deletion_timestamp:
            return f"{self.ref} cannot be deleted"
        is_bound = self.object.status.phase == "Bound"
        return f"{self.ref} does not grow" if is_bound else f"{self.ref} has no volume, so no pod can use it"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        claim = self.object
        if claim.status.phase == "Bound":
            return Overview(
                all_well=f"{self.ref} is bound to {claim.spec.volume_name}; how full it is was not checked",
                starting=f"{self.ref} is bound, and has not yet grown {self.state.growth}" if self.state.growth else "",
            )
        if self.state.waits_for_a_pod and not self.state.users:
            return Overview(all_well=f"{self.ref} is Pending by design: its class waits for the first pod that uses it")
        return Overview(
            starting=f"{self.ref} is still waiting for its volume",
            unknown="" if claim.status.phase else f"{self.ref} has no status: it was not read from a cluster",
        )


class VolumeSubject(Subject[PersistentVolume]):
    made_from = (PersistentVolume,)

    def members(self) -> Iterable[Edge]:
        """A claim of the same name may be waiting in vain for a volume that is Released."""
        held = self.object.spec.claim_ref
        claim = self.facts.get(PersistentVolumeClaim, held.namespace, held.name) if held else None
        is_its_own = claim is not None and claim.spec.volume_name in ("", self.ref.name)
        return [Edge(claim)] if is_its_own else []

    @property
    def is_outage(self) -> bool:
        return False

    def symptom(self, diagnosis: Diagnosis) -> str:
        return f"{self.ref} cannot be " + ("deleted" if self.object.metadata.deletion_timestamp else "used")

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        phase = self.object.status.phase
        is_settled = phase in ("Bound", "Available", "Released", "Failed")
        return Overview(
            all_well=f"{self.ref} is {phase}", starting="" if is_settled else f"{self.ref} is not yet ready"
        )


class StorageClassSubject(Subject[StorageClass]):
    made_from = (StorageClass,)

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        return ()

    @cached_property
    def _claims(self) -> list[PersistentVolumeClaim]:
        return [
            each for each in self.facts.select(PersistentVolumeClaim) if each.spec.storage_class_name == self.ref.name
        ]

    def members(self) -> Iterable[Edge]:
        return [Edge(each) for each in self._claims if each.status.phase != "Bound"]

    def symptom(self, diagnosis: Diagnosis) -> str:
        return f"{self.ref} gives no volumes"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        return Overview(
            all_well=f"{self.ref} has {count(len(self._claims), 'claim')}, and none is stuck",
            unknown=self.facts.require(Listing(PersistentVolumeClaim.kind)),
        )
