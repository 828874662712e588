"""No node can take the pod.

## Evidence
The `PodScheduled` condition is false, and counts the nodes by why each was unfit; or the kubelet turned the pod away
as too big. The scheduler goes by requests, never by usage.

## Remedy
Lower the request, add a node, or relax the selector, toleration or affinity that the message names.
"""

import re
from collections.abc import Iterator

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.quantities import format_cpu, format_memory
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.resources import pod_request
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote

FAMILY = "Cannot start"
_SHORT_OF = re.compile(r"Insufficient ([\w./-]*\w)")
_REMEDIES = (
    ("Insufficient", "lower the request, or add a node that has the room"),
    ("affinity/selector", "correct the pod's nodeSelector or affinity, or label a node"),
    ("anti-affinity", "add nodes, or make the anti-affinity a preference"),
    ("topology spread", "add nodes where the spread needs them, or use ScheduleAnyway"),
    ("free ports", "free the hostPort, or do without it"),
    ("taint", "tolerate the taint, or remove it from a node"),
    ("were unschedulable", "uncordon a node"),
    ("scheduling gates", "have the gate's controller release the pod, or remove the gate"),
    ("", "add a node that fits the pod"),
)
_TIME_TO_ADD_A_NODE = 300


def check_pod(story: PodStory) -> Answer:
    status, said = story.pod.status, story.scheduling_refusal
    if status.reason.startswith("OutOf") or status.reason in ("NodeAffinity", "NodePorts"):
        said = Evidence(f'{status.reason}: "{status.message}"', "pod status")
    if said is None:
        return None
    why = said.text.partition("nodes are available: ")[2].partition(". ")[0].rstrip('."')
    scale_up = story.last_event("TriggeredScaleUp", "Nominated")
    could_fit = not any(_exceeds_every_node(story, resource) for resource in _SHORT_OF.findall(why))
    return Supported(
        f"no node can take the pod: {why}" if why else "no node takes the pod",
        "confirmed",
        (link("no node is fit for it", said, *_sizes(story, why), quote(scale_up) if scale_up else None),),
        (Remedy(next(remedy for sign, remedy in _REMEDIES if sign in (why or said.text))),),
        culprit=why if could_fit else "",
        may_clear=story.age < (2 * _TIME_TO_ADD_A_NODE if scale_up else _TIME_TO_ADD_A_NODE if could_fit else 30),
    )


def _exceeds_every_node(story: PodStory, resource: str) -> bool:
    return 0 < story.stories.largest_allocatable(resource) < pod_request(story.pod.spec, resource)


def _sizes(story: PodStory, why: str) -> Iterator[Evidence]:
    for resource, written in (("cpu", format_cpu), ("memory", format_memory)):
        if resource in _SHORT_OF.findall(why):
            largest = story.stories.largest_allocatable(resource)
            offered = f"; the largest node offers {written(largest)} in all" if largest else ""
            yield Evidence(
                f"it requests {written(pod_request(story.pod.spec, resource))} of {resource}{offered}", "pod spec"
            )
