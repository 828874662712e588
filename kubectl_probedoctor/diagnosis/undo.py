"""When undoing a rollout, or finishing one by hand, is a safe way to stop the harm."""

from collections.abc import Iterable

from kubectl_probedoctor.diagnosis.answers import Remedy
from kubectl_probedoctor.model.family import Family, revision_of
from kubectl_probedoctor.model.prose import count
from kubectl_probedoctor.model.story.pod import PodStory


def undo_rollouts(failing: Iterable[PodStory], breaks: tuple[int, ...]) -> Remedy | None:
    """Only to a revision whose pods are Ready now: that one is known to work."""
    families = dict.fromkeys(story.family for story in failing if story.family.is_current(story.pod))
    commands = tuple(command for family in families if (command := _undo_command(family)))
    if not commands:
        return None
    what = "the stuck rollout; its" if len(commands) == 1 else f"the {count(len(commands), 'stuck rollout')}; their"
    return Remedy(f"undo {what} old pods are Ready", commands=commands, stops_harm=True, breaks=breaks)


def replace_outdated(failing: Iterable[PodStory]) -> Remedy | None:
    """A StatefulSet waits for its failing pod to be Ready before it replaces it, even once the template is mended."""
    commands = tuple(
        story.facts.origin.kubectl("delete", story.pod.ref, namespace=story.pod.namespace)
        for story in failing
        if story.family.owner.kind == "StatefulSet"
        and story.pod.status.phase == "Pending"
        and not (story.has_left or story.family.is_current(story.pod))
        and any(map(story.family.is_current, story.family.ready_pods))
    )
    summary = "delete the stuck pod: its template has changed since, and the StatefulSet will not replace it"
    return Remedy(summary, commands=commands, stops_harm=True) if commands else None


def _undo_command(family: Family) -> str | None:
    if family.workload is None or family.workload.spec.paused or family.last_change is None:
        return None
    old, _ = family.last_change
    if old.number is None or not any(revision_of(pod) == old.id for pod in family.ready_old_pods):
        return None
    words = ("rollout", "undo", family.owner.ref, f"--to-revision={old.number}")
    return family.facts.origin.kubectl(*words, namespace=family.owner.namespace)
