"""The autoscaler names a workload that does not exist, or that cannot be scaled.

## Evidence
`AbleToScale` is False, with the reason `FailedGetScale`, or for minutes with `FailedUpdateScale`.

## Remedy
Correct the kind, `apiVersion` or name in `scaleTargetRef`. If the workload was removed, delete the autoscaler.
"""

import difflib

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import FIX_WHAT_IS_QUOTED
from kubectl_probedoctor.diagnosis.rules._may_clear import TIME_TO_RETRY
from kubectl_probedoctor.diagnosis.subjects.autoscaler import AutoscalerSubject
from kubectl_probedoctor.kube.objects.base import Condition
from kubectl_probedoctor.kube.objects.workload import Deployment, StatefulSet
from kubectl_probedoctor.report.contract import Evidence

# kubernetes/kubernetes pkg/controller/podautoscaler/horizontal.go passes on the API server's and the mapper's errors.
_MISSING = regex(r"not found|no matches for kind|could not find the requested resource")


def check_autoscaler(subject: AutoscalerSubject) -> Answer:
    failed, facts, target = subject.failed("AbleToScale"), subject.facts, subject.target
    if failed and failed.reason == "FailedUpdateScale":
        return _refused(subject, failed)
    if failed is None or failed.reason != "FailedGetScale":
        return None
    named, is_stated = subject.object.spec.scale_target_ref, bool(_MISSING.search(failed.message))
    workloads = [*facts.select(Deployment, target.namespace), *facts.select(StatefulSet, target.namespace)]
    names = difflib.get_close_matches(target.name, [each.name for each in workloads], cutoff=0.5)
    near = listed(f"{each.ref} ({each.kind.api_version})" for each in workloads if each.name in names)
    spec = Evidence(f"scaleTargetRef is {named.api_version or 'no apiVersion,'} {named.kind} {named.name}", "spec")
    return Supported(
        f"{subject.ref} cannot {'find' if is_stated else 'read the scale of'} {target}",
        "confirmed" if is_stated else "possible",
        (link("it has no workload to scale", subject.quoted(failed), spec),),
        (Remedy(f"correct scaleTargetRef: there is {near}" if near else "correct scaleTargetRef, or delete it"),),
        None
        if is_stated
        else Check("see that it exists", facts.origin.kubectl("get", target, namespace=target.namespace)),
    )


def _refused(subject: AutoscalerSubject, failed: Condition) -> Answer:
    if (seconds_between(failed.last_transition_time, subject.facts.now) or 0) < TIME_TO_RETRY:
        return None
    return Supported(
        f"{subject.ref} cannot change the replicas of {subject.target}",
        "likely",
        (link("the API server does not take the new number", subject.quoted(failed)),),
        (FIX_WHAT_IS_QUOTED,),
    )


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (on(AutoscalerSubject, check_autoscaler),),
    outranks=("autoscaler-no-metrics",),
    blames=Blame.CLUSTER,
)
