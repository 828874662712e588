"""A pod's state: its own events, its node, its workload, and whether something has taken its place."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.kube.objects.base import Condition
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import ContainerStatus, Pod
from kubectl_probedoctor.kube.objects.storage import PersistentVolumeClaim
from kubectl_probedoctor.kube.objects.workload import Job
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.claims import ClaimState
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.owners import direct_owner
from kubectl_probedoctor.state.runs import quote
from kubectl_probedoctor.state.workload import WorkloadState, has_later_success, is_younger, revision_of

if TYPE_CHECKING:
    from kubectl_probedoctor.state.cluster import ClusterState

# The volume controller looks at a new claim within 15s.
_TIME_TO_BIND = 20
# kubernetes/kubernetes: pkg/kubelet/eviction/helpers.go
_BY_THE_KUBELET = regex(r"The node (was low on|had condition)|ephemeral (local )?storage|Usage of EmptyDir")
# kubernetes/kubernetes: pkg/scheduler/framework/plugins/{dynamicresources,defaultpreemption}
_AFTER_THE_REASONS = regex(r"no new claims to deallocate|preemption: ")


class PodState:
    def __init__(self, cluster: "ClusterState", pod: Pod, *, is_gone: bool = False) -> None:
        self.cluster, self.facts, self.pod = cluster, cluster.facts, pod
        self.is_gone = is_gone
        """The pod no longer exists, and `pod` holds only what its events and its owner tell."""
        self.has_left = is_gone or not pod.is_live
        """It will never serve again."""
        self.node_name = pod.spec.node_name
        self.node = cluster.node(self.node_name)

    @cached_property
    def workload(self) -> WorkloadState:
        return self.cluster.workload_above(self.pod)

    @property
    def is_static(self) -> bool:
        return bool(self.pod.metadata.annotations.static_pod_uid)

    @property
    def age(self) -> float:
        return seconds_between(self.pod.metadata.creation_timestamp, self.facts.now) or 0

    @cached_property
    def events(self) -> list[Event]:
        """Without those of an earlier pod of the same name, as a StatefulSet has."""
        meta = self.pod.metadata
        uids = (meta.uid, meta.annotations.static_pod_uid)
        return [
            event
            for event in self.facts.events_about(self.pod.ref)
            if (event.about.uid in uids if event.about.uid and meta.uid else self._is_not_older(event))
        ]

    def last_event(self, *reasons: str) -> Event | None:
        for event in reversed(self.events):
            if event.reason in reasons:
                return event
        return None

    @cached_property
    def containers(self) -> list[ContainerState]:
        statuses = {status.name: status for status in self.pod.statuses}
        return [
            ContainerState(self, spec, statuses.get(spec.name) or ContainerStatus())
            for spec in self.pod.spec.init_containers + self.pod.spec.containers
        ]

    @cached_property
    def disruption(self) -> Condition | None:
        """Why the cluster is ending, or has ended, the pod."""
        condition = self.pod.status.condition("DisruptionTarget") if self.has_left else None
        return condition if condition and condition.holds else None

    @cached_property
    def eviction(self) -> Evidence | None:
        """The kubelet's words for why it evicted the pod."""
        if self.pod.status.reason == "Evicted":
            return Evidence(f'"{self.pod.status.message.strip() or "Evicted"}"', "pod status")
        # A pod whose containers exit 0 gets no reason (pkg/kubelet/kubelet_pods.go), and the event expires.
        if (disruption := self.disruption) and _BY_THE_KUBELET.search(disruption.message):
            return Evidence(f'"{disruption.message.strip()}"', "pod status")
        event = self.last_event("Evicted")
        # Autoscalers write `Evicted` events too, for a drain.
        is_kubelets = event is not None and _BY_THE_KUBELET.search(event.text)
        return quote(event) if event and is_kubelets and (self.has_left or not self.pod.is_ready) else None

    @property
    def scheduling_refusal(self) -> Evidence | None:
        """The condition has the current reason; an event keeps its first text."""
        if self.node_name or self.has_left:
            return None
        condition, event = self.pod.status.condition("PodScheduled"), self.last_event("FailedScheduling")
        if condition and condition.status == "False" and condition.message:
            text = condition.message
        elif event and not event.text.startswith("skip schedule"):
            text = event.text
        else:
            return None
        if "unbound immediate" in text and (self.age < _TIME_TO_BIND or self._awaits_its_volumes):
            return None
        return Evidence(f'"{_AFTER_THE_REASONS.split(text)[0].strip()}"', "scheduler")

    @property
    def claims(self) -> list[ClaimState]:
        found = (self.facts.get(PersistentVolumeClaim, self.pod.namespace, name) for name in self.pod.claim_names)
        return [ClaimState(self.facts, claim) for claim in found if claim]

    @property
    def _awaits_its_volumes(self) -> bool:
        unbound = [each for each in self.claims if each.claim.status.phase != "Bound"]
        return bool(unbound) and all(each.is_being_provisioned for each in unbound)

    @property
    def deletion_event(self) -> Event | None:
        """Its controller's word that it deleted the pod, in a scale-down or a rollout."""
        owner = direct_owner(self.pod)
        events = self.facts.events_about(owner) if owner else ()
        return next(
            (each for each in events if each.reason == "SuccessfulDelete" and self.pod.name in each.text.split()), None
        )

    @property
    def was_stopped(self) -> bool:
        return any(event.reason == "Preempted" or event.text.startswith("Stopping container") for event in self.events)

    @cached_property
    def awaits_creation(self) -> bool:
        """It has a node, and none of its containers has been created or refused."""
        for status in self.pod.statuses:
            if status.state.running or status.state.terminated or status.restart_count:
                return False
        return bool(self.node_name) and not (self.has_left or any(each.blocked for each in self.containers))

    @property
    def is_partly_done(self) -> bool:
        """Some of its containers have finished their work for good, and the others run."""
        if self.has_left or self.pod.spec.restart_policy == "Always":
            return False
        states = [each.state for each in self.pod.status.container_statuses]
        done = sum(each.terminated is not None and each.terminated.exit_code == 0 for each in states)
        running = sum(each.running is not None for each in states)
        return 0 < done < len(states) == done + running

    @cached_property
    def job(self) -> Job | None:
        owner = direct_owner(self.pod)
        return self.facts.get(Job, owner.namespace, owner.name) if owner and owner.kind == Job.kind else None

    @cached_property
    def ready_siblings(self) -> Sequence[Pod]:
        """Pods of the same revision that are Ready, and have been up too long for a probe to be about to kill them."""
        return self.workload.settled_pods(revision_of(self.pod))

    @cached_property
    def is_replaced(self) -> bool:
        workload = self.workload
        if workload.is_batch:
            return self._batch_has_recovered()
        if workload.object is not None:
            return len(workload.ready_pods) >= workload.object.wanted_pods
        return any(is_younger(other, self.pod) for other in workload.ready_pods) or workload.is_deleted

    @cached_property
    def last_sign_of_trouble(self) -> datetime:
        """The latest moment at which anything is known to have changed."""
        moments = [container.ended_at for container in self.containers]
        moments += [condition.last_transition_time for condition in self.pod.status.conditions]
        moments += [event.last_seen for event in self.events if self.is_gone]
        return max(filter(None, moments), default=self.pod.metadata.creation_timestamp or self.facts.now)

    def _batch_has_recovered(self) -> bool:
        if self.job and (self.job.status.holds("Complete") or has_later_success(self.job, self.facts)):
            return True
        if self.job and self.job.status.holds("Failed"):
            return False
        # The name holds an indexed Job's index, and one index does not make up for another.
        task = self.pod.name.rpartition("-")[0] if self.job else ""
        retries = (each for each in self.workload.pods if task in ("", each.name.rpartition("-")[0]))
        return any(each.status.phase == "Succeeded" and is_younger(each, self.pod) for each in retries)

    def _is_not_older(self, event: Event) -> bool:
        created = self.pod.metadata.creation_timestamp
        return created is None or event.last_seen >= created
