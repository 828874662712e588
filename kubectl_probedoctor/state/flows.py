"""Where a pod's packets go when it calls an address, in the terms of a NetworkPolicy."""

import dataclasses
from collections.abc import Iterator
from ipaddress import ip_address

from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.addresses import Address
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.namespace import Namespace
from kubectl_probedoctor.kube.objects.network_policy import NetworkPolicy
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.service import Service, ServicePort
from kubectl_probedoctor.kube.policy_evaluation import Denial, Flow, FlowEnd, denials
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.service import ServiceState

DNS_PORT = 53
_USUAL_DNS_PODS = FlowEnd("kube-system", {"k8s-app": "kube-dns"})
# Where NodeLocal DNSCache runs, pods ask this address, and no pod.
_NODE_LOCAL_DNS = FlowEnd(address="169.254.20.10")


class Way(Struct, frozen=True):
    """A call passes if any of its flows does."""

    to: str
    flows: tuple[Flow, ...]
    is_assumed: bool = False
    """The far end could not be read."""

    @property
    def namespaces(self) -> list[str]:
        return sorted({end.namespace for flow in self.flows for end in (flow.source, flow.destination)} - {""})


class Caller(Struct, frozen=True, eq=False):
    cluster: ClusterState
    pod: Pod

    def denials(self, way: Way) -> list[Denial]:
        """Those of its first flow, if no flow passes."""
        policies = [each for namespace in way.namespaces for each in self._policies(namespace)]
        flows = [self._with_namespace_labels(flow) for flow in way.flows] if policies else []
        found = [denials(policies, flow) for flow in flows]
        return found[0] if found and all(found) else []

    def has_read_policies(self, way: Way) -> bool:
        return all(self.cluster.facts.knows(Listing(NetworkPolicy.kind, each)) for each in way.namespaces)

    def way_to(self, address: Address) -> Way | None:
        """None where the call would fail with no policy too, or we cannot tell where it goes."""
        facts, home = self.cluster.facts, self.pod.namespace
        if service := self._service_at(address):
            if (alias := ServiceState(self.cluster, service).alias_of) and alias != service.ref:
                target = facts.get(Service, alias.namespace, alias.name)
                return self._through(target, address.port) if target else None
            if service.spec.type != "ExternalName":
                return self._through(service, address.port)
        elif named := address.service_name(home):
            is_outside = "." in address.host and facts.is_absent(Ref(Namespace.kind, "", named[1]))
            if not is_outside or ".svc" in address.host:
                return None
        if address.port is None or address.is_local:
            return None
        host = address.host.strip("[]") if address.is_ip else ""
        is_private = bool(host) and ip_address(host).is_private
        if is_private:
            facts.select(Pod, home)
            if pod := next((each for each in facts.seen(Pod) if each.status.pod_ip == host and each.is_live), None):
                return Way(f"{pod.ref} at {address}", (self._flow(_end(pod), address.port),))
        is_assumed = is_private and not facts.knows(Listing(Service.kind))
        return Way(str(address), (self._flow(FlowEnd(address=host), address.port),), is_assumed=is_assumed)

    def way_to_dns(self) -> Way | None:
        """None for a pod with a resolver of its own."""
        spec, service = self.pod.spec, self.cluster.services.cluster_dns
        servers = spec.dns_config.nameservers if spec.dns_config else ()
        if spec.dns_policy in ("None", "Default") and not (service and service.spec.cluster_ip in servers):
            return None
        if service and ServiceState(self.cluster, service).pods:
            way = self._through(service, DNS_PORT, "UDP")
        elif service and ServiceState(self.cluster, service).pods_are_known:
            way = None
        else:
            way = Way("", (self._flow(_USUAL_DNS_PODS, DNS_PORT, "UDP"),), is_assumed=True)
        is_cached = any(self._names_node_local_dns(each) for each in self._policies(self.pod.namespace))
        cache = (self._flow(_NODE_LOCAL_DNS, DNS_PORT, "UDP"),) if is_cached else ()
        return replace(way, to="cluster DNS", flows=way.flows + cache) if way else None

    def _service_at(self, address: Address) -> Service | None:
        services, facts, home = self.cluster.services, self.cluster.facts, self.pod.namespace
        if services.at(address, home) is None and address.is_ip and ip_address(address.host.strip("[]")).is_private:
            # A cluster IP says nothing of its namespace.
            facts.get(Service, "default", "kubernetes")
            facts.select(Service)
        return services.at(address, home)

    def _through(self, service: Service, number: int | None, protocol: str = "TCP") -> Way | None:
        ports = [each for each in service.spec.ports if number in (None, each.port) and each.protocol == protocol]
        if service.is_headless and number:
            ports = [ServicePort(port=number, protocol=protocol)]
        flows = tuple(flow for port in ports for flow in self._flows_behind(service, port))
        elsewhere = service.ref.place_seen_from(self.pod.namespace)
        return Way(f"{service.ref}{elsewhere}", flows) if flows else None

    def _flows_behind(self, service: Service, port: ServicePort) -> Iterator[Flow]:
        state = ServiceState(self.cluster, service)
        if service.is_kept_by_hand:
            backends = state.backends
            numbers = [each.port for each in backends.ports if each.name == port.name] if backends else []
            for name in sorted(backends.ready) if backends else ("",):
                # An endpoint that is known by its pod's name is not one of these.
                if not name or Address(name).is_ip:
                    number = next(filter(None, numbers), port.target)
                    yield self._flow(FlowEnd(address=name), number if isinstance(number, int) else port.port)
        for pod in state.live_pods if service.spec.publish_not_ready_addresses else state.ready_pods:
            targets = (each.port_number(port.target) for each in pod.spec.containers + pod.spec.sidecars)
            if pod.ref != self.pod.ref and (number := next(filter(None, targets), 0)):
                yield self._flow(_end(pod), number, port.protocol)

    def _flow(self, destination: FlowEnd, port: int, protocol: str = "TCP") -> Flow:
        return Flow(_end(self.pod), destination, port, protocol)

    def _policies(self, namespace: str) -> list[NetworkPolicy]:
        """None unless all were read, since any one more could allow the call."""
        found = list(self.cluster.facts.select(NetworkPolicy, namespace))
        return found if self.cluster.facts.knows(Listing(NetworkPolicy.kind, namespace)) else []

    def _with_namespace_labels(self, flow: Flow) -> Flow:
        def labelled(end: FlowEnd) -> FlowEnd:
            namespace = self.cluster.facts.get(Namespace, "", end.namespace)
            return dataclasses.replace(end, namespace_labels=namespace.metadata.labels) if namespace else end

        return replace(flow, source=labelled(flow.source), destination=labelled(flow.destination))

    @staticmethod
    def _names_node_local_dns(policy: NetworkPolicy) -> bool:
        blocks = (peer.ip_block for rule in policy.spec.egress for peer in rule.to if peer.ip_block)
        return any(each.cidr.startswith("169.254.") for each in blocks)


def _end(pod: Pod) -> FlowEnd:
    ports = tuple(port for each in pod.spec.containers + pod.spec.sidecars for port in each.ports)
    return FlowEnd(pod.namespace, pod.metadata.labels, None, pod.status.pod_ip, ports, pod.spec.host_network)
