"""A container's two visible runs, and the events about it."""

import math
from collections.abc import Sequence
from datetime import datetime

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.kube.objects.base import Condition
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import (
    Container,
    ContainerStatus,
    Pod,
    PodStatus,
    Probe,
    ProbeKind,
    Waiting,
)
from kubectl_probedoctor.kube.probes import app_probe
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.probe_failures import (
    ProbeFailure,
    container_of,
    failure_in,
    is_illegible,
)

SLACK = 3
"""Seconds by which whole-second timestamps of one moment differ between the runtime and the kubelet."""

SIGNALS = {
    130: "SIGINT",
    132: "SIGILL",
    134: "SIGABRT",
    135: "SIGBUS",
    136: "SIGFPE",
    137: "SIGKILL",
    139: "SIGSEGV",
    143: "SIGTERM",
}
# Events are kept for an hour by default.
_SAFELY_WITHIN_EVENT_TTL = 55 * 60


def quote_status(status: Waiting | PodStatus | Condition) -> Evidence:
    return Evidence(f'{status.reason}: "{status.message}"', "pod status")


def quote(event: Event) -> Evidence:
    return Evidence(f'"{event.text}"' + (f" ×{event.times}" if event.times > 1 else ""), "events")


class Runs:
    """What every rule reads is worked out at once, which is quicker than on first use."""

    __slots__ = (
        *("__dict__", "pod", "spec", "status", "pod_events", "now", "name", "is_sidecar", "is_init", "is_alone"),
        *("last_exit", "ended_run_start", "ended_at", "lifetime", "running_since", "age", "events"),
    )

    def __init__(
        self, pod: Pod, spec: Container, status: ContainerStatus, pod_events: Sequence[Event], now: datetime
    ) -> None:
        self.pod, self.spec, self.status, self.pod_events, self.now = pod, spec, status, pod_events, now
        self.name = spec.name
        is_among_inits = spec in pod.spec.init_containers
        self.is_sidecar = is_among_inits and spec.restart_policy == "Always"
        self.is_init = is_among_inits and not self.is_sidecar
        """A plain init container, which runs to its end."""
        self.is_alone = not is_among_inits and len(pod.spec.containers) == 1
        """The pod's only main container."""
        state, before = status.state.terminated, status.last_state.terminated
        # What a finished container has to explain is the failure before its success.
        has_finished = state and before and state.reason == "Completed" and self.restart_policy != "Always"
        self.last_exit = last_exit = before if has_finished else state or before
        """How the latest run that has ended did."""
        self.ended_run_start = _real(last_exit.started_at) if last_exit else None
        self.ended_at = _real(last_exit.finished_at) if last_exit else None
        self.lifetime = seconds_between(self.ended_run_start, self.ended_at)
        self.running_since = status.state.running.started_at if status.state.running else None
        self.age = seconds_between(self.running_since, now)
        """Of the current run."""
        names = (spec.name, "") if self.is_alone else (spec.name,)
        self.events = [event for event in pod_events if container_of(event) in names]

    @property
    def restart_policy(self) -> str:
        policy = self.spec.restart_policy or self.pod.spec.restart_policy
        return "OnFailure" if self.is_init and policy == "Always" else policy

    def probe(self, kind: ProbeKind) -> Probe | None:
        return app_probe(self.pod.spec, self.spec, kind)

    @property
    def exit_evidence(self) -> Evidence:
        last_exit = self.last_exit
        if last_exit is None:
            return Evidence("its status no longer says how that run ended", "pod status")
        signal = f" ({SIGNALS[last_exit.exit_code]})" if last_exit.exit_code in SIGNALS else ""
        lasted = f" after {format_duration(self.lifetime)}" if self.lifetime is not None else ""
        return Evidence(
            f"exit {last_exit.exit_code}{signal}{lasted}, reason {last_exit.reason or 'not given'}", "pod status"
        )

    def events_for(self, *reasons: str) -> list[Event]:
        return [event for event in self.events if event.reason in reasons]

    @cached_property
    def failures(self) -> list[ProbeFailure]:
        """Oldest first. An aggregated event may bear another container's name, so its probe must be one of ours."""
        failures = filter(None, map(failure_in, self.events_for("Unhealthy")))
        return [failure for failure in failures if self.spec.probe(failure.attempt.probe)]

    def failures_of(self, kind: ProbeKind) -> list[ProbeFailure]:
        return [failure for failure in self.failures if failure.attempt.probe == kind]

    def happened_in_ended_run(self, event: Event) -> bool:
        """Whether the event's first or last occurrence, the only two whose times are known, fell in that run."""
        start, end = self.ended_run_start or self.ended_at, self.ended_at
        if start is None or end is None:
            return False
        moments = (event.first_seen, event.last_seen)
        return any(moment >= start and (moment - end).total_seconds() <= SLACK for moment in moments)

    @property
    def was_ready_in_ended_run(self) -> bool:
        """The pod stopped being Ready during that run. One that ignores SIGTERM may have got there after its kill."""
        condition = self.pod.status.condition("ContainersReady")
        into_run = seconds_between(self.ended_run_start, condition.last_transition_time if condition else None)
        if condition is None or condition.holds or into_run is None or self.spec.readiness_probe is None:
            return False
        ignored_sigterm = self.last_exit is not None and self.last_exit.exit_code == 137
        # A busy kubelet writes the status late, and with no later run it can be about no other.
        is_of_that_run = self.running_since is None or into_run <= (self.lifetime or 0) + SLACK
        return not ignored_sigterm and into_run > SLACK and is_of_that_run

    def seconds_to_first(self, event: Event) -> float | None:
        """From the container's very first start. The first occurrences are on record when later ones are not."""
        first_start = min((started.first_seen for started in self.events_for("Started")), default=None)
        return seconds_between(first_start, event.first_seen)

    def seconds_before_end(self, event: Event) -> float:
        """From its last occurrence to the end of the ended run. Infinite if that end has no time."""
        return (self.ended_at - event.last_seen).total_seconds() if self.ended_at else math.inf

    def happened_in_current_run(self, event: Event) -> bool:
        return self.running_since is not None and event.last_seen > self.running_since

    @cached_property
    def events_cover_ended_run(self) -> bool:
        """Whether a probe failure in that run would still be among the events."""
        start, end = self.ended_run_start, self.ended_at
        if start is None or end is None or any(map(is_illegible, self.events)):
            return False
        if any(event.last_seen <= end for event in self.pod_events if event.reason != "BackOff"):
            return True
        reaches_back = any((event.first_seen - start).total_seconds() <= SLACK for event in self.events_for("Started"))
        return reaches_back and (self.now - end).total_seconds() < _SAFELY_WITHIN_EVENT_TTL


def _real(moment: datetime | None) -> datetime | None:
    """A container that could not start is said to have started in 1970."""
    return moment if moment and moment.year > 1970 else None
