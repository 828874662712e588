"""The pod refers to a Secret, a ConfigMap or a key that does not exist.

## Evidence
`CreateContainerConfigError`, or a `FailedMount` event that says the object is not found. The kubelet reports a
`runAsNonRoot` pod with a root image in the same way. Secrets themselves are never read. Where a Certificate or an
ExternalSecret should have made the Secret, the chain goes on to it.

## Remedy
Create the object in the pod's namespace, or correct the reference. The kubelet retries by itself.
"""

import re
from collections.abc import Iterator

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.relatives import makers_of_secret
from kubectl_probedoctor.state.runs import quote, quote_status

# kubernetes/kubernetes pkg/kubelet/kubelet_pods.go, and pkg/volume: secret, configmap and projected.
_MISSING = regex(
    r'(?<![\w.-])(?P<kind>secret|configmap)s? "(?P<name>[^"]*)" not found'
    r"|couldn't find key (?P<key>\S+) in (?P<holder_kind>\w+) (?:[^/\s]+/)?(?P<holder>\S+)"
    r"|references non-existent \w+ key: (?P<mounted_key>[\w.-]+)",
    re.I,
)
# pkg/volume/csi/csi_util.go: the Secret of a volume's driver can be in any namespace.
_ELSEWHERE = regex(r"failed to find the secret \S+ in the namespace (\S+)")
# pkg/kubelet/kuberuntime/security_context_others.go.
_AS_ROOT = regex(r"has runAsNonRoot and image|runAsUser breaks non-root policy")
# An operator, or the next step of the same deploy, may be about to mend it.
_TIME_TO_APPEAR = 30


def check_container(container: ContainerState) -> Answer:
    blocked = container.blocked
    if blocked is None or blocked.reason != "CreateContainerConfigError":
        return None
    quoted = quote_status(blocked)
    if missing := _MISSING.search(blocked.message):
        return _missing(container.pod_state, missing, quoted)
    if not _AS_ROOT.search(blocked.message):
        return None
    return Supported(
        f"{container.title} must not run as root, and no other user is set",
        "confirmed",
        (link("the kubelet refuses to create the container", quoted),),
        (Remedy("set a numeric runAsUser other than 0"),),
        may_clear=container.pod_state.age < _TIME_TO_APPEAR,
    )


def check_pod(state: PodState) -> Answer:
    # Once an image or a sandbox is tried, the volumes have been mounted.
    if not state.awaits_creation or state.last_event("Pulling", "Pulled", "FailedCreatePodSandBox"):
        return None
    for event in reversed(state.events):
        if event.reason == "FailedMount" and (missing := _MISSING.search(event.text)):
            return _missing(state, missing, quote(event))
    return None


def _missing(state: PodState, missing: re.Match[str], quoted: Evidence) -> Supported:
    what = missing[0]
    is_of_a_secret = missing["kind"] == "secret" or missing["holder_kind"] == "Secret"
    secret = (missing["name"] or missing["holder"]) if is_of_a_secret else None
    namespace = named[1] if (named := _ELSEWHERE.search(quoted.text)) else state.pod.namespace
    makers = makers_of_secret(namespace, secret, state.facts) if secret else []
    made_by = listed(each.ref for each in makers)
    source = Evidence(f"{made_by} should make this Secret", "spec") if makers else None
    return Supported(
        f"{state.workload.ref} needs configuration that is missing: {what}",
        "confirmed",
        (link("the pod refers to configuration that does not exist, so the container is not created", quoted, source),),
        (
            Remedy(f"have {made_by} write it, or correct the reference", about=makers[0].ref)
            if makers
            else Remedy(f"{_how_to_supply(missing, namespace)}, or correct the reference"),
        ),
        group_key=f"{namespace} {what}",
        caused_by=(*map(Edge, makers), *(_failing_writers(state, secret) if secret else ())),
        may_clear=state.age < _TIME_TO_APPEAR,
    )


def _how_to_supply(missing: re.Match[str], namespace: str) -> str:
    if missing["kind"]:
        return f"create {missing['kind'].lower()}/{missing['name']} in namespace {namespace}"
    if missing["key"]:
        return f"add the key `{missing['key']}` to {missing['holder_kind'].lower()}/{missing['holder']}"
    return f"add the key `{missing['mounted_key']}` to the Secret or ConfigMap that the volume mounts"


def _failing_writers(state: PodState, secret: str) -> Iterator[Edge]:
    """A chart may leave its Secret to an init container or a Job, whose log then names it."""
    names_it = re.compile(rf"(?i:secrets?)\W+(?:{state.pod.namespace}/)?{re.escape(secret)}(?![\w-])")
    pods = state.cluster.to_examine(state.facts.select(Pod, state.pod.namespace))
    for other in (state.cluster.of(pod) for pod in pods if pod.restarts or pod.is_finished):
        for each in other.containers:
            sets_up = each.self_exit and (each.is_init or other.workload.is_batch)
            if sets_up and (quoted := each.quote_log(last_match(each.log, names_it))):
                claim = f"`{each.name}` fails before it has written secret/{secret}"
                yield Edge(each, (link(claim, quoted, inferred=True, about=other.pod.ref),))


CAUSE = Cause(
    __name__,
    Tier.CANNOT_START,
    (on(ContainerState, check_container), on(PodState, check_pod)),
    outranks=("volume-unavailable",),
    compare_across_nodes=False,
)
