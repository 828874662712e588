"""What a parser hands over, and which kind of ours it is."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.kinds import SECRET, SHAPES, built_in_named, kind_of, shape_of
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.sources.decoding import decoded
from kubectl_probedoctor.sources.files import limits
from kubectl_probedoctor.sources.files.faults import Fault

# As most objects do, which spares reading to their end twice.
_OPENS_WITH_ITS_TYPE = re.compile(
    rb'\{\s*(?:"apiVersion": ?"[\w./-]+",\s*"kind": ?"\w+"|"kind": ?"\w+",\s*"apiVersion": ?"[\w./-]+")'
)


class ParsedItem(msgspec.Struct):
    """One item of a document's `items`, or with no item, the end of the document."""

    document: Any
    """All but the items, as far as it has been read."""
    item: Any = None
    """Unparsed JSON, or parsed YAML."""


class TypeMeta(msgspec.Struct, frozen=True, dict=True, rename="camel"):
    kind: str = ""
    api_version: str = ""

    @property
    def is_list(self) -> bool:
        return self.kind.endswith("List")

    @property
    def of_items(self) -> "TypeMeta":
        """The items of a typed list name no kind of their own."""
        return TypeMeta(self.kind.removesuffix("List"), self.api_version) if self.is_list else TypeMeta()

    @property
    def shape(self) -> type[KubeObject] | None:
        """None for a Secret, and for what is no Kubernetes object."""
        kind = kind_of(self.api_version, self.kind)
        is_object = kind in SHAPES or ("/" in self.api_version and self.kind.isidentifier())
        return shape_of(kind) if is_object and kind != SECRET else None

    @cached_property
    def model(self) -> type[KubeObject] | None:
        """The shape, if the kind has a struct of its own."""
        return SHAPES.get(kind_of(self.api_version, self.kind))

    @property
    def misspelt(self) -> Kind | None:
        """The kind that was meant. Or `kind: deployment` would pass as one that we do not know."""
        meant = None if self.model else built_in_named(unicodedata.normalize("NFKC", self.kind).strip())
        return meant if meant and TypeMeta(meant.name, self.api_version).model else None


def documents_and_items(parts: Iterable[ParsedItem]) -> Iterator[ParsedItem]:
    """Without the empty documents. They cost time and give nothing, so a file may not have endless ones."""
    strays = 0
    for part in parts:
        if part.item is None and not (isinstance(part.document, dict) and len(part.document) > 1):
            strays += 1
            if strays > limits.STRAY_DOCUMENTS:
                raise Fault(f"it holds more than the limit of {limits.STRAY_DOCUMENTS:,} documents with no object")
        if part.document is not None:
            yield part


def watch_event(document: Any) -> str:
    """The type of what `--output-watch-events` wraps an `object` in. Empty for any other document."""
    is_event = isinstance(document, dict) and document.keys() == {"type", "object"}
    return str(document["type"]) if is_event else ""


def header_of(body: Any) -> TypeMeta:
    if isinstance(body, msgspec.Raw) and (opening := _OPENS_WITH_ITS_TYPE.match(body)):
        return _header_in(opening[0])
    try:
        return decoded(body, TypeMeta)
    except msgspec.ValidationError:
        return TypeMeta()


@lru_cache(maxsize=256)
def _header_in(opening: bytes) -> TypeMeta:
    return header_of(msgspec.json.decode(opening + b"}"))
