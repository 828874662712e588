"""Something about one node makes pods fail that work on the others.

## Evidence
Several pods fail in one way on the node, far more than similar pods elsewhere, and crowding does not explain it. The
finding says what differs about the node: its architecture, versions or conditions, or a host path that the pods mount.
Pods that are only slow make it `possible`, unless the node is known to have CPU to spare. A node problem detector may
also have set a condition on the node, such as `ReadonlyFilesystem`.

## Remedy
Cordon the node, so that replacements go elsewhere. Then fix or replace it.
"""

from collections import Counter
from collections.abc import Iterator

from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.skew.cpu_load import NodeCpuLoad
from kubectl_probedoctor.diagnosis.skew.suspects import STARVED, Suspect
from kubectl_probedoctor.kube.objects.node import STATED_FAULTS, Node
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.node import NodeState

_INFO = {
    "architecture": "architecture",
    "kubelet_version": "kubelet",
    "container_runtime_version": "runtime",
    "kernel_version": "kernel",
    "os_image": "OS image",
}


def check_suspect(suspect: Suspect) -> Answer:
    states = [victim.pod_state for victim in suspect.victims]
    has_ready_siblings = any(
        sibling.spec.node_name != suspect.node.name for state in states for sibling in state.workload.ready_pods[:50]
    )
    if not suspect.is_skewed or suspect.result is None or not (has_ready_siblings or _fail_alike(suspect)):
        return None
    name, workloads = suspect.node.name, {state.workload.ref for state in states}
    victims = f"{count(len(states), 'pod')} of {count(len(workloads), 'workload')}"
    chance = f"{victims} fail alike there; by chance, p = {suspect.result.p_value:.1g}"
    check = _cpu_check(suspect) or (
        None if has_ready_siblings else Check(f"move one of the pods off {name}: it comes up if the node is at fault")
    )
    return Supported(
        f"pods fail on {name} that work on other nodes",
        "possible" if check else "likely",
        (
            link(
                f"something is wrong with {name}",
                Evidence(suspect.contrast, "pod status"),
                Evidence(chance, "rank test"),
                *_differences(suspect),
                inferred=True,
            ),
        ),
        (*_cordon(suspect), Remedy(f"fix or replace {name}")),
        check,
        about=suspect.node.ref,
    )


def check_node(node_state: NodeState) -> Answer:
    node = node_state.object
    problems = [each for each in node.bad_conditions if not each.type.endswith("Pressure")] if node else []
    if node is None or node.is_down or not problems:
        return None
    quoted = (
        Evidence(f'{each.type} is {each.status}: "{each.message or each.reason}"', "node status") for each in problems
    )
    is_stated = any(each.type in STATED_FAULTS for each in problems)
    return Supported(
        f"{node_state.name} reports a fault: {listed(f'{each.type}={each.status}' for each in problems)}",
        "confirmed" if is_stated else "likely",
        (link(f"something is wrong with {node_state.name}", *quoted),),
        (Remedy(f"fix {node_state.name}, or drain and replace it"),),
        None if is_stated else Check(f"look up `{problems[0].type}` in the manual of the agent that sets it"),
        about=node_state.ref,
    )


def _cpu_check(suspect: Suspect) -> Check | None:
    """Pods that are slow on one node do not show that it is broken, unless it had CPU to spare."""
    cpu_load, node = NodeCpuLoad(suspect), suspect.node
    if suspect.failure_mode != STARVED or cpu_load.is_idle or cpu_load.was_idle:
        return None
    usage = f", which is at {node.cpu_load:.0%} now" if node.cpu_load else ""
    return Check(
        f"watch the CPU of {node.name}{usage}: if it is full while the probes fail, the node is crowded and not broken",
        suspect.cluster.facts.origin.kubectl("top", "node", node.name),
    )


def _fail_alike(suspect: Suspect) -> bool:
    """Different apps that each fail for a reason of their own are no sign of a bad node, however many they are."""
    if suspect.failure_mode == STARVED:
        cpu_load = NodeCpuLoad(suspect)
        # Slow apps that were all placed on one idle node would be as slow anywhere.
        return not (cpu_load.is_lopsided and cpu_load.is_idle)
    quoted = Counter(victim.answer.group_key for victim in suspect.victims if victim.answer.group_key)
    return 2 * max(quoted.values(), default=0) > len(suspect.victims)


def _differences(suspect: Suspect) -> Iterator[Evidence]:
    facts, node = suspect.cluster.facts, suspect.node.object
    others = [
        other for name in {pod.spec.node_name for pod in suspect.ready_peers} if (other := facts.peek(Node, "", name))
    ]
    for field, words in _INFO.items() if node and others else ():
        own = getattr(node.status.node_info, field) if node else ""
        theirs = sorted({getattr(other.status.node_info, field) for other in others})
        if own not in theirs:
            yield Evidence(f"its {words} is {own}; where the pods work it is {listed(theirs)}", "node status")
    if node and node.pressures:
        yield Evidence(f"it reports {listed(node.pressures)}", "node status")
    pods = [victim.pod_state.pod for victim in suspect.victims]
    mounts = [{volume.host_path.path for volume in pod.spec.volumes if volume.host_path} for pod in pods]
    if shared := sorted(set.intersection(*mounts)):
        yield Evidence(f"every failing pod mounts the node's {listed(shared)}", "pod specs")


def _cordon(suspect: Suspect) -> Iterator[Remedy]:
    """Only where the pods are known to have somewhere else to go."""
    node = suspect.node.object
    if (
        any(victim.active for victim in suspect.victims)
        and suspect.ready_peers
        and not (node and node.spec.unschedulable)
    ):
        command = suspect.cluster.facts.origin.kubectl("cordon", f"node/{suspect.node.name}")
        yield Remedy(
            f"cordon {suspect.node.name}, then delete its failing pods so that they move",
            commands=(command,),
            stops_harm=True,
        )


CAUSE = Cause(__name__, Tier.SHARED, (on(Suspect, check_suspect), on(NodeState, check_node)), blames=Blame.NODE)
