"""A disruption budget's state: the pods that it covers, and whether one of them could be evicted."""

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.objects.budget import PodDisruptionBudget
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.selectors import matches, selector_text


class BudgetState(Struct, frozen=True, eq=False, dict=True):
    facts: Facts
    budget: PodDisruptionBudget

    @cached_property
    def pods(self) -> list[Pod]:
        selector = self.budget.spec.selector
        near = self.facts.select(Pod, self.budget.namespace, selector_text(selector.match_labels)) if selector else ()
        return [pod for pod in near if pod.is_live and covers(self.budget, pod)]

    @cached_property
    def overlaps(self) -> list[PodDisruptionBudget]:
        """The other budgets of its pods."""
        others = (each for each in self.facts.select(PodDisruptionBudget, self.budget.namespace))
        return [each for each in others if each is not self.budget and any(covers(each, pod) for pod in self.pods)]

    @property
    def is_spent(self) -> bool:
        """A controller that cannot count the pods forbids all evictions, and leaves `observedGeneration` behind."""
        status = self.budget.status
        has_failed = any(each.reason == "SyncFailed" for each in status.conditions)
        is_current = has_failed or status.observed_generation >= self.budget.metadata.generation
        return status.disruptions_allowed == 0 and is_current

    @cached_property
    def holding_a_drain(self) -> list[Pod]:
        """Its pods on nodes that are being emptied, and that it would not let go."""
        lets_unready_go = self.budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow" or (
            self.budget.status.current_healthy >= self.budget.status.desired_healthy > 0
        )
        kept = (pod for pod in self.pods if pod.is_ready or not (lets_unready_go or pod.status.phase == "Pending"))
        return [pod for pod in kept if (node := self.facts.get(Node, "", pod.spec.node_name)) and is_draining(node)]


def covers(budget: PodDisruptionBudget, pod: Pod) -> bool:
    return budget.spec.selector is not None and matches(budget.spec.selector, pod.metadata.labels)


def is_draining(node: Node) -> bool:
    """A drain leaves no other trace than the cordon, or an autoscaler's taint."""
    marks = ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupt")
    return node.spec.unschedulable or any(taint.key.startswith(marks) for taint in node.spec.taints)
