"""What a container, and its node, got of the CPU while its probe was failing."""

import statistics
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

from kubectl_probedoctor.facts.past import CPU_SECONDS, PERIODS, THROTTLED_PERIODS, History, Sample, TimeSeries
from kubectl_probedoctor.kube.probes import kill_window
from kubectl_probedoctor.state.boots import observed_boot
from kubectl_probedoctor.state.container_health import Trouble
from kubectl_probedoctor.state.curves import around, between, increase, rates, rises, scraper_of, told_once
from kubectl_probedoctor.state.runs import SLACK

if TYPE_CHECKING:
    from kubectl_probedoctor.state.container import ContainerState

# Enough to show how it was before the failure, and how it recovered.
_BEFORE, _AFTER = timedelta(hours=1), timedelta(minutes=10)
# Of a probe that fails and kills nothing, the last minutes are judged.
_RECENT = 180
# Between samples that are further apart than this, scraping had stopped.
_LONGEST_PAUSE = 300


class CpuAtFailure(Struct, frozen=True):
    cores: float | None
    """None if only its throttling is known."""
    throttled: float | None
    """The share of its periods in which its limit stopped it. None if that is not scraped."""
    throttled_before: float | None
    """The same, earlier in the run."""
    is_sharp: bool
    """The samples are close enough together to show the failure apart from the time before it."""
    throttling: Sequence[Sample]
    usage: Sequence[Sample]


def _window(container: "ContainerState") -> tuple[datetime, datetime]:
    """The time around its failure."""
    failed = (container.ended_at if container.failed_exit else None) or container.now
    created = container.pod.metadata.creation_timestamp or failed - _BEFORE
    return max(created, failed - _BEFORE), failed + _AFTER


def cpu_at_failure(container: "ContainerState") -> CpuAtFailure | None:
    history, span = _history(container), _failing_span(container)
    if history is None or span is None:
        return None
    run_start, start, end = span
    # A limit on the whole pod throttles the pod's cgroup, whose series name no container.
    is_the_pods = container.limit_in_force("cpu") and not container.resources.limits.get("cpu")
    owner = "" if is_the_pods else container.name
    used, periods, throttled = (
        _series_of(history, metric, owner) for metric in (CPU_SECONDS, PERIODS, THROTTLED_PERIODS)
    )

    run_end = ((container.ended_at if container.failed_exit else None) or container.now).timestamp()

    def in_run(series: Sequence[TimeSeries], first: float = run_start, last: float = run_end) -> list[Sample]:
        ours = [each for each in series if run_start - SLACK <= each.samples[0][0] <= run_end] or series
        return sorted(sample for each in ours for sample in between(each.samples, first, last))

    def share(first: float, last: float) -> float | None:
        stopped, all_periods = in_run(throttled, first, last), in_run(periods, first, last)
        if len(stopped) < 2 or len(all_periods) < 2:
            return None
        # The kernel counts no periods for a container that is idle.
        return min(increase(stopped) / max(increase(all_periods), 1), 1)

    judged = _best_stretch(sorted({at for at, _ in in_run(periods) or in_run(used)}), start, end)
    if judged is None:
        return None
    first, last = judged
    used_in_run = [TimeSeries(CPU_SECONDS, {}, tuple(dict(in_run(used)).items()))]
    counted = {at: rise for each in periods for at, rise in rises(each.samples)}
    cores, share_throttled = _cores(used_in_run, first, last), share(first, last)
    if cores is None and share_throttled is None:
        return None
    return CpuAtFailure(
        cores=cores,
        throttled=share_throttled,
        throttled_before=share(run_start, first),
        is_sharp=min(last, end) - max(first, start) >= (last - first) / 2,
        throttling=[
            (at, min(rise / max(counted[at], 1), 1))
            for each in throttled
            for at, rise in rises(each.samples)
            if at in counted
        ],
        usage=[rate for each in used for rate in rates(each.samples)],
    )


def _best_stretch(moments: Sequence[float], start: float, end: float) -> tuple[float, float] | None:
    """From the first to the last sample within the bounds; with fewer than two there, the pair that is nearest."""
    inside = [at for at in moments if start <= at <= end]
    if len(inside) > 1:
        return inside[0], inside[-1]
    near = (pair for pair in pairwise(moments) if pair[0] < end and end - pair[1] <= _RECENT)
    return max(near, key=lambda pair: (min(pair[1], end) - max(pair[0], start), pair), default=None)


