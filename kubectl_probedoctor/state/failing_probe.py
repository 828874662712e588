"""The probe at the centre of a container's trouble: how it fails, and whether it ever passed."""

from collections.abc import Sequence

from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.kube.objects.pod import Probe, ProbeKind
from kubectl_probedoctor.kube.probes import (
    ISTIO,
    LINKERD,
    KillWindow,
    Mesh,
    describe_target,
    describe_timing,
    kill_window,
    mesh_of,
    same_endpoint,
)
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.kills import ProbeKill
from kubectl_probedoctor.state.probe_failures import MISCONFIGURED, Attempt, ProbeFailure, ProbeOutcome
from kubectl_probedoctor.state.runs import SLACK, Runs, quote

# The kubelet writes one event in 300 s once a pod's allowance is used up.
_EVENT_LAG = 330
# Two outages can be chance. In one long outage nearly every attempt fails.
_FEWEST_FLAPS = 3
_SHARE_OF_ONE_OUTAGE = 0.75
# Ready for this many seconds, it has stopped flapping.
_CALM_AFTER_FLAPS = 180
# A failure this soon after the first attempts may still belong to the boot.
_SETTLING = 30


class FailingProbe(Struct, frozen=True, dict=True):
    runs: Runs
    kind: ProbeKind
    probe: Probe
    failure: ProbeFailure | None
    """The failure that tells most; None if the events are gone."""
    passed: Evidence | None
    """What shows that the probe passed before it began to fail."""
    kill: ProbeKill | None = None
    app_answers: bool = False
    """The app's log shows that the failing status is its own, and not that of a mesh's proxy."""

    @cached_property
    def attempt(self) -> Attempt | None:
        return self.failure.attempt if self.failure else None

    @cached_property
    def mesh(self) -> Mesh | None:
        return mesh_of(self.runs.pod.spec, self.runs.spec, self.kind)

    @property
    def may_be_the_proxy(self) -> bool:
        """The status is one that a mesh's proxy makes up when it cannot connect to the app."""
        mesh = self.mesh if self.attempt and self.attempt.status_code and not self.app_answers else None
        return mesh is not None and self.attempt is not None and self.attempt.status_code in mesh.cannot_connect

    @property
    def is_on_record(self) -> bool:
        """Its failures are in the events, or were counted."""
        return self.failure is not None or bool(self.kill and self.kill.counted)

    @cached_property
    def outcome(self) -> ProbeOutcome | None:
        if self.attempt is None:
            return None
        # 500 is also how most apps fail, so after a time of health it is taken to be the app's.
        if self.may_be_the_proxy and (self.mesh is LINKERD or not self.passed or self.probe.tcp_socket):
            return ProbeOutcome.REFUSED
        # Only a command fails in words of its own. From any other probe, such words are not the app's answer.
        is_an_answer = self.probe.exec or self.attempt.status_code or "service unhealthy" in self.attempt.output
        is_unknown = self.attempt.outcome is ProbeOutcome.UNHEALTHY and not is_an_answer
        return ProbeOutcome.UNRECOGNISED if is_unknown else self.attempt.outcome

    @property
    def port(self) -> int | None:
        if self.probe.exec:
            return self.attempt.port if self.attempt else None
        return self.runs.spec.port_number(self.probe.port)

    @property
    def was_redirected(self) -> bool:
        attempt, http = self.attempt, self.probe.http_get
        if attempt is None or attempt.scheme is None or http is None or self.mesh is ISTIO:
            return False
        return attempt.probe == self.kind and attempt.scheme != http.scheme.upper()

    @cached_property
    def window(self) -> KillWindow:
        return kill_window(self.probe, self.runs.pod.spec, timing_out=self.outcome is ProbeOutcome.TIMEOUT)

    @property
    def target(self) -> str:
        return describe_target(self.probe)

    @property
    def failure_evidence(self) -> tuple[Evidence, ...]:
        if self.failure is None:
            return ()
        if self.mesh is None or not (self.may_be_the_proxy or self.mesh is ISTIO):
            return (quote(self.failure.event),)
        relays = f"{self.mesh.name} relays the probe to {self.target}"
        doubt = ", and gives this status itself when it cannot connect" if self.may_be_the_proxy else ""
        return quote(self.failure.event), Evidence(relays + doubt, "pod spec")

    @property
    def kill_evidence(self) -> tuple[Evidence, ...]:
        if self.kill is None:
            return ()
        event = self.kill.event
        quoted = f'"failed {self.kind} probe" ×{event.times}' if event else "no event records the kill"
        if self.kill.counted:
            counted = f"the kubelet counted {self.kill.counted} failed {self.kind} probes just before the end"
            return (Evidence(f"{counted}; {self.runs.exit_evidence.text}", "Prometheus, pod status"),)
        ended = "it is being stopped now" if self.kill.under_way else self.runs.exit_evidence.text
        return (Evidence(f"{quoted}; {ended}", "events, pod status" if event else "pod status"),)

    @property
    def budget_evidence(self) -> Evidence:
        text = f"{self.kind} allows {self.window} ({describe_timing(self.probe)})"
        if self.kind == "liveness" and self.runs.spec.startup_probe is None:
            text += ", with no startupProbe"
        if self.kill and not self.kill.under_way and self.runs.lifetime is not None:
            text += f"; the last run lasted {format_duration(self.runs.lifetime)}, shutdown included"
        return Evidence(text, "pod spec, pod status")


