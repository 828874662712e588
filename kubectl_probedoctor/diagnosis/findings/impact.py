"""What a fault does to the workloads and Services that it hits, in a line."""

from collections.abc import Sequence

from kubectl_probedoctor.diagnosis.diagnosis import Diagnosis
from kubectl_probedoctor.model.backends import Backends
from kubectl_probedoctor.model.facts import Facts
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.objects.service import Service
from kubectl_probedoctor.model.prose import count, listed
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.trouble import Trouble
from kubectl_probedoctor.model.times import format_duration, seconds_between

_OF_OBJECTS = {
    "Service": "{} sends traffic nowhere",
    "Node": "{} cannot be relied on",
    "Job": "{} did not finish its work",
}


def symptom_of(diagnosis: Diagnosis) -> str:
    story = diagnosis.story
    if story is None:
        return _OF_OBJECTS.get(diagnosis.subject.kind, "{} lacks the pods that it wants").format(diagnosis.subject.ref)
    restarts = story.pod.restarts
    return f"{story.pod.ref} {_state(diagnosis, story)}" + (
        f": {count(restarts, 'restart')} in {format_duration(story.age)}" if restarts else ""
    )


def impact_of(group: Sequence[Diagnosis], facts: Facts) -> str:
    lead = group[0]
    stories = list(
        {
            each.subject.metadata.uid or id(each.subject): each.story
            for each in group
            if each.story and each.active == lead.active
        }.values()
    )
    if not stories:
        return symptom_of(lead)
    families = list(dict.fromkeys(story.family for story in stories))
    if not lead.active:
        ago = seconds_between(max(each.last_seen or facts.now for each in group if each.story), facts.now) or 0
        return f"none now; it hit {_whom(stories, families)}, last {format_duration(ago)} ago"
    if all(family.ready_old_pods for family in families) and all(
        story.family.is_current(story.pod) for story in stories
    ):
        stuck = format_duration(max(story.age for story in stories))
        if len(families) == 1:
            return f"the rollout of {families[0].owner.ref} is stuck for {stuck}; its old pods still serve"
        return f"{len(families)} rollouts stuck for {stuck}; their old pods still serve"
    emptied = dict.fromkeys(service.ref for story in stories[:20] for service, _ in emptied_services(story))
    tail = f"; no ready endpoints in {listed(emptied, 2)}" if emptied else ""
    if len(families) > 1:
        down = sum(not family.ready_pods for family in families)
        outage = f"; {count(down, 'workload')} with no Ready pod" if down else ""
        return f"{_whom(stories, families)} failing{outage}{tail}"
    return _on_one_workload(lead, stories, families[0]) + tail


def emptied_services(story: PodStory) -> list[tuple[Service, Backends]]:
    """The Services that select the pod and have no ready endpoint."""
    if story.pod.is_ready:
        return []
    selecting = ((service, story.stories.backends(service)) for service in story.facts.services_selecting(story.pod))
    return [(service, backends) for service, backends in selecting if backends and not backends.ready]


def _on_one_workload(lead: Diagnosis, stories: Sequence[PodStory], family: Family) -> str:
    if len(stories) == 1 and (family.owner.kind == "Pod" or family.is_batch or len(family.pods) <= 1):
        return symptom_of(lead)
    live = sum(pod.is_live for pod in family.pods)
    ready = f"{len(family.ready_pods)} of {live}" if live else "none"
    return f"{family.owner.ref} has {count(len(stories), 'failing pod')}, and {ready} Ready"


def _whom(stories: Sequence[PodStory], families: Sequence[Family]) -> str:
    if len(stories) == 1:
        return stories[0].pod.ref
    owners = listed(family.owner.ref for family in families) if len(families) <= 2 else count(len(families), "workload")
    return f"{len(stories)} pods of {owners}"


def _state(diagnosis: Diagnosis, story: PodStory) -> str:
    pod = story.pod
    if story.is_gone:
        return "is gone"
    if pod.is_deleted:
        return "is terminating"
    if pod.is_finished:
        return "has failed" if pod.status.phase == "Failed" else "has ended"
    if pod.status.phase == "Pending":
        return f"is Pending for {format_duration(story.age)}" if not pod.restarts else "is Pending"
    if not pod.is_ready:
        return "is not Ready"
    if diagnosis.container and diagnosis.container.trouble is Trouble.BLIND:
        return "is Ready, with no working liveness check"
    return "keeps restarting (Ready in between)" if diagnosis.active else "is Ready again"
