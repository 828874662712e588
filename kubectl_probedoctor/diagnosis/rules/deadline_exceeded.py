"""The pod or its Job ran past `activeDeadlineSeconds`, and was stopped.

## Evidence
The reason `DeadlineExceeded` on the pod, in its events or on its Job. The exit code is an effect.

## Remedy
Raise the deadline, or find why the work took longer than it used to.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.objects.workload import Job
from kubectl_probedoctor.model.report import Evidence, RuledOut
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote
from kubectl_probedoctor.model.times import format_duration

FAMILY = "Process"


def check_pod(story: PodStory) -> Answer:
    status, event = story.pod.status, story.last_event("DeadlineExceeded")
    if status.reason == "DeadlineExceeded":
        return _overran(
            story.pod.ref,
            story.pod.spec.active_deadline_seconds,
            Evidence(f'"{status.message or status.reason}"', "pod status"),
        )
    if event and story.has_left:
        return _overran(story.pod.ref, story.pod.spec.active_deadline_seconds, quote(event))
    was_stopped = story.is_gone or story.pod.is_deleted
    return _job_overran(story.job) if story.job and was_stopped else None


def check_workload(family: Family) -> Answer:
    return _job_overran(family.workload) if isinstance(family.workload, Job) else None


def _job_overran(job: Job) -> Answer:
    failed = next((each for each in job.status.conditions if each.holds and each.reason == "DeadlineExceeded"), None)
    if failed is None:
        return None
    return _overran(
        job.ref, job.spec.active_deadline_seconds, Evidence(f'"{failed.message or failed.reason}"', "job status")
    )


def _overran(ref: str, seconds: int | None, said: Evidence) -> Supported:
    deadline = Evidence(f"activeDeadlineSeconds is {seconds}", "spec") if seconds else None
    return Supported(
        f"{ref} ran past its deadline" + (f" of {format_duration(seconds)}" if seconds else ""),
        "confirmed",
        (link("the work was not done in time, and was stopped", said, deadline),),
        (Remedy("raise activeDeadlineSeconds, or make the work quicker"),),
        ruled_out=(RuledOut("app-crash", "it was stopped from outside; the exit code is an effect"),),
    )
