"""Puts together a pod that no longer exists, from its events and its owner."""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import BulkMetadata, OwnerReference
from kubectl_probedoctor.kube.objects.pod import Pod, PodSpec
from kubectl_probedoctor.kube.objects.workload import DaemonSet, Job, ReplicaSet, StatefulSet, Workload

_GENERATED_SUFFIX = regex(r"[bcdfghjklmnpqrstvwxz2456789]{5}")
_ASSIGNED = regex(r"Successfully assigned \S+ to (\S+)")
_OWNER_SHAPES: tuple[type[Workload], ...] = (ReplicaSet, Job, DaemonSet, StatefulSet)


def _owner_name_in(pod_name: str) -> str:
    return pod_name.rpartition("-")[0]


def gone_pod(namespace: str, name: str, facts: Facts) -> Pod | None:
    """None if nothing shows that such a pod ever was."""
    events = facts.events_about(Ref(Pod.kind, namespace, name))
    uid = next((event.about.uid for event in reversed(events) if event.about.uid), "")
    events = [event for event in events if event.about.uid in ("", uid)]
    owner = _owner(namespace, name, facts)
    if not events and (owner is None or isinstance(owner, StatefulSet) or _is_a_typo(name, owner, facts)):
        return None
    assigned = (match[1] for event in events if (match := _ASSIGNED.match(event.text)))
    node = next(assigned, "") or next((event.source.host for event in events if event.source.host), "")
    sibling = next(
        (pod for pod in facts.seen(Pod, namespace) if pod.controller and pod.controller.name == _owner_name_in(name)),
        None,
    )
    references: tuple[OwnerReference, ...] = (
        (OwnerReference(owner.kind.name, owner.name, controller=True),) if owner else ()
    )
    references = references or (sibling.metadata.owner_references if sibling else ())
    created = min((event.first_seen for event in events), default=None)
    metadata = BulkMetadata(name, namespace, uid, creation_timestamp=created, owner_references=references)
    return Pod(metadata, PodSpec(node_name=node))


def _owner(namespace: str, name: str, facts: Facts) -> Workload | None:
    suffix = name.rpartition("-")[2]
    for shape in _OWNER_SHAPES:
        fits = suffix.isdigit() if shape is StatefulSet else _GENERATED_SUFFIX.fullmatch(suffix)
        if fits and (owner := facts.get(shape, namespace, _owner_name_in(name))):
            return owner
    return None


def _is_a_typo(name: str, owner: Workload, facts: Facts) -> bool:
    siblings = facts.owned(Pod, owner.ref)
    return any(sum(one != other for one, other in zip(name, pod.name, strict=False)) <= 2 for pod in siblings)
