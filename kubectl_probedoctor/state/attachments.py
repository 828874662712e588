"""How a route of the Gateway API hangs on one of its Gateways."""

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import Condition, Conditions
from kubectl_probedoctor.kube.objects.gateway import (
    GATEWAY_API,
    Gateway,
    GatewayListener,
    GatewayRoute,
    ParentReference,
)
from kubectl_probedoctor.state.provisioning import current, denied


class Attachment(Struct, frozen=True, eq=False, dict=True):
    facts: Facts
    route: GatewayRoute
    parent: ParentReference

    @property
    def ref(self) -> Ref | None:
        """None where the parent is no Gateway, as in a mesh."""
        is_gateway = (self.parent.group, self.parent.kind) == (GATEWAY_API, Gateway.kind.name)
        return (
            Ref(Gateway.kind, self.parent.namespace or self.route.namespace, self.parent.name) if is_gateway else None
        )

    @property
    def gateway(self) -> Gateway | None:
        return self.facts.get(Gateway, self.ref.namespace, self.ref.name) if self.ref else None

    @cached_property
    def status(self) -> Conditions:
        """What was written for a parent that the route no longer names does not count."""
        stated = (each for each in self.route.status.parents if self._key(each.parent_ref) == self._key(self.parent))
        return next(stated, Conditions())

    @property
    def accepted(self) -> Condition | None:
        return current(self.route, self.status, "Accepted")

    @property
    def named_listeners(self) -> list[GatewayListener]:
        listeners, parent = self.gateway.spec.listeners if self.gateway else (), self.parent
        return [each for each in listeners if parent.section_name in ("", each.name) and parent.port in (0, each.port)]

    @property
    def listeners(self) -> list[GatewayListener]:
        """Those that it names, and shares a host with."""
        hosts = self.route.spec.hostnames or ("",)
        return [each for each in self.named_listeners if any(_overlap(each.hostname, host) for host in hosts)]

    def _key(self, parent: ParentReference) -> tuple[str, ...]:
        return parent.kind, parent.namespace or self.route.namespace, parent.name, parent.section_name


def broken_listeners(gateway: Gateway) -> dict[str, Condition]:
    broken = {}
    for each in gateway.status.listeners:
        conflict = current(gateway, each, "Conflicted")
        if (
            fault := conflict
            if conflict and conflict.holds
            else denied(gateway, each, "ResolvedRefs", "Accepted", "Programmed")
        ):
            broken[each.name] = fault
    return broken


def _overlap(one: str, other: str) -> bool:
    pairs = ((one, other), (other, one))
    return any(wide in ("", narrow) or (wide.startswith("*.") and narrow.endswith(wide[1:])) for wide, narrow in pairs)
