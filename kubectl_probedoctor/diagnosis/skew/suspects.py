"""Finds the nodes on which pods fail in one way, and more than similar pods do elsewhere."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain

from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.diagnosis.engine.answers import Supported
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.skew.peer_groups import Unit, comparable_groups
from kubectl_probedoctor.diagnosis.skew.rank_test import Observation, Result, compare_nodes
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.node import NodeState
from kubectl_probedoctor.state.pod import PodState

STARVED = "starved"
# A failure that goes on outranks any number of restarts that are over.
_STILL_FAILING = 10**10
FEWEST_VICTIMS = 2


class Victim(Struct, frozen=True, eq=False):
    """A pod that fails, with what its own rules say."""

    diagnosis: Diagnosis
    pod_state: PodState
    container: ContainerState | None
    failure_mode: str
    """How it fails. It does not rest on the log, which is read for only some of the pods."""

    @classmethod
    def of(cls, diagnosis: Diagnosis, pod_state: PodState, container: ContainerState | None) -> "Victim":
        if container and container.self_exit:
            return cls(diagnosis, pod_state, container, "exit")
        return cls(
            diagnosis, pod_state, container, STARVED if diagnosis.answer.cpu_starvation_fits else diagnosis.cause.id
        )

    @property
    def pod(self) -> Pod:
        return self.pod_state.pod

    @property
    def active(self) -> bool:
        return self.diagnosis.active

    @property
    def answer(self) -> Supported:
        return self.diagnosis.answer


class Suspect(Struct, frozen=True, eq=False, dict=True):
    """A node where several pods fail alike. It is a rule that decides whether the node is to blame."""

    cluster: ClusterState
    node: NodeState
    failure_mode: Hashable
    victims: Sequence[Victim]
    """The one that the user asked about comes first."""
    peers: Sequence[Pod]
    """The victims' comparable pods on other nodes."""
    result: Result | None

    @property
    def is_skewed(self) -> bool:
        return self.result is not None and self.result.is_significant

    @cached_property
    def ready_peers(self) -> list[Pod]:
        return [pod for pod in self.peers if pod.is_ready]

    @property
    def contrast(self) -> str:
        here = sum(victim.pod.restarts for victim in self.victims)
        there = sum(pod.restarts for pod in self.peers)
        nodes = len({pod.spec.node_name for pod in self.ready_peers})
        share = f"{here} of {here + there} restarts are" if here else f"{len(self.victims)} failing pods are"
        elsewhere = f"; similar pods are Ready on {nodes} other node{'s' * (nodes != 1)}" if nodes else ""
        return f"{share} on {self.node.name}{elsewhere}"


class NodeComparison(Struct, frozen=True):
    suspects: Sequence[Suspect]
    results: dict[str, Result]


def compare(cluster: ClusterState, victims: Iterable[Victim]) -> NodeComparison:
    """Takes one victim for each pod."""
    failing = {id(each.pod): each for each in victims}
    by_node = group_by(failing.values(), lambda each: each.pod_state.node_name)
    failure_modes = {
        node: _commonest_failure_mode(found) for node, found in by_node.items() if len(found) >= FEWEST_VICTIMS
    }
    if not failure_modes:
        return NodeComparison((), {})

    def observe(unit: Unit) -> Observation:
        node, severity, counts = unit[0].spec.node_name, 0, False
        for pod in unit:
            if victim := failing.get(id(pod)):
                severity = max(severity, _severity(victim))
                counts |= victim.failure_mode == failure_modes.get(node)
        return Observation(node, severity, counts)

    groups = [group for group in comparable_groups(cluster) if not failing.keys().isdisjoint(map(id, chain(*group)))]
    observed = [list(map(observe, group)) for group in groups]
    results = compare_nodes(observed)
    group_of = {id(pod): index for index, group in enumerate(groups) for pod in chain(*group) if id(pod) in failing}
    suspects = []
    for node, failure_mode in sorted(failure_modes.items()):
        node_state, result = NodeState(cluster.facts, node), results.get(node)
        is_measured = node_state.cpu_load or cluster.facts.origin.has_past
        if not (result and result.is_significant) and not (failure_mode == STARVED and is_measured):
            continue
        alike = [each for each in by_node[node] if each.failure_mode == failure_mode]
        indexes = {group_of[id(each.pod)] for each in alike}
        typical = {index: _typical_elsewhere(observed[index], node) for index in indexes}
        victims = [each for each in alike if _severity(each) > typical[group_of[id(each.pod)]]]
        chosen = sorted({group_of[id(each.pod)] for each in victims})
        peers = [pod for index in chosen for unit in groups[index] for pod in unit if pod.spec.node_name != node]
        if len(victims) >= FEWEST_VICTIMS:
            suspects.append(Suspect(cluster, node_state, failure_mode, victims, peers, result))
    return NodeComparison(suspects, results)


def failing_alike(on_one_node: Sequence[Victim]) -> set[Diagnosis]:
    """Those that fail in the node's commonest way, if there are enough of them to make it a suspect."""
    commonest = _commonest_failure_mode(on_one_node) if on_one_node else None
    alike = {each.diagnosis for each in on_one_node if each.failure_mode == commonest}
    return alike if len(alike) >= FEWEST_VICTIMS else set()


def _severity(victim: Victim) -> int:
    return 1 + max(victim.pod.restarts, 0) + _STILL_FAILING * victim.active


def _commonest_failure_mode(victims: Sequence[Victim]) -> str:
    modes = [each.failure_mode for each in victims]
    return max(sorted(set(modes)), key=modes.count)


def _typical_elsewhere(observations: Sequence[Observation], node: str) -> int:
    """The median severity on the other nodes; 0 where there is nothing to compare with."""
    others = sorted(each.severity for each in observations if each.node != node)
    return others[(len(others) - 1) // 2] if others else 0
