"""A volume cannot be bound, attached, mounted or enlarged.

## Evidence
A claim is Pending: its class does not exist, its provisioner fails or is silent, or no free volume fits. The scheduler
says that the volume is where the pod cannot run, or that another pod holds it. Or the kubelet reports `FailedMount` or
`FailedAttachVolume`. A claim whose class waits for its first pod is Pending by design.

## Remedy
Create the class or the volume, or restore the provisioner. Where an old pod holds the volume, use the `Recreate`
strategy.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange
from kubectl_probedoctor.diagnosis.remedies.patches import kubectl
from kubectl_probedoctor.diagnosis.rules._may_clear import TIME_TO_PROVISION, TIME_TO_RETRY
from kubectl_probedoctor.diagnosis.rules.cannot_start._unbound_claim import why_unbound
from kubectl_probedoctor.diagnosis.subjects.storage import VolumeSubject
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.storage import PersistentVolume, PersistentVolumeClaim
from kubectl_probedoctor.kube.objects.workload import Deployment
from kubectl_probedoctor.kube.selectors import selector_text
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.claims import TIME_TO_MAKE_A_VOLUME, ClaimState
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.provisioning import TIME_TO_ANSWER
from kubectl_probedoctor.state.runs import quote

# kubernetes/kubernetes pkg/scheduler/framework/plugins: volumebinding, volumezone and volumerestrictions.
_CLAIM = regex(
    r'persistentvolumeclaim "[^"]*"[\w ]*|unbound immediate PersistentVolumeClaims'
    r"|didn't find available persistent volumes to bind|binding volumes|not have enough free storage",
    re.I,
)
_ELSEWHERE = regex(r"volume node affinity conflict|PersistentVolume's node affinity|no available volume zone")
_FULL_NODE = regex(r"Insufficient|Too many pods")
_MOUNT_TROUBLES = ("FailedMount", "FailedAttachVolume", "FailedMapVolume", "VolumePermissionChangeInProgress")
# pkg/controller/volume/attachdetach/reconciler/reconciler.go, in its old and its new words.
_HELD = regex(r"Multi-Attach|Waiting for detach")
# pkg/volume, and staging/src/k8s.io/mount-utils, which passes on the words of mount(8).
_MOUNT_FAULTS = (
    (r"hostPath type check failed", "its hostPath is not on the node", "create the path, or correct its type"),
    (r'path "[^"]*" does not exist', "its volume's path is not on the node", "create the path on the node"),
    (
        r"not found in the list of registered CSI drivers|does not contain driver",
        "its volume's CSI driver does not run on the node",
        "start the driver's node plugin there",
    ),
    (r"access denied by server", "the file server refuses the node", "allow the node in the server's exports"),
    (
        r"wrong fs type|fsck|bad option",
        "its volume's file system cannot be mounted",
        "check the file system, and the node's mount helpers",
    ),
    (
        r"mount\.\w+: .*(timed out|refused|No route|resolve)",
        "the file server cannot be reached",
        "restore the server, or the way to it",
    ),
)
# A volume that moves between nodes, or whose driver has just started, fails its first few tries.
_TIME_TO_MOUNT, _MOUNT_TRIES = 60, 4
_VOLUME = regex(r'for volume "([^"]*)"')
# opencontainers/runc libcontainer/rootfs_linux.go; containers/crun src/libcrun/linux.c; pkg/kubelet/kubelet_pods.go.
_MOUNT_AT_START = regex(r"error mounting|mount `[^`]*` to `|failed to (prepare|create) subPath")


def check_claim(state: ClaimState) -> Answer:
    claim = state.claim
    if claim.status.phase == "Bound":
        return _not_enlarged(state)
    if not claim.status.phase or claim.metadata.deletion_timestamp or not (unbound := why_unbound(state)):
        return None
    return Supported(
        f"{claim.ref} has no volume: {unbound.why}",
        unbound.confidence,
        (link(f"{claim.ref} cannot be bound", *unbound.evidence),),
        (Remedy(unbound.remedy, commands=(unbound.command,) if unbound.command else ()),),
        about=claim.ref,
        group_key=unbound.why if "`" in unbound.why and "fails" not in unbound.why else "",
        may_clear=state.age < TIME_TO_PROVISION,
    )


def check_volume(subject: VolumeSubject) -> Answer:
    status = subject.object.status
    if status.phase != "Failed":
        return None
    return Supported(
        f"{subject.ref} has failed: it could not be cleaned up after its claim was deleted",
        "confirmed",
        (link("the volume cannot be reclaimed", Evidence(f'its phase is Failed: "{status.message}"', "volume")),),
        (Remedy("if its data is not needed, delete the disk by hand, and then the volume"),),
    )


def check_pod(state: PodState) -> Answer:
    if state.has_left:
        return None
    return _not_mounted(state) if state.node_name else _not_bound(state)


def check_container(container: ContainerState) -> Answer:
    observed = container.failed_exit or container.blocked
    if observed is None or container.self_exit or not _MOUNT_AT_START.search(observed.message):
        return None
    quoted = Evidence(f'{observed.reason}: "{observed.message.strip()}"', "pod status")
    remedy = Remedy("correct the mountPath or subPath")
    return _unavailable(container.pod_state, "a volume cannot be mounted at its path", remedy, quoted)


def _not_enlarged(state: ClaimState) -> Answer:
    claim = state.claim
    if not state.growth:
        return None
    if not claim.status.conditions:
        return _no_resizer(state)
    errors = [
        Evidence(f'{each.type}: "{each.message}"', "claim")
        for each in claim.status.conditions
        if each.type.endswith("ResizeError")
    ]
    failure = state.last_event("VolumeResizeFailed", "FileSystemResizeRequired")
    if not (errors := errors or ([quote(failure)] if failure and failure.reason == "VolumeResizeFailed" else [])):
        return None
    return Supported(
        f"{claim.ref} cannot grow {state.growth}",
        "confirmed",
        (link("its volume cannot be enlarged", *errors),),
        (Remedy("correct what the error names"),),
    )


def _no_resizer(state: ClaimState) -> Answer:
    """A resizer that takes the claim up sets a condition at once."""
    told = state.last_event("ExternalExpanding", "VolumeResizeFailed")
    if told is None or (state.facts.now - told.first_seen).total_seconds() < TIME_TO_ANSWER:
        return None
    return Supported(
        f"{state.claim.ref} does not grow {state.growth}: no resizer has taken it up",
        "likely",
        (link("its volume is not enlarged", quote(told)),),
        (Remedy("start the resizer of its CSI driver, or copy the data to a larger claim if the driver has none"),),
    )


def _not_bound(state: PodState) -> Answer:
    refusal, claims = state.scheduling_refusal, state.claims
    unbound = [each for each in claims if each.claim.status.phase != "Bound" or each.claim.metadata.deletion_timestamp]
    onward = tuple(Edge(each.claim) for each in unbound)
    phases = [Evidence(f"{each.claim.ref} is {each.claim.status.phase}", "claim") for each in unbound]
    remedy = Remedy("give the claim a StorageClass that can provision it where the pod can run")
    if refusal is None:
        # With `WaitForFirstConsumer`, the scheduler waits minutes for the volume before it says anything.
        if state.age < TIME_TO_MAKE_A_VOLUME or not any(map(check_claim, unbound)):
            return None
        return replace(_unavailable(state, "its volume is not provisioned", remedy, *phases), caused_by=onward)
    if claim := _CLAIM.search(refusal.text):
        if "not found" in claim[0]:
            others = listed(f"`{each.name}`" for each in state.facts.select(PersistentVolumeClaim, state.pod.namespace))
            remedy = Remedy("create the claim, or correct its name" + (f": there is {others}" if others else ""))
        answer = _unavailable(state, f"its volume cannot be bound: {claim[0]}", remedy, refusal, *phases)
        return replace(answer, caused_by=onward)
    if "ReadWriteOncePod" in refusal.text:
        alone = [each for each in claims if "ReadWriteOncePod" in each.claim.spec.access_modes]
        return _held(state, alone or claims, "only one pod may use its volume", refusal)
    # A full node may be the very one beside the volume.
    if _ELSEWHERE.search(refusal.text) and not _FULL_NODE.search(refusal.text):
        return _out_of_reach(state, [each.volume for each in claims if each.volume and each.volume.places], refusal)
    return None


def _out_of_reach(state: PodState, volumes: list[PersistentVolume], refusal: Evidence) -> Supported:
    nodes = state.facts.select(Node)
    beside = [node for node in nodes if volumes and all(each.reaches(node.metadata.labels) for each in volumes)]
    evidence = [refusal, *_places(volumes, state)]
    if beside:
        marks = ("it is down" if node.is_down else "cordoned" if node.spec.unschedulable else "" for node in beside)
        there = listed(f"{node.name} ({mark})" if mark else node.name for node, mark in zip(beside, marks, strict=True))
        evidence.append(Evidence(f"only {there} can reach it", "nodes"))
    if selector := selector_text(state.pod.spec.node_selector):
        evidence.append(Evidence(f"the pod's nodeSelector is {selector}", "pod spec"))
    where = listed(
        dict.fromkeys(v for each in volumes for p in each.places for r in p.match_expressions for v in r.values)
    )
    remedy = (
        f"let the pod run on {listed(node.name for node in beside)}, where its volume is"
        if beside
        else f"bring up a node that the pod may use {f'at {where}' if where else 'where the volume is'}"
    )
    what = f"its volume is {f'at {where}, ' if where else ''}where no node can take the pod"
    answer = _unavailable(state, what, Remedy(remedy), *evidence)
    return replace(answer, caused_by=tuple(map(Edge, beside)) if all(node.is_down for node in beside) else ())


def _places(volumes: list[PersistentVolume], state: PodState) -> Iterator[Evidence]:
    keys: dict[str, None] = {}
    for volume in volumes:
        needs = [need for place in volume.places for need in place.match_expressions]
        keys |= dict.fromkeys(need.key for need in needs)
        where = listed(f"{need.key} {need.operator} {', '.join(need.values)}" for need in needs)
        yield Evidence(f"{volume.ref} needs a node with {where}", "volume")
    for key in keys:
        if values := sorted({each for node in state.facts.select(Node) if (each := node.metadata.labels.get(key))}):
            yield Evidence(f"the nodes have {key} {listed(values)}", "nodes")


def _not_mounted(state: PodState) -> Answer:
    if not state.awaits_creation:
        return None
    events = [each for each in state.events if each.reason in _MOUNT_TROUBLES and not _was_mended(each, state)]
    if not events or state.last_event("Pulling", "FailedCreatePodSandBox"):
        return None
    if state.age < _TIME_TO_MOUNT and sum(each.times for each in events) < _MOUNT_TRIES:
        return None
    # The kubelet's summary of all unmounted volumes says less than the error about one of them.
    event = max(events, key=lambda each: (not each.text.startswith("Unable to attach or mount"), each.last_seen))
    if "failed to sync" in event.text:
        return None
    if event.reason == "VolumePermissionChangeInProgress":
        what = "the kubelet is still changing the owner of its volume's files"
        return _unavailable(state, what, Remedy("set fsGroupChangePolicy to OnRootMismatch"), quote(event))
    if _HELD.search(event.text):
        named = [each for each in state.claims if f'"{each.claim.spec.volume_name}"' in event.text]
        return _held(state, named, "its volume is still attached to another node", quote(event))
    for sign, what, remedy in _MOUNT_FAULTS:
        if re.search(sign, event.text):
            return _unavailable(state, what, Remedy(remedy), quote(event))
    what = f"its volume cannot be {'attached' if event.reason == 'FailedAttachVolume' else 'mounted'}"
    answer = _unavailable(state, what, Remedy("correct what the message names"), quote(event))
    check = Check(
        "see all that was reported, then read the log of the volume's driver", kubectl(state, "describe", state.pod.ref)
    )
    return replace(answer, confidence="likely", check=check)


def _held(state: PodState, claims: list[ClaimState], what: str, told: Evidence) -> Supported:
    """The two pods wait for each other where the holder is the old pod of the same Deployment."""
    users = {pod.name: pod for each in claims for pod in each.users}
    users |= {pod.name: pod for pod in state.workload.pods if pod.name in told.text}
    holders: list[Pod] = [
        pod for pod in users.values() if pod.spec.node_name and not pod.is_finished and pod.name != state.pod.name
    ]
    evidence = [Evidence(f"{pod.ref} on {pod.spec.node_name} uses it", "pods") for pod in holders[:3]]
    workload, found = state.workload, state.workload.object
    siblings = [pod for pod in holders if pod.is_live and any(pod.name == each.name for each in workload.pods)]
    remedy = Remedy(
        f"end {listed(pod.ref for pod in holders) or 'the pod that holds the volume'}, or give each pod its own"
    )
    if isinstance(found, Deployment) and found.wanted_pods > 1 and (siblings or workload.ready_pods):
        remedy = Remedy("run one replica, or give each its own volume in a StatefulSet")
    elif isinstance(found, Deployment) and workload.ready_old_pods:
        body = {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}}
        change = ObjectChange(found, "strategy", body, "the app is down between the old pod and the new", type="merge")
        remedy = Remedy("use the Recreate strategy, so that the old pod lets go of the volume first", (change,))
    claim = f" ({listed(each.claim.ref for each in claims)})" if claims else ""
    answer = _unavailable(state, what + claim, remedy, told, *evidence)
    return replace(answer, caused_by=tuple(Edge(pod) for pod in holders if _is_stranded(pod, state)))


def _is_stranded(holder: Pod, state: PodState) -> bool:
    node = state.facts.get(Node, "", holder.spec.node_name)
    return holder.is_deleted or (node is not None and node.is_down)


def _was_mended(failure: Event, state: PodState) -> bool:
    volume = _VOLUME.search(failure.text) if failure.reason == "FailedAttachVolume" else None
    successes = (each for each in state.events if each.reason == "SuccessfulAttachVolume")
    return volume is not None and any(
        volume[0] in each.text and each.last_seen >= failure.last_seen for each in successes
    )


def _unavailable(state: PodState, what: str, remedy: Remedy, *evidence: Evidence) -> Supported:
    return Supported(
        f"{state.workload.ref} cannot start: {what}",
        "confirmed",
        (link(what, *evidence),),
        (remedy,),
        may_clear=state.age < (TIME_TO_RETRY if "not found" in what else TIME_TO_PROVISION),
    )


CAUSE = Cause(
    __name__,
    Tier.CANNOT_START,
    (
        on(PodState, check_pod),
        on(ContainerState, check_container),
        on(ClaimState, check_claim),
        on(VolumeSubject, check_volume),
    ),
    outranks=("image-pull-failed",),
)
