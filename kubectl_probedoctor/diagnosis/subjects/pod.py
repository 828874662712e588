"""A pod, and each of its containers. What befell the whole pod accounts for its containers too."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import ClassVar, cast

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Tier
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.remedies.undo import replace_outdated
from kubectl_probedoctor.diagnosis.skew.blame import NodeBlame, ask_for_comparison
from kubectl_probedoctor.diagnosis.skew.suspects import Victim, failing_alike
from kubectl_probedoctor.diagnosis.subjects import _pod_health, _pod_impact, _pod_notes
from kubectl_probedoctor.facts.facts import events_listing
from kubectl_probedoctor.facts.needs import Listing, Need
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import Workload
from kubectl_probedoctor.report.contract import Affected, Link, Moment, Note
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.gone import gone_pod
from kubectl_probedoctor.state.lost_runs import UnstartedPod
from kubectl_probedoctor.state.pod import PodState


class PodSubject(Subject[Pod]):
    made_from: ClassVar[tuple[type, ...]] = (Pod, PodState)
    container: ContainerState | None = None

    def __init__(self, walk: Walk, found: Pod | PodState) -> None:
        self.pod_state = found if isinstance(found, PodState) else walk.cluster.of(found)
        super().__init__(walk, self.pod_state.pod)

    @property
    def state(self) -> PodState | ContainerState:
        return self.container or self.pod_state

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        pods = cluster.facts.select(Pod, scope.namespace, scope.labels)
        return [*cluster.to_explain(pods), *_taken_away(cluster, scope)]

    @classmethod
    def prefetch(cls, ref: Ref) -> Iterable[Need]:
        return [events_listing(ref)] if ref.namespace else []

    @property
    def is_exempt(self) -> bool:
        node = self.pod_state.node
        return node.is_retired or (node.is_joining and self.pod_state.awaits_creation)

    def is_active(self, answer: Supported) -> bool:
        is_replaced = self.pod_state.has_left and self.pod_state.is_replaced and not answer.outlasts_replacement
        return not (answer.is_past or is_replaced)

    def depends_on(self) -> Iterable[Edge]:
        return map(Edge, self._failing_containers)

    @cached_property
    def victim(self) -> Victim | None:
        """Its first failure that a node could be to blame for. One that goes on comes before one that is over."""
        if self.pod_state.has_left or not self.pod_state.node_name:
            return None
        first = None
        for container in self._failing_containers or (None,):
            subject = self.walk.subject(container) if container else self
            own = self.walk.own(subject)
            if own and own.cause.compare_across_nodes and subject.is_news(own):
                if own.active:
                    return Victim.of(own, self.pod_state, container)
                first = first or Victim.of(own, self.pod_state, container)
        return first

    @cached_property
    def _failing_containers(self) -> list[ContainerState]:
        if self.object.is_deleted or self.is_exempt or self.walk.own(self):
            return []
        return [container for container in self.pod_state.containers if container.trouble]

    def shared_cause(self, diagnosis: Diagnosis) -> Diagnosis | None:
        if not self.pod_state.node_name or self.pod_state.has_left or not diagnosis.cause.compare_across_nodes:
            return None
        if self.facts.is_open:
            ask_for_comparison(self.pod_state, fails_a_probe=bool(self.container and self.container.failing_probe))
            return None
        if diagnosis not in self.walk.once(_failing_alike)(self.pod_state.node_name):
            return None
        return self.walk.once(node_blame).deepened(diagnosis)

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        return _pod_health.overview_of_pods(self.cluster, [self.object], str(self.ref), found)

    @property
    def owner(self) -> Ref:
        return self.pod_state.workload.ref

    @property
    def is_outage(self) -> bool:
        return not (self.pod_state.workload.ready_pods or self.pod_state.workload.is_batch)

    @property
    def is_superseded(self) -> bool:
        return self.pod_state.has_left or not self.pod_state.workload.is_current(self.object)

    @property
    def may_clear(self) -> bool:
        workload = self.pod_state.workload
        may_be_mended = isinstance(workload.object, Workload) and workload.object.has_stale_status
        return may_be_mended or not workload.is_current(self.object)

    @property
    def command(self) -> str:
        return self.facts.origin.probedoctor("pod", self.ref.name, namespace=self.ref.namespace)

    def last_seen(self) -> datetime:
        ended_at = self.container.ended_at if self.container and self.container.failed_exit else None
        return ended_at or self.pod_state.last_sign_of_trouble

    def is_news(self, diagnosis: Diagnosis) -> bool:
        """What still runs and fails always is."""
        has_ended = self.pod_state.is_gone or (self.object.is_finished and not self.object.is_deleted)
        return (diagnosis.active and not has_ended) or self.cluster.is_recent(self.last_seen())

    def affected(self) -> Affected:
        return _pod_notes.affected(self.pod_state, self.container)

    def symptom(self, diagnosis: Diagnosis) -> str:
        return _pod_impact.symptom_of(self.pod_state, self.container, active=diagnosis.active)

    def impact(self, group: Sequence[Diagnosis]) -> str:
        alike = [each.subject for each in group if each.active == group[0].active]
        pods = [each for each in alike if isinstance(each, PodSubject)]
        states = list({each.ref: each.pod_state for each in pods}.values())
        if not group[0].active:
            return _pod_impact.past_impact(states, max(each.last_seen() for each in pods))
        return _pod_impact.impact_of(states, self.symptom(group[0]))

    def last_links(self, diagnosis: Diagnosis) -> Iterable[Link]:
        return _pod_impact.endpoints_link(self.pod_state) if diagnosis.active else ()

    def mitigations(self, roots: Sequence[Diagnosis]) -> Iterable[Remedy]:
        subjects = (each.subject for each in roots if each.cause.blames is Blame.WORKLOAD)
        failing = [each.pod_state for each in subjects if isinstance(each, PodSubject)]
        return filter(None, [replace_outdated(failing)])

    def why_it_is_over(self, diagnosis: Diagnosis) -> str:
        workload, container = self.pod_state.workload, self.container
        if self.pod_state.has_left:
            return "a later run succeeded" if workload.is_batch else f"{workload.ref} has the Ready pods that it wants"
        if container is None and self.object.is_ready:
            return "it is Ready again"
        if container is None or container.age is None:
            return "a later attempt succeeded"
        again = "" if diagnosis.answer.external else "; its spec is the same, so it can happen again"
        return f"it is Ready, and this run has lasted {format_duration(container.age)}{again}"

    def notes(self, diagnosis: Diagnosis) -> Iterable[Note]:
        qos_matters = any(each.cause.qos_matters or each.answer.cpu_starvation_fits for each in diagnosis.rulings)
        return _pod_notes.notes_on(self.pod_state, self.container, active=diagnosis.active, qos_matters=qos_matters)

    def timeline(self) -> Iterable[Moment]:
        return _pod_notes.timeline_of(self.pod_state, self.container)


class ContainerSubject(PodSubject):
    made_from = (ContainerState,)
    container: ContainerState

    def __init__(self, walk: Walk, found: ContainerState) -> None:
        super().__init__(walk, found.pod_state)
        self.container, self.part = found, found.name

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        return ()

    @property
    def is_exempt(self) -> bool:
        return self.container.trouble is None

    def depends_on(self) -> Iterable[Edge]:
        """A container that is still within its time to start will not start, if what it waits for is down for good."""
        call = None if self.walk.own(self) else self.container.awaited_call
        if call is None or call.service is None or call.service.selects(self.object.metadata.labels):
            return ()
        server = self.walk.subject(call.service)
        reason = server.why_it_is_down(self.walk.explain(server))
        if reason is None or reason.answer.may_clear or reason.cause.tier is Tier.UNKNOWN:
            return ()
        waits = link(f"`{self.part}` waits for {call.address}", call.evidence)
        return [Edge(call.service, (waits,), only=lambda each: each is reason, is_vital=True, confidence="likely")]

    def is_active(self, answer: Supported) -> bool:
        if self.object.is_finished:
            has_succeeded = self.object.status.phase == "Succeeded" and self.container.has_finished
            return not (has_succeeded or self.pod_state.is_replaced)
        return not (self.container.is_over or answer.is_past or (answer.external and self.container.is_back))


class UnstartedPodSubject(PodSubject):
    made_from = (UnstartedPod,)
    part = "as it last was"

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        return ()


def node_blame(walk: Walk) -> NodeBlame:
    """Compares every pod that was read, so that its answer does not depend on what was asked about."""
    return NodeBlame(walk, _victims(walk, walk.cluster.facts.seen(Pod)))


def _failing_alike(walk: Walk) -> Callable[[str], set[Diagnosis]]:
    """By node. No others can be its victims, and for those the pods of other nodes need no diagnosis."""
    return cache(lambda node: failing_alike(_victims(walk, walk.cluster.node(node).all_pods)))


def _victims(walk: Walk, pods: Sequence[Pod]) -> list[Victim]:
    """Those that still fail come first."""
    subjects = cast("Iterator[PodSubject]", map(walk.subject, walk.cluster.to_examine(pods)))
    return sorted(filter(None, (each.victim for each in subjects)), key=lambda each: not each.diagnosis.active)


def _taken_away(cluster: ClusterState, scope: ScanScope) -> Iterator[PodState]:
    """Rollouts remove pods all day, so of those that are gone only the preempted and the evicted are of interest."""
    facts = cluster.facts
    if scope.labels or not facts.knows(Listing(Pod.kind, scope.namespace)):
        return
    events = (each for each in facts.events_with("Preempted", "Evicted") if scope.namespace in (None, each.namespace))
    for place in sorted({(each.namespace, each.about.name) for each in events if cluster.is_recent(each.last_seen)}):
        if facts.peek(Pod, *place) is None and (pod := gone_pod(*place, facts)):
            yield PodState(cluster, pod, is_gone=True)
