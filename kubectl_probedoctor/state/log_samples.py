"""Gives each container its log. Containers that fail alike share one, so a large workload costs one request."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.facts.needs import LogTail
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.logs.ending import final_fault
from kubectl_probedoctor.logs.lines import Log, parse_log
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.owners import siblings_key
from kubectl_probedoctor.state.workload import revision_of

if TYPE_CHECKING:
    from kubectl_probedoctor.state.cluster import ClusterState

Signature = tuple[Hashable, Hashable]


class LogSamples:
    def __init__(self, cluster: "ClusterState", *, is_reading: bool) -> None:
        self.is_reading = is_reading
        """False under `--no-logs`."""
        self.is_past_the_sample = False
        """The last pass covers more failing pods than the rounds that read."""
        self._cluster = cluster
        self._sampled: set[Hashable] = set()

    def of(self, container: ContainerState) -> Log | None:
        """Its own log, else the one that was read as a sample of the containers that fail alike."""
        if not (self.is_reading or self._of_pods_read):
            return _termination_message(container)
        signature, tail = _failure_signature(container), container.other_tail or container.tail
        if tail and self.is_reading and signature not in self._sampled:
            self._sampled.add(signature)
            facts = self._cluster.facts
            if not facts.ask(tail) and self.is_past_the_sample and signature not in self._tried:
                facts.passed_over.add(tail)
        log = self._own_log(container) or self._samples.get(signature)
        if container.loops_unseen and not (log and container.age is not None and final_fault(log)):
            # Its own ending is lost, so that of a replica stands in.
            return next((each for key, each in self._samples.items() if key[0] == signature[0] and key[1]), log)
        return log

    def _own_log(self, container: ContainerState) -> Log | None:
        tail, failed = container.other_tail or container.tail, container.failed_exit
        if tail is None:
            return None
        started = container.ended_run_start if failed else container.running_since
        if container.other_tail and not container.status.state.waiting:
            started = container.running_since
        text = self._cluster.facts.log(tail)
        log = parse_log(text, f"log of pod/{tail.pod}, container {tail.container}", started)
        return log or _termination_message(container)

    @cached_property
    def _samples(self) -> dict[Signature, Log]:
        return {_failure_signature(each): log for each in self._of_pods_read if (log := self._own_log(each))}

    @cached_property
    def _tried(self) -> set[Hashable]:
        return set(map(_failure_signature, self._of_pods_read))

    @cached_property
    def _of_pods_read(self) -> list[ContainerState]:
        facts = self._cluster.facts
        read = {(need.namespace, need.pod) for need in facts.readings if isinstance(need, LogTail)}
        pods = filter(None, (facts.peek(Pod, *name) for name in sorted(read, reverse=True)))
        return [container for pod in pods for container in self._cluster.of(pod).containers]


def _termination_message(container: ContainerState) -> Log | None:
    failed = container.failed_exit
    message = failed.message if failed and failed.reason == "Error" else ""
    return parse_log(message, "termination message", None) if message else None


def _failure_signature(container: ContainerState) -> Signature:
    """Equal for containers of one revision that fail in one way, whose logs would say the same."""
    pod, failed = container.pod, container.failed_exit
    last_exit = (failed.exit_code, failed.reason) if failed else None
    return (siblings_key(pod), revision_of(pod), container.name, container.trouble), last_exit
