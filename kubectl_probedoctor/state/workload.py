"""A workload with its pods and revisions. The owner may be of any kind, and need not have been read."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.facts.facts import Facts, listing_of
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.pod import Pod, PodSpec
from kubectl_probedoctor.kube.objects.workload import (
    WORKLOADS,
    ControllerRevision,
    CronJob,
    DaemonSet,
    Deployment,
    Job,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    Workload,
)
from kubectl_probedoctor.kube.probes import kill_window
from kubectl_probedoctor.kube.selectors import selector_text
from kubectl_probedoctor.state.owners import direct_owner
from kubectl_probedoctor.state.refusal import Refusal, latest_refusal

if TYPE_CHECKING:
    from kubectl_probedoctor.state.cluster import ClusterState

_REVISION_LABEL = "controller-revision-hash"
_PER_POD_LABELS = ("pod-template-hash", "controller-revision-hash", "pod-name", "pod-index", "pod-template-generation")


class Revision(Struct, frozen=True):
    id: str
    number: int | None
    spec: PodSpec
    created: datetime | None
    whole_template: bytes = b""

    def template(self) -> Any:
        """Where only a pod tells of it, its containers stand for it, without what admission mounts in them."""
        if self.whole_template:
            return msgspec.json.decode(self.whole_template)
        containers = [msgspec.structs.replace(each, volume_mounts=()) for each in self.spec.containers]
        return msgspec.json.decode(msgspec.json.encode({"spec": {"containers": containers}}))


def revision_of(pod: Pod) -> str:
    controller = pod.controller
    return pod.metadata.labels.get(_REVISION_LABEL) or (controller.name if controller else "")


def is_younger(one: KubeObject, other: KubeObject) -> bool:
    return (seconds_between(other.metadata.creation_timestamp, one.metadata.creation_timestamp) or 0) > 0


def has_later_success(job: Job, facts: Facts) -> bool:
    cron = direct_owner(job)
    runs = facts.owned(Job, cron) if cron and facts.select(Job, job.namespace) else ()
    return any(run.status.holds("Complete") and is_younger(run, job) for run in runs)


class WorkloadState(Struct, frozen=True, eq=False, dict=True):
    cluster: "ClusterState"
    ref: Ref
    sample: KubeObject | None
    """A pod or ReplicaSet of it, whose labels stand in for a selector that cannot be read."""

    @property
    def facts(self) -> Facts:
        return self.cluster.facts

    @cached_property
    def object(self) -> Workload | None:
        shape = WORKLOADS.get(self.ref.kind)
        return self.facts.get(shape, self.ref.namespace, self.ref.name) if shape else None

    @cached_property
    def pods_listing(self) -> Listing | None:
        """None for a bare pod, and while the workload itself is still to be read."""
        ref, sample = self.ref, self.sample
        if self.object:
            is_flat = isinstance(self.object, ReplicationController)
            labels = self.object.template.metadata.labels if is_flat else self.object.spec.selector.match_labels
        elif ref.kind == Pod.kind or (ref.kind in WORKLOADS and not self.facts.has_asked(listing_of(ref))):
            return None
        else:
            own = sample.metadata.labels if sample else {}
            labels = {key: value for key, value in own.items() if not key.endswith(_PER_POD_LABELS)}
        return Listing(Pod.kind, ref.namespace, labels=selector_text(labels))

    @cached_property
    def has_looked_for_pods(self) -> bool:
        """Until then, that it has no pods means nothing."""
        if not self.facts.is_open:
            return True
        # A pod names only its direct owner.
        between = self._listing_of(Job if self.ref.kind == CronJob.kind else ReplicaSet)
        has_between = self.ref.kind in (Deployment.kind, CronJob.kind) or self.ref.kind not in WORKLOADS
        return self.pods_listing is not None and self.facts.ask(self.pods_listing, *[between][:has_between])

    @cached_property
    def pods(self) -> Sequence[Pod]:
        if not self.has_looked_for_pods and self.sample is None:
            return ()
        return self.cluster.pods_by_owner.get(self.ref) or self.facts.owned(Pod, self.ref)

    @property
    def why_pods_are_unread(self) -> str:
        """For a question about this workload, which has no answer without them."""
        return self.facts.require(self.pods_listing) if self.pods_listing else ""

    @cached_property
    def refusal(self) -> Refusal | None:
        return latest_refusal(self)

    @property
    def has_lost_its_last_run(self) -> bool:
        """Of a CronJob: that run is over, no success is on record, and its Job has been deleted."""
        cron = self.object
        if not isinstance(cron, CronJob) or cron.spec.suspend or cron.status.active:
            return False
        started, succeeded = cron.status.last_schedule_time, cron.status.last_successful_time
        if started is None or (succeeded and succeeded >= started):
            return False
        made = (job.metadata.creation_timestamp or started for job in self.facts.owned(Job, self.ref))
        return all(each < started for each in made)

    @property
    def is_batch(self) -> bool:
        return self.ref.kind in (Job.kind, CronJob.kind)

    @property
    def is_deleted(self) -> bool:
        return self.ref.kind in WORKLOADS and self.facts.is_absent(self.ref)

    @property
    def is_superseded(self) -> bool:
        """Whether it is a run of a CronJob, and a later run has succeeded."""
        return isinstance(self.object, Job) and has_later_success(self.object, self.facts)

    @cached_property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.is_live]

    @cached_property
    def ready_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.is_ready and not pod.is_deleted]

    @cached_property
    def ready_old_pods(self) -> list[Pod]:
        return [pod for pod in self.ready_pods if not self.is_current(pod)]

    @cached_property
    def revisions(self) -> list[Revision]:
        """Oldest first: by the controller's numbers where they were read, else by the age of the pods."""
        known = {revision.id for revision in self._numbered_revisions}
        by_age = sorted((pod for pod in self.pods if revision_of(pod) not in known), key=self._created)
        seen = {revision_of(pod): pod for pod in by_age}
        return [Revision(name, None, pod.spec, None) for name, pod in seen.items()] + self._numbered_revisions

    @cached_property
    def current_revision(self) -> str:
        if self.object and self.object.status.update_revision:
            return self.object.status.update_revision
        revisions = self._numbered_revisions or self.revisions
        return revisions[-1].id if revisions else ""

    def is_current(self, pod: Pod) -> bool:
        return self.is_batch or revision_of(pod) == self.current_revision

    @cached_property
    def last_change(self) -> tuple[Revision, Revision] | None:
        """The revision that served before the current one, and the current one."""
        current = next((each for each in self.revisions if each.id == self.current_revision), None)
        if current is None or self.is_batch:
            return None
        # A pod's spec has what admission added, so it is never set against a template.
        earlier = [each for each in self.revisions if each is not current and bool(each.number) == bool(current.number)]
        serving = {revision_of(pod) for pod in self.ready_old_pods}
        earlier = [each for each in earlier if each.id in serving] or earlier
        return (earlier[-1], current) if earlier else None

    def settled_pods(self, revision: str) -> Sequence[Pod]:
        """Those that are Ready, and have been up too long for a probe to be about to kill them."""
        return self._settled_by_revision.get(revision, ())

    @cached_property
    def _settled_by_revision(self) -> dict[str, list[Pod]]:
        return group_by((pod for pod in self.ready_pods if _has_passed_probes(pod, self.facts.now)), revision_of)

    def _listing_of(self, shape: type[KubeObject]) -> Listing:
        return Listing(shape.kind, self.ref.namespace, labels=self.pods_listing.labels if self.pods_listing else "")

    @cached_property
    def _numbered_revisions(self) -> list[Revision]:
        if self.ref.kind in (StatefulSet.kind, DaemonSet.kind) and self.pods_listing:
            self.facts.ask(self._listing_of(ControllerRevision))
        revisions = []
        for each in sorted(self.facts.owned(ReplicaSet, self.ref), key=self._created):
            number = each.metadata.annotations.revision
            is_number = number.isascii() and number.isdigit() and len(number) < 19
            whole = each.metadata.creation_timestamp, each.whole_template
            revisions.append(Revision(each.name, int(number) if is_number else None, each.template.spec, *whole))
        for saved in self.facts.owned(ControllerRevision, self.ref):
            name = saved.metadata.labels.get(_REVISION_LABEL, saved.name)
            whole = saved.metadata.creation_timestamp, saved.whole_template
            revisions.append(Revision(name, saved.revision, saved.data.spec.template.spec, *whole))
        return sorted(revisions, key=lambda revision: revision.number or 0)

    def _created(self, each: KubeObject) -> datetime:
        return each.metadata.creation_timestamp or self.facts.now


def _has_passed_probes(pod: Pod, now: datetime) -> bool:
    deadline = 0
    for container in pod.spec.containers:
        if container.liveness_probe:
            window = kill_window(container.liveness_probe, pod.spec, timing_out=True)
            deadline = max(deadline, window.latest + window.grace)
    for status in pod.status.container_statuses:
        running = status.state.running
        if (seconds_between(running.started_at if running else None, now) or 0) <= deadline:
            return False
    return True
