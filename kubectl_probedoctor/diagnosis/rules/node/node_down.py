"""The pod's node is lost, keeps dropping out, was rebooted, or was shut down.

## Evidence
The node's `Ready` condition is not true. Its pods still read `Running` with ready containers, because nothing updates
them. After a reboot, containers end with exit 255 and the reason `Unknown`, and the kubelet starts anew.
A node that is Ready, after several `NodeNotReady` events, is flapping. Nodes that go silent together are one finding.
A node that is still joining, or that an autoscaler has drained and is removing, is no failure.

## Remedy
Bring the node back, or delete it so that its pods are replaced. Never force-delete a StatefulSet's pod while its node
may still be running.
"""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import ask_node
from kubectl_probedoctor.diagnosis.rules._may_clear import TIME_TO_SETTLE
from kubectl_probedoctor.diagnosis.rules.node._outage import (
    circumstances,
    flapping,
    lost_together,
    not_ready_evidence,
    outage_headline,
    own_complaint,
    recover,
    removal_evidence,
    why_removed,
)
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.workload import DaemonSet
from kubectl_probedoctor.report.contract import Evidence, RuledOut
from kubectl_probedoctor.state.cluster import EVENT_LIFETIME
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.node import NodeState
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.runs import quote

# kubernetes/kubernetes: pkg/kubelet/nodeshutdown/nodeshutdown_manager.go, pkg/controller/podgc/gc_controller.go
_SHUT_DOWN = ("Terminated", "NodeShutdown", "Shutdown", "NodeLost")
_NODE_WENT = regex(r"node shutdown|node no longer exists|out-of-service")
# kubernetes/kubernetes: pkg/kubelet/runtime.go, pkg/kubelet/pleg/generic.go
_STOPS_EVERY_POD = regex(r"container runtime (is down|not ready|status check)|PLEG|shutting down")
# A reboot, or the node controller's wait before it calls a node lost, takes about this long.
_SAME_OUTAGE = 120


def check_pod(state: PodState) -> Answer:
    status, name = state.pod.status, state.node_name or "its node"
    disruption = state.disruption
    if status.reason in _SHUT_DOWN or (disruption and _NODE_WENT.search(disruption.message)):
        quoted = Evidence(f'"{status.message or (disruption.message if disruption else status.reason)}"', "pod status")
        return Supported(
            f"{name} was shut down{why_removed(state.node)}",
            "confirmed",
            (link("the node ended its pods", *removal_evidence(state.node), quoted),),
            _spread(state) or (_expect_it_again(state),),
            about=state.node.ref,
            may_clear=True,
        )
    if (state.pod.is_finished and not state.pod.is_deleted) or state.node.is_joining:
        return None
    complaint = own_complaint(state.node)
    if complaint and not _STOPS_EVERY_POD.search(complaint) and state.pod.spec.host_network and not state.has_left:
        # Its status is current and it needs no pod network, so its failure is its own, and perhaps the node's cause.
        return None
    event, not_ready = state.last_event("NodeNotReady"), not_ready_evidence(state.node)
    is_frozen = status.holds("ContainersReady") and not state.pod.is_ready and not state.pod.spec.readiness_gates
    if state.is_gone:
        is_down = event is not None and (not_ready is not None or state.last_event("TaintManagerEviction") is not None)
    else:
        was_given_up = event is not None and disruption is not None and disruption.reason == "DeletionByTaintManager"
        is_down = not_ready is not None or was_given_up or (is_frozen and state.node.object is None)
    if not is_down:
        return _after_an_outage(state)
    frozen = Evidence("the pod is not Ready, though its containers' frozen status says ready", "pod status")
    links = [
        link(
            f"{name} stopped reporting or is not ready",
            not_ready,
            quote(event) if event else None,
            frozen if is_frozen else None,
            *circumstances(state.node),
        )
    ]
    return Supported(
        outage_headline(state.node)
        if not_ready or not state.has_left
        else f"{name} went down, and its pods were deleted{why_removed(state.node)}",
        "confirmed" if not_ready else "likely" if event else "possible",
        tuple(links),
        (recover(state.node), *_spread(state))
        if not_ready or not state.has_left
        else _spread(state) or (_expect_it_again(state),),
        None if not_ready or event else ask_node(state, "see whether the node is Ready"),
        about=state.node.ref,
        group_key=" ".join(lost_together(state.node)),
        may_clear=True,
    )


