"""A PodDisruptionBudget: it works if one of its pods could be evicted now."""

from collections.abc import Iterable, Iterator, Sequence

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.diagnosis.engine.answers import Edge
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.budget import PodDisruptionBudget
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.state.budgets import BudgetState, covers, is_draining
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.node import NodeState
from kubectl_probedoctor.state.owners import siblings_key


class BudgetSubject(Subject[PodDisruptionBudget]):
    made_from = (PodDisruptionBudget,)

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        """Only those that hold a drain or share a pod. One spent by a failing pod adds nothing to that failure."""
        facts = cluster.facts
        draining = {node.name for node in facts.seen(Node) if is_draining(node)}
        by_namespace = group_by(facts.select(PodDisruptionBudget, scope.namespace), lambda each: each.namespace)
        if not by_namespace:
            return
        held = [pod for pod in facts.seen(Pod) if pod.spec.node_name in draining] if draining else []
        samples = [siblings[-1] for siblings in facts.grouped(Pod, siblings_key).values()]
        for pods, fewest in ((held, 1), (samples, 2)):
            for pod in (each for each in pods if len(by_namespace.get(each.namespace, ())) >= fewest):
                covering = [each for each in by_namespace[pod.namespace] if covers(each, pod)]
                yield from filter(scope.holds, covering if len(covering) >= fewest else ())

    @cached_property
    def state(self) -> BudgetState:
        return BudgetState(self.facts, self.object)

    @property
    def is_outage(self) -> bool:
        return False

    def symptom(self, diagnosis: Diagnosis) -> str:
        if nodes := dict.fromkeys(pod.spec.node_name for pod in self.state.holding_a_drain):
            return f"the drain of {listed(nodes)} cannot finish"
        return f"no pod of {self.ref} can be evicted, so a drain or a node upgrade would hang"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        status, pods = self.object.status, Listing(Pod.kind, self.ref.namespace)
        healthy = f"{status.current_healthy} of {count(status.expected_pods, 'pod')} healthy"
        is_stale = status.observed_generation < self.object.metadata.generation
        return Overview(
            all_well=f"{self.ref} allows {count(status.disruptions_allowed, 'disruption')}: {healthy}"
            if self.state.pods
            else f"{self.ref} covers no pod now, so it holds nothing back",
            starting=f"{self.ref} has changed, and its status is not yet updated" if is_stale else "",
            unknown="" if self.state.pods else self.facts.require(pods),
        )


def budgets_holding(node: NodeState, facts: Facts) -> Iterator[Edge]:
    """From a node that is being drained."""
    for pod in node.pods if node.object and is_draining(node.object) else ():
        is_evicted = pod.is_live and not (pod.controller and pod.controller.kind in ("DaemonSet", "Node"))
        for budget in facts.select(PodDisruptionBudget, pod.namespace) if is_evicted else ():
            if covers(budget, pod) and pod in BudgetState(facts, budget).holding_a_drain:
                yield Edge(budget)
