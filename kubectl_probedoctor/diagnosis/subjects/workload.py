"""Whatever owns pods: a built-in workload, or an owner that we know only from its pods."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from kubectl_probedoctor.common.times import format_time
from kubectl_probedoctor.diagnosis.engine.answers import Edge, Supported
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview, ScanScope, Subject
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.subjects._pod_health import overview_of_pods, without_status
from kubectl_probedoctor.diagnosis.subjects.pod import PodSubject
from kubectl_probedoctor.kube.objects.workload import LONG_RUNNING, WORKLOADS, CronJob, DaemonSet, Job, Workload
from kubectl_probedoctor.kube.schedules import runs_after
from kubectl_probedoctor.kube.selectors import selector_text
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.workload import WorkloadState

_UNSEEN = "has a new spec that its controller has not seen; if that lasts a minute, kube-controller-manager is down"


class WorkloadSubject(Subject[WorkloadState]):
    made_from = (Workload, WorkloadState)

    def __init__(self, walk: Walk, found: Workload | WorkloadState) -> None:
        super().__init__(walk, found if isinstance(found, WorkloadState) else walk.cluster.workload(found.ref))

    @property
    def state(self) -> WorkloadState:
        return self.object

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        facts = cluster.facts
        for shape in WORKLOADS.values():
            facts.select(shape, scope.namespace)
        jobs = (job for job in facts.seen(Job) if _stands_alone(job) and _is_recent(job, cluster))
        return filter(scope.holds, (*cluster.long_running_workloads, *facts.seen(CronJob), *jobs))

    @property
    def is_exempt(self) -> bool:
        return self.state.object is None or not self.state.has_looked_for_pods

    def is_active(self, answer: Supported) -> bool:
        return not (answer.is_past or self.state.is_superseded)

    def members(self) -> Iterator[Edge]:
        return (Edge(pod, only=_is_worth_telling) for pod in self.cluster.to_explain(self.state.pods))

    def depends_on(self) -> Iterable[Edge]:
        """A CronJob fails as its latest Job does."""
        jobs = self.facts.owned(Job, self.ref) if self.ref.kind == CronJob.kind else ()
        latest = max(jobs, key=lambda job: job.metadata.creation_timestamp or self.facts.now, default=None)
        return [Edge(latest, only=lambda each: each.subject.ref == latest.ref)] if latest else []

    def symptom(self, diagnosis: Diagnosis) -> str:
        found = self.state.object
        if found and found.metadata.deletion_timestamp:
            return f"{self.ref} cannot be deleted"
        if self.state.is_batch:
            return f"{self.ref} does not get its work done"
        is_whole = found is not None and len(self.state.ready_pods) >= found.wanted_pods
        return f"{self.ref} " + ("still runs its old template" if is_whole else "lacks the pods that it wants")

    def overview(self, found: Sequence[Diagnosis]) -> Overview:
        state = self.state
        overview = overview_of_pods(self.cluster, state.pods, str(self.ref), found)
        running = sum(not pod.is_finished for pod in state.pods)
        lacks_pods = state.object is not None and not state.is_batch and running < state.object.wanted_pods
        is_unseen = state.object is not None and state.object.has_stale_status
        waits = _UNSEEN if is_unseen else "is still creating its pods"
        return replace(
            overview,
            all_well=_standing(state.object, self.facts.now) or overview.all_well,
            starting=overview.starting or (f"{self.ref} {waits}" if lacks_pods else ""),
            unknown=state.why_pods_are_unread
            or overview.unknown
            or (
                f"the last run of {self.ref} left no success on record, and no Job"
                if state.has_lost_its_last_run
                else ""
            )
            or without_status([] if state.pods else [state.object], self.facts),
        )

    @property
    def may_clear(self) -> bool:
        return self.state.object is not None and self.state.object.has_stale_status

    @property
    def command(self) -> str:
        name = "rollout" if isinstance(self.state.object, LONG_RUNNING) else "pod"
        return self.facts.origin.probedoctor(name, self.ref, namespace=self.ref.namespace)


def _standing(found: Workload | None, now: datetime) -> str:
    """Where its pods do not tell."""
    if isinstance(found, Job) and found.status.holds("Complete"):
        return f"{found.ref} has completed"
    if found and found.spec.suspend:
        return f"{found.ref} is suspended, so it starts nothing"
    if isinstance(found, DaemonSet) and not found.wanted_pods:
        selector = selector_text(found.template.spec.node_selector) or "none"
        return f"{found.ref} runs nowhere: no node fits its affinity, tolerations and nodeSelector ({selector})"
    if not isinstance(found, CronJob):
        return ""
    last, due = (
        found.status.last_successful_time,
        next(runs_after(now, found.spec.schedule, found.spec.time_zone), None),
    )
    success = f"last succeeded at {format_time(last)}" if last else "has finished no run yet"
    plan = f"the next run is due at {format_time(due)}" if due else "its schedule was not understood, so not checked"
    return f"{found.ref} {success}; {plan}"


def _is_worth_telling(diagnosis: Diagnosis) -> bool:
    """Not the old failure of a pod that has long been replaced."""
    subject = diagnosis.subject
    has_left = isinstance(subject, PodSubject) and subject.pod_state.has_left
    return diagnosis.active or not has_left or subject.is_news(diagnosis)


def _stands_alone(job: Job) -> bool:
    return job.controller is None or job.controller.kind != CronJob.kind.name


def _is_recent(job: Job, cluster: ClusterState) -> bool:
    failed = job.status.condition("Failed")
    return failed is None or failed.last_transition_time is None or cluster.is_recent(failed.last_transition_time)
