"""Diagnoses one pod, or one object. Every command is built on these functions."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime

from kubectl_probedoctor.diagnosis.arbiter import Ruling, arbitrate
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.objects.base import KubeObject
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.node import NodeStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.stories import Stories


@dataclass(frozen=True, eq=False)
class Diagnosis:
    ruling: Ruling
    active: bool
    subject: KubeObject
    story: PodStory | None = None
    container: ContainerStory | None = None
    root: "Diagnosis | None" = None
    """The diagnosis of the backend whose failure causes this one."""

    @property
    def cause(self) -> str:
        return self.ruling.cause

    @property
    def last_seen(self) -> datetime | None:
        if self.container and self.container.death:
            return self.container.ended_at or self.container.story.last_sign_of_trouble
        return self.story.last_sign_of_trouble if self.story else None

    @property
    def fault(self) -> Hashable:
        """Equal for the failures that are one finding."""
        if self.root:
            return self.root.fault
        whose = self.story.family.owner if self.story else (self.subject.namespace, self.subject.ref)
        return self.cause, self.ruling.answer.culprit or (whose, self.container and self.container.name)


def diagnose_pods(stories: Stories, pods: Iterable[Pod]) -> list[Diagnosis]:
    return [found for pod in pods if not stories.is_plainly_sound(pod) for found in diagnose_pod(stories.of(pod))]


def diagnose_pod(story: PodStory) -> list[Diagnosis]:
    """What befell the whole pod accounts for its containers too. Otherwise each container has its own cause."""
    if story.host.is_retired or (story.host.is_joining and story.awaits_creation):
        return []
    if ruling := arbitrate("pod", story):
        is_past = story.has_left and story.is_replaced and not ruling.answer.outlasts_replacement
        return [Diagnosis(ruling, not is_past, story.pod, story)]
    if story.pod.is_deleted:
        return []
    return [
        Diagnosis(ruling, _is_active(ruling, container), story.pod, story, container)
        for container in story.containers
        if container.trouble and (ruling := arbitrate("container", container))
    ]


def diagnose_workload(family: Family, found_in_pods: Iterable[Diagnosis]) -> list[Diagnosis]:
    """What is wrong with the workload itself. That it has stalled is no news where a pod shows why."""
    ruling = arbitrate("workload", family)
    if ruling is None or family.workload is None:
        return []
    if ruling.cause == "undetermined" and any(each.active for each in found_in_pods):
        return []
    return [Diagnosis(ruling, not family.is_superseded, family.workload)]


def diagnose_node(host: NodeStory, is_recent: Callable[[datetime], bool]) -> list[Diagnosis]:
    ruling = None if host.is_joining or host.is_retired else arbitrate("node", host)
    if ruling is None or host.node is None:
        return []
    is_over = ruling.answer.one_off
    is_stale = is_over and not any(is_recent(each.last_seen) for each in host.events("Rebooted", "SystemOOM"))
    return [] if is_stale else [Diagnosis(ruling, not is_over, host.node)]


def _is_active(ruling: Ruling, container: ContainerStory) -> bool:
    if container.pod.is_finished:
        has_succeeded = container.pod.status.phase == "Succeeded" and container.has_finished
        return not (has_succeeded or container.story.is_replaced)
    return not (container.is_over or (ruling.answer.one_off and container.is_back))
