"""A ResourceQuota has no room for what a workload tries to create.

## Evidence
The newest refusal says `exceeded quota`, with what was asked for, what is used, and the limit. It can be a pod that is
refused, a StatefulSet's claim, or a CronJob's Job. A full quota that refuses nothing may be on purpose, so `scan` does
not raise it.

## Remedy
Raise the quota, or ask for less. A rolling update needs room for its extra pods too.
"""

import math

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange
from kubectl_probedoctor.diagnosis.remedies.patches import offer
from kubectl_probedoctor.diagnosis.subjects.quota import QuotaSubject
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.quota import ResourceQuota
from kubectl_probedoctor.kube.quantities import MEBIBYTE, format_cpu, format_memory, parse_quantity
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.workload import WorkloadState

# apiserver/pkg/admission/plugin/resourcequota/controller.go
_EXCEEDED = regex(r'exceeded quota: ([\w.-]+), requested: (\S+), used: (\S+), limited: ([^\s"\]]+)')


def check_workload(workload: WorkloadState) -> Answer:
    refusal = workload.refusal
    stated = _EXCEEDED.search(refusal.text) if refusal else None
    if refusal is None or stated is None:
        return None
    ref = Ref(ResourceQuota.kind, workload.ref.namespace, stated[1])
    asked, used, hard = (dict(each.partition("=")[::2] for each in part.split(",")) for part in stated.groups()[1:])
    figures = (f"{name}: {used.get(name)} of {hard.get(name)} used, {asked[name]} more asked for" for name in asked)
    evidence = Evidence("; ".join(figures), refusal.evidence.source)
    quota = workload.facts.get(ResourceQuota, ref.namespace, ref.name)
    # The controller waits ever longer between its attempts, up to a quarter of an hour.
    has_room = quota is not None and all(_amount(asked[name]) <= quota.room(name) for name in asked)
    if has_room:
        remedies = [Remedy(f"wait for the next attempt, which can take 15 minutes: {ref} has room now")]
    else:
        lacking = _lacking_pods(workload)
        needed = {name: _written(name, _amount(used.get(name)) + lacking * _amount(asked[name])) for name in asked}
        change = (
            ObjectChange(quota, "hard", {"spec": {"hard": needed}}, f"what is used, and {lacking} more")
            if quota
            else None
        )
        remedies = [
            offer(f"raise {listed(f'{name} to {amount}' for name, amount in needed.items())} in {ref}", change),
            Remedy(f"or free some {listed(asked)} in the namespace, or ask for less", about=workload.ref),
        ]
    return Supported(
        f"{ref} {'had' if has_room else 'has'} too little {listed(asked)} left for {refusal.what}",
        "confirmed",
        (link(f"{ref} has no room", evidence), refusal.link),
        tuple(remedies),
        about=ref,
        may_clear=has_room,
    )


def check_quota(subject: QuotaSubject) -> Answer:
    quota = subject.object
    # A limit of 0 forbids a thing, and is never used up.
    full = [name for name in quota.spec.hard if quota.room(name) <= 0 < _amount(quota.status.used.get(name))]
    if not full:
        return None
    return Supported(
        f"{quota.ref} has no {listed(full)} left",
        "confirmed",
        (link("whatever asks for more will be refused", Evidence(quota.usage(full), f"status of {quota.ref}")),),
        (Remedy(f"raise {listed(full)}, or free some, before the next rollout or scale-up"),),
        about=quota.ref,
        may_be_intended=True,
    )


def _lacking_pods(workload: WorkloadState) -> int:
    wanted = workload.object.wanted_pods if workload.object else 0
    return max(wanted - sum(not pod.is_finished for pod in workload.pods), 1)


def _amount(quantity: str | float | None) -> float:
    return parse_quantity(quantity) or 0


def _written(resource: str, amount: float) -> str:
    if resource.endswith("cpu"):
        return format_cpu(amount)
    is_size = resource.endswith(("memory", "storage")) or "hugepages" in resource
    return format_memory(math.ceil(amount / MEBIBYTE) * MEBIBYTE) if is_size else str(math.ceil(amount))


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (on(WorkloadState, check_workload), on(QuotaSubject, check_quota)),
    outranks=("pod-creation-rejected",),
    blames=Blame.CLUSTER,
    refines=("pod-creation-rejected",),
)
