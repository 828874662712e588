"""A container's state: its trouble, with what its log and its pod add to it."""

import dataclasses
import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.facts.needs import LogTail, NodeUsage, Unread, Use
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Container, ContainerStatus, Probe, ProbeKind, Resources
from kubectl_probedoctor.kube.probes import ISTIO, is_mesh_rewritten
from kubectl_probedoctor.kube.resources import limit, pod_level_limit
from kubectl_probedoctor.logs import clues
from kubectl_probedoctor.logs.ending import Repeated, final_fault
from kubectl_probedoctor.logs.faults import LoggedFault
from kubectl_probedoctor.logs.lines import Line, Log, is_missing, tail_of_current_run, tail_of_ended_run
from kubectl_probedoctor.logs.listening import Listening, listening
from kubectl_probedoctor.logs.memory import FullMemory, keeps_filling
from kubectl_probedoctor.logs.problems import Problem
from kubectl_probedoctor.logs.workers import WorkerDeaths, worker_deaths
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.boots import observed_boot
from kubectl_probedoctor.state.container_health import ContainerHealth, Trouble
from kubectl_probedoctor.state.failed_call import FailedCall
from kubectl_probedoctor.state.failing_probe import FailingProbe, probe_that_killed
from kubectl_probedoctor.state.inputs import Inputs
from kubectl_probedoctor.state.kills import ProbeKill, find_probe_kill, unrecorded_kill
from kubectl_probedoctor.state.probe_past import counted_kill
from kubectl_probedoctor.state.runs import SLACK
from kubectl_probedoctor.state.stated_faults import (
    failure_while_ready,
    is_held_up,
    stated_call,
    stated_fault,
    stated_full_memory,
    while_held_up,
)

if TYPE_CHECKING:
    from kubectl_probedoctor.state.pod import PodState

# Work that has logged no step for a minute may as well be stuck.
_FRESH_PROGRESS = 60
# Over eight hours of back-off. Boots vary, so one that is merely slow would have passed, or been noticed, by then.
_HOPELESS_RESTARTS = 100


