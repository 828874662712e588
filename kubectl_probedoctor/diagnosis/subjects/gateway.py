"""The ways into the cluster: a Gateway, its class, and the class of an Ingress. Each needs its proxy to run."""

from collections.abc import Iterable, Iterator, Sequence

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.diagnosis.engine.answers import Edge, link
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.diagnosis.subjects.service import service_subject, standing_of
from kubectl_probedoctor.kube.objects.gateway import Gateway, GatewayClass
from kubectl_probedoctor.kube.objects.ingress import IngressClass
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.kube.selectors import selector_text
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.provisioning import current

_GATEWAY_NAME_LABEL = "gateway.networking.k8s.io/gateway-name"
_ENVOY_OWNER_LABEL = "gateway.envoyproxy.io/owning-gateway"
# A chart gives these to its IngressClass and to its controller's Service alike.
_RELEASE_LABELS = ("app.kubernetes.io/name", "app.kubernetes.io/instance")


class GatewaySubject(Subject[Gateway]):
    made_from = (Gateway,)

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        return super().scanned(cluster, scope) if Gateway.kind in cluster.facts.served_kinds() else ()

    @cached_property
    def proxy_outages(self) -> list[Edge]:
        name, namespace, edges = self.ref.name, self.ref.namespace, []
        owner = f"{_ENVOY_OWNER_LABEL}-name={name},{_ENVOY_OWNER_LABEL}-namespace={namespace}"
        owning = self.facts.get(GatewayClass, "", self.object.spec.gateway_class_name)
        is_envoy = owning is not None and owning.spec.controller_name.startswith("gateway.envoyproxy.io/")
        place, labels = (None, owner) if is_envoy else (namespace, f"{_GATEWAY_NAME_LABEL}={name}")
        for service in self.facts.select(Service, place, labels):
            via = link(f"{self.ref} lets no request in", Evidence(f"{service.ref} is its proxy", "labels"))
            if service.awaits_load_balancer and not self.object.status.holds("Programmed"):
                edges.append(Edge(service, (via,), is_vital=True))
            else:
                edges += service_subject(self.walk, service).outage(via, is_vital=True)
        return [edge for edge in edges if self.walk.explain(self.walk.subject(edge.to))]

    def depends_on(self) -> Iterable[Edge]:
        return self.proxy_outages

    def symptom(self, diagnosis: Diagnosis) -> str:
        return f"{self.ref} does not serve all of its requests"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        gateway = self.object
        programmed = current(gateway, gateway.status, "Programmed")
        listeners = count(len(gateway.spec.listeners), "listener")
        return Overview(
            all_well=f"{self.ref} is Programmed, with {listeners}; ask about a route to check what lies behind it",
            starting="" if programmed and programmed.holds else f"{self.ref} waits for its controller to program it",
        )


class GatewayClassSubject(Subject[GatewayClass]):
    made_from = (GatewayClass,)

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        """A class matters only to the Gateways that name it."""
        return ()

    def symptom(self, diagnosis: Diagnosis) -> str:
        return f"{self.ref} sets up no Gateway"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        controller = self.object.spec.controller_name
        return Overview(
            all_well=f"{self.ref} is accepted by {controller}",
            starting="" if self.object.status.holds("Accepted") else f"{self.ref} waits for {controller} to accept it",
        )


class IngressClassSubject(Subject[IngressClass]):
    made_from = (IngressClass,)

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        """A class matters only to the Ingresses that name it."""
        return ()

    @cached_property
    def proxies(self) -> list[Service]:
        labels = self.object.metadata.labels
        release = {key: labels[key] for key in _RELEASE_LABELS if key in labels}
        services = (
            self.facts.select(Service, None, selector_text(release)) if len(release) == len(_RELEASE_LABELS) else ()
        )
        return [each for each in services if each.spec.type in ("LoadBalancer", "NodePort")]

    def depends_on(self) -> Iterator[Edge]:
        for service in self.proxies:
            evidence = Evidence(f"{service.ref} and {self.ref} belong to one release", "labels")
            via = link(f"the controller of {self.ref} lets no request in", evidence, inferred=True)
            yield from service_subject(self.walk, service).outage(via, is_vital=True)

    def symptom(self, diagnosis: Diagnosis) -> str:
        return f"the controller of {self.ref} is down"

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        if not self.proxies:
            return Overview(unknown=f"no Service has the labels of {self.ref}, so its controller could not be found")
        return standing_of(self.walk, [each.ref for each in self.proxies])
