"""A container's story: its trouble, with what its log and its pod add to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from kubectl_probedoctor.model import log_clues
from kubectl_probedoctor.model.dependencies import Dependency, unreachable_dependency
from kubectl_probedoctor.model.listening import Listening, listening
from kubectl_probedoctor.model.logs import Line, Log, is_missing, tail_of_current_run, tail_of_ended_run
from kubectl_probedoctor.model.needs import LogTail, Unread, Use
from kubectl_probedoctor.model.objects.event import Event
from kubectl_probedoctor.model.objects.pod import Resources
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.kills import unrecorded_kill
from kubectl_probedoctor.model.story.probing import Probing, probing_of_kill
from kubectl_probedoctor.model.story.runs import SLACK
from kubectl_probedoctor.model.story.trouble import Trouble, Troubled
from kubectl_probedoctor.model.times import seconds_between

if TYPE_CHECKING:
    from kubectl_probedoctor.model.story.pod import PodStory

_FRESH_PROGRESS = 60


@dataclass(frozen=True, eq=False)
class ContainerStory(Troubled):
    story: "PodStory"

    @property
    def title(self) -> str:
        """How a headline names it: by its workload, and by its own name only where the pod has others."""
        workload = self.story.family.owner.ref
        is_alone = len(self.pod.spec.containers) == 1 and self.spec in self.pod.spec.containers
        return workload if is_alone else f"`{self.name}` in {workload}"

    @property
    def resources(self) -> Resources:
        """Those in force, which during a resize are not those of the spec."""
        in_force = self.status.resources
        return in_force if in_force and (in_force.requests or in_force.limits) else self.spec.resources

    @cached_property
    def is_overdue(self) -> bool:
        """Whether it has had its time to start. Until then, only a fault that time cannot mend is a failure."""
        return self.trouble is not Trouble.UNREADY or (self._is_past_budget and not self._is_making_progress)

    @property
    def tail(self) -> LogTail | None:
        """The log that bears on the trouble."""
        if self.death and self.has_finished:
            return LogTail(self.pod.namespace, self.pod.name, self.name, previous=True)
        if self.death:
            return tail_of_ended_run(self.pod, self.status)
        if self.kill and not self.kill.under_way and self.trouble is Trouble.ENDED:
            return None
        return tail_of_current_run(self.pod, self.status) if not self.status.ready else None

    @property
    def other_tail(self) -> LogTail | None:
        """Where that log is if it is not under its own name: the kubelet keeps only the newest dead container."""
        tail = self.tail
        reading = self.story.facts.readings.get(tail) if tail and self.death else None
        has_moved = isinstance(reading, str) and is_missing(reading)
        is_absent = isinstance(reading, Unread) and reading.why == "not in the file"
        # In back-off both names mean one run. Just after an exit, the run before stands in if it ended alike.
        before = self.status.last_state.terminated
        has_stand_in = self.age is None and before is not None and before.exit_code == (self.death or before).exit_code
        return (
            replace(tail, previous=not tail.previous) if tail and (has_moved or (is_absent and has_stand_in)) else None
        )

    @cached_property
    def log(self) -> Log | None:
        return self.story.stories.log_of(self)

    def quote_log(self, line: Line | None) -> Evidence | None:
        return self.log.quote(line) if self.log and line else None

    @property
    def deciding_words(self) -> Evidence | None:
        """The line of the log that best says why it failed."""
        line = log_clues.deciding_line(self.log)
        if self.log is None or line is None:
            return None
        return self.log.quote(line, "last log line" if line is self.log.lines[-1] else "log")

    @cached_property
    def stop_signal(self) -> Evidence | None:
        """Its log's word that what looks like its own exit followed a SIGTERM."""
        return self.quote_log(log_clues.stop_signal(self.log)) if self.own_exit else None

    @cached_property
    def killing(self) -> Probing | None:
        """The probe that killed it: by the events or the exit code, else by the lifetime and a logged SIGTERM."""
        if self.probing and self.probing.kill:
            return self.probing
        kill = unrecorded_kill(self) if self.stop_signal else None
        return probing_of_kill(self, kill) if kill else None

    @cached_property
    def failed_start(self) -> Evidence | None:
        return self.quote_log(log_clues.failed_start(self.log))

    @cached_property
    def listening(self) -> list[Listening]:
        return listening(self.log)

    @cached_property
    def dependency(self) -> Dependency | None:
        return unreachable_dependency(self.log)

    @cached_property
    def sandbox_change(self) -> Event | None:
        """The replacement of the sandbox that ended the run. The kubelet may notice it only when it comes back."""
        death, grace = self.death, self.pod.spec.termination_grace_period_seconds
        for event in self.pod_events:
            if death is None or event.reason != "SandboxChanged":
                continue
            for moment in (event.first_seen, event.last_seen):
                late = seconds_between(self.ended_at, moment)
                if late is None or late < -grace - SLACK or (seconds_between(self.running_since, moment) or 0) > SLACK:
                    continue
                if self.happened_in_ended_run(event) or (late > 0 and death.exit_code in (137, 255)):
                    return event
        return None

    def listened_in_time(self, probing: Probing) -> Listening | None:
        """The log's word that the probed port was open, early enough for the probe to have found it so."""
        if probing.probe.host:
            return None
        in_time = probing.window.earliest - 1 if probing.kill else (self.age or 0) - 2 * probing.probe.period_seconds
        heard = (each for each in self.listening if each.port == probing.port and (each.line.offset or 0) < in_time)
        return max(heard, key=lambda each: not each.on_loopback, default=None)

    @property
    def use(self) -> Use | None:
        usage = self.story.facts.usage_on(self.pod.spec.node_name)
        return usage.containers.get((self.pod.namespace, self.pod.name, self.name)) if usage else None

    @property
    def _is_making_progress(self) -> bool:
        line = log_clues.latest_progress(self.log) if self.is_init else None
        return line is not None and line.offset is not None and (self.age or 0) - line.offset < _FRESH_PROGRESS
