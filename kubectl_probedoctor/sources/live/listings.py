"""Reads the objects of a `Listing`, page by page."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Raw, Struct

from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.base import KubeObject, Metadata
from kubectl_probedoctor.sources.decoding import decode_json
from kubectl_probedoctor.sources.interning import Interning
from kubectl_probedoctor.sources.live.failures import Malformed, Refused, RequestFailed
from kubectl_probedoctor.sources.live.pages import pages
from kubectl_probedoctor.sources.live.replies import decoded, parsed
from kubectl_probedoctor.sources.live.transport import Connection
from kubectl_probedoctor.sources.malformed import describe_malformed

_ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class _Named(Struct):
    metadata: Metadata


class ImpossibleName(RequestFailed):
    """No object can have this name, and in a URL it would lead somewhere else."""


def segment(name: str) -> str:
    if name in ("", ".", "..") or "/" in name or "%" in name:
        raise ImpossibleName(f"`{name}` cannot be the name of an object")
    return quote(name, safe="", errors="replace")


def read_listing(
    connection: Connection, listing: Listing, shape: type, into: list[Any], progress: Callable[[str], None]
) -> None:
    """`shape` is the struct of the listing's kind, or `Raw` for each object's whole JSON."""
    try:
        path, query = collection_path(listing), _selectors(listing)
        if listing.name and not query and (listing.namespace or not listing.kind.namespaced):
            into.extend(_read_one(connection, f"{path}/{segment(listing.name)}", listing.name, shape))
            return
    except ImpossibleName:
        return
    if listing.name:
        query = _selectors(listing, with_name=True)
    if listing.node and not listing.essential:
        # The server's cache has an index by node. A fresh read may scan every pod of the cluster in etcd.
        query["resourceVersion"] = "0"
    accept = _ONLY_METADATA if listing.kind.outlines else ""
    read_pages(
        connection, path, query, shape, into, lambda: progress(f"read {len(into):,} {listing.kind.plural}"), accept
    )


def read_pages(
    connection: Connection,
    path: str,
    query: dict[str, str],
    shape: type,
    into: list[Any],
    between: Callable[[], None],
    accept: str = "",
) -> None:
    """Raises `Malformed` after the last page, so that a malformed object costs no other."""
    faults: list[str] = []
    interning = Interning()

    def keep(items: Sequence[Raw], is_first: bool) -> None:
        found: list[Any] = []
        for item in items:
            try:
                found.append(bytes(item) if shape is Raw else decode_json(item, shape))
            except msgspec.ValidationError as error:
                faults.append(describe_malformed(shape.__name__, item, error))
        for each in found if issubclass(shape, KubeObject) else ():
            interning.shrink(each)
        into[0 if is_first else len(into) :] = found

    with closing(pages(connection, path, query, accept)) as all_pages:
        for items, is_first in all_pages:
            if into:
                between()
            parsed(partial(keep, items, is_first), connection)
    if faults:
        raise Malformed(faults[0])


def _read_one(connection: Connection, path: str, name: str, shape: type) -> list[Any]:
    try:
        body = connection.get(path)
    except Refused as refusal:
        if refusal.is_missing_object:
            return []
        raise
    found: Any = decoded(body, _Named if shape is Raw else shape, connection)
    if found.metadata.name != name:
        raise RequestFailed("the reply is not the object that was asked for")
    return [body.strip() if shape is Raw else found]


def collection_path(listing: Listing) -> str:
    kind = listing.kind.outlines or listing.kind
    group = "/api/v1" if kind.api_version == "v1" else f"/apis/{kind.api_version}"
    scope = f"/namespaces/{segment(listing.namespace)}" if kind.namespaced and listing.namespace else ""
    return f"{group}{scope}/{kind.plural}"


def _selectors(listing: Listing, *, with_name: bool = False) -> dict[str, str]:
    fields = {
        "metadata.name": listing.name if with_name else "",
        "spec.nodeName": listing.node,
        "involvedObject.kind": listing.about_kind,
        "involvedObject.name": listing.about_name,
    }
    escapes = {ord(special): f"\\{special}" for special in "\\,="}
    terms = ",".join(f"{key}={value.translate(escapes)}" for key, value in fields.items() if value)
    return {key: value for key, value in (("labelSelector", listing.labels), ("fieldSelector", terms)) if value}
