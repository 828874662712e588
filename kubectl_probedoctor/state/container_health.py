"""What a container's trouble is, and whether it is over, by its status and events alone."""

from enum import Enum, auto

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.kube.objects.pod import Terminated, Waiting
from kubectl_probedoctor.kube.probes import kill_window
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.failing_probe import (
    FailingProbe,
    probe_holding_it_unready,
    probe_that_flaps,
    probe_that_killed,
    probe_that_recovered,
)
from kubectl_probedoctor.state.kills import ProbeKill, find_probe_kill
from kubectl_probedoctor.state.probe_failures import ProbeOutcome
from kubectl_probedoctor.state.runs import SLACK, Runs

STABLE_AFTER = 600
"""Seconds of running after which the kubelet, too, forgets a container's failures."""
# After a burst the kubelet sends one event of a pod every five minutes, so an error that goes on may look this old.
_ERROR_IS_CURRENT = 1200

RESTARTING_ALL = "RestartingAllContainers"
_ORDINARY_WAITS = ("", "ContainerCreating", "PodInitializing", "CrashLoopBackOff", RESTARTING_ALL)
# kubernetes/kubernetes: pkg/kubelet/container/sync_result.go. containerd/containerd: internal/cri/server/helpers.go
_RUNTIME_REFUSALS = ("CreateContainerError", "RunContainerError", "StartError", "ContainerCannotRun")
# kubernetes/kubernetes: pkg/kubelet/kuberuntime/kuberuntime_manager.go
_EDITED_IN_PLACE = ("definition changed", "resize requires restart")
# With no startup probe nothing states a start-up budget, so these stand in for one.
_TIME_TO_LISTEN = 120  # A JVM on a busy node.
_TIME_TO_WARM_UP = 60  # An app that already answers, and fills its caches.
_TIME_TO_INITIALIZE = 180  # A migration or a download.
# Even a crash at once takes some seconds on a busy node, and the status lags behind it.
_SHORTEST_RECOVERY = 20


class Trouble(Enum):
    BLOCKED = auto()
    """It cannot be created or started."""
    ENDED = auto()
    """A run ended that should not have, or a probe is ending one."""
    UNREADY = auto()
    """It runs, and is not ready; perhaps only because it is young."""
    LIVENESS_BROKEN = auto()
    """It is ready, but its liveness probe cannot run."""
    WAS_UNREADY = auto()
    """It is ready again, after a time out of service."""
    LOGGED = auto()
    """It is ready, and its log shows a failure that goes on."""


