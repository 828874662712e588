"""Kubernetes watches, used only to learn that something has changed. What it has become is read in the usual way."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from threading import Condition, Thread

import msgspec

from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.kinds import shape_of
from kubectl_probedoctor.kube.objects.base import Fields, KubeObject
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.sources.decoding import decode_json
from kubectl_probedoctor.sources.live.cluster import LiveCluster
from kubectl_probedoctor.sources.live.discovery import KindReader
from kubectl_probedoctor.sources.live.failures import Refused, RequestFailed
from kubectl_probedoctor.sources.live.listings import collection_path
from kubectl_probedoctor.sources.live.replies import decoded
from kubectl_probedoctor.sources.live.transport import Connection, ServerClock

# The server ends a watch after this long, so a connection that has died in silence is noticed soon after.
_WATCH_SECONDS = 150
_SLACK_SECONDS = 15
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 30
# A server that has just started forbids everything for a moment.
_MANY_FAILURES = 4
_NOT_SERVED, _PAUSE_IF_NOT_SERVED = 404, 300
# The version is too old; or too new, as after etcd was restored.
_OUT_OF_DATE = (410, 504)

IsNews = Callable[[KubeObject, bool], bool]
"""Given an object, and whether it was deleted."""


class _Version(Fields, frozen=True):
    resource_version: str = ""


class _Versioned(Fields, frozen=True):
    metadata: _Version = _Version()


class _Status(Fields, frozen=True):
    code: int = 0


class _Notice(Fields, frozen=True):
    type: str
    object: msgspec.Raw


class ChangeFeed:
    def __init__(self, cluster: LiveCluster, is_news: IsNews, on_request: Callable[[str], None] | None) -> None:
        self._cluster, self._is_news, self._on_request = cluster, is_news, on_request
        self._versions: dict[Listing, str] = {}
        self._changed: set[Kind] = set()
        self._signal = Condition()
        self._is_closed = False
        self.followed: set[Listing] = set()
        self._failures: dict[Listing, list[RequestFailed]] = {}
        self._hurry = Condition()

    def follow(self, listing: Listing) -> None:
        if listing not in self.followed:
            self.followed.add(listing)
            Thread(target=self._keep_following, args=(listing,), daemon=True).start()

    def changes(self, seconds: float) -> set[Kind]:
        """Waits for the kinds that have changed since the last call."""
        with self._signal:
            self._signal.wait_for(lambda: self._changed, seconds)
            changed, self._changed = self._changed, set()
        return changed

    @property
    def broken(self) -> dict[Listing, RequestFailed]:
        """The watches that keep failing."""
        return {listing: each[-1] for listing, each in list(self._failures.items()) if len(each) >= _MANY_FAILURES}

    def retry_now(self) -> None:
        """The cluster is back, so what failed before says nothing."""
        for failures in list(self._failures.values()):
            failures.clear()
        with self._hurry:
            self._hurry.notify_all()

    def close(self) -> None:
        self._is_closed = True

    def _tell(self, kind: Kind) -> None:
        with self._signal:
            self._changed.add(kind)
            self._signal.notify()

    def _keep_following(self, listing: Listing) -> None:
        pause = _FIRST_PAUSE
        while not self._is_closed:
            started, code = time.monotonic(), 0
            connection = Connection(self._cluster.access, ServerClock(), math.inf)
            connection.deadline = started + _WATCH_SECONDS + _SLACK_SECONDS
            connection.log = self._on_request or connection.log
            try:
                self._watch(connection, listing)
            except RequestFailed as failure:
                code = failure.code if isinstance(failure, Refused) else 0
                if code in _OUT_OF_DATE:
                    self._versions.pop(listing, None)
                elif code != _NOT_SERVED:
                    self._note(listing, failure)
            finally:
                connection.close()
            if time.monotonic() - started > _LONGEST_PAUSE:
                pause = _FIRST_PAUSE
            else:
                with self._hurry:
                    is_hurried = self._hurry.wait(_PAUSE_IF_NOT_SERVED if code == _NOT_SERVED else pause)
                pause = _FIRST_PAUSE if is_hurried else min(2 * pause, _LONGEST_PAUSE)

    def _note(self, listing: Listing, failure: RequestFailed) -> None:
        failures = self._failures.setdefault(listing, [])
        if len(failures) < _MANY_FAILURES:
            failures.append(failure)
            self._tell(listing.kind)

    def _watch(self, connection: Connection, listing: Listing) -> None:
        """Until the server ends it."""
        served = KindReader().as_served(connection, listing.kind)
        if served is None:
            raise Refused(_NOT_SERVED, b"", None)
        path = collection_path(replace(listing, kind=served))
        # With no version, a watch would begin by sending every object.
        if is_new := listing not in self._versions:
            first = decoded(connection.get(path, {"limit": 1}), _Versioned, connection)
            self._versions[listing] = first.metadata.resource_version
        query = {"watch": "1", "resourceVersion": self._versions[listing], "timeoutSeconds": str(_WATCH_SECONDS)}
        query |= {"allowWatchBookmarks": "true"} | ({"fieldSelector": "type=Warning"} if served == Event.kind else {})
        lines = connection.stream(path, query)
        if self._failures.pop(listing, None) is not None or is_new:
            # Anything may have happened since the last look.
            self._tell(listing.kind)
        for line in lines:
            notice = decoded(line, _Notice, connection)
            body = bytes(notice.object)
            if notice.type == "ERROR":
                raise Refused(decoded(body, _Status, connection).code, body, None)
            self._versions[listing] = decoded(body, _Versioned, connection).metadata.resource_version
            if notice.type != "BOOKMARK" and listing.kind not in self._changed and self._matters(listing.kind, notice):
                self._tell(listing.kind)

    def _matters(self, kind: Kind, notice: _Notice) -> bool:
        try:
            return self._is_news(decode_json(notice.object, shape_of(kind)), notice.type == "DELETED")
        except msgspec.ValidationError:
            return True
