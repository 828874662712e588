"""An Ingress, or a route of the Gateway API: it works if a controller serves it, and its Services work."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Edge, link
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.diagnosis.subjects.service import service_subject, standing_of
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.gateway import ROUTES, GatewayRoute
from kubectl_probedoctor.kube.objects.ingress import Ingress, IngressClass
from kubectl_probedoctor.kube.objects.route import Destination, Route
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.report.contract import Evidence, Note
from kubectl_probedoctor.state.attachments import Attachment, broken_listeners
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.provisioning import TIME_TO_GET_AN_ADDRESS, age_of, denied
from kubectl_probedoctor.state.relatives import makers_of_secret

AnyRoute = TypeVar("AnyRoute", bound=Route)


class RouteSubject(Subject[AnyRoute]):
    @cached_property
    def destinations(self) -> list[Destination]:
        """Those that get requests."""
        return [each for each in self.object.destinations if not each.is_idle]

    @property
    def is_exempt(self) -> bool:
        return self.object.metadata.deletion_timestamp is not None and not self.object.metadata.finalizers

    def members(self) -> Iterator[Edge]:
        """A failing pod beside sound ones fails no request, and is still worth telling."""
        for _, service in self._services():
            yield Edge(service, only=lambda each: each.subject.ref.kind != Service.kind)

    def depends_on(self) -> Iterator[Edge]:
        for to, service in self._services():
            evidence = Evidence(f"{self.ref} sends {to.requests} to {service.ref}, port {to.port}", "spec")
            via = link(f"requests for {to.requests} fail", evidence)
            yield from service_subject(self.walk, service).outage(via, to.port, is_vital=True)

    def symptom(self, diagnosis: Diagnosis) -> str:
        return f"requests through {self.ref} fail"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        standing = standing_of(self.walk, list(dict.fromkeys(each.service for each in self.destinations)))
        return replace(standing, all_well=f"{self.ref} has its backends: {standing.all_well}; no request was sent")

    def _services(self) -> Iterator[tuple[Destination, Service]]:
        for to in {(each.service, each.port): each for each in reversed(self.destinations)}.values():
            if service := self.facts.get(Service, to.service.namespace, to.service.name):
                yield to, service


class IngressSubject(RouteSubject[Ingress]):
    made_from = (Ingress,)

    @cached_property
    def ingress_class(self) -> IngressClass | None:
        name = self.object.class_name
        classes = self.facts.select(IngressClass)
        return next((each for each in classes if (each.name == name if name else each.is_default)), None)

    @property
    def controller_is_down(self) -> bool:
        return self.ingress_class is not None and bool(self.walk.explain(self.walk.subject(self.ingress_class)))

    def depends_on(self) -> Iterator[Edge]:
        if served_by := self.ingress_class:
            evidence = Evidence(f"its class is {served_by.name}", f"spec of {self.ref}")
            yield Edge(served_by, (link(f"nothing serves {self.ref}", evidence),))
        yield from super().depends_on()
        for secret in self._secrets:
            evidence = Evidence(f"its TLS certificate comes from Secret {secret}", f"spec of {self.ref}")
            via = (link(f"{self.ref} gets no new certificate", evidence),)
            yield from (Edge(maker, via) for maker in makers_of_secret(self.ref.namespace, secret, self.facts))

    @property
    def _secrets(self) -> list[str]:
        return list(dict.fromkeys(each.secret_name for each in self.object.spec.tls if each.secret_name))

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        overview, ingress = super().overview(found), self.object
        if self._secrets:
            unseen = f"Secrets are never read, so the TLS Secret {listed(self._secrets)} was not checked"
            overview = replace(overview, all_well=f"{overview.all_well}. {unseen}")
        if ingress.status.addresses:
            return replace(overview, notes=(Note("address", listed(ingress.status.addresses)),))
        if found:
            return overview
        if self.ingress_class is None:
            unread = self.facts.why_unread(Listing(IngressClass.kind))
            doubt = f"{self.ref} has no address, and {unread or 'no IngressClass says which controller serves it'}"
            is_new = age_of(ingress, self.facts) < TIME_TO_GET_AN_ADDRESS and not unread
            return replace(overview, starting=doubt) if is_new else replace(overview, unknown=overview.unknown or doubt)
        text = f"none yet; {self.ingress_class.spec.controller} may not publish one, or may not be running"
        return replace(overview, notes=(Note("address", text),))


class GatewayRouteSubject(RouteSubject[GatewayRoute]):
    made_from = ROUTES

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        served = [shape for shape in ROUTES if shape.kind in cluster.facts.served_kinds()]
        return [each for shape in served for each in cluster.facts.select(shape, scope.namespace) if scope.holds(each)]

    @cached_property
    def attachments(self) -> list[Attachment]:
        return [Attachment(self.facts, self.object, parent) for parent in self.object.spec.parent_refs]

    def gateway_outage(self, attachment: Attachment) -> Edge | None:
        """A fault of another listener than the route's own is none of the route's."""
        gateway = attachment.gateway
        if gateway is None or not (found := self.walk.explain(self.walk.subject(gateway))):
            return None
        broken = broken_listeners(gateway)
        is_whole = not broken or denied(gateway, gateway.status, "Programmed") or any(each.hop for each in found)
        if not is_whole and broken.keys().isdisjoint(each.name for each in attachment.listeners):
            return None
        evidence = Evidence(f"its parent is {gateway.ref} in {gateway.namespace}", f"spec of {self.ref}")
        return Edge(gateway, (link(f"requests do not reach {self.ref}", evidence),))

    def depends_on(self) -> Iterator[Edge]:
        yield from filter(None, map(self.gateway_outage, self.attachments))
        yield from super().depends_on()

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        overview = super().overview(found)
        waiting = [each.parent.name for each in self.attachments if not (each.accepted and each.accepted.holds)]
        silence = f"{listed(waiting)} has not yet accepted the present spec of {self.ref}" if waiting else ""
        return replace(overview, starting=overview.starting or silence)
