"""The pod's node is lost, was rebooted, or was shut down.

## Evidence
The node's `Ready` condition is not true. Its pods still read `Running` with ready containers, because nothing updates
them. After a reboot, containers end with exit 255 and the reason `Unknown`, and the kubelet starts anew.
A node that is still joining, or that an autoscaler has drained and is removing, is no failure.

## Remedy
Bring the node back, or delete it so that its pods are replaced. Never force-delete a StatefulSet's pod while its node
may still be running.
"""

import re

from kubectl_probedoctor.diagnosis.advice import ask_node
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.model.objects.event import Event
from kubectl_probedoctor.model.objects.pod import Pod
from kubectl_probedoctor.model.report import Evidence, RuledOut
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.node import NodeStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote
from kubectl_probedoctor.model.times import format_duration, seconds_between

FAMILY = "Node"
_SHUT_DOWN = ("Terminated", "NodeShutdown", "Shutdown", "NodeLost")
_NODE_WENT = re.compile(r"node shutdown|node no longer exists|out-of-service")
_SPREAD = Remedy("run more than one replica, spread over nodes")
_SAME_OUTAGE = 120


def check_pod(story: PodStory) -> Answer:
    status, name = story.pod.status, story.node_name or "its node"
    disruption = story.disruption
    if status.reason in _SHUT_DOWN or (disruption and _NODE_WENT.search(disruption.message)):
        said = Evidence(f'"{status.message or (disruption.message if disruption else status.reason)}"', "pod status")
        return Supported(
            f"{name} was shut down",
            "confirmed",
            (link("the node ended its pods", said),),
            (_SPREAD,),
            culprit=name,
            may_clear=True,
        )
    if (story.pod.is_finished and not story.pod.is_deleted) or story.host.is_joining:
        return None
    if _lacks_only_its_network(story.host) and story.pod.spec.host_network and not story.has_left:
        # Its status is current and it needs no pod network, so its failure is its own, and perhaps the node's cause.
        return None
    event, state = story.last_event("NodeNotReady"), _not_ready(story.host)
    is_frozen = status.holds("ContainersReady") and not story.pod.is_ready and not story.pod.spec.readiness_gates
    if story.is_gone:
        is_down = event is not None and (state is not None or story.last_event("TaintManagerEviction") is not None)
    else:
        was_given_up = event is not None and disruption is not None and disruption.reason == "DeletionByTaintManager"
        is_down = state is not None or was_given_up or (is_frozen and story.host.node is None)
    if not is_down:
        return None
    frozen = Evidence("the pod is not Ready, though its containers' frozen status says ready", "pod status")
    links = [
        link(
            f"{name} stopped reporting or is not ready",
            state,
            quote(event) if event else None,
            frozen if is_frozen else None,
            _plugin_evidence(story.host),
        )
    ]
    return Supported(
        _headline(story.host) if state or not story.has_left else f"{name} went down, and its pods were deleted",
        "confirmed" if state else "likely" if event else "possible",
        tuple(links),
        (_recover(story.host), _SPREAD) if state or not story.has_left else (_SPREAD,),
        None if state or event else ask_node(story, "see whether the node is Ready"),
        culprit=name,
        may_clear=True,
    )