def probe_that_killed(runs: Runs, kill: ProbeKill) -> FailingProbe:
    passed = _passed_before_kill(runs, kill)
    failures = [failure for failure in runs.failures_of(kill.kind) if not failure.attempt.discarded]
    readiness = runs.probe("readiness")
    if not failures and readiness and same_endpoint(runs.spec, readiness, kill.probe):
        # Readiness failures can use up the pod's allowance of events before liveness gets to write one.
        failures = runs.failures_of("readiness")
    return FailingProbe(runs, kill.kind, kill.probe, _most_telling(failures, has_passed=bool(passed)), passed, kill)


def probe_holding_it_unready(runs: Runs) -> FailingProbe | None:
    kind: ProbeKind = "startup" if runs.spec.startup_probe and not runs.status.started else "readiness"
    probe = runs.probe(kind)
    if probe is None:
        return None
    failures = runs.failures_of(kind)
    failures = [failure for failure in failures if runs.happened_in_current_run(failure.event)] or failures
    return FailingProbe(runs, kind, probe, _latest(failures), _was_ready(runs, probe) if kind == "readiness" else None)


def probe_that_recovered(runs: Runs) -> FailingProbe | None:
    """Of a container that is ready again, after it had been ready and then failed its readiness probe."""
    probe, ready = runs.probe("readiness"), runs.pod.status.condition("Ready")
    failures = [failure for failure in runs.failures if runs.happened_in_current_run(failure.event)]
    if probe is None or ready is None or not ready.holds or not failures:
        return None
    first = min(failure.event.first_seen for failure in failures)
    quiet_for = seconds_between(runs.running_since, first) or 0
    readiness = [failure for failure in failures if failure.attempt.probe == "readiness"]
    if (
        quiet_for <= probe.initial_delay_seconds + 3 * probe.period_seconds + _SETTLING
        or sum(failure.event.times for failure in readiness) < probe.failure_threshold
        or (seconds_between(first, ready.last_transition_time) or 0) <= 0
    ):
        return None
    passed = Evidence(f"the first failure came {format_duration(quiet_for)} into this run", "events")
    return FailingProbe(runs, "readiness", probe, _latest(readiness), passed)


def probe_that_flaps(runs: Runs) -> FailingProbe | None:
    """Of a container that is ready for now. One failure has come for a long time, too seldom for a single outage."""
    probe, ready = runs.probe("readiness"), runs.pod.status.condition("Ready")
    if probe is None or ready is None or not ready.holds:
        return None
    for failure in runs.failures_of("readiness"):
        event = failure.event
        spell = (event.last_seen - event.first_seen).total_seconds()
        ready_for = seconds_between(ready.last_transition_time, runs.now) or 0
        if (
            (seconds_between(runs.running_since, event.first_seen) or 0) > 0
            and _FEWEST_FLAPS * probe.failure_threshold <= event.times
            and event.times < _SHARE_OF_ONE_OUTAGE * spell / max(probe.period_seconds, probe.timeout_seconds, 1)
            and ready_for < min(spell / 2, _CALM_AFTER_FLAPS)
        ):
            text = (
                f"it failed {event.times} times in {format_duration(spell)}, and is Ready only since "
                f"{format_duration(ready_for)} ago"
            )
            return FailingProbe(runs, "readiness", probe, failure, Evidence(text, "events"))
    return None


def _latest(failures: Sequence[ProbeFailure]) -> ProbeFailure | None:
    recent = _recent(failures, _EVENT_LAG)
    telling = (
        recent
        if _drops_steadily(recent)
        else [each for each in recent if each.attempt.outcome is not ProbeOutcome.DROPPED]
    )
    return max(
        telling, key=lambda failure: (failure.event.last_seen, failure.event.times, failure.event.text), default=None
    )


def _drops_steadily(failures: Sequence[ProbeFailure]) -> bool:
    """A few dropped connections accompany other faults, such as a shutdown."""
    dropped = sum(each.event.times for each in failures if each.attempt.outcome is ProbeOutcome.DROPPED)
    return 2 * dropped > sum(each.event.times for each in failures)


