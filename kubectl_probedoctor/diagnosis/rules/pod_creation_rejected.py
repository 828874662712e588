"""The workload's pods are refused, so there is no pod to look at.

## Evidence
A `ReplicaFailure` condition or a `FailedCreate` event, which carries the refusal: a quota, a LimitRange, Pod Security,
a webhook or a missing service account. A kubelet can refuse a pod too.

## Remedy
Meet the policy that the message names, or change it.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.objects.workload import Job, ReplicaSet, Workload
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.runs import quote, quote_status

FAMILY = "Cannot start"
_REMEDIES = (
    ("exceeded quota", "raise the quota, or lower the pods' requests"),
    ("failed quota", "give every container the requests and limits that the quota demands"),
    ("PodSecurity", "meet the namespace's Pod Security level"),
    ("security context constraint", "meet a security context constraint, or grant the service account one that fits"),
    ("serviceaccount", "create the service account, or correct its name"),
    ("webhook", "meet the webhook's policy, or restore the webhook"),
    ("", "change the pod template so that it is accepted"),
)
_REFUSED_BY_KUBELET = (
    "UnexpectedAdmissionError",
    "SysctlForbidden",
    "AppArmor",
    "TopologyAffinityError",
    "PodOSNotSupported",
)


def check_workload(family: Family) -> Answer:
    workload = family.workload
    if workload is None:
        return None
    creators = [workload, *family.facts.owned(ReplicaSet, workload.namespace, workload.kind, workload.name)]
    creators = [each for each in creators if each is workload or each.name == family.current_revision]
    for creator in creators:
        if (
            (failure := creator.status.condition("ReplicaFailure"))
            and failure.holds
            and failure.reason != "FailedDelete"
        ):
            return _rejected(family.owner.ref, Evidence(f'"{failure.message}"', f"status of {creator.ref}"))
    if not _lacks_pods(family, workload):
        return None
    for creator in creators:
        events = family.facts.events_about(creator.kind, creator.namespace, creator.name)
        attempts = [each for each in events if each.reason in ("FailedCreate", "SuccessfulCreate")]
        refusals = [
            each for each in attempts if each.reason == "FailedCreate" and each.last_seen >= attempts[-1].last_seen
        ]
        if refusals:
            return _rejected(family.owner.ref, quote(refusals[-1]))
    return None


def check_pod(story: PodStory) -> Answer:
    status = story.pod.status
    if status.reason not in _REFUSED_BY_KUBELET:
        return None
    said = quote_status(status)
    if status.reason != "UnexpectedAdmissionError":
        return _rejected(story.family.owner.ref, said)
    return Supported(
        f"the kubelet of {story.node_name} refused the pod",
        "confirmed",
        (link("the node could not give it what it asks for", said, *map(quote, story.host.events("Rebooted")[-1:])),),
        (Remedy("create the pod again once the node's device plugins are up, as they are not just after a reboot"),),
        culprit=story.node_name,
    )


def _lacks_pods(family: Family, workload: Workload) -> bool:
    if isinstance(workload, Job):
        return not family.pods and not workload.status.holds("Complete")
    return sum(not pod.is_finished for pod in family.pods) < workload.wanted_pods


def _rejected(ref: str, said: Evidence) -> Supported:
    return Supported(
        f"the pods of {ref} are refused",
        "confirmed",
        (link("each attempt to create a pod is refused", said),),
        (Remedy(next(remedy for sign, remedy in _REMEDIES if sign in said.text)),),
    )
