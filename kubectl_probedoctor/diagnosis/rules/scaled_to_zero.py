"""The Service has no endpoints because its workload is scaled to zero.

## Evidence
The selector matches the pod template of a workload that wants no replicas. This may be on purpose, so `scan` does not
raise it.

## Remedy
Scale the workload up, or fix the autoscaler that should have.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.service import ServiceStory

FAMILY = "Service"


def check_service(story: ServiceStory) -> Answer:
    workloads = story.workloads
    if not story.was_asked_about or story.live_pods or not workloads or any(each.wanted_pods for each in workloads):
        return None
    workload = workloads[0]
    ref = story.stories.family_of(workload).owner.ref if workload.kind == "ReplicaSet" else workload.ref
    scale = story.stories.facts.origin.kubectl("scale", ref, "--replicas=1", namespace=workload.namespace)
    is_daemon = workload.kind == "DaemonSet"
    remedy = (
        Remedy("make its nodeSelector match a node")
        if is_daemon
        else Remedy("scale it up, if it is not off on purpose", commands=(scale,), stops_harm=True)
    )
    return Supported(
        f"{ref} is scaled to zero",
        "confirmed",
        (
            link(
                "the workload behind the Service wants no pods",
                Evidence(f"{workload.ref} wants 0 replicas, and its template has {story.selector}", "spec"),
            ),
        ),
        (remedy,),
    )
