"""Why the API server cannot call a webhook or an aggregated API: the two are reached in the same way."""

import re

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Edge, Remedy, link
from kubectl_probedoctor.kube.objects.service import Service, ServiceReference
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.cluster import ClusterState

TIMED_OUT = regex(r"deadline exceeded|timeout exceeded|i/o timeout|timed out|request canceled while", re.I)

# Go's crypto/x509 and net/http, and kube-aggregator/pkg/controllers/status, write these.
# A backend that sends a certificate or a status is up, so the state of its pods explains nothing.
_ANSWERED = (
    (r"certificate has expired", "its certificate has expired", "renew the certificate of {}, and its caBundle"),
    (r"certificate is (?:not )?valid for", "its certificate is for another name", "issue a certificate for {}"),
    (r"x509: |root certificates", "its certificate is not trusted", "set caBundle to the CA that signed for {}"),
    (r"HTTP response to HTTPS|not look like a TLS", "it does not speak TLS", "point it at the TLS port of {}"),
    (r"bad status from \S+ 40[13]", "it refuses the API server", "give {} the roles for delegated authentication"),
    (r"could not find the requested|bad status from \S+ 404", "it answers 404", "correct the path or version for {}"),
)


class Outage(Struct, frozen=True):
    reason: str
    """Completes "cannot be called: …"."""
    remedy: Remedy
    links: tuple[Link, ...] = ()
    caused_by: tuple[Edge, ...] = ()
    is_gone: bool = False
    """Its Service does not exist, as when an add-on was removed and its registration was not."""
    is_back: bool = False


def outage_of(cluster: ClusterState, backend: ServiceReference | None, error: str) -> Outage:
    """`backend` is None where it is called by a URL."""
    facts = cluster.facts
    place = f"{backend.ref} in {backend.namespace}" if backend else "its server"
    for sign, reason, remedy in _ANSWERED:
        if re.search(sign, error):
            return Outage(reason, Remedy(remedy.format(place)))
    if backend is None:
        return Outage("its server does not answer", Remedy("restore the server at its URL, or correct the URL"))
    service = facts.get(Service, backend.namespace, backend.name)
    if service is None and (facts.is_absent(backend.ref) or re.search(r'service "\S+" not found|not present', error)):
        absent = Evidence(f"namespace {backend.namespace} has no Service named {backend.name}", "services")
        remedy = f"install the add-on behind {place} again, or correct the reference"
        return Outage(f"{place} does not exist", Remedy(remedy), (link("its Service is gone", absent),), is_gone=True)
    if service and service.spec.type != "ExternalName" and not service.port(backend.port):
        ports = listed(each.port for each in service.spec.ports)
        has = Evidence(f"it is called on port {backend.port}; {backend.ref} has {ports or 'no port'}", "specs")
        remedy = f"call {place} on a port that it has: {ports}"
        return Outage(f"{place} has no port {backend.port}", Remedy(remedy), (link("the port is wrong", has),))
    backends = cluster.services.backends(service) if service else None
    if backends and backends.ready and re.search(r"no endpoints available|have no addresses", error):
        wait = Remedy(f"wait for the next attempt: {place} has {backends} now")
        return Outage(f"{place} had no endpoints at the last attempt", wait, is_back=True)
    onward = (Edge(service),) if service else ()
    if TIMED_OUT.search(error):
        remedy = f"let the control plane reach the pods of {place} on their targetPort: check firewalls and their load"
        return Outage(f"calls to {place} time out", Remedy(remedy), caused_by=onward)
    state = "has no endpoints" if "no endpoints available" in error else "does not answer"
    return Outage(f"{place} {state}", Remedy(f"restore the pods behind {place}"), caused_by=onward)
