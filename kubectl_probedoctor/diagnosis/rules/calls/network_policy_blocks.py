"""A NetworkPolicy drops a call that the app needs.

## Evidence
The log shows a call that timed out, or a DNS server that did not answer, and by their specification the policies allow
that call to none of its Ready targets: out of the caller, or into the target. A policy sees the pod's port, not the
Service's, and DNS needs UDP. No policy is blamed for a refused connection, nor where no call fails.
Whether the network plugin enforces policies cannot be read, nor are its own kinds of policy.

## Remedy
Add the rule that is missing. Policies add up, so it may go into any policy that selects the pod.
"""

from collections.abc import Iterator

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange
from kubectl_probedoctor.diagnosis.rules._symptoms import FAILING_PROBE, STUCK_INIT
from kubectl_probedoctor.diagnosis.rules.calls._policy_rules import nearest_policy, patch_allowing, what_it_allows, who
from kubectl_probedoctor.kube.policy_evaluation import Denial
from kubectl_probedoctor.logs.calls import CallFailure
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.failed_call import FailedCall
from kubectl_probedoctor.state.flows import Caller, Way

_LIKE_A_DROP = (CallFailure.TIMED_OUT, CallFailure.NO_ROUTE, CallFailure.UNREACHABLE)
_LIKE_A_DROPPED_QUERY = (CallFailure.RESOLVER_SILENT, CallFailure.UNRESOLVED)


def check_container(container: ContainerState) -> Answer:
    call = container.failed_call
    if call is None or container.is_over:
        return None
    caller, evaluated = Caller(container.pod_state.cluster, container.pod), []
    for way in filter(None, _ways(caller, call)):
        if denials := caller.denials(way):
            return _blocked(call, way, denials)
        evaluated.append(way)
    if evaluated and caller.has_read_policies(evaluated[-1]):
        return Refuted(f"no NetworkPolicy denies the way to {evaluated[-1].to}")
    return None


def _ways(caller: Caller, call: FailedCall) -> Iterator[Way | None]:
    """In the order of the call's steps. A timeout that shows no IP may be that of the lookup."""
    addresses = [call.address] if call.address else list(dict.fromkeys(each for _, each in call.candidates))
    if call.how in _LIKE_A_DROPPED_QUERY:
        yield caller.way_to_dns()
    elif call.how in _LIKE_A_DROP:
        yield from map(caller.way_to, addresses)
        if call.logged is None and any(not each.is_ip for each in addresses):
            yield caller.way_to_dns()


def _blocked(call: FailedCall, way: Way, denials: list[Denial]) -> Supported:
    container, flow = call.container, denials[0].flow
    policy, is_dns = nearest_policy(denials[0]), flow.protocol == "UDP"
    elsewhere = policy.ref.place_seen_from(container.pod.namespace)
    links = [_lacking_rule(each) for each in denials]
    called = call.address if call.address and not is_dns else way.to
    origin = (
        Evidence(f"{call.setting.name} holds the address", "pod spec") if call.setting and not call.logged else None
    )
    is_guess = way.is_assumed or not (is_dns or call.address)
    return Supported(
        f"{policy.ref}{elsewhere} blocks {container.title} from reaching {way.to}",
        "possible" if is_guess else "likely",
        (
            *links,
            link(f"`{container.name}` gets no answer from {called}", call.evidence, origin, about=container.pod.ref),
        ),
        tuple(_remedy(each, way, its) for each, its in zip(denials, links, strict=True)),
        Check(f"try {way.to} from this pod, and from one that no policy selects") if is_guess else None,
        about=policy.ref,
    )


def _lacking_rule(denial: Denial) -> Link:
    flow, policy = denial.flow, nearest_policy(denial)
    policies = sorted(denial.policies, key=lambda each: each is not policy)
    allowed = (Evidence(what_it_allows(each, denial), f"spec of {each.ref}") for each in policies)
    return link(f"no rule allows {_traffic(denial)} on {flow.port}/{flow.protocol}", *allowed, about=policy.ref)


def _traffic(denial: Denial) -> str:
    return (
        f"ingress from {who(denial.flow.source)}"
        if denial.direction == "Ingress"
        else f"egress to {who(denial.flow.destination)}"
    )


def _remedy(denial: Denial, way: Way, breaks: Link) -> Remedy:
    flow, policy = denial.flow, nearest_policy(denial)
    patch = patch_allowing(policy, denial, also_tcp=flow.protocol == "UDP")
    basis = "the rule holds for every pod that the policy selects"
    changes = (ObjectChange(policy, denial.direction, patch, basis, way.is_assumed, "json"),) if patch else ()
    summary = f"allow {_traffic(denial)} on {flow.port}/{flow.protocol}, if the call is meant to pass"
    return Remedy(summary, changes, breaks=(breaks,), about=policy.ref)


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_APP,
    (on(ContainerState, check_container),),
    outranks=("dependency-unreachable", "dns-failure"),
    explains=FAILING_PROBE + STUCK_INIT,
    blames=Blame.CLUSTER,
    compare_across_nodes=False,
    refines=("dependency-unreachable", "app-crash"),
)