def cpu_seconds_of_boot(container: "ContainerState") -> float | None:
    """What the current run had used by the first sample after it became Ready."""
    history, boot, start = _history(container), observed_boot(container.pod), container.running_since
    if history is None or boot is None or start is None:
        return None
    runs = (
        each for each in _series_of(history, CPU_SECONDS, container.name) if each.samples[0][0] >= start.timestamp()
    )
    ready = start.timestamp() + boot
    return next((used for each in runs for _, used in between(each.samples, ready, ready + _RECENT)), None)


class NodeCpuAtFailure(Struct, frozen=True):
    cores: float
    """The median, over the containers, of what was used in their failed runs."""
    is_whole: bool
    """If not, the node's own series is not kept, and this is what these pods alone used."""
    usage: Sequence[Sample]


def node_cpu_at_failure(containers: Sequence["ContainerState"]) -> NodeCpuAtFailure | None:
    """Of the node that they share."""
    of_pods = {(each.pod.namespace, each.pod.name): _usage_of_pod(each) for each in containers}
    ours = [series for each in of_pods.values() for series in each]
    root = _root_beside(ours[0], containers) if ours else None
    series = [root] if root else ours
    spans = (span[1:] for each in containers if (span := _failing_span(each)))
    loads = [cores for span in spans if (cores := _cores(series, *span)) is not None]
    if not loads:
        return None
    moments = [at for at, _ in max(series, key=lambda each: len(each.samples)).samples]
    usage = rates(root.samples) if root else [(b, _cores(ours, a, b) or 0) for a, b in pairwise(moments)]
    return NodeCpuAtFailure(statistics.median(loads), root is not None, usage)


def _usage_of_pod(container: "ContainerState") -> list[TimeSeries]:
    """The pod's own series has no holes between the runs, but some installations drop it."""
    history = _history(container)
    return (_series_of(history, CPU_SECONDS, "") or _series_of(history, CPU_SECONDS, container.name)) if history else []


def _root_beside(sample: TimeSeries, containers: Sequence["ContainerState"]) -> TimeSeries | None:
    """Installations name a node by different labels, but its own series has those of its containers' series."""
    starts, ends = zip(*map(_window, containers), strict=True)
    facts, scraper = containers[0].pod_state.facts, set(scraper_of(sample))
    history = facts.history("node", "", sample.labels.get("instance", ""), min(starts), max(ends))
    roots = [each for each in history.of(CPU_SECONDS) if set(scraper_of(each)) <= scraper] if history else []
    return roots[0] if len(roots) == 1 else None


def _cores(series: Sequence[TimeSeries], start: float, end: float) -> float | None:
    """Each stretch between two samples counts by how much of it lies within the bounds."""
    stretches = [
        (max(min(at, end) - max(since, start), 0), rate)
        for near in (around(each.samples, start, end) for each in series)
        for (since, _), (at, rate) in zip(near, rates(near), strict=False)
        if at - since <= _LONGEST_PAUSE
    ]
    covered = min(sum(seconds for seconds, _ in stretches), end - start)
    return sum(seconds * rate for seconds, rate in stretches) / covered if covered > 0 else None


def _history(container: "ContainerState") -> History | None:
    pod = container.pod
    return container.pod_state.facts.history("cpu", pod.namespace, pod.name, *_window(container))


def _series_of(history: History, metric: str, container: str) -> list[TimeSeries]:
    named = (each for each in history.of(metric) if each.labels.get("container", "") == container)
    # The sandbox names no container either, but it has an image.
    return told_once(each for each in named if container or not each.labels.get("image"))


def _failing_span(container: "ContainerState") -> tuple[float, float, float] | None:
    """When the run started, and from when to when its probe failed."""
    failing_probe, ended = container.failing_probe, container.failed_exit
    run_start = container.ended_run_start if ended else container.running_since
    end = container.ended_at if ended else container.now
    if failing_probe is None or run_start is None or end is None:
        return None
    if container.trouble is Trouble.WAS_UNREADY and failing_probe.failure:
        end = failing_probe.failure.event.last_seen
    probe, began, last = failing_probe.probe, run_start.timestamp(), end.timestamp()
    if ended and ended.exit_code == 137:
        last = max(last - kill_window(probe, container.pod.spec).grace, began)
    failing_for = probe.failure_threshold * max(probe.period_seconds, probe.timeout_seconds)
    if not failing_probe.kill and container.trouble is not Trouble.WAS_UNREADY:
        failing_for = _RECENT
    is_boot = failing_probe.kill is not None and not failing_probe.passed
    return began, began if is_boot else max(last - failing_for, began), last
