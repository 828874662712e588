"""Everything that was read. Looking is asking: a lookup of what is unread returns nothing now, and is noted in `asked`.

The run reads what was asked for, and looks again. `knows()` tells an empty result from an unread one.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeVar, cast

from kubectl_probedoctor.common.grouping import Key, group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.facts.needs import (
    Discovery,
    Listing,
    LogTail,
    Need,
    NodeUsage,
    Past,
    Reading,
    ServedKinds,
    Topic,
    Unread,
    Usage,
)
from kubectl_probedoctor.facts.origin import Origin
from kubectl_probedoctor.facts.past import History
from kubectl_probedoctor.kube.kind import Kind, Ref
from kubectl_probedoctor.kube.kinds import SECRET, shape_of
from kubectl_probedoctor.kube.objects.base import KubeObject, Object
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.selectors import matches, parse_selector

Derived = TypeVar("Derived")
_LAST_SEEN = attrgetter("last_seen")


@dataclass(frozen=True)
class Facts:
    now: datetime
    origin: Origin = field(default_factory=Origin)
    readings: Mapping[Need, Reading] = field(default_factory=dict)
    is_open: bool = False
    """More can still be read. While it is, a diagnosis runs only to find out what it needs."""
    asked: list[Need] = field(default_factory=list)
    passed_over: set[LogTail] = field(default_factory=set)
    """Wanted only in the last pass, by an object that was not in the sample."""
    _derived: dict[tuple[Hashable, tuple[Kind, ...]], Any] = field(default_factory=dict)

    def with_more(self, readings: Mapping[Need, Reading], now: datetime, *, is_open: bool) -> "Facts":
        changed = {need.kind for need in readings if isinstance(need, Listing)}
        kept = {key: value for key, value in self._derived.items() if changed.isdisjoint(key[1])}
        return replace(self, now=now, readings={**self.readings, **readings}, is_open=is_open, asked=[], _derived=kept)

    # These ask.

    def ask(self, *needs: Need) -> bool:
        """Whether all have been answered, if only with why they could not be read."""
        are_answered = True
        for need in needs:
            is_answered = self.has_asked(need)
            if self.is_open and (not is_answered or self._was_cut_short(need)):
                self.asked.append(need)
            are_answered &= is_answered
        return are_answered

    def require(self, listing: Listing) -> str:
        """Asks for what the verdict rests on. Returns why it is unread, which is empty if it was read."""
        self.ask(replace(listing, essential=True))
        return self.why_unread(listing)

    def get(self, shape: type[Object], namespace: str, name: str) -> Object | None:
        found = self.peek(shape, namespace, name)
        if found is None and self.is_open and name:
            self.ask(listing_of(Ref(shape.kind, namespace, name)))
        return found

    def find(self, ref: Ref) -> KubeObject | None:
        """For a kind that is known only at run time."""
        return None if ref.kind == SECRET else self.get(shape_of(ref.kind), ref.namespace, ref.name)

    def is_absent(self, ref: Ref) -> bool:
        """It was looked for, and is not there."""
        return self.find(ref) is None and self.knows(listing_of(ref))

    def select(self, shape: type[Object], namespace: str | None = None, labels: str = "") -> Sequence[Object]:
        namespace = namespace if shape.kind.namespaced else None
        if self.is_open:
            self.ask(Listing(shape.kind, namespace, labels=labels))
        found, selector = self.seen(shape, namespace), parse_selector(labels)
        return [each for each in found if matches(selector, each.metadata.labels)] if labels else found

    def events_about(self, ref: Ref) -> Sequence[Event]:
        """Oldest first, by name alone: those of an earlier object with the same name are among them."""
        if self.is_open:
            self.ask(events_listing(ref))
        events = self.grouped(Event, _event_key).get((ref.kind.name, ref.namespace or "default", ref.name), ())
        return sorted(events, key=_LAST_SEEN) if len(events) > 1 else events

    def served_kinds(self) -> Sequence[Kind]:
        self.ask(Discovery())
        served = self.readings.get(Discovery())
        return served.kinds if isinstance(served, ServedKinds) else ()

    def history(
        self, topic: Topic, namespace: str, name: str, start: datetime | None = None, end: datetime | None = None
    ) -> History | None:
        """None with no Prometheus. The first bounds that are asked for are those that are read."""
        if not self.origin.has_past:
            return None
        need = Past(topic, namespace, name, start.timestamp() if start else 0, end.timestamp() if end else math.inf)
        self.ask(need)
        reading = self.readings.get(need)
        return reading if isinstance(reading, History) else None

    # These look only at what has been read.

    def knows(self, listing: Listing) -> bool:
        """Whether every object of this listing was read."""
        for namespace in (None, listing.namespace):
            for each in self._complete_listings.get((listing.kind, namespace), ()):
                if each.includes(listing):
                    return True
        return False

    def has_asked(self, need: Need) -> bool:
        return (type(need) is Listing and self.knows(need)) or need in self.readings

    def has_read(self, need: Need) -> bool:
        return need in self.readings and not self.unread(need)

    def unread(self, need: Need) -> Unread | None:
        reading = self.readings.get(need)
        return reading if isinstance(reading, Unread) else None

    def why_unread(self, listing: Listing) -> str:
        """A sentence, which is empty if it was read."""
        unread = None if self.knows(listing) else self.unread(listing)
        return f"could not read {listing.kind.plural}: {unread.why}" if unread else ""

    def seen(self, shape: type[Object], namespace: str | None = None) -> Sequence[Object]:
        """Sorted by name, so that the order in which objects arrived never matters."""

        def build() -> list[Object]:
            by_namespace = self._objects(shape)
            places = by_namespace.values() if namespace is None else [by_namespace.get(namespace, {})]
            return [each for by_name in places for each in by_name.values()]

        return self.derived(("seen", namespace), (shape.kind,), build)

    def peek(self, shape: type[Object], namespace: str, name: str) -> Object | None:
        by_name = self._objects(shape).get(namespace if shape.kind.namespaced else "")
        return by_name.get(name) if by_name else None

    def owned(self, shape: type[Object], owner: Ref) -> Sequence[Object]:
        return self.grouped(shape, _owner_key).get((owner.namespace, owner.kind.name, owner.name), ())

    def events_with(self, *reasons: str) -> list[Event]:
        return [event for reason in reasons for event in self.grouped(Event, _reason_key).get(reason, ())]

    def log(self, tail: LogTail) -> str | None:
        text = self.readings.get(tail)
        return text if isinstance(text, str) else None

    def usage_on(self, node: str) -> Usage | None:
        usage = self.readings.get(NodeUsage(node, frozenset()))
        return usage if isinstance(usage, Usage) else None

    def grouped(self, shape: type[Object], key: Callable[[Object], Key]) -> Mapping[Key, Sequence[Object]]:
        """An index. `key` must be a named function, since the index is kept under it."""
        return self.derived(key, (shape.kind,), lambda: group_by(self.seen(shape), key))

    def derived(self, name: Hashable, kinds: tuple[Kind, ...], build: Callable[[], Derived]) -> Derived:
        """Kept from round to round, until more of these kinds is read. `build` must ask for nothing."""
        if (found := self._derived.get((name, kinds))) is None:
            found = self._derived[name, kinds] = build()
        return cast(Derived, found)

    def _objects(self, shape: type[Object]) -> dict[str, dict[str, Object]]:
        """By namespace and name."""
        if (found := self._by_shape.get(shape)) is None:
            found = self._by_shape[shape] = self.derived("objects", (shape.kind,), lambda: self._collect(shape.kind))
        return found

    def _collect(self, kind: Kind) -> dict[str, dict[str, Any]]:
        found: dict[str, dict[str, KubeObject]] = defaultdict(dict)
        for need, reading in self.readings.items():
            if isinstance(need, Listing) and need.kind == kind:
                for each in reading.partial if isinstance(reading, Unread) else cast(Sequence[KubeObject], reading):
                    # The first reading wins, so that a pod does not change between two rounds of one run.
                    found[each.metadata.namespace].setdefault(each.metadata.name, each)
        return {place: {name: here[name] for name in sorted(here)} for place, here in sorted(found.items())}

    def _was_cut_short(self, need: Need) -> bool:
        """It was given up on as optional evidence, and has turned out to decide the verdict."""
        unread = self.unread(need) if need.essential else None
        return unread is not None and unread.why == "timeout"

    @cached_property
    def _by_shape(self) -> dict[type, dict[str, dict[str, Any]]]:
        """A shortcut to `derived`, for the lookup that every pod makes."""
        return {}

    @cached_property
    def _complete_listings(self) -> dict[tuple[Kind, str | None], list[Listing]]:
        read = (need for need in self.readings if isinstance(need, Listing) and not self.unread(need))
        return group_by(read, lambda listing: (listing.kind, listing.namespace))


def listing_of(ref: Ref) -> Listing:
    return Listing(ref.kind, ref.namespace if ref.kind.namespaced else None, ref.name)


def events_listing(ref: Ref) -> Listing:
    """The events of an object that has no namespace are in `default`."""
    return Listing(Event.kind, ref.namespace or "default", about_kind=ref.kind.name, about_name=ref.name)


def _owner_key(owned: KubeObject) -> tuple[str, str, str]:
    owner = owned.controller
    return (owned.metadata.namespace, owner.kind, owner.name) if owner else ("", "", "")


def _reason_key(event: Event) -> str:
    return event.reason


def _event_key(event: Event) -> tuple[str, str, str]:
    about = event.about
    return about.kind, "default" if about.kind == "Node" else about.namespace or event.namespace, about.name
