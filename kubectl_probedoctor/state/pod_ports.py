"""The ports that the pods behind a Service have, and the Service's ports that lead to none of them."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.kube.objects.pod import PROBE_KINDS, Container, ContainerPort, Pod
from kubectl_probedoctor.kube.objects.service import Service, ServicePort

# Such a port is often open without being declared.
SIDE_DOOR = regex(r"metrics|prometheus|monitor|debug|jmx")
_MESH_PROXIES = ("istio-proxy", "linkerd-proxy", "envoy-sidecar", "kuma-sidecar", "consul-dataplane")
# Istio sends the app's own probes to its agent, on this port.
_REWRITTEN_PROBES = 15020


class PodPorts(Struct, frozen=True, eq=False, dict=True):
    service: Service
    pods: Sequence[Pod]

    @cached_property
    def of_the_app(self) -> list[ContainerPort]:
        """Those that it declares, the likeliest target first."""
        ports = dict.fromkeys(port for each in self._app_containers() for port in each.ports)
        return sorted(
            ports, key=lambda each: (bool(SIDE_DOOR.search(each.name)), each.container_port not in self.probed)
        )

    @property
    def are_declared(self) -> bool:
        return any(each.ports for each in self._app_containers())

    @cached_property
    def probed(self) -> set[int | None]:
        probes = ((each, each.probe(kind)) for each in self._app_containers() for kind in PROBE_KINDS)
        return {each.port_number(probe.port) for each, probe in probes if probe} - {_REWRITTEN_PROBES}

    @cached_property
    def missed(self) -> list[ServicePort]:
        missed = [port for port in self.service.spec.ports if self.pods and self._misses(port)]
        # One undeclared number among live ports is often open all the same.
        is_partial = len(missed) < len(self.service.spec.ports)
        return [port for port in missed if isinstance(port.target, str)] if is_partial else missed

    def under_another_protocol(self, port: ServicePort) -> ContainerPort | None:
        return next((each for each in self.of_the_app if port.target in (each.name, each.container_port)), None)

    def _misses(self, port: ServicePort) -> bool:
        declared = (each for container in self._containers() for each in container.ports)
        if any(port.target in (each.name, each.container_port) and each.protocol == port.protocol for each in declared):
            return False
        is_probed = port.protocol == "TCP" and port.target in self.probed
        # Clients of a headless Service connect to the pods themselves, on any port.
        return isinstance(port.target, str) or (bool(self.of_the_app) and not (is_probed or self.service.is_headless))

    def _containers(self) -> Iterator[Container]:
        return (each for pod in self.pods for each in pod.spec.containers + pod.spec.sidecars)

    def _app_containers(self) -> Iterator[Container]:
        return (each for each in self._containers() if each.name not in _MESH_PROXIES)
