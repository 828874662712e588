"""What a fault does to the workloads and Services that it hits, in a line."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import link
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.backends import Backends
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.container_health import Trouble
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.workload import WorkloadState

# The Services of more pods than this add nothing to one line.
_MOST_PODS_TRACED = 20


def symptom_of(state: PodState, container: ContainerState | None, *, active: bool) -> str:
    restarts = state.pod.restarts
    return f"{state.pod.ref} {_standing(state, container, active)}" + (
        f": {count(restarts, 'restart')} in {format_duration(state.age)}" if restarts else ""
    )


def past_impact(states: Sequence[PodState], last_seen: datetime) -> str:
    ago = format_duration((states[0].facts.now - last_seen).total_seconds())
    return f"none now; it hit {_whom(states, _workloads_of(states))}, last {ago} ago"


def impact_of(states: Sequence[PodState], symptom: str) -> str:
    workloads = _workloads_of(states)
    if all(workload.ready_old_pods for workload in workloads) and all(
        state.workload.is_current(state.pod) for state in states
    ):
        stuck = format_duration(max(state.age for state in states))
        if len(workloads) == 1:
            return f"the rollout of {workloads[0].ref} is stuck for {stuck}; its old pods still serve"
        return f"{len(workloads)} rollouts stuck for {stuck}; their old pods still serve"
    emptied = dict.fromkeys(
        service.ref for state in states[:_MOST_PODS_TRACED] for service, _ in _emptied_services(state)
    )
    tail = f"; no ready endpoints in {listed(emptied, 2)}" if emptied else ""
    if len(workloads) > 1:
        down = sum(not workload.ready_pods for workload in workloads)
        outage = f"; {count(down, 'workload')} with no Ready pod" if down else ""
        return f"{_whom(states, workloads)} failing{outage}{tail}"
    return _on_one_workload(symptom, states, workloads[0]) + tail


def endpoints_link(state: PodState) -> Iterator[Link]:
    if emptied := _emptied_services(state):
        evidence = [Evidence(f"{service.ref}: {backends}", backends.source) for service, backends in emptied[:3]]
        claim = f"no pod is Ready, so {listed(service.ref for service, _ in emptied)} cannot serve requests"
        yield link(claim, *evidence, about=emptied[0][0].ref)


def _workloads_of(states: Sequence[PodState]) -> list[WorkloadState]:
    return list(dict.fromkeys(state.workload for state in states))


def _emptied_services(state: PodState) -> list[tuple[Service, Backends]]:
    """The Services that select the pod and no Ready replica of it, and have no ready endpoint."""
    if state.pod.is_ready:
        return []
    services, siblings = state.cluster.services, state.workload.ready_pods
    unserved = (
        each for each in services.selecting(state.pod) if not any(each.selects(pod.metadata.labels) for pod in siblings)
    )
    return [(each, backends) for each in unserved if (backends := services.backends(each)) and not backends.ready]


def _on_one_workload(symptom: str, states: Sequence[PodState], workload: WorkloadState) -> str:
    if len(states) == 1 and (workload.ref.kind == Pod.kind or workload.is_batch or len(workload.pods) <= 1):
        return symptom
    ready = f"{len(workload.ready_pods)} of {len(workload.live_pods)}" if workload.live_pods else "none"
    return f"{workload.ref} has {count(len(states), 'failing pod')}, and {ready} Ready"


def _whom(states: Sequence[PodState], workloads: Sequence[WorkloadState]) -> str:
    if len(states) == 1:
        return str(states[0].pod.ref)
    owners = (
        listed(workload.ref for workload in workloads) if len(workloads) <= 2 else count(len(workloads), "workload")
    )
    return f"{len(states)} pods of {owners}"


def _standing(state: PodState, container: ContainerState | None, active: bool) -> str:
    pod = state.pod
    if state.is_gone:
        return "is gone"
    if pod.is_deleted:
        return "is terminating"
    if pod.is_finished:
        return "has failed" if pod.status.phase == "Failed" else "has ended"
    if pod.status.phase == "Pending":
        return f"is Pending for {format_duration(state.age)}" if not pod.restarts else "is Pending"
    if not pod.is_ready:
        return "is not Ready"
    if container and container.trouble is Trouble.LIVENESS_BROKEN:
        return "is Ready, with no working liveness check"
    if container and container.trouble is Trouble.LOGGED:
        return "is Ready, but keeps failing"
    if container and container.is_flapping:
        return "keeps going in and out of Ready"
    return "keeps restarting (Ready in between)" if active else "is Ready again"