class ContainerState(ContainerHealth):
    def __init__(self, pod_state: "PodState", spec: Container, status: ContainerStatus) -> None:
        super().__init__(pod_state.pod, spec, status, pod_state.events, pod_state.facts.now)
        self.pod_state = pod_state

    @property
    def title(self) -> str:
        """How a headline names it: by its workload, and by its own name only where the pod has others."""
        workload = self.pod_state.workload.ref
        return str(workload) if self.is_alone else f"`{self.name}` in {workload}"

    @property
    def resources(self) -> Resources:
        """Those in force, which during a resize are not those of the spec."""
        in_force = self.status.resources
        return in_force if in_force and (in_force.requests or in_force.limits) else self.spec.resources

    @property
    def in_template(self) -> Container | None:
        """As its author wrote it. None where there is no template, or that has moved on from this pod."""
        workload = self.pod_state.workload
        if workload.object is None or not workload.is_current(self.pod):
            return None
        spec = workload.object.template.spec
        return next((each for each in spec.containers + spec.init_containers if each.name == self.name), None)

    def probe(self, kind: ProbeKind) -> Probe | None:
        """Istio keeps no copy of a probe whose port name it cannot resolve: pkg/kube/inject/app_probe.go."""
        probe = super().probe(kind)
        written = self.in_template if probe and is_mesh_rewritten(probe) else None
        return (written.probe(kind) if written else None) or probe

    @cached_property
    def failing_probe(self) -> FailingProbe | None:
        found = super().failing_probe
        return replace(found, app_answers=True) if found and found.may_be_the_proxy and self._answers(found) else found

    @property
    def never_comes_up(self) -> bool:
        """It has been killed so often, with no sign of progress, that more time is no longer the likely cure."""
        if self.status.restart_count < _HOPELESS_RESTARTS or self.pod_state.ready_siblings:
            return False
        last = self.log.lines[-1] if self.log and self.log.lines else None
        was_busy = (
            last is not None and (last.offset or 0) > (self.lifetime or 0) / 2 and clues.latest_progress(self.log)
        )
        return not (was_busy or self.listening or observed_boot(self.pod))

    def limit_in_force(self, resource: str) -> float:
        """A container with no limit of its own gets the pod's."""
        return limit(self.resources, resource) or pod_level_limit(self.pod.spec, resource)

    @cached_property
    def kill(self) -> ProbeKill | None:
        kill = find_probe_kill(self)
        is_to_count = self.pod_state.facts.origin.has_past and not (kill and kill.event)
        return (counted_kill(self) if is_to_count else None) or kill

    @cached_property
    def is_overdue(self) -> bool:
        """Whether it has had its time to start. Until then, only a fault that time cannot mend is a failure."""
        return self.trouble is not Trouble.UNREADY or (self._is_past_budget and not self._is_making_progress)

    @cached_property
    def tail(self) -> LogTail | None:
        """The log that bears on the trouble."""
        if self.failed_exit and self.has_finished:
            return LogTail(self.pod.namespace, self.pod.name, self.name, previous=True)
        if self.failed_exit:
            return tail_of_ended_run(self.pod, self.status)
        if self.kill and not self.kill.under_way and self.trouble is Trouble.ENDED:
            return None
        return tail_of_current_run(self.pod, self.status) if not self.status.ready else None

    @cached_property
    def other_tail(self) -> LogTail | None:
        """Where that log is if it is not under its own name: the kubelet keeps only the newest dead container."""
        tail = self.tail
        reading = self.pod_state.facts.readings.get(tail) if tail and self.failed_exit else None
        has_moved = isinstance(reading, str) and (is_missing(reading) or (not reading and self.age is None))
        is_absent = isinstance(reading, Unread) and reading.why == "not in the file"
        # In back-off both names mean one run. Just after an exit, the run before stands in if it ended alike.
        before = self.status.last_state.terminated
        has_stand_in = (
            self.age is None and before is not None and before.exit_code == (self.failed_exit or before).exit_code
        )
        return (
            dataclasses.replace(tail, previous=not tail.previous)
            if tail and (has_moved or (is_absent and has_stand_in))
            else None
        )

    @cached_property
    def log(self) -> Log | None:
        return self._ready_log if self.trouble is Trouble.LOGGED else self.pod_state.cluster.logs.of(self)

    def quote_log(self, line: Line | None) -> Evidence | None:
        return self.log.quote(line) if self.log and line else None

    @property
    def deciding_words(self) -> Evidence | None:
        """What the log says of why it failed, else the last that it says."""
        fault, last = final_fault(self.log) if self.log else None, clues.last_statement(self.log)
        if self.log is None or last is None:
            return None
        return fault.quoted(self.log) if fault else self.log.quote_words(last.summary, label="last log line")

    @cached_property
    def stop_signal(self) -> Evidence | None:
        """Its log's word that what looks like its own exit followed a SIGTERM."""
        told = clues.stop_signal(self.log) if self.self_exit else None
        return self.log.quote_words(told.summary) if self.log and told else None

    @cached_property
    def killing_probe(self) -> FailingProbe | None:
        """The probe that killed it: by the events or the exit code, else by the lifetime and a logged SIGTERM."""
        if self.failing_probe and self.failing_probe.kill:
            return self.failing_probe
        kill = unrecorded_kill(self) if self.stop_signal else None
        return probe_that_killed(self, kill) if kill else None

    @cached_property
    def failed_start(self) -> Evidence | None:
        return self.quote_log(clues.failed_start(self.log))

    @cached_property
    def listening(self) -> list[Listening]:
        return listening(self.log)

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.pod_state.facts, self.pod.namespace, self.pod.spec, self.spec)

    @cached_property
    def fault(self) -> LoggedFault | None:
        """The error in its log that explains its trouble."""
        return stated_fault(self, self.log) if self.log else None

    @property
    def problem(self) -> Problem | None:
        return self.fault.problem if self.fault else None

    @cached_property
    def fault_evidence(self) -> Evidence | None:
        return self.fault.quoted(self.log) if self.fault and self.log else None

    @cached_property
    def failed_call(self) -> FailedCall | None:
        """The call that explains its trouble."""
        return stated_call(self, self.log, self.fault) if self.log and (self.fault or is_held_up(self)) else None

    @property
    def awaited_call(self) -> FailedCall | None:
        """The call that it waits on, while it is still within its time to start."""
        is_young = self.trouble is Trouble.UNREADY and not self.is_overdue
        return stated_call(self, self.log, while_held_up(self, self.log)) if is_young and self.log else None

    @cached_property
    def repeated(self) -> Repeated | None:
        """A failure that keeps coming while it is ready."""
        return failure_while_ready(self, self._ready_log) if self._ready_log else None

    @property
    def repeats_evidence(self) -> Evidence | None:
        if self.repeated is None or self.log is None:
            return None
        spell = format_duration(self.repeated.seconds)
        return Evidence(f"{self.repeated.times} times in {spell}, and it goes on; the pod stays Ready", self.log.source)

    @cached_property
    def worker_deaths(self) -> WorkerDeaths | None:
        log = self._ready_log or (self.log if not self.status.ready and self.trouble is Trouble.UNREADY else None)
        return worker_deaths(log, self.age or 0) if log else None

    @cached_property
    def full_memory(self) -> FullMemory | None:
        if self.trouble is Trouble.LOGGED:
            return self._keeps_filling
        return stated_full_memory(self, self.log) if self.log else None

    @cached_property
    def _keeps_filling(self) -> FullMemory | None:
        return keeps_filling(self._ready_log, self.age or 0) if self._ready_log else None

    @cached_property
    def _ready_log(self) -> Log | None:
        return self.pod_state.cluster.ready_logs.of(self) if self.status.ready else None

    @property
    def _logs_a_failure(self) -> bool:
        log = self._ready_log
        return log is not None and bool(self.repeated or self.worker_deaths or self._keeps_filling)

    @cached_property
    def sandbox_change(self) -> Event | None:
        """The replacement of the sandbox that ended the run. The kubelet may notice it only when it comes back."""
        failed_exit, grace = self.failed_exit, self.pod.spec.termination_grace_period_seconds
        for event in self.pod_events:
            if failed_exit is None or event.reason != "SandboxChanged":
                continue
            for moment in (event.first_seen, event.last_seen):
                late = seconds_between(self.ended_at, moment)
                if late is None or late < -grace - SLACK or (seconds_between(self.running_since, moment) or 0) > SLACK:
                    continue
                if self.happened_in_ended_run(event) or (late > 0 and failed_exit.exit_code in (137, 255)):
                    return event
        # Events are dropped in a loop. In a pod that lives on, the kubelet announces only this stop without a reason.
        is_unexplained = failed_exit is not None and failed_exit.reason in ("Error", "Completed") and self.pod.is_live
        for event in self.events_for("Killing") if is_unexplained else ():
            if (
                event.text.startswith("Stopping container")
                and -SLACK <= self.seconds_before_end(event) <= grace + SLACK
            ):
                return event
        return None

    def listened_in_time(self, failing_probe: FailingProbe) -> Listening | None:
        """The log's word that the probed port was open, early enough for the probe to have found it so."""
        if failing_probe.probe.host:
            return None
        in_time = (
            failing_probe.window.earliest - 1
            if failing_probe.kill
            else (self.age or 0) - 2 * failing_probe.probe.period_seconds
        )
        listener = (
            each for each in self.listening if each.port == failing_probe.port and (each.line.offset or 0) < in_time
        )
        return max(listener, key=lambda each: not each.on_loopback, default=None)

    @property
    def use(self) -> Use | None:
        """Asked for only under a CPU limit, where it can decide. It may have been read for the node's sake."""
        if self.limit_in_force("cpu"):
            self.pod_state.facts.ask(NodeUsage(self.pod.spec.node_name, frozenset([self.pod.namespace])))
        usage = self.pod_state.facts.usage_on(self.pod.spec.node_name)
        return usage.containers.get((self.pod.namespace, self.pod.name, self.name)) if usage else None

    def _answers(self, failing_probe: FailingProbe) -> bool:
        """Its log has the probe's request with that status, or says that it listens where Istio's agent calls."""
        http, attempt = failing_probe.probe.http_get, failing_probe.attempt
        if http and attempt:
            answered = re.compile(rf"^(?=.*{re.escape(http.path)}(?![\w/-]))(?=.*(?<![\w.]){attempt.status_code}\b)")
            if clues.last_match(self.log, answered):
                return True
        listener = self.listened_in_time(failing_probe) if failing_probe.mesh is ISTIO else None
        return listener is not None and not listener.on_loopback and not failing_probe.probe.tcp_socket

    @property
    def measured_use(self) -> Use | None:
        self.pod_state.facts.ask(NodeUsage(self.pod.spec.node_name, frozenset([self.pod.namespace])))
        return self.use

    @property
    def _is_making_progress(self) -> bool:
        line = clues.latest_progress(self.log) if self.is_init else None
        return line is not None and line.offset is not None and (self.age or 0) - line.offset < _FRESH_PROGRESS
