"""An object of a kind that has no subject of its own. It works if it says so, and if what it owns works."""

from collections.abc import Iterable, Sequence

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.diagnosis.engine.answers import Edge, link
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.objects.autoscaler import HorizontalPodAutoscaler
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.custom import CustomResource
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.owners import direct_owner
from kubectl_probedoctor.state.relatives import (
    are_sisters,
    custom_kinds,
    deployed_by,
    needs_of,
    objects_of,
    parts_of,
    steps_of,
)
from kubectl_probedoctor.state.standing import Standing, ended_at, standing_of

# Each kind is a request, and a cloud provider's operator adds hundreds.
MOST_KINDS_SCANNED = 40


class CustomSubject(Subject[KubeObject]):
    made_from = (KubeObject,)

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        """One that another owns may be an earlier attempt, so it counts only on the way down from its owner."""
        facts = cluster.facts
        kinds = kinds_to_scan(facts, scope)[:MOST_KINDS_SCANNED]
        found = (each for kind in kinds for each in objects_of(kind, scope.namespace, facts) if scope.holds(each))
        return [each for each in found if each.metadata.deletion_timestamp or _is_worth_a_look(each, cluster)]

    @cached_property
    def standing(self) -> Standing:
        found = self.object
        return standing_of(found, self.facts.now) if isinstance(found, CustomResource) else Standing("silent")

    @property
    def words(self) -> Evidence:
        return Evidence(str(self.standing), f"status of {self.ref}")

    @cached_property
    def below(self) -> list[KubeObject]:
        """Where the reason lies, if it is not well."""
        found, facts = self.object, self.facts
        if not isinstance(found, CustomResource):
            return []
        return [*steps_of(found, facts), *needs_of(found, facts), *parts_of(found, facts), *deployed_by(found, facts)]

    def members(self) -> Iterable[Edge]:
        if not isinstance(found := self.object, CustomResource) or not found.namespace:
            return ()
        scalers = self.facts.select(HorizontalPodAutoscaler, found.namespace)
        parts = (*parts_of(found, self.facts), *(each for each in scalers if direct_owner(each) == self.ref))
        return [Edge(each, only=lambda diagnosis: diagnosis.active) for each in parts]

    def depends_on(self) -> Iterable[Edge]:
        if self.standing.mood != "working":
            return ()
        waits = (link(f"{self.ref} waits for it", self.words),)
        # A step that has ended in failure belongs to an earlier attempt, or its owner would have failed too.
        going_on = (each for each in self.below if not (isinstance(each, CustomResource) and _has_ended(each)))
        return [Edge(each, waits, only=lambda diagnosis: not diagnosis.may_be_intended) for each in going_on]

    def symptom(self, diagnosis: Diagnosis) -> str:
        if self.object.metadata.deletion_timestamp:
            return f"{self.ref} cannot be deleted"
        if self.standing.is_partial:
            return f"{self.ref} works only in part"
        return f"{self.ref} is paused" if self.standing.mood == "paused" else f"{self.ref} is not ready"

    def impact(self, group: Sequence[Diagnosis]) -> str:
        own, root = super().impact(group), group[0].root
        return own if isinstance(root.subject, CustomSubject) else f"{own}; {root.subject.impact([root])}"

    @property
    def may_clear(self) -> bool:
        return self.standing.mood == "stale"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        if self.object.metadata.deletion_timestamp:
            return Overview(starting=f"{self.ref} is being deleted")
        match self.standing.mood:
            case "silent":
                return Overview(unknown=f"{self.ref} exists, but nothing that we read says whether it works")
            case "stale":
                return Overview(starting=f"{self.ref} has changed, and its controller has not yet seen the new spec")
            case "working":
                return Overview(starting=f"{self.ref} is still in progress: {self.standing}")
            case "suspended":
                return Overview(all_well=f"{self.ref} is left alone by its controller: {self.standing}")
            case _:
                return Overview(all_well=f"{self.ref} says that {self.standing.signal}, and nothing that it owns fails")


def kinds_to_scan(facts: Facts, scope: ScanScope) -> list[Kind]:
    """Those with a warning first. Argo's kinds have a status, though not all of them declare it."""
    kinds = [
        kind
        for kind in custom_kinds(facts)
        if (kind.has_status or kind.group == "argoproj.io") and (kind.namespaced or scope.is_whole_cluster)
    ]
    if len(kinds) <= MOST_KINDS_SCANNED:
        return kinds
    warned = {each.about.kind for each in facts.seen(Event, scope.namespace) if each.type == "Warning"}
    return sorted(kinds, key=lambda kind: (kind.name not in warned, kind.resource))


def _is_worth_a_look(found: CustomResource, cluster: ClusterState) -> bool:
    owner, ended = direct_owner(found), ended_at(found)
    is_history = (owner and are_sisters(owner.kind, found.kind)) or (ended and not cluster.is_recent(ended))
    return not is_history and standing_of(found, cluster.facts.now).mood in ("failing", "working")


def _has_ended(found: CustomResource) -> bool:
    return found.controller is not None and (found.status.phase in ("Failed", "Error") or ended_at(found) is not None)
