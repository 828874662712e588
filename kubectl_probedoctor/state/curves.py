"""Arithmetic on the samples of a series, and their picture."""

import math
import statistics
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.sizes import format_size
from kubectl_probedoctor.facts.past import Sample, TimeSeries
from kubectl_probedoctor.report.contract import Graph, GraphUnit

_OF_ONE_RUN = ("id", "name", "image")
_OF_THE_SUBJECT = (*_OF_ONE_RUN, "cpu", "namespace", "pod", "container", "pod_uid", "probe_type", "result")
_MOST_POINTS = 96
# The first part of a run is its warm-up, in which every app grows.
_WARM_UP = 0.15
SLICES = 5
# A warm-up flattens out, and a step is flat on either side. Load varies by day and night, so a leak's pace does too.
_SLOWEST_SLICE = 0.35


def scraper_of(series: TimeSeries) -> tuple[tuple[str, str], ...]:
    """The labels that the installation added: its job, instance, replica and so on."""
    return tuple(sorted(pair for pair in series.labels.items() if pair[0] not in _OF_THE_SUBJECT))


def told_once(series: Iterable[TimeSeries]) -> list[TimeSeries]:
    """Replicas of Prometheus and a second job repeat a series. Where they overlap in time, the fullest is kept."""
    kept: list[TimeSeries] = []
    for each in sorted(series, key=lambda each: ("id" not in each.labels, -len(each.samples), scraper_of(each))):
        rivals = [other for other in kept if scraper_of(other) != scraper_of(each)]
        if not any(_overlap(each.samples, other.samples) for other in rivals):
            kept.append(each)
    return sorted(kept, key=lambda each: each.samples[0])


def _overlap(one: Sequence[Sample], other: Sequence[Sample]) -> bool:
    return one[0][0] <= other[-1][0] and other[0][0] <= one[-1][0]


def between(samples: Iterable[Sample], start: float, end: float) -> list[Sample]:
    return [sample for sample in samples if start <= sample[0] <= end]


def around(samples: Sequence[Sample], start: float, end: float) -> list[Sample]:
    """With the nearest sample on either side, since a counter tells only what happened between two."""
    before, after = [each for each in samples if each[0] < start], [each for each in samples if each[0] > end]
    return [*before[-1:], *between(samples, start, end), *after[:1]]


def rises(samples: Sequence[Sample]) -> list[Sample]:
    """By how much a counter grew up to each sample. One that fell has begun again at zero."""
    return [(at, value - before if value >= before else value) for (_, before), (at, value) in pairwise(samples)]


def rates(samples: Sequence[Sample]) -> list[Sample]:
    spans = (later[0] - earlier[0] for earlier, later in pairwise(samples))
    return [(at, rise / span) for (at, rise), span in zip(rises(samples), spans, strict=True) if span > 0]


def increase(samples: Sequence[Sample]) -> float:
    return sum(rise for _, rise in rises(samples))


class Climb(Struct, frozen=True):
    per_second: float
    since: float
    last: Sample
    """The trend at the last sample, at the height of the usual peaks."""

    def at(self, moment: float) -> float:
        return self.last[1] + self.per_second * (moment - self.last[0])

    @property
    def seconds(self) -> float:
        return self.last[0] - self.since

    @property
    def pace(self) -> str:
        size, unit = (60, "a minute") if self.seconds < 3600 else (3600, "an hour")
        return f"{format_size(self.per_second * size)} {unit}"

    def seconds_to(self, level: float, now: float) -> float:
        return max((level - self.at(now)) / self.per_second, 0)


def floors_of(samples: Sequence[Sample]) -> list[Sample]:
    """The lowest sample of each slice."""
    return [min(each, key=lambda sample: sample[1]) for each in _sliced(samples)]


def _sliced(samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    return [samples[len(samples) * n // SLICES : len(samples) * (n + 1) // SLICES] for n in range(SLICES)]


def steady_climb(samples: Sequence[Sample]) -> Climb | None:
    """Its floor rises in every part of it. Peaks do not count, since garbage collection takes them back."""
    if len(samples) < SLICES:
        return None
    began, samples = samples[0][0], samples[min(math.ceil(len(samples) * _WARM_UP), len(samples) - SLICES) :]
    slices, floors = _sliced(samples), floors_of(samples)
    if any(later[0] <= earlier[0] for earlier, later in pairwise(floors)):
        return None
    paces = [(later[1] - earlier[1]) / (later[0] - earlier[0]) for earlier, later in pairwise(floors)]
    pace = (floors[-1][1] - floors[0][1]) / (floors[-1][0] - floors[0][0])
    if pace <= 0 or min(paces) < _SLOWEST_SLICE * pace:
        return None
    swing = statistics.median(
        max(value - floor - pace * (at - since) for at, value in each)
        for each, (since, floor) in zip(slices, floors, strict=True)
    )
    end = samples[-1][0]
    return Climb(pace, began, (end, floors[-1][1] + pace * (end - floors[-1][0]) + swing))


def latest_climb(samples: Sequence[Sample], shortest: float) -> Climb | None:
    """Over all of the samples, else over their last half, quarter and so on, down to `shortest` seconds."""
    recent = samples
    while not (climb := steady_climb(recent)):
        recent = recent[len(recent) // 2 :]
        if len(recent) < SLICES or recent[-1][0] - recent[0][0] < shortest:
            return None
    # What was nearly as high before is emptied now and then: by a collection, or by the rotation of a log.
    earlier = max((value for _, value in samples[: -len(recent)]), default=-math.inf)
    return climb if earlier < climb.at(climb.last[0] - climb.seconds / 2) else None


def graph(
    title: str, unit: GraphUnit, samples: Sequence[Sample], limit: float = 0, kills: Iterable[float] = ()
) -> Graph | None:
    """The highest value of each stretch of time."""
    samples, kills = sorted(samples), sorted(kills)
    if len(samples) < 2 or samples[0][0] == samples[-1][0]:
        return None
    start, end = samples[0][0], max([samples[-1][0], *kills])
    # A stretch is wider than most pauses between samples, so that an empty one means that nothing ran.
    pause = 1.5 * statistics.median(later[0] - earlier[0] for earlier, later in pairwise(samples))
    points = min(max(int((end - start) / max(pause, 1)), 2), _MOST_POINTS)
    stretches = group_by(samples, lambda sample: min(int((sample[0] - start) / (end - start) * points), points - 1))
    values = (round(max(value for _, value in stretches[n]), 3) if n in stretches else None for n in range(points))
    shown = tuple(_moment(kill) for kill in kills if kill >= start)
    return Graph(title, unit, _moment(start), _moment(end), tuple(values), limit or None, shown)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(min(max(seconds, 0), 1e11)), UTC)
