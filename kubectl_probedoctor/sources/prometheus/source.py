"""A source with a past: it answers `Past` from a Prometheus, and passes every other need on."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, cast

import msgspec
from msgspec.structs import replace

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.facts.needs import Listing, Need, Past, Reading, Unread
from kubectl_probedoctor.facts.past import History, Sample, TimeSeries
from kubectl_probedoctor.sources.live.cluster import LiveCluster
from kubectl_probedoctor.sources.live.failures import Malformed, Refused, RequestFailed
from kubectl_probedoctor.sources.live.request_batch import RequestBatch, Task
from kubectl_probedoctor.sources.live.transport import Connection, ServerClock
from kubectl_probedoctor.sources.prometheus.queries import Query, belongs_to, queries_for
from kubectl_probedoctor.sources.prometheus.server import PrometheusServer
from kubectl_probedoctor.sources.source import Source

# Of --timeout. The rest is the cluster's, so a slow Prometheus costs no other evidence.
_SHARE_OF_THE_TIME = 1 / 3
_DAY = timedelta(days=1)
# Every installation has these. It is no fault if the others are not scraped.
_ALWAYS_THERE = ("memory", "cpu", "rising memory")


class _Result(msgspec.Struct):
    metric: dict[str, str]
    values: tuple[Sample, ...] = ()
    value: Sample | None = None


class _Data(msgspec.Struct):
    result: list[_Result] | None


class _Reply(msgspec.Struct):
    status: Literal["success"]
    data: _Data


class WithPast:
    def __init__(
        self,
        inner: Source,
        server: PrometheusServer,
        since: timedelta | datetime,
        timeout: float,
        on_request: Callable[[str], None] | None,
    ) -> None:
        self._since = since
        self._inner, self._server, self._on_request = inner, server, on_request or (lambda _: None)
        self._allowed = self._seconds_left = timeout * _SHARE_OF_THE_TIME
        self.origin = replace(inner.origin, has_past=True, past_flags=server.flags)
        self.default_namespace, self.now = inner.default_namespace, inner.now
        # A Service with no cluster to reach it through is refused now, and not when the past is first needed.
        server.access(inner.access if isinstance(inner, LiveCluster) else None)

    def read(self, needs: Sequence[Need]) -> Mapping[Need, Reading]:
        others = [each for each in needs if not isinstance(each, Past)]
        readings = dict(self._inner.read(others)) if others else {}
        if pasts := [each for each in needs if isinstance(each, Past)]:
            readings |= self._read_pasts(pasts)
        if self._inner.origin.has_past:
            # The server may have forgotten what a snapshot still holds.
            saved = self._inner.read([each for each in pasts if not _has_series(readings[each])])
            readings |= {need: reading for need, reading in saved.items() if _has_series(reading)}
        return readings

    def read_raw(self, listings: Iterable[Listing]) -> Mapping[Listing, Sequence[bytes] | Unread]:
        return cast(LiveCluster, self._inner).read_raw(listings)

    def _read_pasts(self, needs: Sequence[Past]) -> dict[Need, Reading]:
        now = self.now()
        earliest = min(now - _DAY, self._since if isinstance(self._since, datetime) else now - self._since).timestamp()
        needs = [
            dataclasses.replace(need, start=max(need.start, earliest, 1), end=min(need.end, now.timestamp()))
            for need in needs
        ]
        too_old: dict[Need, Reading] = {need: History(()) for need in needs if need.start >= need.end}
        needs = [need for need in needs if need not in too_old]
        by_topic = group_by(needs, lambda need: need.topic)
        tasks = {
            topic: [
                Task(partial(self._fetch, query), essential=True) for query in queries_for(alike, self._server.labels)
            ]
            for topic, alike in by_topic.items()
        }
        self._run([task for each in tasks.values() for task in each])
        return too_old | {need: self._reading(need, [task.outcome for task in tasks[need.topic]]) for need in needs}

    def _run(self, tasks: Sequence[Task]) -> None:
        access = self._server.access(self._inner.access if isinstance(self._inner, LiveCluster) else None)
        started = time.monotonic()
        idle: list[Connection] = []
        batch = RequestBatch(started + self._seconds_left, self._on_request)
        batch.run(tasks, idle, partial(Connection, access, ServerClock(), math.inf))
        self._seconds_left -= time.monotonic() - started
        for connection in idle:
            connection.close()

    def _fetch(self, query: Query, connection: Connection) -> list[TimeSeries]:
        body = connection.get(f"{self._server.prefix}/api/v1/query", {"query": query.text, "time": f"{query.at:.3f}"})
        try:
            results = msgspec.json.decode(body, type=_Reply, strict=False).data.result or ()
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Malformed(f"{self._server.name} did not answer as a Prometheus does") from None
        return [
            TimeSeries(
                query.metric,
                {name: value for name, value in each.metric.items() if name != "__name__"},
                (each.value,) if each.value else each.values,
            ).sound()
            for each in results
        ]

    def _reading(self, need: Past, outcomes: Sequence[list[TimeSeries] | RequestFailed | None]) -> History | Unread:
        found: list[TimeSeries] = []
        for outcome in outcomes:
            if not isinstance(outcome, list):
                return self._unread(outcome)
            found += (_cut_to(series, need) for series in outcome if belongs_to(series, need))
        if need.topic in _ALWAYS_THERE and not any(each.samples for each in found):
            about = f"pod/{need.name}" if need.name else "these pods"
            return Unread(
                "unavailable", f"{self._server.name} has none of the kubelet's series for {about} at that time"
            )
        return History(tuple(each for each in found if each.samples))

    def _unread(self, failure: RequestFailed | None) -> Unread:
        if failure is None or failure.why == "timeout":
            # Not a `timeout`, which would say that the run's own time was up.
            return Unread("unavailable", f"{self._server.name} did not answer within {self._allowed:.3g}s")
        if isinstance(failure, Refused):
            # Its words are left out, since they may repeat a header.
            why = failure.why if self._server.own is None else "unavailable"
            return Unread(why, f"{self._server.name} answered with the status {failure.code}")
        return Unread("unavailable", str(failure))


def _has_series(reading: Reading) -> bool:
    return isinstance(reading, History) and bool(reading.series)


def _cut_to(series: TimeSeries, need: Past) -> TimeSeries:
    """One query serves many needs, and each gets the same answer that it would have got alone."""
    kept = tuple(sample for sample in series.samples if need.start <= sample[0] <= need.end)
    return series if len(series.samples) == 1 else msgspec.structs.replace(series, samples=kept)
