"""Nodes."""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.objects.base import Condition, Conditions, Fields, KubeObject, Quantity

STATED_FAULTS = frozenset(
    (
        # kubernetes/kubernetes: pkg/kubelet/nodestatus/setters.go
        *("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"),
        # kubernetes/node-problem-detector: config/*.json
        *("KernelDeadlock", "ReadonlyFilesystem", "XfsShutdown", "CperHardwareErrorFatal", "CorruptDockerOverlay2"),
        *("FrequentUnregisterNetDevice", "FrequentKubeletRestart", "FrequentDockerRestart", "NTPProblem"),
        *("FrequentContainerdRestart", "KubeletUnhealthy", "ContainerRuntimeUnhealthy", "KubeProxyUnhealthy"),
    )
)
"""Conditions that are known to be bad when they are true."""
# Anyone can add a condition, and some are good when true. So these are judged by their names, which is only a guess.
_SOUNDS_BAD = regex(r"(Pressure|Unavailable|Deadlock|Problem|Unhealthy|Restart|Shutdown|Error|Fatal|Fail(ed|ure))$")
_SOUNDS_GOOD = regex(r".(Ready|Healthy)$")


class Taint(Fields, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""

    def __str__(self) -> str:
        return f"{self.key}{'=' * bool(self.value)}{self.value}:{self.effect}"


class NodeSpec(Fields, frozen=True):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeInfo(Fields, frozen=True):
    architecture: str = ""
    operating_system: str = ""
    kubelet_version: str = ""
    kernel_version: str = ""
    os_image: str = ""
    container_runtime_version: str = ""


class NodeStatus(Conditions, frozen=True):
    capacity: dict[str, Quantity] = {}
    allocatable: dict[str, Quantity] = {}
    node_info: NodeInfo = NodeInfo()


class Node(KubeObject, frozen=True):
    kind = Kind("Node", plural="nodes", namespaced=False, short_names=("no",), saved="masked")

    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    @property
    def is_down(self) -> bool:
        ready = self.status.condition("Ready")
        return ready is not None and not ready.holds

    @property
    def pressures(self) -> tuple[str, ...]:
        return tuple(found.type if found.holds else f"{found.type}=False" for found in self.bad_conditions)

    @property
    def bad_conditions(self) -> tuple[Condition, ...]:
        """Beside `Ready`: the kubelet's own, and those of a node problem detector."""
        return tuple(
            found
            for found in self.status.conditions
            if (found.holds and (found.type in STATED_FAULTS or _SOUNDS_BAD.search(found.type)))
            or (found.status == "False" and _SOUNDS_GOOD.search(found.type))
        )
