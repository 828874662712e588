"""The figures of a crowd of pods that start on one node."""

import statistics
from collections import Counter
from datetime import datetime

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.diagnosis.skew.peer_groups import bursts
from kubectl_probedoctor.diagnosis.skew.suspects import Suspect
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.resources import request
from kubectl_probedoctor.state.boots import observed_boot
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.cpu_past import NodeCpuAtFailure, node_cpu_at_failure

# Two or three pods that start together are an ordinary rollout.
_SMALLEST_CROWD = 4
# The scheduler's spread is never exact, so a node needs half as many again as the others to stand out.
_CROWDED_RATIO = 1.5
# Usage is an average over some seconds, and leaves out the system's own share, so a full node reads below 1.
_SATURATED = 0.85
# Even with bursts between two samples, a node this empty has CPU for whoever wants it.
_IDLE = 0.3


class LoweredRequest(Struct, frozen=True):
    container: ContainerState
    before: float
    after: float
    revisions: str


class NodeCpuLoad(Struct, frozen=True, eq=False, dict=True):
    suspect: Suspect

    @cached_property
    def containers(self) -> list[ContainerState]:
        return [victim.container for victim in self.suspect.victims if victim.container]

    @cached_property
    def arrivals(self) -> list[Pod]:
        """The pods that came to the node in one burst with the first victim."""
        lead = self.containers[0].pod
        together = next((burst for burst in bursts(self.suspect.node.pods, self._created) if lead in burst), [lead])
        return [pod for pod in together if self.suspect.cluster.workload_above(pod).is_current(pod)] or [lead]

    @cached_property
    def arrivals_elsewhere(self) -> list[Pod]:
        first, last = min(map(self._created, self.arrivals)), max(map(self._created, self.arrivals))
        margin = max((last - first).total_seconds(), 120)
        return [pod for pod in self.suspect.peers if abs((self._created(pod) - first).total_seconds()) <= margin]

    @property
    def is_lopsided(self) -> bool:
        """Many more pods came to this node than to the others."""
        others = Counter(pod.spec.node_name for pod in self.suspect.peers).values()
        like_here = max(len(self.containers), sum(pod.restarts > 0 or not pod.is_ready for pod in self.arrivals))
        return len(self.arrivals) >= _SMALLEST_CROWD and like_here >= _CROWDED_RATIO * statistics.mean(others or [0])

    @property
    def is_going_on(self) -> bool:
        return any(victim.active for victim in self.suspect.victims)

    @cached_property
    def past(self) -> NodeCpuAtFailure | None:
        return node_cpu_at_failure(self.containers) if self.suspect.node.allocatable("cpu") else None

    @property
    def past_load(self) -> float:
        return self.past.cores / self.suspect.node.allocatable("cpu") if self.past else 0

    @property
    def was_saturated(self) -> bool:
        return self.past_load >= _SATURATED

    @property
    def was_idle(self) -> bool:
        return self.past is not None and self.past.is_whole and self.past_load < _IDLE

    @property
    def is_saturated(self) -> bool:
        return self.is_going_on and (self.suspect.node.cpu_load or 0) >= _SATURATED

    @property
    def is_idle(self) -> bool:
        """The victims are running and failing now, and there is CPU to spare."""
        load = self.suspect.node.cpu_load
        # A sample of usage is some seconds old, so only a run that is older than it can be judged by it.
        struggling = [each for each in self.containers if (each.age or 0) > 20 and not each.status.ready]
        return load is not None and load < _IDLE and 2 * len(struggling) > len(self.containers)

    @property
    def are_booting(self) -> bool:
        return 2 * sum(not (each.failing_probe and each.failing_probe.passed) for each in self.containers) > len(
            self.containers
        )

    @property
    def saturates_by_itself(self) -> bool:
        """Its boots take most of a full node, and the same software is known to boot in time where it has room."""
        used = sum(each.use.millicores or 0 for each in self.containers if each.use) / 1000
        fills_node = self.is_saturated and used >= self.suspect.node.allocatable("cpu") / 2
        fills_node = fills_node or self.was_saturated
        has_worked = bool(self.suspect.ready_peers or self.lowered_requests)
        return fills_node and has_worked and self.are_booting and len(self.containers) >= _SMALLEST_CROWD

    @cached_property
    def lowered_requests(self) -> list[LoweredRequest]:
        return [lowered for each in self.containers if (lowered := lowered_request(each))]

    @cached_property
    def quickest_boot(self) -> tuple[Pod, float] | None:
        """Of the comparable pods elsewhere, preferring one that was never killed."""
        boots = [(pod, boot) for pod in self.suspect.ready_peers if (boot := observed_boot(pod))]
        return min(boots, key=lambda each: (each[0].restarts, each[1]), default=None)

    def _created(self, pod: Pod) -> datetime:
        return pod.metadata.creation_timestamp or self.suspect.cluster.facts.now


def lowered_request(container: ContainerState) -> LoweredRequest | None:
    workload = container.pod_state.workload
    if workload.last_change is None or not workload.is_current(container.pod):
        return None
    old, new = workload.last_change
    before = next((request(each.resources, "cpu") for each in old.spec.containers if each.name == container.name), 0)
    after = request(container.spec.resources, "cpu")
    revisions = f"revision {old.number} → {new.number}" if old.number else "the last rollout"
    return LoweredRequest(container, before, after, revisions) if after < before else None
