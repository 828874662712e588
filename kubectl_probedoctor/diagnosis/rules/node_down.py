"""The pod's node is lost, was rebooted, or was shut down.

## Evidence
The node's `Ready` condition is not true. Its pods still read `Running` with ready containers, because nothing updates
them. After a reboot, containers end with exit 255 and the reason `Unknown`, and the kubelet starts anew.

## Remedy
Bring the node back, or delete it so that its pods are replaced. Never force-delete a StatefulSet's pod while its node
may still be running.
"""

import re

from kubectl_probedoctor.diagnosis.advice import ask_node
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.model.objects.event import Event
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
    status, name = story.pod.status, story.node_name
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
    if story.pod.is_finished and not story.pod.is_deleted:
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
        )
    ]
    return Supported(
        f"{name} is down" if state or not story.has_left else f"{name} went down, and its pods were deleted",
        "confirmed" if state else "likely" if event else "possible",
        tuple(links),
        (_recover(name), _SPREAD),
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
        links = (link(f"{host.name} stopped reporting or is not ready", state),)
        return Supported(f"{host.name} is down", "confirmed", links, (_recover(host.name),), culprit=host.name)
    if reboots := host.events("Rebooted"):
        links = (link(f"{host.name} went down and came back", quote(reboots[-1])),)
        return Supported(f"{host.name} was rebooted", "confirmed", links, (_SPREAD,), culprit=host.name, one_off=True)
    return None


def _not_ready(host: NodeStory) -> Evidence | None:
    ready = host.node.status.condition("Ready") if host.node else None
    if ready is None or ready.holds:
        return None
    since = format_duration(seconds_between(ready.last_transition_time, host.facts.now) or 0)
    return Evidence(
        f'its Ready condition has been {ready.status} for {since}: "{ready.message or ready.reason}"', "node status"
    )


def _recover(name: str) -> Remedy:
    return Remedy(f"bring {name} back or, once it is surely off, delete it so that its pods move", stops_harm=True)


def _is_at_death(event: Event, container: ContainerStory) -> bool:
    """Between the end of the run and the start of the next. The runtime dates the end when it comes back."""
    after_start = (seconds_between(container.ended_run_start, event.last_seen) or 0) > 0
    after_end = (seconds_between(container.ended_at, event.last_seen) or 0) > -_SAME_OUTAGE
    before_next = (seconds_between(event.first_seen, container.running_since) or 0) > -_SAME_OUTAGE
    return after_start and after_end and before_next
