"""What `pod`, `rollout` and `scan` read and diagnose of a workload itself."""

from collections.abc import Iterator, Sequence

from kubectl_probedoctor.diagnosis.diagnosis import Diagnosis, diagnose_workload
from kubectl_probedoctor.diagnosis.inquiries.evidence import about_pods, events_about, members
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.needs import Need
from kubectl_probedoctor.model.objects.workload import Job
from kubectl_probedoctor.model.story.stories import Stories


def about_workload(stories: Stories, family: Family, *, with_logs: bool) -> Iterator[Need]:
    listings = list(members(family))
    yield from listings
    if not all(map(stories.facts.has_asked, listings)):
        return
    if family.workload and (family.is_batch or len(family.pods) < family.workload.wanted_pods):
        yield events_about("Job" if family.is_batch else family.owner.kind, family.owner.namespace)
    yield from about_pods(stories, family.pods, with_logs=with_logs)


def diagnose_family(stories: Stories, family: Family, found_in_pods: Sequence[Diagnosis]) -> list[Diagnosis]:
    """A CronJob fails as its latest Job does."""
    if family.owner.kind != "CronJob":
        return diagnose_workload(family, found_in_pods)
    jobs = stories.facts.owned(Job, family.owner.namespace, "CronJob", family.owner.name)
    latest = max(jobs, key=lambda job: job.metadata.creation_timestamp or stories.facts.now, default=None)
    return diagnose_workload(stories.own_family(latest), found_in_pods) if latest else []
