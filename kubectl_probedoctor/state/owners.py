"""Who owns an object, by what has been read so far. The owner may be of any kind."""

from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.kinds import ref_of
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.custom import ArgoRollout
from kubectl_probedoctor.kube.objects.workload import WORKLOADS, CronJob, Deployment, Job, ReplicaSet

# A ReplicaSet is named after its owner and this hash, so a pod names its workload even where no ReplicaSet was read.
_HASH_LABELS = {
    "pod-template-hash": Deployment.kind,
    "rollouts-pod-template-hash": ArgoRollout.kind,
}
GO_BETWEENS = (ReplicaSet.kind, Job.kind)
"""Kinds that make pods for another workload."""


def direct_owner(owned: KubeObject) -> Ref | None:
    """A static pod's owner is its node, which is no workload."""
    reference = owned.controller
    return None if reference is None or reference.kind == "Node" else ref_of(reference, owned.namespace)


def top_owner(owned: KubeObject, facts: Facts) -> Ref:
    """The object that people edit. An object with no owner is its own."""
    owner = direct_owner(owned)
    if owner is None:
        return owned.ref
    if owner.kind not in GO_BETWEENS:
        return owner
    if between := facts.peek(WORKLOADS[owner.kind], owner.namespace, owner.name):
        above = direct_owner(between)
        return above if above and (owner.kind == ReplicaSet.kind or above.kind == CronJob.kind) else owner
    for label, kind in _HASH_LABELS.items():
        suffix = f"-{owned.metadata.labels.get(label)}"
        if owner.kind == ReplicaSet.kind and owner.name.endswith(suffix):
            return Ref(kind, owner.namespace, owner.name.removesuffix(suffix))
    return owner


def siblings_key(owned: KubeObject) -> tuple[str, str, str]:
    """Equal for the pods of one direct owner. It runs for every pod, so it builds no `Ref`."""
    controller = owned.controller
    if controller is None or controller.kind == "Node":
        return owned.namespace, "Pod", owned.name
    return owned.namespace, controller.kind, controller.name
