"""A node's state: its events and the pods that hold its resources."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.facts.facts import Facts, events_listing
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import Condition
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.node import Node, NodeInfo
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.resources import allocatable, pod_request
from kubectl_probedoctor.report.contract import Evidence

FLAPS = 2
"""One outage is an accident. A second one while the first is still among the events is a pattern."""
# A new node needs about this long to pull and start its network plugin.
_TIME_TO_JOIN = 180
# The events of those who take nodes away, the most telling first.
_REMOVALS = {
    # aws/karpenter-provider-aws: pkg/controllers/interruption/events/events.go
    # aws/aws-node-termination-handler: pkg/observability/k8s-events.go
    "SpotInterrupted": "the provider took back its spot instance",
    "SpotInterruption": "the provider took back its spot instance",
    "RebalanceRecommendation": "the provider warned that it may take back its spot instance",
    "ScheduledEvent": "the provider has planned maintenance for it",
    "SQSTermination": "the provider announced the end of its instance",
    "TerminatingOnInterruption": "the provider interrupted its instance",
    # kubernetes-sigs/karpenter: pkg/controllers/disruption/events/events.go
    "DisruptionTerminating": "Karpenter chose to remove it",
    # kubernetes/autoscaler: cluster-autoscaler/core/scaledown/actuation/actuator.go
    "ScaleDown": "the cluster autoscaler chose to remove it",
}
_REMOVAL_TAINTS = ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption")


class Removal(NamedTuple):
    why: str
    event: Event


class NodeState(Struct, frozen=True, eq=False, dict=True):
    facts: Facts
    name: str

    @cached_property
    def object(self) -> Node | None:
        return self.facts.get(Node, "", self.name)

    @property
    def ref(self) -> Ref:
        return Ref(Node.kind, "", self.name)

    @property
    def pods_listing(self) -> Listing:
        return Listing(Pod.kind, node=self.name)

    @property
    def all_pods(self) -> Sequence[Pod]:
        if not self.name:
            return ()
        self.facts.ask(self.pods_listing)
        return self.facts.grouped(Pod, _node_key).get(self.name, ())

    @cached_property
    def pods(self) -> list[Pod]:
        """Those that hold its resources."""
        return [pod for pod in self.all_pods if not pod.is_finished]

    @cached_property
    def ready(self) -> Condition | None:
        return self.object.status.condition("Ready") if self.object else None

    @cached_property
    def is_joining(self) -> bool:
        """It is minutes old, and has not been Ready yet."""
        ready = self.ready
        created = self.object.metadata.creation_timestamp if self.object else None
        if ready is None or ready.status != "False" or created is None:
            return False
        is_young = (self.facts.now - created).total_seconds() < _TIME_TO_JOIN
        return is_young and (seconds_between(created, ready.last_transition_time) or 0) < 10

    @cached_property
    def is_retired(self) -> bool:
        """An autoscaler has drained it, and switched it off."""
        if self.object is None or not self.object.is_down:
            return False
        is_marked = any(taint.key in _REMOVAL_TAINTS for taint in self.object.spec.taints)
        return is_marked and all(pod.controller and pod.controller.kind in ("DaemonSet", "Node") for pod in self.pods)

    @property
    def pods_are_known(self) -> bool:
        return self.facts.knows(self.pods_listing)

    @cached_property
    def events_are_known(self) -> bool:
        return self.facts.knows(events_listing(self.ref))

    def events(self, *reasons: str) -> list[Event]:
        return [event for event in self._events if event.reason in reasons]

    @cached_property
    def _events(self) -> Sequence[Event]:
        return self.facts.events_about(self.ref) if self.name else ()

    @property
    def kubelet_starts(self) -> list[Event]:
        """kube-proxy posts `Starting` on the node too (cmd/kube-proxy/app/server.go), without the kubelet's name."""
        return [event for event in self.events("Starting") if "kubelet" in event.text]

    @property
    def removal(self) -> Removal | None:
        """Its events outlive it, so this is known of a node that is gone too."""
        return next(
            (Removal(why, found[-1]) for reason, why in _REMOVALS.items() if (found := self.events(reason))), None
        )

    @property
    def outages(self) -> int:
        """The kubelet and the node controller may each report the same one."""
        by_writer = group_by(self.events("NodeNotReady"), lambda event: event.source.host)
        return max((sum(event.times for event in events) for events in by_writer.values()), default=0)

    @property
    def platform(self) -> Evidence | None:
        info = self.object.status.node_info if self.object else NodeInfo()
        platform = "/".join(filter(None, (info.operating_system, info.architecture)))
        return Evidence(f"{self.name} is {platform}", "node status") if platform else None

    def requested(self, resource: str) -> float:
        return sum(pod_request(pod.spec, resource) for pod in self.pods)

    def allocatable(self, resource: str) -> float:
        return allocatable(self.object, resource)

    @property
    def cores_used(self) -> float | None:
        usage = self.facts.usage_on(self.name)
        return usage.node.millicores / 1000 if usage and usage.node.millicores is not None else None

    @property
    def cpu_load(self) -> float | None:
        """The share of its allocatable CPU that is in use."""
        used, offered = self.cores_used, self.allocatable("cpu")
        return used / offered if used is not None and offered > 0 else None


def _node_key(pod: Pod) -> str:
    return pod.spec.node_name
