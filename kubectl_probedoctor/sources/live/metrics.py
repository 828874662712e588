"""Reads what a node and its pods use, from the metrics API or else from the kubelet."""

from threading import Lock

from msgspec import field

from kubectl_probedoctor.facts.needs import NodeUsage, Usage, Use
from kubectl_probedoctor.kube.objects.base import Fields, Metadata, Quantity
from kubectl_probedoctor.kube.quantities import parse_quantity
from kubectl_probedoctor.sources.live.failures import NoAnswer, RequestFailed
from kubectl_probedoctor.sources.live.listings import read_pages, segment
from kubectl_probedoctor.sources.live.replies import decoded, parsed
from kubectl_probedoctor.sources.live.transport import Connection
from kubectl_probedoctor.sources.usage import usage_from_summary

_API = "/apis/metrics.k8s.io/v1beta1"

_Uses = dict[tuple[str, str, str], Use]


class _Sample(Fields, frozen=True):
    usage: dict[str, Quantity]
    name: str = ""

    @property
    def use(self) -> Use:
        cores = parse_quantity(self.usage.get("cpu"))
        return Use(None if cores is None else cores * 1000, parse_quantity(self.usage.get("memory")))


class _PodSample(Fields, frozen=True):
    metadata: Metadata
    containers: list[_Sample] = field(default_factory=list)


class UsageReader:
    """Good for one run, in which it fetches each namespace once."""

    def __init__(self) -> None:
        self._locks: dict[str, Lock] = {}
        self._by_namespace: dict[str, _Uses] = {}

    def read(self, connection: Connection, need: NodeUsage) -> Usage:
        """The metrics API does not say where a pod runs, so `containers` may hold those of other nodes too."""
        node, failure = Use(), None
        try:
            node = decoded(connection.get(f"{_API}/nodes/{segment(need.node)}"), _Sample, connection).use
        except RequestFailed as error:
            failure = error
        containers = {key: use for name in sorted(need.namespaces) for key, use in self._pods(connection, name).items()}
        if failure is None or containers:
            return Usage("metrics.k8s.io", node, containers)
        try:
            path = f"/api/v1/nodes/{segment(need.node)}/proxy/stats/summary"
            body = connection.get(path, {"only_cpu_and_memory": "true"})
            return parsed(lambda: usage_from_summary(body), connection)
        except RequestFailed as error:
            if isinstance(failure, NoAnswer) or failure.why == "forbidden":
                raise failure from error
            # Not "forbidden", whose remedy would be nodes/proxy: that is far more than read access.
            raise RequestFailed(f"no metrics API ({failure}), and no summary from the kubelet ({error})") from error

    def _pods(self, connection: Connection, namespace: str) -> _Uses:
        with self._locks.setdefault(namespace, Lock()):
            if namespace not in self._by_namespace:
                pods: list[_PodSample] = []
                try:
                    read_pages(
                        connection, f"{_API}/namespaces/{segment(namespace)}/pods", {}, _PodSample, pods, lambda: None
                    )
                except RequestFailed:
                    pods.clear()
                self._by_namespace[namespace] = {
                    (namespace, pod.metadata.name, each.name): each.use for pod in pods for each in pod.containers
                }
            return self._by_namespace[namespace]
