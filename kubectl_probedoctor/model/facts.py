"""Everything that was read, indexed once. A lookup that finds nothing is told from one that was not read by `knows`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TypeVar, cast

from kubectl_probedoctor.model.needs import Listing, LogTail, Need, NodeUsage, Reading, Unread, Usage
from kubectl_probedoctor.model.objects.base import KubeObject
from kubectl_probedoctor.model.objects.cluster import Node
from kubectl_probedoctor.model.objects.event import Event
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.objects.service import SERVICE_NAME_LABEL, EndpointSlice, Service
from kubectl_probedoctor.model.origin import Origin

Object = TypeVar("Object", bound=KubeObject)
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True)
class Facts:
    now: datetime
    origin: Origin = field(default_factory=Origin)
    readings: Mapping[Need, Reading] = field(default_factory=dict)

    def knows(self, listing: Listing) -> bool:
        """Whether every object of this listing was read."""
        return any(read.includes(listing) for read in self._complete_listings.get(listing.kind, ()))

    def has_asked(self, need: Need) -> bool:
        """Whether it has been answered, if only with why it could not be read."""
        return need in self.readings or (isinstance(need, Listing) and self.knows(need))

    def unread(self, need: Need) -> Unread | None:
        reading = self.readings.get(need)
        return reading if isinstance(reading, Unread) else None

    def all(self, kind: type[Object], namespace: str | None = None) -> list[Object]:
        """Sorted by name, so that the order in which objects arrived never matters."""
        objects = cast(dict[tuple[str, str], Object], self._objects(kind))
        return [found for found in objects.values() if namespace in (None, found.metadata.namespace)]

    def get(self, kind: type[Object], namespace: str, name: str) -> Object | None:
        return cast(Object | None, self._objects(kind).get((namespace if kind.namespaced else "", name)))

    def node(self, name: str) -> Node | None:
        return self.get(Node, "", name)

    def pods_on(self, node: str) -> Sequence[Pod]:
        return self._pods_by_node.get(node, ())

    def owned(self, kind: type[Object], namespace: str, owner_kind: str, owner_name: str) -> Sequence[Object]:
        if kind not in self._owned_by_kind:
            self._owned_by_kind[kind] = group_by(self._objects(kind).values(), _owner_key)
        return cast(Sequence[Object], self._owned_by_kind[kind].get((namespace, owner_kind, owner_name), ()))

    def events_about(self, kind: str, namespace: str, name: str) -> Sequence[Event]:
        """Oldest first, by name alone: those of an earlier object with the same name are among them."""
        return self._events_by_object.get((kind, namespace, name), ())

    def services_selecting(self, pod: Pod) -> list[Service]:
        labels = pod.metadata.labels
        candidates = (self._services_by_label.get((pod.namespace, *label), ()) for label in sorted(labels.items()))
        return [service for services in candidates for service in services if service.selects(labels)]

    def slices_of(self, service: Service) -> Sequence[EndpointSlice]:
        return self._slices_by_service.get((service.namespace, service.name), ())

    def log(self, tail: LogTail) -> str | None:
        text = self.readings.get(tail)
        return text if isinstance(text, str) else None

    def usage_on(self, node: str) -> Usage | None:
        return self._usage_by_node.get(node)

    def _objects(self, kind: type[KubeObject]) -> dict[tuple[str, str], KubeObject]:
        if kind not in self._objects_by_kind:
            found: dict[tuple[str, str], KubeObject] = {}
            for need, reading in self.readings.items():
                if isinstance(need, Listing) and need.kind is kind:
                    objects = reading.partial if isinstance(reading, Unread) else cast(Sequence[KubeObject], reading)
                    for each in objects:
                        # The first reading wins, so that a pod does not change between two rounds of one run.
                        found.setdefault((each.metadata.namespace if kind.namespaced else "", each.metadata.name), each)
            self._objects_by_kind[kind] = {key: found[key] for key in sorted(found)}
        return self._objects_by_kind[kind]

    @cached_property
    def _objects_by_kind(self) -> dict[type[KubeObject], dict[tuple[str, str], KubeObject]]:
        return {}

    @cached_property
    def _owned_by_kind(self) -> dict[type[KubeObject], dict[tuple[str, str, str], list[KubeObject]]]:
        return {}

    @cached_property
    def _complete_listings(self) -> dict[type[KubeObject], list[Listing]]:
        read = (need for need in self.readings if isinstance(need, Listing) and not self.unread(need))
        return group_by(read, lambda listing: listing.kind)

    @cached_property
    def _pods_by_node(self) -> dict[str, list[Pod]]:
        return group_by(self.all(Pod), lambda pod: pod.spec.node_name)

    @cached_property
    def _events_by_object(self) -> dict[tuple[str, str, str], list[Event]]:
        return group_by(sorted(self.all(Event), key=lambda event: event.last_seen), _event_key)

    @cached_property
    def _services_by_label(self) -> dict[tuple[str, str, str], list[Service]]:
        """Each Service under one label of its selector: the rarest, so that few are tried for each pod."""
        services = [service for service in self.all(Service) if service.spec.selector]
        uses = group_by((label for service in services for label in service.spec.selector.items()), lambda label: label)
        return group_by(
            services, lambda each: (each.namespace, *min(each.spec.selector.items(), key=lambda it: len(uses[it])))
        )

    @cached_property
    def _slices_by_service(self) -> dict[tuple[str, str], list[EndpointSlice]]:
        return group_by(
            self.all(EndpointSlice), lambda it: (it.namespace, it.metadata.labels.get(SERVICE_NAME_LABEL, ""))
        )

    @cached_property
    def _usage_by_node(self) -> dict[str, Usage]:
        readings = self.readings.items()
        return {need.node: use for need, use in readings if isinstance(need, NodeUsage) and isinstance(use, Usage)}


def _owner_key(owned: KubeObject) -> tuple[str, str, str]:
    owner = owned.controller
    return (owned.metadata.namespace, owner.kind, owner.name) if owner else ("", "", "")


def _event_key(event: Event) -> tuple[str, str, str]:
    about = event.about
    return about.kind, "" if about.kind == "Node" else about.namespace or event.namespace, about.name
