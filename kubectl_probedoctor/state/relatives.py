"""Finds custom resources, and the objects that one owns, needs or makes."""

from collections.abc import Iterator, Sequence

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Kind, Ref
from kubectl_probedoctor.kube.kinds import kind_of, shape_of
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.custom import CustomResource, Health, Pointer
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.storage import PersistentVolumeClaim
from kubectl_probedoctor.kube.objects.workload import LONG_RUNNING, WORKLOADS, ReplicaSet
from kubectl_probedoctor.state.standing import standing_of

_BUILT_IN_PARTS: tuple[type[KubeObject], ...] = (*WORKLOADS.values(), Pod, PersistentVolumeClaim)
# One operator has a few kinds; a cloud provider's has hundreds, which own nothing.
_MOST_SISTER_KINDS = 12
_NAMED_IN_A_MESSAGE = regex(r"\b([A-Z]\w{1,62})/([a-z0-9-]{1,63})/([a-z0-9][a-z0-9.-]*)")


def custom_kinds(facts: Facts) -> list[Kind]:
    """Those that are served, and that only the general reader knows."""
    added = (kind for kind in facts.served_kinds() if "." in kind.group and not kind.group.endswith(".k8s.io"))
    return [kind for kind in added if issubclass(shape_of(kind), CustomResource)]


def objects_of(kind: Kind, namespace: str | None, facts: Facts) -> Sequence[CustomResource]:
    found = facts.select(shape_of(kind), namespace if kind.namespaced else None)
    return [each for each in found if isinstance(each, CustomResource)]


def parts_of(owner: CustomResource, facts: Facts) -> list[KubeObject]:
    """The built-in objects that it owns, without the ReplicaSets that it has scaled away."""
    if not owner.namespace:
        return []
    parts = (each for shape in _BUILT_IN_PARTS for each in facts.select(shape, owner.namespace) if _owns(owner, each))
    return [each for each in parts if not isinstance(each, ReplicaSet) or each.wanted_pods]


def steps_of(owner: CustomResource, facts: Facts) -> Iterator[CustomResource]:
    """The custom resources that it owns. Earlier attempts are kept as history, so only the newest has a say."""
    sisters = [kind for kind in custom_kinds(facts) if are_sisters(kind, owner.kind) and kind != owner.kind]
    sisters.sort(key=lambda kind: kind.group != owner.kind.group)
    for kind in sisters[:_MOST_SISTER_KINDS] if owner.namespace else ():
        if owned := [each for each in objects_of(kind, owner.namespace, facts) if _owns(owner, each)]:
            newest = max(owned, key=lambda each: each.metadata.creation_timestamp or facts.now)
            yield from (each for each in owned if each is newest or standing_of(each, facts.now).mood == "silent")


def needs_of(found: CustomResource, facts: Facts) -> Iterator[KubeObject]:
    """The issuer, store, source or sister that its spec points at."""
    spec = found.spec
    usual_kinds = [(spec.issuer_ref, "Issuer"), (spec.secret_store_ref, "SecretStore"), (spec.source_ref, "")]
    usual_kinds += [(spec.chart_ref, "")]
    usual_kinds += [(each, found.kind.name) for each in (spec.depends_on if isinstance(spec.depends_on, tuple) else ())]
    for pointer, usual in ((each, usual) for each, usual in usual_kinds if isinstance(each, Pointer)):
        for kind in custom_kinds(facts):
            is_in_group = kind.group == pointer.group if pointer.group else are_sisters(kind, found.kind)
            if is_in_group and kind.name == (pointer.kind or usual):
                # A file does not say which kinds have no namespace.
                place = None if kind.name.startswith("Cluster") else pointer.namespace or found.namespace
                yield from (each for each in objects_of(kind, place, facts) if each.name == pointer.name)


def deployed_by(found: CustomResource, facts: Facts) -> Iterator[KubeObject]:
    """What a deployer applies without owning it: its status lists or names that, or a label points back."""
    listed = found.status.resources if isinstance(found.status.resources, tuple) else ()
    pointers = [each for each in listed if isinstance(each, Pointer) and each.kind.isidentifier()]
    named = (words for each in found.status.conditions for words in _NAMED_IN_A_MESSAGE.findall(each.message))
    for each in (*pointers, *(Pointer("", *words) for words in named)):
        kind, health = kind_of(f"{each.group}/v1", each.kind), each.health
        is_suspect = health.status != "Healthy" if isinstance(health, Health) else kind in WORKLOADS
        if is_suspect and (part := facts.find(Ref(kind, each.namespace, each.name))):
            yield part
    label = f"{found.kind.group}/name"
    for shape in LONG_RUNNING if found.kind.name == "HelmRelease" else ():
        yield from (
            each for each in facts.select(shape, found.namespace) if each.metadata.labels.get(label) == found.name
        )


def are_sisters(one: Kind, other: Kind) -> bool:
    """Of one project: `acme.cert-manager.io` and `cert-manager.io`."""
    return one.group.split(".")[-2:] == other.group.split(".")[-2:]


def makers_of_secret(namespace: str, name: str, facts: Facts) -> list[CustomResource]:
    """By the kind's name, since other kinds have a `secretName` for the Secret that they use."""
    kinds = (kind for kind in custom_kinds(facts) if kind.namespaced and kind.name.endswith(("Secret", "Certificate")))
    return [each for kind in kinds for each in objects_of(kind, namespace, facts) if _secret_made_by(each) == name]


def _secret_made_by(maker: CustomResource) -> object:
    named = (each.name for each in (maker.spec.target, maker.spec.destination) if isinstance(each, Pointer))
    return maker.spec.secret_name or next(named, "") or maker.name


def _owns(owner: KubeObject, owned: KubeObject) -> bool:
    return any((each.kind, each.name) == (owner.kind.name, owner.name) for each in owned.metadata.owner_references)
