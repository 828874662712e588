"""Which nodes a pod may use, by its selector, its affinity and their taints. The scheduler only counts them."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.kube.objects.node import Node, Taint
from kubectl_probedoctor.kube.objects.placement import LabelSelector, NodeTerm, Requirement, Toleration
from kubectl_probedoctor.kube.objects.pod import PodSpec
from kubectl_probedoctor.kube.selectors import matches

# kubernetes/api: core/v1/well_known_taints.go. They report a node's state, so to tolerate one mends nothing.
LOST = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
CORDONED = "node.kubernetes.io/unschedulable"
_STATE_PREFIXES = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")
# Agents set these while they start on a node, and autoscalers while they remove it.
_PASSING = regex(r"not-?ready|unregistered|disrupt|ToBeDeleted", re.I)


def reports_state(taint: Taint) -> bool:
    return taint.key.startswith(_STATE_PREFIXES) or _PASSING.search(taint.key) is not None


class Placement(Struct, frozen=True, eq=False, dict=True):
    spec: PodSpec
    nodes: Sequence[Node]

    @cached_property
    def selected(self) -> list[Node]:
        """Those that its nodeSelector and its node affinity allow."""
        by_labels = (node for node in self.nodes if self.spec.node_selector.items() <= node.metadata.labels.items())
        return [node for node in by_labels if not self._terms or any(_meets(term, node) for term in self._terms)]

    @cached_property
    def meant(self) -> list[Node]:
        """Those that it could use if they were well."""
        return [node for node in self.selected if all(map(reports_state, self.untolerated(node)))]

    def untolerated(self, node: Node) -> list[Taint]:
        taints = list(node.spec.taints)
        if node.spec.unschedulable and all(taint.key != CORDONED for taint in taints):
            taints.append(Taint(CORDONED, effect="NoSchedule"))
        barring = (taint for taint in taints if taint.effect != "PreferNoSchedule")
        return [taint for taint in barring if not any(_tolerates(each, taint) for each in self.spec.tolerations)]

    def demands(self) -> Iterator[tuple[str, Requirement]]:
        """Each with the field that states it."""
        for key, value in self.spec.node_selector.items():
            yield "nodeSelector", Requirement(key, "In", (value,))
        for term in self._terms:
            yield from (("nodeAffinity", each) for each in term.match_expressions)

    def is_met_anywhere(self, demand: Requirement) -> bool:
        return any(matches(LabelSelector(match_expressions=(demand,)), node.metadata.labels) for node in self.nodes)

    def values_of(self, label: str) -> list[str]:
        return sorted({node.metadata.labels[label] for node in self.nodes if label in node.metadata.labels})

    @property
    def _terms(self) -> tuple[NodeTerm, ...]:
        return self.spec.affinity.node_affinity.required.node_selector_terms if self.spec.affinity else ()


def _meets(term: NodeTerm, node: Node) -> bool:
    by_labels = matches(LabelSelector(match_expressions=term.match_expressions), node.metadata.labels)
    return by_labels and matches(LabelSelector(match_expressions=term.match_fields), {"metadata.name": node.name})


def _tolerates(toleration: Toleration, taint: Taint) -> bool:
    """kubernetes/api: core/v1/toleration.go"""
    has_value = toleration.operator == "Exists" or toleration.value == taint.value
    return toleration.key in ("", taint.key) and toleration.effect in ("", taint.effect) and has_value
