"""Gathers the objects of one or more files, one at a time."""

import pickle
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from kubectl_probedoctor.facts.needs import Listing, Unread
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.objects.base import Fields, KubeObject
from kubectl_probedoctor.sources.decoding import decoded
from kubectl_probedoctor.sources.files import limits
from kubectl_probedoctor.sources.files.chatter import without_chatter
from kubectl_probedoctor.sources.files.faults import Fault
from kubectl_probedoctor.sources.files.items import TypeMeta, documents_and_items, header_of, watch_event
from kubectl_probedoctor.sources.files.json_items import is_json, json_items
from kubectl_probedoctor.sources.files.yaml_items import yaml_items
from kubectl_probedoctor.sources.interning import Interning
from kubectl_probedoctor.sources.malformed import describe_malformed, place_of

DEFAULT_NAMESPACE = "default"
_PRINTED_FOR_PEOPLE = re.compile(r"\s*(?:---\s+)*(?:Name:|NAME|NAMESPACE|LAST SEEN)  ")


class _List(Fields, frozen=True):
    items: tuple[Any, ...] = ()


class Collection:
    def __init__(self) -> None:
        self.objects: dict[Kind, dict[tuple[str, str], KubeObject]] = defaultdict(dict)
        """By namespace and name. A kind of which only an empty list was seen is there too."""
        self.unread: dict[Listing, Unread] = {}
        """What the input has, and could not be read."""
        self.lists: Counter[str] = Counter()
        self.other_kinds: set[str] = set()
        self.documents = 0
        self.kinds_in_last_file: set[Kind] = set()
        self._count = 0
        self._sharing = Interning()

    def read(self, chunks: Iterator[str], expected: Kind | None = None) -> None:
        """`expected` is the kind of the objects that name none, where the file's place tells it."""
        head, chunks, self.kinds_in_last_file = "", without_chatter(chunks), set()
        assumed = TypeMeta(expected.name, expected.api_version) if expected else TypeMeta()
        while len(head.strip()) < 16 and len(head) < limits.MEBIBYTE and (chunk := next(chunks, None)) is not None:
            head += chunk
        if _PRINTED_FOR_PEOPLE.match(head):
            raise Fault("it is kubectl's table or description, which leaves too much out; use `kubectl get -o json`")
        # With sorted keys, a typed list names its kind only after its items. They wait, packed.
        waiting: list[bytes] = []
        for part in documents_and_items((json_items if is_json(head) else yaml_items)(chain([head], chunks))):
            document, item = part.document, part.item
            if item is None:
                self.documents += 1
                self._close(document, (pickle.loads(zlib.decompress(each)) for each in waiting), assumed)
                waiting = []
                continue
            self._count_one()
            if (header := header_of(item)).kind:
                self._add(item, header)
            elif "kind" in document and "apiVersion" in document:
                self._add(item, header_of(document).of_items)
            else:
                waiting.append(zlib.compress(pickle.dumps(item), 1))

    def _close(self, document: Any, items: Iterator[Any], assumed: TypeMeta) -> None:
        self._count_one()
        event = watch_event(document)
        body = document["object"] if event else document
        header = header_of(body)
        for item in items:
            self._add(item, header.of_items if header.kind else assumed)
        if event == "DELETED" and (shape := header.shape):
            place = place_of(body)
            self.objects[shape.kind].pop((place.namespace, place.name), None)
        elif event not in ("BOOKMARK", "ERROR"):
            self._add(body, assumed if not header.kind and place_of(body).name else header)

    def _add(self, body: Any, header: TypeMeta) -> None:
        if model := header.model:
            self._add_object(body, model)
        elif header.is_list:
            self._add_list(body, header)
        elif meant := header.misspelt:
            place, why = place_of(body), f"there is no kind `{header.kind}`; write `{meant.name}`"
            self.unread[Listing(meant, place.namespace or None, place.name)] = Unread("malformed", why)
        elif header.kind:
            self.other_kinds.add(header.kind)
            if (shape := header.shape) and place_of(body).name:
                self._add_object(body, shape)

    def _add_object(self, body: Any, shape: type[KubeObject]) -> None:
        self.kinds_in_last_file.add(shape.kind)
        try:
            self._keep(decoded(body, shape))
        except msgspec.ValidationError as error:
            place, kind = place_of(body), shape.kind
            listing = Listing(kind, place.namespace or None, place.name)
            self.unread[listing] = Unread("malformed", describe_malformed(kind.name, body, error))

    def _add_list(self, body: Any, header: TypeMeta) -> None:
        self.lists[header.kind] += 1
        if shape := header.of_items.shape:
            self.objects.setdefault(shape.kind, {})
        for item in decoded(body, _List).items:
            own = header_of(item)
            self._add(item, own if own.kind else header.of_items)

    def _keep(self, found: KubeObject) -> None:
        kind, metadata = found.kind, found.metadata
        if not kind.namespaced or not metadata.namespace:
            metadata = msgspec.structs.replace(metadata, namespace=DEFAULT_NAMESPACE if kind.namespaced else "")
            found = msgspec.structs.replace(found, metadata=metadata)
        self._sharing.shrink(found)
        self.objects[kind][metadata.namespace, metadata.name] = found

    def _count_one(self) -> None:
        self._count += 1
        if self._count > limits.OBJECTS:
            raise Fault(f"it holds more than the limit of {limits.OBJECTS:,} objects")
