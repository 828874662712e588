"""The kubelet evicted the pod because the node ran short of memory, disk or process ids.

## Evidence
The reason `Evicted` with `The node was low on resource`, or a pod refused by a node under pressure. The exit code of
its containers is an effect. Pods that use more than they request go first, then those of lower priority.

## Remedy
Request what the pod really uses, so that it is placed where it fits and is no longer first in line.
"""

import re

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.prose import listed
from kubectl_probedoctor.model.report import Evidence, RuledOut
from kubectl_probedoctor.model.story.node import NodeStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote

FAMILY = "Resources"
_RESOURCE = re.compile(r"low on resource: \[?([\w-]+)|had condition: \[(\w+)")
_PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure")


def check_pod(story: PodStory) -> Answer:
    said = story.eviction
    if said is None or ("exceed" in said.text and not _RESOURCE.search(said.text)):
        return None
    named = _RESOURCE.search(said.text)
    resource = (named[1] or named[2]) if named else "a resource"
    node = story.node_name or "its node"
    reclaims = story.host.events("EvictionThresholdMet")
    return Supported(
        f"{node} ran short of {resource}, and evicted pods"
        if not named or named[1]
        else f"{node} refuses pods: it has {resource}",
        "confirmed",
        (
            link(
                f"{node} came under pressure, and the kubelet evicted the pod",
                said,
                quote(reclaims[-1]) if reclaims else None,
            ),
        ),
        (
            Remedy(
                f"request the {resource} that the pod uses"
                if resource in ("memory", "ephemeral-storage")
                else f"relieve the pressure on {node}"
            ),
        ),
        culprit=story.node_name,
        may_clear=True,
        ruled_out=(RuledOut("oom-container-limit", "the kubelet ended the pod; its exit code is an effect"),),
    )


def check_node(host: NodeStory) -> Answer:
    node = host.node
    conditions = [each for each in node.status.conditions if each.holds and each.type in _PRESSURES] if node else []
    if not conditions:
        return None
    evidence = (Evidence(f"{each.type} is True: {each.message or each.reason}", "node status") for each in conditions)
    return Supported(
        f"{host.name} has {listed(each.type for each in conditions)}",
        "confirmed",
        (link("the kubelet evicts pods, and takes no new ones that could add to the pressure", *evidence),),
        (Remedy("move or limit the pods that use most above their requests"),),
        culprit=host.name,
    )
