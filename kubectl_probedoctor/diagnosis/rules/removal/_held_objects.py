"""What keeps an object other than a pod after it was deleted."""

from collections.abc import Iterator

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Edge, Remedy, Supported, link
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kinds import SECRET, built_in_named, kinds_named, shape_of
from kubectl_probedoctor.kube.objects.api_service import APIService
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.namespace import Namespace
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.storage import PersistentVolume, PersistentVolumeClaim
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.claims import ClaimState
from kubectl_probedoctor.state.owners import top_owner
from kubectl_probedoctor.state.runs import quote

# A controller's clean-up takes seconds, unless it waits for a cloud, or for pods to stop.
_TIME_TO_CLEAN_UP = 120
# kubernetes/kubernetes pkg/controller/namespace/deletion/status_condition_utils.go.
_REMAINING = regex(r"([a-z0-9.-]+?)\.? has \d+ resource instances")
_UNDISCOVERED = regex(r"([a-z0-9.-]+)/(v\w+): ")


def held_by_a_finalizer(found: KubeObject | None, facts: Facts) -> Answer:
    if found is None or not found.metadata.finalizers or not (overdue := _overdue(found, facts)):
        return None
    ref, holders = found.ref, listed(f"`{each}`" for each in found.metadata.finalizers)
    evidence = [overdue, Evidence(f"it still has the finalizer {holders}", "metadata")]
    if users := list(_users(found, facts)):
        names = listed(each.ref for each in users)
        return Supported(
            f"{ref} is stuck terminating: {names} still needs it",
            "confirmed",
            (link(f"it is kept until {names} has gone", *evidence),),
            (Remedy(f"delete {names}, if {ref} is really meant to go; leave the finalizer alone"),),
            caused_by=tuple(Edge(each) for each in users if each.metadata.deletion_timestamp),
        )
    warnings = [quote(each) for each in facts.events_about(ref) if each.type == "Warning"]
    return Supported(
        f"{ref} is stuck terminating: the finalizer {holders} holds it",
        "confirmed",
        (link(f"a finalizer keeps {ref}", *evidence, *warnings[-1:]),),
        (
            Remedy(f"restore the controller behind {holders}, so that it can clean up"),
            Remedy("if that controller is gone for good, remove the finalizer, and clean up by hand what it guarded"),
        ),
        group_key=holders,
    )


def held_by_its_content(namespace: Namespace, facts: Facts) -> Answer:
    """Its conditions are bad when True, and name kinds and finalizers, never an object."""
    troubles = [each for each in namespace.status.conditions if each.holds]
    if not troubles or not (overdue := _overdue(namespace, facts)):
        return held_by_a_finalizer(namespace, facts)
    told = " ".join(each.message for each in troubles)
    names = (f"{version}.{group}" for group, version in _UNDISCOVERED.findall(told))
    apis = [api for name in names if (api := facts.get(APIService, "", name))]
    content = [each for typed in _REMAINING.findall(told) for each in _content(typed, namespace.name, facts)]
    is_blind = namespace.status.holds("NamespaceDeletionDiscoveryFailure")
    quoted = (Evidence(f'"{each.message}"', f"status of {namespace.ref}") for each in troubles)
    return Supported(
        f"{namespace.ref} is stuck terminating: " + ("an API does not answer" if is_blind else "objects remain in it"),
        "confirmed",
        (link(f"{namespace.ref} goes only once it is known to be empty", *quoted, overdue),),
        (Remedy("restore or delete the APIService that it names" if is_blind else "let the objects that it names go"),),
        caused_by=tuple(map(Edge, (*apis, *content[:10]))),
    )


def _overdue(found: KubeObject, facts: Facts) -> Evidence | None:
    waited = seconds_between(found.metadata.deletion_timestamp, facts.now) or 0
    return Evidence(f"it was deleted {format_duration(waited)} ago", "metadata") if waited > _TIME_TO_CLEAN_UP else None


def _users(found: KubeObject, facts: Facts) -> Iterator[KubeObject]:
    """Those for whose sake one of Kubernetes' own finalizers keeps it."""
    finalizers = found.metadata.finalizers
    if isinstance(found, PersistentVolumeClaim) and "kubernetes.io/pvc-protection" in finalizers:
        yield from (pod for pod in ClaimState(facts, found).users if pod.spec.node_name)
    if isinstance(found, PersistentVolume) and found.status.phase == "Bound" and (held := found.spec.claim_ref):
        yield from filter(None, [facts.get(PersistentVolumeClaim, held.namespace, held.name)])
    if "foregroundDeletion" in finalizers and found.namespace:
        owned = (pod for pod in facts.select(Pod, found.namespace) if pod.controller and pod.is_deleted)
        yield from (pod for pod in owned if top_owner(pod, facts) == found.ref)


def _content(typed: str, namespace: str, facts: Facts) -> list[KubeObject]:
    known = built_in_named(typed)
    kinds = [known] if known else kinds_named(typed, facts.served_kinds())
    readable = (kind for kind in kinds if kind != SECRET and not kind.by_name_only)
    return [each for kind in readable for each in facts.select(shape_of(kind), namespace)]
