"""What an Ingress and a route of the Gateway API have in common: they send requests to Services."""

from msgspec import Struct

from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import KubeObject, Port


class Destination(Struct, frozen=True):
    requests: str
    """Which requests go there: `shop.example.com/cart`."""
    service: Ref
    port: Port
    pointer: str
    """Where the route names the Service, as a JSON patch writes it."""
    is_idle: bool = False
    """Its weight is 0, so it gets no requests."""


class Route(KubeObject, frozen=True):
    @property
    def destinations(self) -> list[Destination]:
        """Backends that are no Services are left out."""
        raise NotImplementedError