def check_container(container: ContainerStory) -> Answer:
    death, host = container.death, container.story.host
    if death is None or container.kill:
        return None
    was_lost = death.reason == "Unknown" and death.exit_code in (255, -1)
    signs = [each for each in host.events("Rebooted") if _is_at_death(each, container)]
    if was_lost or death.reason == "ContainerStatusUnknown" or (death.exit_code == 255 and container.sandbox_change):
        signs += [each for each in host.events("Starting", "NodeNotReady") if _is_at_death(each, container)]
    elif not (signs and death.reason in ("Error", "Completed") and death.exit_code in (0, 137, 143, 255)):
        return None
    if not signs and (not was_lost or (container.sandbox_change and host.events("Starting", "RegisteredNode"))):
        return None
    return Supported(
        f"{host.name} was restarted, and its containers with it",
        "confirmed" if any(each.reason == "Rebooted" for each in signs) else "likely" if signs else "possible",
        (
            *([link(f"{host.name} went down and came back", *map(quote, signs))] if signs else []),
            link("the runtime lost the container", container.exit_evidence),
        ),
        (Remedy(f"find out why {host.name} restarted, in its own or its provider's log"), _SPREAD),
        None if signs else Check(f"compare the uptime of {host.name} with the time of the restart"),
        culprit=host.name,
        one_off=True,
        may_clear=True,
        ruled_out=(RuledOut("app-crash", "the app did not exit; its exit code is the runtime's"),) if was_lost else (),
    )


def check_node(host: NodeStory) -> Answer:
    if state := _not_ready(host):
        links = (link(f"{host.name} stopped reporting or is not ready", state, _plugin_evidence(host)),)
        return Supported(_headline(host), "confirmed", links, (_recover(host),), culprit=host.name)
    if reboots := host.events("Rebooted"):
        links = (link(f"{host.name} went down and came back", quote(reboots[-1])),)
        return Supported(f"{host.name} was rebooted", "confirmed", links, (_SPREAD,), culprit=host.name, one_off=True)
    return None


def _not_ready(host: NodeStory) -> Evidence | None:
    ready = host.ready
    if ready is None or ready.holds:
        return None
    since = format_duration(seconds_between(ready.last_transition_time, host.facts.now) or 0)
    return Evidence(
        f'its Ready condition has been {ready.status} for {since}: "{ready.message or ready.reason}"', "node status"
    )


def _headline(host: NodeStory) -> str:
    return (
        f"{host.name} is not Ready: it has no pod network" if _lacks_only_its_network(host) else f"{host.name} is down"
    )


def _own_complaint(host: NodeStory) -> str | None:
    """`False`, unlike `Unknown`, is the kubelet's own word, so it is alive."""
    ready = host.ready
    return ready.message if ready and ready.status == "False" else None


def _lacks_only_its_network(host: NodeStory) -> bool:
    return "NetworkPluginNotReady" in (_own_complaint(host) or "")


def _failing_plugin(host: NodeStory) -> Pod | None:
    """A network plugin runs as a DaemonSet on the node's own network."""
    agents = (
        pod for pod in host.pods if pod.spec.host_network and pod.controller and pod.controller.kind == "DaemonSet"
    )
    failing = (pod for pod in agents if any(each.restart_count or each.state.waiting for each in pod.statuses))
    return next((pod for pod in failing if not pod.is_ready), None) if _lacks_only_its_network(host) else None


def _plugin_evidence(host: NodeStory) -> Evidence | None:
    plugin = _failing_plugin(host)
    return Evidence(f"{plugin.ref}, which may be its network plugin, is failing", "pod status") if plugin else None


def _recover(host: NodeStory) -> Remedy:
    if plugin := _failing_plugin(host):
        command = host.facts.origin.probedoctor("pod", plugin.name, namespace=plugin.namespace)
        return Remedy(f"find out why {plugin.ref} fails", commands=(command,), stops_harm=True)
    if _own_complaint(host) is not None:
        return Remedy(f"fix what the kubelet of {host.name} reports, or drain and replace the node", stops_harm=True)
    return Remedy(f"bring {host.name} back or, once it is surely off, delete it so that its pods move", stops_harm=True)


def _is_at_death(event: Event, container: ContainerStory) -> bool:
    """Between the end of the run and the start of the next. The runtime dates the end when it comes back."""
    after_start = (seconds_between(container.ended_run_start, event.last_seen) or 0) > 0
    after_end = (seconds_between(container.ended_at, event.last_seen) or 0) > -_SAME_OUTAGE
    before_next = (seconds_between(event.first_seen, container.running_since) or 0) > -_SAME_OUTAGE
    return after_start and after_end and before_next
