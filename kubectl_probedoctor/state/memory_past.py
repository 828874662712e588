"""A container's memory, run by run."""

import math
import re
import statistics
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.sizes import format_size
from kubectl_probedoctor.facts.past import STARTED_AT, WORKING_SET, History, Sample
from kubectl_probedoctor.kube.objects.workload import Deployment, ReplicaSet
from kubectl_probedoctor.kube.quantities import MEBIBYTE
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.curves import SLICES, Climb, between, floors_of, graph, latest_climb, told_once
from kubectl_probedoctor.state.runs import SLACK

if TYPE_CHECKING:
    from kubectl_probedoctor.state.container import ContainerState

# The last sample may be this much older than the kill: two scrapes at a slow pace, and the kubelet's lag.
_LONGEST_SILENCE = 300
# Of a short run. With more of its end unseen, a climb would pass for a level line and a spike.
_MOST_UNSEEN = 0.3
# Of the limit, over the whole run. Less is a drift in an app that had too little room from the start.
SMALLEST_GROWTH = 0.2
# Near its limit a container gives up its page cache, so its working set stays level there while it still grows.
_AT_THE_CEILING = 0.93
_LONGEST_AT_THE_CEILING = 0.25
# A climb that begins late in a run must last this long, or it may be one large request.
_LONGEST_SPIKE = 3600
# The last sample of a run that is killed at its limit is some seconds early, and so somewhat lower.
NEAR_THE_LIMIT = 0.8


class MemoryRun(Struct, frozen=True, dict=True):
    samples: Sequence[Sample]
    allowed: float

    @property
    def peak(self) -> float:
        return max(value for _, value in self.samples)

    @property
    def usual(self) -> float:
        return statistics.median(value for _, value in self.samples)

    @property
    def seconds(self) -> float:
        return self.samples[-1][0] - self.samples[0][0]

    @property
    def has_a_shape(self) -> bool:
        return len(self.samples) >= SLICES

    @property
    def is_level(self) -> bool:
        if not self.has_a_shape:
            return False
        # With no steady climb it may still have grown, by steps or ever more slowly. The first slice is its boot.
        floors = [value for _, value in floors_of(self.samples)[1:]]
        growth = self.climb.per_second * self.seconds if self.climb else max(floors) - min(floors)
        return growth < SMALLEST_GROWTH * self.allowed

    @cached_property
    def climb(self) -> Climb | None:
        samples = list(self.samples)
        # A wrapper can outlive the process that was killed, and be measured alone.
        while (
            samples[-1][1] < max(value for _, value in self.samples[-3:]) / 2 and len(samples) > len(self.samples) - 2
        ):
            samples.pop()
        below = max((n for n, (_, value) in enumerate(samples, 1) if value < _AT_THE_CEILING * self.allowed), default=0)
        climb = latest_climb(samples, _LONGEST_SPIKE)
        if climb is None and below >= (1 - _LONGEST_AT_THE_CEILING) * len(samples):
            return latest_climb(samples[:below], _LONGEST_SPIKE)
        return climb


