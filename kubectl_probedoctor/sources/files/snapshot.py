"""A snapshot, a dump or the output of `kubectl get`, as a source that answers as the cluster did."""

import dataclasses
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import BinaryIO

from msgspec.structs import replace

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
    Unread,
    Usage,
)
from kubectl_probedoctor.facts.origin import Origin
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.sources.files.clock import newest_moment
from kubectl_probedoctor.sources.files.collection import DEFAULT_NAMESPACE
from kubectl_probedoctor.sources.files.contents import Contents
from kubectl_probedoctor.sources.files.coverage import ABSENT, Coverage, namespaces_in
from kubectl_probedoctor.sources.files.index import Index
from kubectl_probedoctor.sources.files.layout import VERSION, Format
from kubectl_probedoctor.sources.source import Source


def open_snapshot(path: str, stdin: BinaryIO) -> Source:
    """Reads all of it now; `-` is standard input. Raises `UnreadableInput`."""
    contents = Contents()
    contents.load(path, stdin)
    return _Snapshot(path, contents)


class _Snapshot:
    def __init__(self, path: str, contents: Contents) -> None:
        self._contents = contents
        self._format = contents.format or Format(VERSION)
        self._index = Index(contents.collection.objects)
        self._now = contents.captured_at or newest_moment(contents.collection.objects)
        self._logs = {log.tail: gap for log in self._format.unread_logs if (gap := log.gap)} | contents.logs.tails
        self._measured = {measured.node: measured for measured in self._format.usage}
        if contents.format:
            self._coverage = Coverage.stated(contents.format)
        elif contents.is_dump:
            self._coverage = Coverage.of_dump(contents.collection, contents.dump_folders)
        else:
            self._coverage = Coverage.of_output(contents.collection)
        context = self._format.context
        # A fix is pasted later, when the current context may be another cluster.
        flags = ("--context", context) if context else ()
        self.origin = Origin(
            context, path, flags, self._only_namespaces(), tuple(contents.skipped), has_past=contents.pasts is not None
        )

    def _only_namespaces(self) -> tuple[str, ...]:
        if self._coverage.gap(Listing(Pod.kind)) != ABSENT:
            return ()
        known = namespaces_in(self._contents.collection) | self._contents.dump_folders
        return tuple(sorted(each for each in known if not self._coverage.gap(Listing(Pod.kind, each))))

    @cached_property
    def default_namespace(self) -> str:
        if self._format.namespace:
            return self._format.namespace
        collection = self._contents.collection
        namespaces = {namespace for namespace, _ in collection.objects.get(Pod.kind, ())} or namespaces_in(collection)
        if self._contents.is_dump and len(namespaces) > 1:
            # A dump adds it to the current namespace unasked.
            namespaces.discard("kube-system")
        return namespaces.pop() if len(namespaces) == 1 else DEFAULT_NAMESPACE

    def now(self) -> datetime:
        return self._now

    def read(self, needs: Sequence[Need]) -> Mapping[Need, Reading]:
        return {need: self._answer(need) for need in needs}

    def _answer(self, need: Need) -> Reading:
        if isinstance(need, LogTail):
            return self._log(need)
        if isinstance(need, Past):
            return (self._contents.pasts or {}).get(need, ABSENT)
        if isinstance(need, Discovery):
            return ServedKinds(tuple(self._contents.collection.objects))
        if isinstance(need, NodeUsage):
            return self._usage(need)
        return self._list(need) if isinstance(need, Listing) else ABSENT

    def _log(self, tail: LogTail) -> str | Unread:
        pod = self._contents.collection.objects.get(Pod.kind, {}).get((tail.namespace, tail.pod))
        statuses = pod.statuses if isinstance(pod, Pod) else ()
        # While a container waits, the kubelet gives its last run's log either way. A dump asks only without `previous`.
        if tail not in self._logs and any(each.name == tail.container and each.state.waiting for each in statuses):
            tail = dataclasses.replace(tail, previous=False)
        return self._logs.get(tail, ABSENT)

    def _list(self, listing: Listing) -> Reading:
        objects = self._index.select(listing)
        is_the_named_one = objects and listing.name and (listing.namespace or not listing.kind.namespaced)
        gap = None if is_the_named_one else self._damage_to(listing) or self._coverage.gap(listing)
        if gap == ABSENT and self._lacks_only_other_namespaces(listing):
            gap = replace(ABSENT, what="other namespaces")
        return replace(gap, partial=objects) if gap else objects

    def _lacks_only_other_namespaces(self, listing: Listing) -> bool:
        here = self.origin.namespaces
        is_everywhere = listing.kind.namespaced and not (listing.namespace or listing.node or listing.name)
        return is_everywhere and bool(here) and not self._coverage.gap(dataclasses.replace(listing, namespace=here[0]))

    def _damage_to(self, listing: Listing) -> Unread | None:
        return next((gap for lost, gap in self._contents.collection.unread.items() if lost.may_overlap(listing)), None)

    def _usage(self, need: NodeUsage) -> Usage | Unread:
        usage, measured = self._contents.usage.get(need.node), self._measured.get(need.node)
        if usage is None:
            return (measured and measured.gap) or ABSENT
        return replace(usage, source=measured.source) if measured and measured.source else usage
