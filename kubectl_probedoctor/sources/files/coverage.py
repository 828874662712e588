"""Which listings a file answers in full. What it lacks must never look like an empty list."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable

from kubectl_probedoctor.facts.needs import Listing, Unread
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.namespace import Namespace
from kubectl_probedoctor.sources.files.collection import Collection
from kubectl_probedoctor.sources.files.layout import Format

ABSENT = Unread("not in the file")
# Every cluster has these, and nobody names them all in `--namespaces`.
_BUILT_IN_NAMESPACES = frozenset(("default", "kube-system", "kube-public", "kube-node-lease"))


class Coverage:
    def __init__(self, outcomes: Iterable[tuple[Listing, Unread | None]] = ()) -> None:
        self._outcomes: dict[object, list[tuple[Listing, Unread | None]]] = defaultdict(list)
        self._only_namespaces: set[str] = set()
        for listing, gap in outcomes:
            self.add(listing, gap)

    def add(self, listing: Listing, gap: Unread | None) -> None:
        self._outcomes[listing.kind, listing.namespace, listing.node].append((listing, gap))

    def gap(self, listing: Listing) -> Unread | None:
        """None if the listing is known in full."""
        if not listing.kind.namespaced:
            listing = dataclasses.replace(listing, namespace=None)
        # The events of nodes are in `default`, where a file may well have nothing else.
        is_elsewhere = self._only_namespaces and listing.namespace and listing.namespace not in self._only_namespaces
        if is_elsewhere and listing.kind != Event.kind:
            return Unread(ABSENT.why, f"it holds nothing of namespace {listing.namespace}")
        keys = (
            (listing.kind, namespace, node) for namespace in (listing.namespace, None) for node in (listing.node, "")
        )
        gaps = [gap for key in keys for read, gap in self._outcomes.get(key, ()) if read.includes(listing)]
        return None if None in gaps else next(iter(gaps), ABSENT)

    @classmethod
    def stated(cls, stated: Format) -> "Coverage":
        return cls((covered.listing, covered.gap) for covered in stated.coverage)

    @classmethod
    def of_output(cls, collection: Collection) -> "Coverage":
        """`kubectl get` does not say what was asked for, so a kind counts as read wherever the file reaches."""
        coverage = cls((Listing(kind), None) for kind in collection.objects)
        coverage._only_namespaces = namespaces_in(collection)
        return coverage

    @classmethod
    def of_dump(cls, collection: Collection, folders: set[str]) -> "Coverage":
        """A dump has one list of each kind for each of its namespaces."""
        namespaces = namespaces_in(collection) | folders
        rounds = max(len(namespaces), *collection.lists.values())
        listings: list[Listing] = []
        for kind, objects in collection.objects.items():
            is_whole = collection.lists[f"{kind.name}List"] >= rounds
            if not kind.namespaced or (is_whole and namespaces >= _BUILT_IN_NAMESPACES):
                listings.append(Listing(kind))
            else:
                listings += (Listing(kind, each) for each in (namespaces if is_whole else {key[0] for key in objects}))
        return cls((listing, None) for listing in listings)


def namespaces_in(collection: Collection) -> set[str]:
    named = {name for _, name in collection.objects.get(Namespace.kind, ())}
    return named | {namespace for objects in collection.objects.values() for namespace, _ in objects if namespace}
