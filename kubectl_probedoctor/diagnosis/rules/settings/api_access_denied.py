"""The API server refuses the app, because its service account lacks a right.

## Evidence
The log quotes the API server's "forbidden", with the account, the verb and the resource. Or the app finds no token,
and the pod has `automountServiceAccountToken: false`.

## Remedy
Bind a role that grants that verb on that resource, or run the pod under the account that has it.
"""

import re

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import PodChange
from kubectl_probedoctor.diagnosis.remedies.patches import offer
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED, failure_link, stated
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.logs.problems import Problem
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState

_REFUSAL = regex(
    r"system:serviceaccount:(?P<home>[a-z0-9-]+):(?P<account>[a-z0-9.-]+)\W+cannot (?P<verb>[a-z]+) resource \W+"
    r"(?P<resource>[a-z0-9./-]+)\W+in API group \W+?(?P<group>[a-z0-9.-]*)\W+"
    r"(?:in the namespace \W+(?P<namespace>[a-z0-9-]+)|at the cluster scope)"
)


def check_container(container: ContainerState) -> Answer:
    fault = container.fault
    if fault and fault.problem is Problem.API_TOKEN_MISSING:
        return _no_token(container)
    if fault and fault.problem is Problem.NO_GRANT and container.log:
        # A client may print the API server's answer, and then its own word on the status.
        records = container.log.records
        before = records[: records.index(fault.record)][-1:]
        if answered := next(filter(None, (_REFUSAL.search(each.text) for each in before)), None):
            return _forbidden(container, answered)
    if fault is None or not (fault.problem is Problem.API_FORBIDDEN or _is_a_bare_403(container)):
        return None
    if refusal := _REFUSAL.search(fault.words):
        return _forbidden(container, refusal)
    account = container.pod.spec.service_account_name or "default"
    return stated(
        container,
        f"the API server refuses {container.title}, which runs as serviceaccount/{account}",
        [failure_link(container, "its service account lacks a right")],
        Remedy(f"bind a role with the right for that request to serviceaccount/{account}"),
    )


def _is_a_bare_403(container: ContainerState) -> bool:
    call = container.failed_call if container.problem is Problem.NO_GRANT else None
    return (
        call is not None and call.service is not None and call.service.ref == Ref(Service.kind, "default", "kubernetes")
    )


def _forbidden(container: ContainerState, refusal: re.Match[str]) -> Supported:
    account, verb, namespace = refusal["account"], refusal["verb"], refusal["namespace"] or ""
    plural, slash, part = refusal["resource"].partition("/")
    resource = ".".join(filter(None, (plural, refusal["group"]))) + slash + part
    where, role = (f"in namespace {namespace}", "role") if namespace else ("cluster-wide", "clusterrole")
    # A client that lists goes on to watch.
    verbs = "get,list,watch" if verb in ("list", "watch") else verb
    name, kubectl = f"{account}-{verb}-{plural}", container.pod_state.facts.origin.kubectl
    holder = f"--serviceaccount={refusal['home']}:{account}"
    commands = (
        kubectl("create", role, name, f"--verb={verbs}", f"--resource={resource}", namespace=namespace),
        kubectl("create", f"{role}binding", name, f"--{role}={name}", holder, namespace=namespace),
    )
    lacks = f"serviceaccount/{account} may not {verb} {resource} {where}"
    unnamed = Evidence("the pod names no service account of its own", "pod spec") if account == "default" else None
    remedy = Remedy(f"if it should have that right, grant {verbs} on {resource} {where}", commands=commands)
    answer = stated(
        container, f"{lacks}, which {container.title} needs", [failure_link(container, lacks, unnamed)], remedy
    )
    return replace(answer, group_key=f"{refusal['home']}/{account}", may_clear=container.is_not_yet_a_loop)


def _no_token(container: ContainerState) -> Supported:
    is_pods = container.pod.spec.automount_service_account_token is False
    owner = "the pod" if is_pods else "its service account"
    off = Evidence(f"{owner} has automountServiceAccountToken: false", "pod spec")
    change = PodChange(container.pod_state, "token", {"automountServiceAccountToken": True}, "the app reads the token")
    return stated(
        container,
        f"{container.title} calls the API server, and has no token mounted",
        [link("no token is mounted", off, inferred=not is_pods), failure_link(container, "the app cannot log in")],
        offer("set automountServiceAccountToken to true", change),
    )


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_APP,
    (on(ContainerState, check_container),),
    outranks=("dependency-rejects",),
    explains=EXPLAINED,
    refines=REFINED,
)