def _most_telling(failures: Sequence[ProbeFailure], *, has_passed: bool) -> ProbeFailure | None:
    """A loop's events mix each run's boot, failure and shutdown, so the newest is often the least telling."""
    if len(failures) == 1:
        return failures[0]

    def weight(alike: list[ProbeFailure]) -> tuple[bool, bool, int, bool, str]:
        outcome = alike[0].attempt.outcome
        stands_out = outcome is not ProbeOutcome.REFUSED if has_passed else outcome in MISCONFIGURED
        times = sum(failure.event.times for failure in alike)
        return (
            outcome is not ProbeOutcome.DROPPED or _drops_steadily(failures),
            stands_out,
            times,
            outcome is ProbeOutcome.REFUSED,
            outcome.name,
        )

    by_outcome = group_by(_recent(failures, 3 * _EVENT_LAG), lambda failure: failure.attempt.outcome)
    return _latest(max(by_outcome.values(), key=weight, default=[]))


def _recent(failures: Sequence[ProbeFailure], seconds: float) -> list[ProbeFailure]:
    return [
        each for each in failures if (failures[-1].event.last_seen - each.event.last_seen).total_seconds() <= seconds
    ]


def _passed_before_kill(runs: Runs, kill: ProbeKill) -> Evidence | None:
    """One success resets the count of failures, so a kill past the first deadline proves one."""
    if kill.kind == "startup":
        return None
    if _has_never_been_ready(runs, kill.probe):
        # A starved kubelet kills late too, and the readiness probe shows that this is all it was.
        return None
    window = kill_window(kill.probe, runs.pod.spec, timing_out=True)
    deadline = window.latest + _startup_allowance(runs) + max(kill.probe.period_seconds, SLACK)
    killed_after = _seconds_to_kill(runs, kill)
    otherwise = f"; one that never passes is killed by {window.latest}s"
    if killed_after is not None and killed_after > deadline:
        return Evidence(f"the kill came {format_duration(killed_after)} into a run{otherwise}", "events, pod status")
    if not kill.under_way and runs.lifetime is not None and runs.lifetime > deadline + window.grace + 2:
        return Evidence(f"the run lasted {format_duration(runs.lifetime)}{otherwise}", "pod status")
    if _is_as_strict(runs, runs.probe("startup"), kill.probe):
        return Evidence("the startup probe had passed on the same endpoint, or liveness would not have run", "pod spec")
    if runs.was_ready_in_ended_run and _is_as_strict(runs, runs.probe("readiness"), kill.probe):
        return Evidence("it was Ready in that run, and readiness asks the same endpoint", "pod status")
    return None


def _has_never_been_ready(runs: Runs, liveness: Probe) -> bool:
    readiness, condition = runs.probe("readiness"), runs.pod.status.condition("ContainersReady")
    if readiness is None or condition is None or condition.holds or not _is_as_strict(runs, liveness, readiness):
        return False
    others_are_ready = all(each.ready for each in runs.pod.statuses if each.name != runs.name)
    was_asked = readiness.initial_delay_seconds <= liveness.initial_delay_seconds + liveness.period_seconds
    unready_from = seconds_between(runs.pod.status.start_time, condition.last_transition_time)
    is_brief = (runs.lifetime or 0) < 4 * kill_window(liveness, runs.pod.spec, timing_out=True).latest
    return others_are_ready and was_asked and is_brief and unready_from is not None and unready_from <= SLACK


def _is_as_strict(runs: Runs, one: Probe | None, other: Probe) -> bool:
    return one is not None and same_endpoint(runs.spec, one, other) and one.timeout_seconds <= other.timeout_seconds


def _startup_allowance(runs: Runs) -> float:
    """How long the startup probe held liveness back: as its failures show, else its whole budget."""
    startup = runs.spec.startup_probe
    if startup is None:
        return 0
    if not runs.events_cover_ended_run:
        return kill_window(startup, runs.pod.spec).latest
    failed = sum(failure.event.times for failure in runs.failures_of("startup"))
    return startup.initial_delay_seconds + min(failed + 1, startup.failure_threshold) * startup.period_seconds


def _seconds_to_kill(runs: Runs, kill: ProbeKill) -> float | None:
    event = kill.event
    if event is None:
        return None
    if kill.under_way:
        return seconds_between(runs.running_since, event.last_seen)
    for moment in (event.last_seen, event.first_seen):
        into_run = seconds_between(runs.ended_run_start, moment)
        if into_run is not None and SLACK < into_run <= (runs.lifetime or 0) + SLACK:
            return into_run
    # The first run counts if it was like the last.
    into_first = runs.seconds_to_first(event)
    was_the_only_one = runs.lifetime is None and runs.status.restart_count <= event.times
    is_alike = into_first is not None and 0 < into_first <= (runs.lifetime or 0) + kill.probe.period_seconds
    return into_first if is_alike or was_the_only_one else None


def _was_ready(runs: Runs, probe: Probe) -> Evidence | None:
    """The pod's condition last changed within this run, so it was Ready until then."""
    condition = runs.pod.status.condition("ContainersReady") or runs.pod.status.condition("Ready")
    ready_for = seconds_between(runs.running_since, condition.last_transition_time if condition else None)
    if condition is None or condition.holds or ready_for is None or ready_for <= max(probe.period_seconds, 2 * SLACK):
        return None
    return Evidence(f"it was Ready until {format_duration(ready_for)} into this run", "pod status")
