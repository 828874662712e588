"""The states of one set of facts. What pods have in common is worked out here, once."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime

from kubectl_probedoctor.common.grouping import group_by, in_turns
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.facts.facts import Facts, events_listing
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.label_index import LabelIndex
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import (
    LONG_RUNNING,
    Deployment,
    Job,
    ReplicaSet,
    ReplicationController,
    Workload,
)
from kubectl_probedoctor.kube.resources import allocatable
from kubectl_probedoctor.state.log_samples import LogSamples
from kubectl_probedoctor.state.node import FLAPS, NodeState
from kubectl_probedoctor.state.owners import GO_BETWEENS, direct_owner, siblings_key, top_owner
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.ready_logs import ReadyLogs
from kubectl_probedoctor.state.services import Services
from kubectl_probedoctor.state.workload import WorkloadState

# While facts are still being read, this many failing pods stand for all. It is well above the logs that a run reads.
MOST_PODS_SAMPLED = 300
# The API server's default --event-ttl.
EVENT_LIFETIME = 3600
_IN_THE_QUICK_TEST = (Pod.kind, Event.kind, Node.kind)


class ClusterState:
    def __init__(
        self,
        facts: Facts,
        *,
        with_logs: bool = True,
        with_ready_logs: bool = False,
        is_recent: Callable[[datetime], bool] = lambda _: True,
    ) -> None:
        self.facts = facts
        self.is_recent = is_recent
        """Whether `--since` reaches back to a moment."""
        self.logs = LogSamples(self, is_reading=with_logs)
        self.ready_logs = ReadyLogs(facts, is_reading=with_logs and with_ready_logs)
        self.services = Services(facts)
        self._workloads: dict[Ref, WorkloadState] = {}
        self._nodes: dict[str, NodeState] = {}

    def of(self, pod: Pod) -> PodState:
        return PodState(self, pod)

    def node(self, name: str) -> NodeState:
        return self._nodes.get(name) or self._nodes.setdefault(name, NodeState(self.facts, name))

    def workload(self, ref: Ref, sample: KubeObject | None = None) -> WorkloadState:
        """With this owner at its top, even where something else owns it."""
        if (state := self._workloads.get(ref)) is None:
            state = self._workloads[ref] = WorkloadState(self, ref, sample)
        return state

    def workload_above(self, member: KubeObject) -> WorkloadState:
        """Of a pod, a ReplicaSet or a Job: the workload at the top of its owners."""
        if self.facts.is_open and (owner := direct_owner(member)) and owner.kind in GO_BETWEENS:
            self.facts.find(owner)
        return self.workload(top_owner(member, self.facts), member)

    def to_examine(self, pods: Sequence[Pod]) -> list[Pod]:
        """Those that the quick test does not pass. While facts are being read, a sample of them, the worst first."""
        facts = self.facts
        if not facts.is_open:
            unhealthy = self._unhealthy(pods)
            self.logs.is_past_the_sample |= len(unhealthy) > MOST_PODS_SAMPLED
            return unhealthy
        self._ask_for_the_quick_test(pods)
        is_all = pods is facts.seen(Pod)
        return facts.derived("sample", _IN_THE_QUICK_TEST, lambda: self._sample(pods)) if is_all else self._sample(pods)

    def _unhealthy(self, pods: Sequence[Pod]) -> list[Pod]:
        ids = self._unhealthy_ids
        return [pod for pod in pods if id(pod) in ids]

    def _sample(self, pods: Sequence[Pod]) -> list[Pod]:
        unhealthy = self._unhealthy(pods)
        on_node = Counter(pod.spec.node_name for pod in unhealthy)
        unhealthy.sort(key=lambda pod: (pod.is_ready or pod.is_finished, -on_node[pod.spec.node_name]))
        return in_turns(group_by(unhealthy, siblings_key).values())[:MOST_PODS_SAMPLED]

    def to_explain(self, pods: Sequence[Pod]) -> list[Pod]:
        """With the Ready pods whose logs show a failure."""
        sampled = (self.of(pod) for pod in self.ready_logs.sample(pods) if self.is_healthy(pod))
        return [*self.to_examine(pods), *(each.pod for each in sampled if any(one.trouble for one in each.containers))]

    def is_healthy(self, pod: Pod) -> bool:
        """By a quick test, which spares most pods of a cluster their rules."""
        return id(pod) not in self._unhealthy_ids

    def shows_trouble(self, pod: Pod) -> bool:
        """By its status alone: it is unready, or has restarted within `--since` or the hour that events last."""
        if self.is_healthy(pod):
            return False
        ends = (each.last_state.terminated.finished_at for each in pod.statuses if each.last_state.terminated)
        has_restarted = any(
            end is None or self.is_recent(end) or (self.facts.now - end).total_seconds() < EVENT_LIFETIME
            for end in ends
        )
        return not pod.is_finished and (has_restarted or not pod.is_ready)

    @cached_property
    def pods_by_owner(self) -> dict[Ref, list[Pod]]:
        def build() -> dict[Ref, list[Pod]]:
            by_owner: dict[Ref, list[Pod]] = {}
            for siblings in self.facts.grouped(Pod, siblings_key).values():
                by_owner.setdefault(top_owner(siblings[0], self.facts), []).extend(siblings)
            return by_owner

        return self.facts.derived("pods by owner", (Pod.kind, ReplicaSet.kind, Job.kind), build)

    @cached_property
    def long_running_workloads(self) -> list[Workload]:
        """With the newest ReplicaSet of each owner whose kind we do not read, which stands in for that owner."""
        facts = self.facts
        by_owner = group_by(facts.seen(ReplicaSet), lambda each: top_owner(each, facts))
        stand_ins = [
            max(sets, key=lambda each: (each.wanted_pods > 0, each.metadata.creation_timestamp or facts.now))
            for owner, sets in by_owner.items()
            if owner.kind != Deployment.kind
        ]
        owners = (each for shape in LONG_RUNNING for each in facts.seen(shape))
        return [*owners, *facts.seen(ReplicationController), *stand_ins]

    @cached_property
    def labelled_pods(self) -> LabelIndex[Pod]:
        pods = self.facts.seen(Pod)
        return self.facts.derived("by label", (Pod.kind,), lambda: LabelIndex(pods, lambda pod: pod.metadata.labels))

    @cached_property
    def labelled_workloads(self) -> LabelIndex[Workload]:
        return LabelIndex(self.long_running_workloads, lambda workload: workload.template.metadata.labels)

    def largest_allocatable(self, resource: str) -> float:
        """0 if not every node could be read."""
        nodes = self.facts.select(Node)
        if not self.facts.knows(Listing(Node.kind)):
            return 0
        name: Hashable = ("largest", resource)
        return self.facts.derived(name, (Node.kind,), lambda: max((allocatable(n, resource) for n in nodes), default=0))

    def _ask_for_the_quick_test(self, pods: Sequence[Pod]) -> None:
        if self.facts.knows(Listing(Event.kind)) and self.facts.knows(Listing(Node.kind)):
            return
        for namespace, here in group_by(pods, lambda pod: pod.metadata.namespace).items():
            if not self.facts.knows(Listing(Event.kind, namespace)):
                self.facts.ask(*(events_listing(pod.ref) for pod in here[:MOST_PODS_SAMPLED]))
        for name in sorted({pod.spec.node_name for pod in pods}):
            self.facts.get(Node, "", name)

    @cached_property
    def _unhealthy_ids(self) -> frozenset[int]:
        return self.facts.derived("unhealthy", _IN_THE_QUICK_TEST, lambda: _unhealthy_ids(self.facts))


def _unhealthy_ids(facts: Facts) -> frozenset[int]:
    nodes_down = {node.name for node in facts.seen(Node) if node.is_down}
    flaps = (each for each in facts.events_with("NodeNotReady") if each.times >= FLAPS)
    failures = (*facts.events_with("Unhealthy"), *flaps)
    had_a_lapse = {(each.about.namespace or each.namespace, each.about.name) for each in failures}
    return frozenset(
        id(pod)
        for pod in facts.seen(Pod)
        if pod.spec.node_name in nodes_down
        or not _has_a_clean_status(pod)
        or (pod.metadata.namespace, pod.metadata.name) in had_a_lapse
    )


def _has_a_clean_status(pod: Pod) -> bool:
    """It runs for every pod, so it uses plain loops."""
    if pod.metadata.deletion_timestamp or not pod.is_ready:
        return False
    for status in pod.statuses:
        if status.restart_count or status.last_state.terminated:
            return False
    for container in pod.spec.containers:
        port = container.liveness_probe.port if container.liveness_probe else None
        if isinstance(port, str) and container.port_number(port) is None:
            return False
    return True
