"""A node's story: its events and the pods that hold its resources."""

from dataclasses import dataclass
from functools import cached_property

from kubectl_probedoctor.model.facts import Facts
from kubectl_probedoctor.model.needs import Listing
from kubectl_probedoctor.model.objects.cluster import Node
from kubectl_probedoctor.model.objects.event import Event
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.resources import allocatable, pod_request


@dataclass(frozen=True, eq=False)
class NodeStory:
    facts: Facts
    name: str

    @property
    def node(self) -> Node | None:
        return self.facts.node(self.name)

    @cached_property
    def pods(self) -> list[Pod]:
        return [pod for pod in self.facts.pods_on(self.name) if not pod.is_finished]

    @property
    def pods_are_known(self) -> bool:
        return self.facts.knows(Listing(Pod, node=self.name))

    @property
    def events_are_known(self) -> bool:
        return self.facts.knows(Listing(Event, "default", about_kind="Node", about_name=self.name))

    def events(self, *reasons: str) -> list[Event]:
        return [event for event in self.facts.events_about("Node", "", self.name) if event.reason in reasons]

    def requested(self, resource: str) -> float:
        return sum(pod_request(pod.spec, resource) for pod in self.pods)

    def allocatable(self, resource: str) -> float:
        return allocatable(self.node, resource)

    @property
    def cores_used(self) -> float | None:
        usage = self.facts.usage_on(self.name)
        return usage.node.millicores / 1000 if usage and usage.node.millicores is not None else None

    @property
    def cpu_load(self) -> float | None:
        """The share of its allocatable CPU that is in use."""
        used, offered = self.cores_used, self.allocatable("cpu")
        return used / offered if used is not None and offered > 0 else None
