"""Requests, limits and the QoS class that follows from them. Amounts are cores or bytes, and 0 means unset."""

import re
from collections.abc import Sequence

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.objects.base import Quantity
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Container, Pod, PodSpec, Resources
from kubectl_probedoctor.kube.quantities import parse_quantity

SYSTEM_CRITICAL = 2_000_000_000
"""The priority of system-cluster-critical, from which on the kubelet evicts no pod."""
HEAP_VARIABLE = regex(r"(?:JAVA|JVM|HEAP|CATALINA|NODE)\w{0,20}_(?:OPTS|OPTIONS|ARGS|FLAGS)")
HEAP_FLAG = regex(r"(?:-Xmx|-XX:MaxHeapSize=)(\d{1,15})([kmgt]?)\b|--max[-_]old[-_]space[-_]size=(\d{1,9})\b", re.I)


def limit(resources: Resources, name: str) -> float:
    return _amount(resources.limits.get(name))


def request(resources: Resources, name: str) -> float:
    """A missing request is the limit, which the API server fills in on pods but not on templates."""
    return _amount(resources.requests[name] if name in resources.requests else resources.limits.get(name))


def _amount(quantity: Quantity | None) -> float:
    return max(parse_quantity(quantity) or 0.0, 0.0)


def pod_request(spec: PodSpec, name: str) -> float:
    """What the scheduler reserves for the pod."""
    sidecars = init_peak = 0.0
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            sidecars += request(container.resources, name)
        else:
            init_peak = max(init_peak, sidecars + request(container.resources, name))
    running = sidecars + sum([request(container.resources, name) for container in spec.containers])
    pod_level = request(spec.resources, name) if spec.resources else 0.0
    return (pod_level or max(running, init_peak)) + (parse_quantity(spec.overhead.get(name)) or 0.0)


def pod_level_limit(spec: PodSpec, name: str) -> float:
    return limit(spec.resources, name) if spec.resources else 0.0


def allocatable(node: Node | None, name: str) -> float:
    return (parse_quantity(node.status.allocatable.get(name)) or 0.0) if node else 0.0


def qos_of_spec(spec: PodSpec) -> str:
    if spec.resources and (spec.resources.requests or spec.resources.limits):
        all_resources = [spec.resources]
    else:
        all_resources = [container.resources for container in spec.init_containers + spec.containers]
    classes = set()
    for resources in all_resources:
        for name in ("cpu", "memory"):
            asked, allowed = request(resources, name), limit(resources, name)
            if asked != allowed:
                return "Burstable"
            classes.add("Guaranteed" if allowed else "BestEffort")
    return "Burstable" if len(classes) > 1 else next(iter(classes), "BestEffort")


def qos_class(pod: Pod) -> str:
    return pod.status.qos_class or qos_of_spec(pod.spec)


def cpu_shares(cores: float) -> int:
    return min(max(round(cores * 1000) * 1024 // 1000, 2), 262144)


def heap_flag(container: Container, more_flags: Sequence[str] = ()) -> tuple[str, float] | None:
    """The last flag that caps a JVM's or Node's heap, and its size in bytes."""
    options = [variable.value for variable in container.env if HEAP_VARIABLE.search(variable.name)]
    flags = [word for word in container.command + container.args if word.startswith("-")]
    found = list(HEAP_FLAG.finditer(" ".join((*options, *flags, *more_flags))))
    if not found:
        return None
    size, unit, node_mebibytes = found[-1].groups()
    power = 2 if node_mebibytes else " kmgt".index(unit.lower() or " ")
    return found[-1].group(), float(node_mebibytes or size) * 1024**power
