"""The kubelet evicted the pod because the node ran short of memory, disk or process ids.

## Evidence
The reason `Evicted` with `The node was low on resource`, or a pod refused by a node under pressure. The exit code of
its containers is an effect. Pods that use more than they request go first, then those of lower priority.

## Remedy
Request what the pod really uses, so that it is placed where it fits and is no longer first in line.
"""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import FIX_WHAT_IS_QUOTED, ask_node
from kubectl_probedoctor.report.contract import Evidence, RuledOut
from kubectl_probedoctor.state.node import NodeState
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.runs import quote

# kubernetes/kubernetes: pkg/kubelet/eviction/helpers.go
_RESOURCE = regex(r"low on resource: \[?([\w-]+)|had condition: \[(\w+)")
_PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure")


def check_pod(state: PodState) -> Answer:
    quoted = state.eviction
    if quoted is None:
        return None
    named = _RESOURCE.search(quoted.text)
    node = state.node_name or "its node"
    if named is None:
        return Supported(
            f"the kubelet of {node} evicted {state.pod.ref}, and its message is not one that we know",
            "possible",
            (link("the kubelet evicted the pod", quoted),),
            (FIX_WHAT_IS_QUOTED,),
            ask_node(state, "see whether the node is short of memory or disk"),
            may_clear=True,
        )
    resource = named[1] or named[2]
    reclaims = state.node.events("EvictionThresholdMet")
    return Supported(
        f"{node} ran short of {resource}, and evicted pods" if named[1] else f"{node} refuses pods: it has {resource}",
        "confirmed",
        (
            link(
                f"{node} came under pressure, and the kubelet evicted the pod",
                quoted,
                quote(reclaims[-1]) if reclaims else None,
            ),
        ),
        (
            Remedy(
                f"request the {resource} that the pod uses"
                if resource in ("memory", "ephemeral-storage")
                else f"relieve the pressure on {node}",
                about=state.workload.ref if resource in ("memory", "ephemeral-storage") else None,
            ),
        ),
        about=state.node.ref if state.node_name else None,
        may_clear=True,
        ruled_out=(RuledOut("oom-container-limit", "the kubelet ended the pod; its exit code is an effect"),),
    )


def check_node(node_state: NodeState) -> Answer:
    node = node_state.object
    conditions = [each for each in node.status.conditions if each.holds and each.type in _PRESSURES] if node else []
    if not conditions:
        return None
    evidence = (Evidence(f"{each.type} is True: {each.message or each.reason}", "node status") for each in conditions)
    return Supported(
        f"{node_state.name} has {listed(each.type for each in conditions)}",
        "confirmed",
        (link("the kubelet evicts pods, and takes no new ones that could add to the pressure", *evidence),),
        (Remedy("move or limit the pods that use most above their requests"),),
        about=node_state.ref,
    )


CAUSE = Cause(
    __name__,
    Tier.REMOVED,
    (on(PodState, check_pod), on(NodeState, check_node)),
    outranks=("preempted",),
    blames=Blame.NODE,
    compare_across_nodes=False,
    qos_matters=True,
)
