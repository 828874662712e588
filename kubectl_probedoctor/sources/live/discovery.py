"""Asks the API server which kinds it serves."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from kubectl_probedoctor.facts.needs import ServedKinds
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.objects.base import Fields
from kubectl_probedoctor.sources.live.failures import RequestFailed
from kubectl_probedoctor.sources.live.replies import decoded
from kubectl_probedoctor.sources.live.transport import Connection

# Every group's kinds in one reply. Before 1.27 a server names only its groups.
_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v={};as=APIGroupDiscoveryList"
_ACCEPT = ",".join((_AGGREGATED.format("v2"), _AGGREGATED.format("v2beta1"), "application/json"))


class _Named(Fields, frozen=True):
    name: str = ""
    kind: str = ""
    subresource: str = ""


class _Resource(Fields, frozen=True):
    resource: str
    response_kind: _Named = _Named()
    scope: str = "Namespaced"
    short_names: tuple[str, ...] = ()
    verbs: tuple[str, ...] = ()
    subresources: tuple[_Named, ...] = ()


class _Version(Fields, frozen=True):
    version: str
    resources: tuple[_Resource, ...] = ()


class _Group(Fields, frozen=True):
    metadata: _Named = _Named()
    versions: tuple[_Version, ...] = ()
    """The preferred one first."""


class _BareGroup(Fields, frozen=True):
    name: str
    versions: tuple[_Version, ...] = ()


class _Groups(Fields, frozen=True):
    items: tuple[_Group, ...] = ()
    groups: tuple[_BareGroup, ...] = ()


class _Served(NamedTuple):
    kinds: dict[Kind, Kind]
    versions_by_group: dict[str, list[str]]
    """Of the groups whose kinds are not told."""


class KindReader:
    """Good for one run, in which it asks once. The core group is left out, since no custom kind is in it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._served: _Served | RequestFailed | None = None

    def read(self, connection: Connection) -> ServedKinds:
        if not (kinds := self._ask(connection).kinds):
            raise RequestFailed("before Kubernetes 1.27, a cluster does not list its kinds in one reply")
        return ServedKinds(tuple(kinds))

    def as_served(self, connection: Connection, kind: Kind) -> Kind | None:
        """With this cluster's version, plural and scope. None if the cluster does not have the kind."""
        return self._look_up(connection, kind) if kind.is_custom else kind

    def lacks(self, connection: Connection, kind: Kind) -> bool:
        """A 404 alone does not show it: the kind may be served in another version, or a proxy may be in the way."""
        with suppress(RequestFailed):
            return bool(kind.group) and self._look_up(connection, kind) is None
        return False

    def _look_up(self, connection: Connection, kind: Kind) -> Kind | None:
        served = self._ask(connection)
        if versions := served.versions_by_group.get(kind.group):
            return kind if kind.version in versions else replace(kind, version=versions[0])
        return served.kinds.get(kind)

    def _ask(self, connection: Connection) -> _Served:
        with self._lock:
            if self._served is None:
                try:
                    self._served = _served(decoded(connection.get("/apis", accept=_ACCEPT), _Groups, connection))
                except RequestFailed as failure:
                    self._served = failure
        if isinstance(self._served, RequestFailed):
            raise self._served
        return self._served


def _served(reply: _Groups) -> _Served:
    if not (reply.items or reply.groups):
        raise RequestFailed("the reply names no API group")
    return _Served(
        {kind: kind for kind in dict.fromkeys(_listable(reply.items))},
        {group.name: [each.version for each in group.versions] for group in reply.groups},
    )


def _listable(groups: tuple[_Group, ...]) -> Iterator[Kind]:
    for group, version in ((each, served) for each in groups for served in each.versions):
        for each in version.resources:
            if "list" in each.verbs and each.response_kind.kind.isidentifier():
                yield Kind(
                    each.response_kind.kind,
                    group.metadata.name,
                    plural=each.resource,
                    version=version.version,
                    namespaced=each.scope == "Namespaced",
                    short_names=each.short_names,
                    is_custom=True,
                    has_status=any(part.subresource == "status" for part in each.subresources),
                )
