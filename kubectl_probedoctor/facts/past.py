"""The kubelet's own series, as a Prometheus has kept them."""

from collections.abc import Mapping

from msgspec import Struct

WORKING_SET = "container_memory_working_set_bytes"
STARTED_AT = "container_start_time_seconds"
CPU_SECONDS = "container_cpu_usage_seconds_total"
PERIODS = "container_cpu_cfs_periods_total"
THROTTLED_PERIODS = "container_cpu_cfs_throttled_periods_total"
PROBE_RESULTS = "prober_probe_total"
VOLUME_FREE = "kubelet_volume_stats_available_bytes"
VOLUME_SIZE = "kubelet_volume_stats_capacity_bytes"

Sample = tuple[float, float]
"""Seconds since the epoch, and the value."""


class TimeSeries(Struct, frozen=True, gc=False):
    metric: str
    labels: Mapping[str, str]
    samples: tuple[Sample, ...]
    """As they were scraped, oldest first."""

    def sound(self) -> "TimeSeries":
        """In order, and without NaN or what else no kubelet would report."""
        by_time = {at: value for at, value in self.samples if 0 < at < 1e11 and abs(value) < 1e19}
        return TimeSeries(self.metric, self.labels, tuple(sorted(by_time.items())))


class History(Struct, frozen=True):
    series: tuple[TimeSeries, ...]

    def of(self, metric: str, **labels: str) -> list[TimeSeries]:
        return [
            each
            for each in self.series
            if each.metric == metric and each.samples and labels.items() <= each.labels.items()
        ]
