"""Evaluates NetworkPolicies by their specification.

Whatever is unknown, or left to the network plugin, counts as allowed. So a denial holds wherever policies are enforced.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

from msgspec import Struct

from kubectl_probedoctor.kube.objects.network_policy import (
    Direction,
    IPBlock,
    NetworkPolicy,
    PolicyPeer,
    PolicyPort,
    PolicyRule,
)
from kubectl_probedoctor.kube.objects.placement import LabelSelector
from kubectl_probedoctor.kube.objects.pod import ContainerPort
from kubectl_probedoctor.kube.selectors import matches

NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"


@dataclass(frozen=True)
class FlowEnd:
    """A pod; or, with no namespace, a host that is no pod."""

    namespace: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    namespace_labels: Mapping[str, str] | None = None
    """None if they are unknown."""
    address: str = ""
    """Empty if it is unknown."""
    ports: tuple[ContainerPort, ...] = ()
    uses_host_network: bool = False


class Flow(Struct, frozen=True):
    source: FlowEnd
    destination: FlowEnd
    port: int
    """That of the destination itself: a policy never sees a Service's port."""
    protocol: str = "TCP"

    def ends(self, direction: Direction) -> tuple[FlowEnd, FlowEnd]:
        """The end whose policies decide, and its peer."""
        return (self.destination, self.source) if direction == "Ingress" else (self.source, self.destination)


class Denial(Struct, frozen=True):
    flow: Flow
    direction: Direction
    policies: tuple[NetworkPolicy, ...]
    """All that isolate the pod. One more rule in any of them would let the flow pass."""


def denials(policies: Iterable[NetworkPolicy], flow: Flow) -> list[Denial]:
    """Empty if the flow may pass. `policies` must hold all those of a namespace, or none of them."""
    policies, found = list(policies), []
    directions: tuple[Direction, ...] = ("Egress", "Ingress")
    for direction in directions:
        deciding = isolating(policies, flow.ends(direction)[0], direction)
        if deciding and not any(
            allows_peer(policy, rule, direction, flow.ends(direction)[1]) and allows_port(rule, flow)
            for policy in deciding
            for rule in policy.rules(direction)
        ):
            found.append(Denial(flow, direction, deciding))
    return found


def isolating(policies: Iterable[NetworkPolicy], end: FlowEnd, direction: Direction) -> tuple[NetworkPolicy, ...]:
    """Most plugins apply no policy to a pod on the host's network."""
    here = (each for each in policies if each.namespace == end.namespace and not end.uses_host_network)
    return tuple(each for each in here if each.governs(direction) and matches(each.spec.pod_selector, end.labels))


def allows_peer(policy: NetworkPolicy, rule: PolicyRule, direction: Direction, end: FlowEnd) -> bool:
    peers = rule.peers(direction)
    return not peers or any(_is_peer(peer, end, policy.namespace) for peer in peers)


def allows_port(rule: PolicyRule, flow: Flow) -> bool:
    return not rule.ports or any(_is_port(port, flow) for port in rule.ports)


def _is_peer(peer: PolicyPeer, end: FlowEnd, home: str) -> bool:
    if peer.ip_block:
        return _is_in_block(peer.ip_block, end.address)
    if not end.namespace or (peer.pod_selector and not matches(peer.pod_selector, end.labels)):
        return False
    return _is_in_namespaces(peer.namespace_selector, end) if peer.namespace_selector else end.namespace == home


def _is_in_namespaces(selector: LabelSelector, end: FlowEnd) -> bool:
    name = {NAMESPACE_NAME_LABEL: end.namespace}
    if end.namespace_labels is None:
        selector = LabelSelector(
            {key: value for key, value in selector.match_labels.items() if key in name},
            tuple(each for each in selector.match_expressions if each.key in name),
        )
    return matches(selector, {**(end.namespace_labels or {}), **name})


def _is_in_block(block: IPBlock, address: str) -> bool:
    try:
        inside, *excepted = (ip_address(address) in ip_network(each, False) for each in (block.cidr, *block.excepted))
    except ValueError:
        return True
    return inside and not any(excepted)


def _is_port(allowed: PolicyPort, flow: Flow) -> bool:
    if allowed.protocol != flow.protocol:
        return False
    if isinstance(allowed.port, str):
        declared = ((each.name, each.container_port, each.protocol) for each in flow.destination.ports)
        return (allowed.port, flow.port, flow.protocol) in declared
    return allowed.port is None or allowed.port <= flow.port <= (allowed.end_port or allowed.port)
