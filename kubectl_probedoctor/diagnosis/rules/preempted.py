"""The pod was removed to make room for one of higher priority.

## Evidence
A `Preempted` or `Preempting` event, or the `DisruptionTarget` condition with the scheduler as its reason. The pod is
deleted, so its replacement shows no trace of it.

## Remedy
Give the workload a higher PriorityClass, or add capacity so that both fit.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote, quote_status

FAMILY = "Removal"


def check_pod(story: PodStory) -> Answer:
    event, disruption, status = story.last_event("Preempted", "Preempting"), story.disruption, story.pod.status
    if event and story.has_left:
        said = quote(event)
    elif disruption and disruption.reason.startswith("PreemptionBy"):
        said = quote_status(disruption)
    elif status.reason == "Preempting":
        said = Evidence(f'"{status.message}"', "pod status")
    else:
        return None
    winner = next(
        (pod for pod in story.facts.pods_on(story.node_name) if pod.metadata.uid and pod.metadata.uid in said.text),
        None,
    )
    return Supported(
        f"the pod was preempted by {winner.ref if winner else 'one of higher priority'}",
        "confirmed",
        (
            link(
                "a pod of higher priority needed its room",
                said,
                Evidence(f"{winner.ref} in {winner.namespace} has priority {winner.spec.priority}", "pod spec")
                if winner
                else None,
            ),
        ),
        (Remedy("give the workload a higher PriorityClass, or add capacity"),),
        may_clear=True,
    )
