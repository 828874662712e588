"""The pod or its Job ran past `activeDeadlineSeconds`, and was stopped.

## Evidence
The reason `DeadlineExceeded` on the pod, in its events or on its Job. The exit code is an effect. Where the
events of a Job's deleted pod show that it never started, the chain goes on to what held it back.

## Remedy
Raise the deadline, or find why the work took longer than it used to.
"""

from msgspec.structs import replace

from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import Job
from kubectl_probedoctor.report.contract import Evidence, RuledOut
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.lost_runs import as_unstarted, crash_loop_of, lost_runs
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.runs import quote
from kubectl_probedoctor.state.workload import WorkloadState


def check_pod(state: PodState) -> Answer:
    status, event = state.pod.status, state.last_event("DeadlineExceeded")
    if status.reason == "DeadlineExceeded":
        return _overran(
            state.pod.ref,
            state.pod.spec.active_deadline_seconds,
            Evidence(f'"{status.message or status.reason}"', "pod status"),
        )
    if event and state.has_left:
        return _overran(state.pod.ref, state.pod.spec.active_deadline_seconds, quote(event))
    was_stopped = state.is_gone or state.pod.is_deleted
    return _job_overran(state.job, state.cluster) if state.job and was_stopped else None


def check_workload(workload: WorkloadState) -> Answer:
    return _job_overran(workload.object, workload.cluster) if isinstance(workload.object, Job) else None


def _job_overran(job: Job, cluster: ClusterState) -> Answer:
    failed = next((each for each in job.status.conditions if each.holds and each.reason == "DeadlineExceeded"), None)
    if failed is None:
        return None
    runs = lost_runs(job, cluster)
    if runs and crash_loop_of(runs[0]):
        return None
    quoted = Evidence(f'"{failed.message or failed.reason}"', "job status")
    answer = _overran(job.ref, job.spec.active_deadline_seconds, quoted)
    if runs and (unstarted := as_unstarted(runs[0], job)):
        never = link("its pod never began the work, and was deleted at the deadline", quoted, quote(runs[0].events[-1]))
        remedy = Remedy("find what held the pod back; a longer deadline alone may not help")
        return replace(answer, links=(never,), remedies=(remedy,), caused_by=(Edge(unstarted),))
    crashed = [pod for pod in cluster.facts.owned(Pod, job.ref) if pod.status.phase == "Failed" and not pod.is_deleted]
    refusals = [each for each in cluster.facts.events_about(job.ref) if each.reason == "FailedCreate"]
    if refusals and not (runs or crashed):
        return None
    # One failed attempt before one that ran to the deadline does not show that the work cannot be done.
    is_failing = len(crashed) > 1 or not runs
    answer = replace(answer, caused_by=tuple(map(Edge, crashed)) if is_failing else ())
    return answer if runs else replace(answer, confidence="likely")


def _overran(ref: Ref, seconds: int | None, quoted: Evidence) -> Supported:
    deadline = Evidence(f"activeDeadlineSeconds is {seconds}", "spec") if seconds else None
    return Supported(
        f"{ref} ran past its deadline" + (f" of {format_duration(seconds)}" if seconds else ""),
        "confirmed",
        (link("the work was not done in time, and was stopped", quoted, deadline),),
        (Remedy("raise activeDeadlineSeconds, or make the work quicker"),),
        ruled_out=(RuledOut("app-crash", "it was stopped from outside; the exit code is an effect"),),
    )


CAUSE = Cause(
    __name__,
    Tier.REMOVED,
    (on(PodState, check_pod), on(WorkloadState, check_workload)),
    outranks=("stuck-terminating",),
)