class MemoryPast(Struct, frozen=True, eq=False, dict=True):
    container: "ContainerState"
    history: History

    @cached_property
    def allowed(self) -> float:
        return self.container.limit_in_force("memory")

    @cached_property
    def runs(self) -> list[MemoryRun]:
        """Oldest first. Each is a series of its own, unless the installation drops the labels that tell them apart."""
        container, runs = self.container, list[list[Sample]]()
        stated = (each.timestamp() for each in (container.ended_run_start, container.running_since) if each)
        seen = (value for each in self.history.of(STARTED_AT, container=container.name) for _, value in each.samples)
        starts = sorted({*stated, *seen})
        for series in told_once(self.history.of(WORKING_SET, container=container.name)):
            # A container that has died reads zero until the kubelet removes it.
            alive = [sample for sample in series.samples if sample[1] > 0]
            is_one_run = "id" in series.labels or "name" in series.labels
            parts = group_by(alive, lambda sample: 0 if is_one_run else bisect_right(starts, sample[0]))  # noqa: B023
            runs += parts.values()
        return [MemoryRun(samples, self.allowed) for samples in sorted(runs)]

    @cached_property
    def ended_run(self) -> MemoryRun | None:
        start, end = self.container.ended_run_start, self.container.ended_at
        return self._run_between(start.timestamp(), end.timestamp()) if start and end else None

    @cached_property
    def current_run(self) -> MemoryRun | None:
        start = self.container.running_since
        return self._run_between(start.timestamp(), self.container.now.timestamp()) if start else None

    def evidence(self, text: str) -> Evidence:
        ended, runs = self.container.ended_at if self.container.last_exit else None, self.runs
        # The status tells of the last kill alone. An earlier run that ended near the limit was killed too.
        earlier = [run for run in runs[:-1] if self.ended_run and run.samples[-1][0] < self.ended_run.samples[0][0]]
        kills = [run.samples[-1][0] for run in earlier if self.allowed and run.peak >= NEAR_THE_LIMIT * self.allowed]
        kills += [ended.timestamp()] if ended else []
        samples = [sample for run in runs for sample in run.samples]
        return Evidence(text, "Prometheus", graph("memory", "bytes", samples, self.allowed, kills))

    def _run_between(self, start: float, end: float) -> MemoryRun | None:
        parts = (between(run.samples, start, end) for run in self.runs if run.samples[0][0] >= start - SLACK)
        silence = min(_LONGEST_SILENCE, (end - start) * _MOST_UNSEEN)
        samples = sorted(sample for part in parts for sample in part)
        return MemoryRun(samples, self.allowed) if samples and end - samples[-1][0] <= silence else None


def memory_past(container: "ContainerState") -> MemoryPast | None:
    pod, facts = container.pod, container.pod_state.facts
    history = facts.history("memory", pod.namespace, pod.name, start=pod.metadata.creation_timestamp)
    return MemoryPast(container, history) if history else None


class MemoryNeed(Struct, frozen=True):
    request: float
    limit: float
    basis: str


def observed_need(past: MemoryPast) -> MemoryNeed | None:
    """None where the kill came before any sample showed what it needs."""
    run, (pod, highest) = past.ended_run, highest_peak(past.container) or ("", 0)
    if highest > past.allowed:
        basis = f"pod/{pod} used up to {format_size(highest)} under a higher limit; this is a quarter more"
        return MemoryNeed(_rounded_up(highest), _rounded_up(1.25 * highest), basis)
    if run is None or not run.is_level or run.peak < NEAR_THE_LIMIT * past.allowed:
        return None
    basis = (
        f"it usually uses {format_size(run.usual)}, and was seen at {format_size(run.peak)}; the limit is twice that"
    )
    return MemoryNeed(_rounded_up(run.usual), _rounded_up(2 * run.peak), basis)


def _rounded_up(size: float) -> float:
    return math.ceil(size / (16 * MEBIBYTE)) * 16 * MEBIBYTE


def highest_peak(container: "ContainerState") -> tuple[str, float] | None:
    """The pod of its workload, even one that is gone, in which this container used the most memory; and how much."""
    facts, workload = container.pod_state.facts, container.pod_state.workload.ref
    history = facts.history("peaks", workload.namespace, workload.name)
    if history is None:
        return None
    # `web` must not take in the pods of `web-admin`.
    is_deployment = workload.kind == Deployment.kind
    owners = [each.name for each in facts.owned(ReplicaSet, workload)] if is_deployment else [workload.name]
    peaks = [
        (each.labels.get("pod", ""), each.samples[-1][1]) for each in history.of(WORKING_SET, container=container.name)
    ]
    ours = (peak for peak in peaks if re.sub(r"-[a-z0-9]+$", "", peak[0]) in owners)
    return max(ours, key=lambda peak: (peak[1], peak[0]), default=None)