def check_container(container: ContainerState) -> Answer:
    failed_exit, node = container.failed_exit, container.pod_state.node
    if failed_exit is None or container.kill:
        return None
    was_lost = failed_exit.reason == "Unknown" and failed_exit.exit_code in (255, -1)
    signs = [each for each in node.events("Rebooted") if _is_at_death(each, container)]
    if (
        was_lost
        or failed_exit.reason == "ContainerStatusUnknown"
        or (failed_exit.exit_code == 255 and container.sandbox_change)
    ):
        signs += [
            each for each in (*node.kubelet_starts, *node.events("NodeNotReady")) if _is_at_death(each, container)
        ]
    elif not (signs and failed_exit.reason in ("Error", "Completed") and failed_exit.exit_code in (0, 137, 143, 255)):
        return None
    if not signs and (not was_lost or (container.sandbox_change and node.events("Starting", "RegisteredNode"))):
        return None
    return Supported(
        f"{node.name} was restarted, and its containers with it",
        "confirmed" if any(each.reason == "Rebooted" for each in signs) else "likely" if signs else "possible",
        (
            *([link(f"{node.name} went down and came back", *map(quote, signs))] if signs else []),
            link("the runtime lost the container", container.exit_evidence),
        ),
        (_why_restarted(node), *_spread(container.pod_state)),
        None if signs else Check(f"compare the uptime of {node.name} with the time of the restart"),
        about=node.ref,
        external=True,
        may_clear=True,
        ruled_out=(RuledOut("app-crash", "the app did not exit; its exit code is the runtime's"),) if was_lost else (),
    )


def check_node(node: NodeState) -> Answer:
    if not_ready := not_ready_evidence(node):
        links = (link(f"{node.name} stopped reporting or is not ready", not_ready, *circumstances(node)),)
        together = " ".join(lost_together(node))
        return Supported(
            outage_headline(node), "confirmed", links, (recover(node),), about=node.ref, group_key=together
        )
    if found := flapping(node):
        return found
    if reboots := node.events("Rebooted"):
        links = (link(f"{node.name} went down and came back", quote(reboots[-1])),)
        return Supported(
            f"{node.name} was rebooted",
            "confirmed",
            links,
            (_why_restarted(node),),
            about=node.ref,
            is_past=True,
        )
    return None


def _after_an_outage(state: PodState) -> Answer:
    """Of a pod whose node is up again, and whose containers have nothing else to explain."""
    if state.has_left or any(container.trouble for container in state.containers):
        return None
    if state.last_event("NodeNotReady") and (found := flapping(state.node)):
        return found
    # Before Kubernetes 1.36 the status forgets a lost container as soon as the next one runs. An older
    # restart has lost its event, so it is not worth a request.
    for container in state.containers:
        if container.status.restart_count and not container.last_exit and (container.age or 0) < EVENT_LIFETIME:
            reboots = [each for each in state.node.events("Rebooted") if _came_before_this_run(each, container)]
            if reboots and state.pod.is_ready:
                return Supported(
                    f"{state.node_name} was restarted, and its containers with it",
                    "likely",
                    (link(f"{state.node_name} went down and came back", quote(reboots[-1]), container.exit_evidence),),
                    (_why_restarted(state.node), *_spread(state)),
                    about=state.node.ref,
                    is_past=True,
                )
    return None


def _spread(state: PodState) -> tuple[Remedy, ...]:
    """Only for a workload that can have more pods, and has all of them on one node."""
    workload = state.workload
    if workload.object is None or workload.is_batch or workload.ref.kind == DaemonSet.kind:
        return ()
    if workload.object.wanted_pods <= 1:
        return (Remedy("run more than one replica, spread over nodes", about=workload.ref),)
    is_on_one_node = {pod.spec.node_name for pod in workload.pods} == {state.node_name}
    return (Remedy("spread its replicas over nodes", about=workload.ref),) if is_on_one_node else ()


def _expect_it_again(state: PodState) -> Remedy:
    if state.node.removal:
        return Remedy(
            "if it must not be interrupted, keep it off nodes that can be taken away", about=state.workload.ref
        )
    return Remedy(f"find out why {state.node_name or 'its node'} went away, in its own or its provider's log")


def _why_restarted(node: NodeState) -> Remedy:
    return Remedy(f"find out why {node.name} restarted, in its own or its provider's log")


def _is_at_death(event: Event, container: ContainerState) -> bool:
    """Between the end of the run and the start of the next. The runtime dates the end when it comes back."""
    if container.ended_at is None:
        return _came_before_this_run(event, container)
    after_start = (seconds_between(container.ended_run_start, event.last_seen) or 0) > 0
    after_end = (seconds_between(container.ended_at, event.last_seen) or 0) > -_SAME_OUTAGE
    before_next = (seconds_between(event.first_seen, container.running_since) or 0) > -_SAME_OUTAGE
    return after_start and after_end and before_next


def _came_before_this_run(event: Event, container: ContainerState) -> bool:
    """CRI-O deletes its containers in a reboot (server/server.go), so the time of their end is lost."""
    lead = seconds_between(event.last_seen, container.running_since or container.now) or 0
    was_there = (seconds_between(container.pod.status.start_time, event.last_seen) or 0) > 0
    return was_there and -_SAME_OUTAGE < lead < TIME_TO_SETTLE


CAUSE = Cause(
    __name__,
    Tier.REMOVED,
    (on(PodState, check_pod), on(ContainerState, check_container), on(NodeState, check_node)),
    outranks=("deadline-exceeded",),
    blames=Blame.NODE,
    compare_across_nodes=False,
)