class ContainerHealth(Runs):
    @cached_property
    def trouble(self) -> Trouble | None:
        if self.blocked:
            return Trouble.BLOCKED
        is_unready = self.age is not None and not self.status.ready
        is_back_for_good = self.status.ready and (self._has_outlived_failure or not (self._failure or self.kill))
        if is_back_for_good and self._logs_a_failure:
            return Trouble.LOGGED
        if (self._failure or self.kill) and not (self._has_outlived_failure and self._has_newer_trouble(is_unready)):
            return Trouble.ENDED
        if self.loops_unseen and not (is_unready and self._is_past_budget):
            return Trouble.ENDED
        if is_unready:
            return Trouble.UNREADY
        if self._broken_liveness:
            return Trouble.LIVENESS_BROKEN
        return Trouble.WAS_UNREADY if probe_that_flaps(self) or probe_that_recovered(self) else None

    @property
    def _logs_a_failure(self) -> bool:
        """For a subclass, which has the log."""
        return False

    @cached_property
    def blocked(self) -> Waiting | None:
        waiting = self.status.state.waiting
        return waiting if waiting and waiting.reason not in _ORDINARY_WAITS else None

    @cached_property
    def failed_exit(self) -> Terminated | None:
        """The ending that is to be explained."""
        if self.blocked and self.blocked.reason in ("RunContainerError", "PostStartHookError"):
            return self._failure
        return self._failure if self.trouble is Trouble.ENDED and not (self.kill and self.kill.under_way) else None

    @cached_property
    def runtime_refusal(self) -> Evidence | None:
        """The runtime's words for why it could not create or start it."""
        for status in (self.blocked, self.failed_exit):
            if status and status.reason in _RUNTIME_REFUSALS:
                return Evidence(f'{status.reason}: "{status.message.strip()}"', "pod status")
        return None

    @cached_property
    def self_exit(self) -> Terminated | None:
        """The death, if no probe and no OOM killer had a hand in it."""
        return (
            self.failed_exit
            if self.failed_exit and not self.kill and self.failed_exit.reason in ("", "Error", "Completed")
            else None
        )

    @cached_property
    def kill(self) -> ProbeKill | None:
        return find_probe_kill(self)

    @cached_property
    def failing_probe(self) -> FailingProbe | None:
        if self.trouble is Trouble.ENDED:
            return probe_that_killed(self, self.kill) if self.kill else None
        if self.trouble is Trouble.UNREADY:
            return probe_holding_it_unready(self)
        if self.trouble is Trouble.WAS_UNREADY:
            return probe_that_flaps(self) or probe_that_recovered(self)
        return self._broken_liveness if self.trouble is Trouble.LIVENESS_BROKEN else None

    @cached_property
    def is_over(self) -> bool:
        """Whether the failure lies in the past. A loop caught between two crashes is not over."""
        if self.trouble is not Trouble.ENDED or (self.kill and self.kill.under_way):
            return self.trouble is Trouble.WAS_UNREADY and not self.is_flapping
        if self.has_finished or self.loops_unseen:
            return self.has_finished
        was_one_off = self.status.restart_count <= 1 and (self.lifetime or 0) > STABLE_AFTER
        return self.is_back and (self._has_outlived_failure or was_one_off)

    @cached_property
    def is_flapping(self) -> bool:
        return self.trouble is Trouble.WAS_UNREADY and probe_that_flaps(self) is not None

    @property
    def is_not_yet_a_loop(self) -> bool:
        """One restart is often a race with something that starts beside it, so a deploy gate waits for a second."""
        return self.status.restart_count < 2

    @property
    def is_back(self) -> bool:
        return self.has_finished or (self.age is not None and self.status.ready)

    @cached_property
    def has_finished(self) -> bool:
        state = self.status.state.terminated
        return state is not None and state.reason == "Completed" and self.restart_policy != "Always" and not self.kill

    @cached_property
    def _failure(self) -> Terminated | None:
        last_exit = self.last_exit
        if last_exit is None or last_exit.reason == "OOMKilled" or (self.kill and not self.kill.under_way):
            return last_exit
        if self.is_sidecar and self.status.state.terminated and self.pod.main_containers_are_done:
            return None
        edits = (event for event in self.events_for("Killing") if any(why in event.text for why in _EDITED_IN_PLACE))
        if any(self.happened_in_ended_run(event) for event in edits):
            return None
        is_success = last_exit.exit_code == 0 and (self.restart_policy != "Always" or self.pod.is_finished)
        return None if is_success and not self.events_for("FailedPostStartHook") else last_exit

    @property
    def loops_unseen(self) -> bool:
        """It keeps restarting, and the kubelet has removed the dead container, and its ending with it."""
        waiting = self.status.state.waiting
        if self.last_exit or self.kill or self.status.restart_count < 2:
            return False
        if self.age is None:
            return waiting is not None and waiting.reason == "CrashLoopBackOff"
        earlier_runs = seconds_between(self.pod.status.start_time, self.running_since) or 0
        return self.age < min(earlier_runs / self.status.restart_count, STABLE_AFTER)

    @cached_property
    def _has_outlived_failure(self) -> bool:
        if self.age is None:
            return False
        kill = self.kill
        if kill and kill.event and (seconds_between(self.running_since, kill.event.last_seen) or 0) > SLACK:
            return False
        window = kill_window(kill.probe, self.pod.spec, timing_out=True) if kill else None
        lifetime = self.lifetime if self.lifetime is not None else window.latest + window.grace if window else 0
        # Runs of one loop differ a little in length: by a probe's period, where a probe ends them.
        spread = max(SLACK, kill.probe.period_seconds if kill else 0, lifetime / 10)
        return self.age > min(max(lifetime + spread, _SHORTEST_RECOVERY), STABLE_AFTER)

    def _has_newer_trouble(self, is_unready: bool) -> bool:
        return self._is_past_budget if is_unready else self._broken_liveness is not None

    @cached_property
    def _is_past_budget(self) -> bool:
        age, failing_probe = self.age or 0, probe_holding_it_unready(self)
        if failing_probe is None:
            return age > (_TIME_TO_INITIALIZE if self.is_init else _TIME_TO_WARM_UP)
        if failing_probe.kind == "startup":
            return age > 2 * failing_probe.window.latest + failing_probe.window.grace
        if failing_probe.passed:
            return True
        answers = failing_probe.outcome not in (None, ProbeOutcome.REFUSED, ProbeOutcome.DROPPED)
        stated = [failing_probe.window.latest, _TIME_TO_WARM_UP if answers else _TIME_TO_LISTEN]
        stated += [
            kill_window(each, self.pod.spec).latest for each in (self.spec.liveness_probe,) if each and not answers
        ]
        return age > max(stated)

    @cached_property
    def _broken_liveness(self) -> FailingProbe | None:
        probe = self.probe("liveness")
        if probe is None or self.age is None:
            return None
        errors = [
            failure
            for failure in self.failures_of("liveness")
            if failure.attempt.discarded
            and failure.attempt.outcome
            in (ProbeOutcome.CANNOT_RUN, ProbeOutcome.UNKNOWN_PORT, ProbeOutcome.UNRECOGNISED)
            and self.happened_in_current_run(failure.event)
            and (self.now - failure.event.last_seen).total_seconds() < _ERROR_IS_CURRENT
        ]
        names_no_port = probe.port is not None and self.spec.port_number(probe.port) is None
        return (
            FailingProbe(self, "liveness", probe, errors[-1] if errors else None, None)
            if errors or names_no_port
            else None
        )
