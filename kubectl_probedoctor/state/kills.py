"""Whether a probe killed the container. The status never says so, and the events lag, so both are weighed."""

from msgspec import Struct

from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Probe, ProbeKind
from kubectl_probedoctor.kube.probes import kill_window, same_endpoint
from kubectl_probedoctor.state.probe_failures import probe_named_in
from kubectl_probedoctor.state.runs import SLACK, Runs

AFTER_SIGTERM = (0, 137, 143)
KILLING_PROBES: tuple[ProbeKind, ...] = ("startup", "liveness")


class ProbeKill(Struct, frozen=True):
    kind: ProbeKind
    probe: Probe
    event: Event | None
    """The `Killing` event; None where the kill is inferred from the lifetime."""
    under_way: bool = False
    """The first kill: the container has been told to stop, and still runs."""
    counted: int = 0
    """With no event: the failures that Prometheus counted just before the end."""

    @property
    def is_on_record(self) -> bool:
        return self.event is not None or self.counted > 0


def find_probe_kill(runs: Runs) -> ProbeKill | None:
    kills = [
        ProbeKill(kind, probe, event)
        for event in reversed(runs.events_for("Killing"))
        if (kind := probe_named_in(event)) and (probe := runs.probe(kind))
    ]
    for kill in kills:
        if kill.event and runs.happened_in_ended_run(kill.event):
            return kill
    for kill in kills:
        if _repeats(kill, runs):
            return kill
    for kill in kills:
        if kill.event and (seconds_between(runs.running_since, kill.event.last_seen) or 0) > SLACK:
            return ProbeKill(kill.kind, kill.probe, kill.event, under_way=True)
    if runs.last_exit is None and runs.status.restart_count:
        # The status loses the ending when the kubelet removes the dead container.
        return next(iter(kills), None)
    return _inferred_kill(runs)


def unrecorded_kill(runs: Runs) -> ProbeKill | None:
    """The kill that the lifetime allows and no event excludes. With an odd exit code it is only a rival."""
    kind: ProbeKind = "startup" if runs.spec.startup_probe else "liveness"
    probe = runs.probe(kind)
    fits = probe is not None and not runs.events_cover_ended_run and _fits_first_deadline(probe, runs)
    return ProbeKill(kind, probe, None) if probe and fits else None


def _repeats(kill: ProbeKill, runs: Runs) -> bool:
    """Whether the last run ended as the earlier ones did, whose kills are on record."""
    if runs.last_exit is None or runs.ended_at is None or kill.event is None or kill.event.first_seen > runs.ended_at:
        return False
    if _fits_first_deadline(kill.probe, runs):
        return True
    lasted_enough = (runs.lifetime or 0) >= kill_window(kill.probe, runs.pod.spec).earliest - SLACK
    first_life = runs.seconds_to_first(kill.event)
    is_like_the_first = first_life is not None and abs((runs.lifetime or 0) - first_life) <= first_life / 4
    recurs = kill.event.times > 1 or is_like_the_first or _failed_before_the_end(kill.kind, kill.probe, runs)
    return lasted_enough and recurs and runs.last_exit.exit_code in AFTER_SIGTERM


def _inferred_kill(runs: Runs) -> ProbeKill | None:
    last_exit = runs.last_exit
    if (
        last_exit is None
        or last_exit.exit_code not in AFTER_SIGTERM
        or last_exit.reason not in ("", "Error", "Completed")
    ):
        return None
    if runs.events_cover_ended_run and not runs.failures:
        return None
    for kind in KILLING_PROBES:
        probe = runs.probe(kind)
        if probe is None or (kind == "liveness" and runs.spec.startup_probe and not runs.failures_of(kind)):
            continue
        outlasted_deadline = kind == "liveness" and (runs.lifetime or 0) > kill_window(probe, runs.pod.spec).latest
        fits = _fits_first_deadline(probe, runs) or (outlasted_deadline and _failed_before_the_end(kind, probe, runs))
        if fits and not _shows_too_few_failures(kind, probe, runs):
            return ProbeKill(kind, probe, None)
    return None


def _fits_first_deadline(probe: Probe, runs: Runs) -> bool:
    """Whether the run lasted as long as one does that never passes the probe."""
    if runs.last_exit is None or runs.lifetime is None:
        return False
    soonest = kill_window(probe, runs.pod.spec)
    latest = kill_window(probe, runs.pod.spec, timing_out=True).latest
    # SIGKILL comes only when the grace period is over.
    shutdown = soonest.grace if runs.last_exit.exit_code == 137 else 0
    return soonest.earliest + shutdown - SLACK <= runs.lifetime <= latest + soonest.grace + 2 + SLACK


def _shows_too_few_failures(kind: ProbeKind, probe: Probe, runs: Runs) -> bool:
    """The kubelet drops events only after a pod's first 25, so below that their absence is proof."""
    is_complete = runs.events_cover_ended_run and sum(event.times for event in runs.pod_events) < 25
    return is_complete and sum(failure.event.times for failure in runs.failures_of(kind)) < probe.failure_threshold


def _failed_before_the_end(kind: ProbeKind, probe: Probe, runs: Runs) -> bool:
    window = kill_window(probe, runs.pod.spec, timing_out=True)
    failures, readiness = runs.failures_of(kind), runs.probe("readiness")
    if readiness and same_endpoint(runs.spec, readiness, probe) and readiness.timeout_seconds >= probe.timeout_seconds:
        # Readiness asks the same thing, and its events crowd those of liveness out.
        failures = failures + runs.failures_of("readiness")
    counted = [failure.event for failure in failures if not failure.attempt.discarded]
    return sum(event.times for event in counted) >= probe.failure_threshold and any(
        runs.ended_at is not None
        and -SLACK <= (runs.ended_at - event.last_seen).total_seconds() <= window.grace + probe.period_seconds + SLACK
        for event in counted
    )
