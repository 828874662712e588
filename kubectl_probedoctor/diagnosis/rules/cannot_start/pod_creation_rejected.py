"""The workload's pods are refused, so there is no pod to look at.

## Evidence
The newest `FailedCreate` event, or a `ReplicaFailure` condition, has the refusal: a LimitRange or a quota that wants
another shape of pod, Pod Security, a webhook or a policy that denies it, or a missing service account. A kubelet can
refuse a pod too. A quota that is used up is `quota-exhausted`, and a webhook that is down is `webhook-unavailable`.

## Remedy
Meet the policy that the message names, or change it.
"""

import re

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.kube.objects.limit_range import LimitRange
from kubectl_probedoctor.kube.objects.webhook import CONFIGURATIONS
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.refusal import Refusal
from kubectl_probedoctor.state.runs import quote, quote_status
from kubectl_probedoctor.state.workload import WorkloadState

# The sign, who refuses, and the remedy. `{0}` is the sign's group.
_REFUSERS = (
    # apiserver/pkg/admission/plugin/webhook/errors/statuserror.go
    (r'admission webhook "([^"]+)" denied', "webhook {0} denies them", "meet the rule that webhook {0} names"),
    # apiserver/pkg/admission/plugin/policy/validating/dispatcher.go
    (r"ValidatingAdmissionPolicy '([^']+)'", "the admission policy {0} denies them", "meet the rule that {0} names"),
    # kubernetes/pkg/quota/v1/evaluator/core/pods.go
    (
        r'failed quota: (\S+): must specify ([^"]+)',
        "resourcequota/{0} demands requests or limits that they lack",
        "set {1}",
    ),
    # pod-security-admission/admission/admission.go
    (r'violates PodSecurity "([^"]+)"', "they violate Pod Security {0}", "set the fields that the refusal names"),
    # openshift/apiserver-library-go pkg/securitycontextconstraints/sccadmission
    (
        r"security context constraint",
        "no security context constraint allows them",
        "meet a security context constraint, or grant the service account one that fits",
    ),
    # kubernetes/plugin/pkg/admission: serviceaccount, priority and runtimeclass
    (
        r'serviceaccount "([^"]+)" not found',
        "there is no service account {0}",
        "create the service account {0}, or correct its name",
    ),
    (
        r"no PriorityClass with name (\S+)",
        "there is no PriorityClass {0}",
        "create the PriorityClass {0}, or correct its name",
    ),
    (
        r'RuntimeClass "([^"]+)" not found',
        "there is no RuntimeClass {0}",
        "create the RuntimeClass {0}, or correct its name",
    ),
    # apimachinery/pkg/api/errors/errors.go
    (r'" is invalid: ', "their spec is invalid", "correct the field that the refusal names"),
)
# kubernetes/plugin/pkg/admission/limitranger/admission.go
_OUT_OF_RANGE = regex(
    r"(?P<bound>minimum|maximum) (?P<resource>\S+) usage per|(?P<ratio>\S+) max limit to request ratio"
)
# kubernetes/pkg/apis/core/validation. A template with this fault is itself refused, so the limit is a default.
_ABOVE_DEFAULT = regex(r"must be less than or equal to (\S+) limit")
# kubernetes/pkg/kubelet/kubelet.go puts this before any reason.
_REJECTED_BY_KUBELET = regex(r"Pod was rejected: ")
_REFUSED_BY_KUBELET = (
    "UnexpectedAdmissionError",
    "SysctlForbidden",
    "AppArmor",
    "TopologyAffinityError",
    "PodOSNotSupported",
)


def check_workload(workload: WorkloadState) -> Answer:
    refusal = workload.refusal
    if refusal is None:
        return None
    if answer := _by_limit_range(refusal):
        return answer
    for sign, reason, remedy in _REFUSERS:
        if found := re.search(sign, refusal.text):
            return _refused(
                refusal, reason.format(*found.groups()), remedy.format(*found.groups()), *_webhooks(refusal)
            )
    return Supported(
        f"{refusal.what} are refused",
        "likely",
        (refusal.link,),
        (Remedy("fix what the refusal names"),),
        Check("create such a pod with `--dry-run=server`, to see whether it is still refused, and by what"),
    )


def check_pod(state: PodState) -> Answer:
    status = state.pod.status
    is_for_lack_of_room = status.reason.startswith("OutOf") or status.reason in ("Evicted", "NodeAffinity", "NodePorts")
    is_rejected = bool(_REJECTED_BY_KUBELET.match(status.message)) and not is_for_lack_of_room
    if not (is_rejected or status.reason in _REFUSED_BY_KUBELET) or "shutting down" in status.message:
        return None
    quoted = quote_status(status)
    if status.reason != "UnexpectedAdmissionError":
        return Supported(
            f"the kubelet of {state.node_name} refuses the pods of {state.workload.ref}: {status.reason}",
            "confirmed",
            (link("the node does not allow what the pod asks for", quoted),),
            (Remedy("take what the kubelet names out of the pod template, or run it on nodes that allow it"),),
        )
    return Supported(
        f"the kubelet of {state.node_name} refused the pod",
        "confirmed",
        (link("the node could not give it what it asks for", quoted, *map(quote, state.node.events("Rebooted")[-1:])),),
        (Remedy("create the pod again once the node's device plugins are up, as they are not just after a reboot"),),
        about=state.node.ref,
    )


def _by_limit_range(refusal: Refusal) -> Supported | None:
    """No refusal names the LimitRange."""
    if found := _OUT_OF_RANGE.search(refusal.text):
        resource = found["resource"] or found["ratio"].strip('["')
        field = found["bound"][:3] if found["bound"] else "max_limit_request_ratio"
        bound, remedy = found["bound"] or "ratio", f"bring the {resource} within"
    elif found := _ABOVE_DEFAULT.search(refusal.text):
        resource, field, bound, remedy = found[1], "default", "default limit", f"set a {found[1]} limit, in place of"
    else:
        return None
    ranges = refusal.workload.facts.select(LimitRange, refusal.workload.ref.namespace)
    bounds = [(each, item) for each in ranges for item in each.spec.limits if resource in getattr(item, field)]
    whose = listed(dict.fromkeys(each.ref for each, _ in bounds)) or "the namespace's LimitRange"
    evidence = (
        Evidence(f"{each.ref} has a {bound} of {getattr(item, field)[resource]} for {resource} per {item.type}", "spec")
        for each, item in bounds
    )
    reason = f"their {resource} does not fit the {bound} of {whose}"
    return _refused(refusal, reason, f"{remedy} the {bound} of {whose}, or change that", *evidence)


def _webhooks(refusal: Refusal) -> list[Evidence]:
    """No refusal names the webhook's configuration."""
    shapes = CONFIGURATIONS if "admission webhook" in refusal.text else ()
    webhooks = (
        (each, hook) for shape in shapes for each in refusal.workload.facts.select(shape) for hook in each.webhooks
    )
    return [
        Evidence(f"{each.ref} has {hook.summary}", "spec")
        for each, hook in webhooks
        if f'"{hook.name}"' in refusal.text
    ]


def _refused(refusal: Refusal, reason: str, remedy: str, *policies: Evidence) -> Supported:
    policy = (link("a rule applies to them", *policies),) if policies else ()
    headline = f"{refusal.what} are refused: {reason}"
    return Supported(headline, "confirmed", (*policy, refusal.link), (Remedy(remedy),), proof=refusal.proof)


CAUSE = Cause(__name__, Tier.STATED_BY_CLUSTER, (on(WorkloadState, check_workload), on(PodState, check_pod)))
