"""Which backends a Service has, from EndpointSlices or else from Endpoints."""

from msgspec import Struct

from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.base import Named
from kubectl_probedoctor.kube.objects.service import SERVICE_NAME_LABEL, EndpointPort, Endpoints, EndpointSlice, Service


class Backends(Struct, frozen=True):
    """By pod name, so that a pod with two address families counts once; by address where there is no pod."""

    source: str
    ready: frozenset[str]
    unready: frozenset[str]
    ports: tuple[EndpointPort, ...] = ()

    def __str__(self) -> str:
        return f"{len(self.ready)} of {len(self.ready | self.unready)} endpoints ready"


def backends_of(service: Service, facts: Facts) -> Backends | None:
    """None if neither list of backends was read."""
    listing = Listing(EndpointSlice.kind, service.namespace, labels=f"{SERVICE_NAME_LABEL}={service.name}")
    if not facts.ask(listing) and facts.is_open:
        return None
    read_endpoints = facts.peek if facts.knows(listing) else facts.get
    if slices := facts.grouped(EndpointSlice, _service_key).get((service.namespace, service.name)):
        source = "EndpointSlices"
        ports = [port for each in slices for port in each.ports or ()]
        found = [
            (_name(endpoint.target_ref, ",".join(endpoint.addresses)), endpoint.conditions.ready)
            for each in slices
            for endpoint in each.endpoints or ()
        ]
    elif endpoints := read_endpoints(Endpoints, service.namespace, service.name):
        source = "Endpoints"
        ports = [port for subset in endpoints.subsets for port in subset.ports]
        found = [
            (_name(address.target_ref, address.ip), is_ready)
            for subset in endpoints.subsets
            for addresses, is_ready in ((subset.addresses, True), (subset.not_ready_addresses, False))
            for address in addresses
        ]
    elif service.is_kept_by_hand and facts.knows(listing):
        source, ports, found = "EndpointSlices", [], []
    else:
        return None
    ready = frozenset(name for name, is_ready in found if is_ready)
    return Backends(source, ready, frozenset(name for name, _ in found) - ready, tuple(dict.fromkeys(ports)))


def _service_key(endpoints: EndpointSlice) -> tuple[str, str]:
    return endpoints.namespace, endpoints.metadata.labels.get(SERVICE_NAME_LABEL, "")


def _name(target: Named | None, address: str) -> str:
    return target.name if target and target.name else address
