"""Services, and the two forms in which their backends are listed."""

from msgspec import field

from kubectl_probedoctor.kube.kind import Kind, Ref
from kubectl_probedoctor.kube.objects.base import (
    BulkMetadata,
    Conditions,
    Fields,
    Int32,
    KubeObject,
    Named,
    Port,
)

SERVICE_NAME_LABEL = "kubernetes.io/service-name"


class ServicePort(Fields, frozen=True):
    name: str = ""
    port: Int32 = 0
    protocol: str = "TCP"
    target_port: Port = 0

    @property
    def target(self) -> Port:
        return self.target_port or self.port


class ServiceSpec(Fields, frozen=True):
    type: str = "ClusterIP"
    selector: dict[str, str] = {}
    ports: tuple[ServicePort, ...] = ()
    cluster_ip: str = field(default="", name="clusterIP")
    external_name: str = ""
    external_ips: tuple[str, ...] = field(default=(), name="externalIPs")
    load_balancer_class: str = ""
    publish_not_ready_addresses: bool = False


class ExternalAddress(Fields, frozen=True):
    ip: str = ""
    hostname: str = ""


class LoadBalancerStatus(Fields, frozen=True):
    ingress: tuple[ExternalAddress, ...] = ()


class Published(Conditions, frozen=True):
    """The status of a Service or an Ingress."""

    load_balancer: LoadBalancerStatus | None = None
    """None where the object was saved without its status."""

    @property
    def addresses(self) -> list[str]:
        return [each.ip or each.hostname for each in (self.load_balancer.ingress if self.load_balancer else ())]


class Service(KubeObject, frozen=True):
    kind = Kind("Service", plural="services", short_names=("svc",), saved="masked")

    spec: ServiceSpec = ServiceSpec()
    status: Published = Published()

    @property
    def has_selector(self) -> bool:
        return bool(self.spec.selector) and self.spec.type != "ExternalName"

    @property
    def is_headless(self) -> bool:
        return self.spec.cluster_ip == "None"

    @property
    def is_kept_by_hand(self) -> bool:
        """No controller of Kubernetes writes its endpoints."""
        return not self.spec.selector and self.spec.type != "ExternalName"

    @property
    def awaits_load_balancer(self) -> bool:
        is_wanted = self.spec.type == "LoadBalancer" and not (
            self.spec.external_ips or self.metadata.deletion_timestamp
        )
        return is_wanted and self.status.load_balancer is not None and not self.status.addresses

    def selects(self, labels: dict[str, str]) -> bool:
        return self.has_selector and self.spec.selector.items() <= labels.items()

    def port(self, wanted: Port, protocol: str = "") -> ServicePort | None:
        """By its number or its name."""
        named = (each for each in self.spec.ports if wanted in (each.port, each.name))
        return next((each for each in named if protocol in ("", each.protocol)), None)


class ServiceReference(Fields, frozen=True):
    """Where the API server sends its calls to a webhook or an aggregated API."""

    namespace: str = ""
    name: str = ""
    port: Int32 = 443

    @property
    def ref(self) -> Ref:
        return Ref(Service.kind, self.namespace, self.name)


class EndpointConditions(Fields, frozen=True):
    ready: bool = True


class Endpoint(Fields, frozen=True):
    addresses: tuple[str, ...] = ()
    conditions: EndpointConditions = EndpointConditions()
    target_ref: Named | None = None


class EndpointPort(Fields, frozen=True):
    name: str = ""
    port: Int32 | None = None


class EndpointSlice(KubeObject, frozen=True):
    kind = Kind("EndpointSlice", "discovery.k8s.io", plural="endpointslices", saved="masked")

    metadata: BulkMetadata = BulkMetadata()
    endpoints: tuple[Endpoint, ...] | None = None
    ports: tuple[EndpointPort, ...] | None = None


class EndpointAddress(Fields, frozen=True):
    ip: str = ""
    target_ref: Named | None = None


class Subset(Fields, frozen=True):
    addresses: tuple[EndpointAddress, ...] = ()
    not_ready_addresses: tuple[EndpointAddress, ...] = ()
    ports: tuple[EndpointPort, ...] = ()


class Endpoints(KubeObject, frozen=True):
    kind = Kind("Endpoints", plural="endpoints", short_names=("ep",), saved="masked")

    metadata: BulkMetadata = BulkMetadata()
    subsets: tuple[Subset, ...] = ()
