"""A Job that fails deletes the pods that still ran. Their events outlive them, and tell how far they got."""

import msgspec

from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import ContainerStatus, Pod, PodStatus, RunState, Waiting
from kubectl_probedoctor.kube.objects.workload import Job
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.gone import gone_pod
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.probe_failures import container_of

# Enough to see whether the attempts ended alike.
_MOST_RUNS = 3


class UnstartedPod(PodState):
    """A pod that is gone, put together as it last was: Pending."""


def lost_runs(job: Job, cluster: ClusterState) -> list[PodState]:
    """The latest first."""
    facts = cluster.facts
    told = (each for each in facts.events_about(job.ref) if each.reason in ("SuccessfulCreate", "SuccessfulDelete"))
    names = [each.text.split()[-1] for each in told if each.text]
    if not names:
        facts.ask(Listing(Event.kind, job.namespace, about_kind=Pod.kind.name))
        events = facts.grouped(Event, _pod_name_stem).get((job.namespace, job.name), ())
        names = [each.about.name for each in sorted(events, key=lambda each: each.last_seen)]
    latest = list(dict.fromkeys(reversed(names)))[:_MOST_RUNS]
    gone = (name for name in latest if facts.find(Ref(Pod.kind, job.namespace, name)) is None)
    pods = filter(None, (gone_pod(job.namespace, name, facts) for name in gone))
    return [state for pod in pods if (state := PodState(cluster, pod, is_gone=True)).events]


def _pod_name_stem(event: Event) -> tuple[str, str]:
    return event.namespace, event.about.name.rpartition("-")[0] if event.about.kind == Pod.kind.name else ""


def crash_loop_of(run: PodState) -> Event | None:
    return next((each for each in run.events if each.text.startswith("Back-off restarting")), None)


def as_unstarted(run: PodState, job: Job) -> UnstartedPod | None:
    """None if its work began."""
    spec = msgspec.structs.replace(job.template.spec, node_name=run.node_name)
    started = {container_of(each) for each in run.events if each.reason == "Started"}
    if started.issuperset(each.name for each in spec.containers) or "" in started:
        return None
    inits, mains = (
        tuple(_status(each.name, run) for each in part if each.name not in started)
        for part in (spec.init_containers, spec.containers)
    )
    status = PodStatus(phase="Pending", container_statuses=mains, init_container_statuses=inits)
    return UnstartedPod(run.cluster, Pod(run.pod.metadata, spec, status))


def _status(name: str, run: PodState) -> ContainerStatus:
    """kubernetes/kubernetes pkg/kubelet/kuberuntime/kuberuntime_container.go posts each waiting error as an event."""
    events = [each for each in run.events if container_of(each) in (name, "")]
    errors = [each.text for each in events if each.reason in ("Failed", "InspectFailed", "ErrImageNeverPull")]
    waiting = Waiting("ContainerCreating")
    if errors and any(each.reason == "Pulled" for each in events):
        waiting = Waiting("CreateContainerConfigError", errors[-1].removeprefix("Error: "))
    elif errors:
        reason = next((each for each in ("InvalidImageName", "ErrImageNeverPull") if each in " ".join(errors)), "")
        waiting = Waiting(reason or "ErrImagePull", max(errors, key=len))
    return ContainerStatus(name, state=RunState(waiting=waiting))
