"""The app cannot write, because a volume has no space left.

## Evidence
The error that ends the log, or one that keeps coming, is "no space left on device". The path is joined to the volume
under it, and to its size. Where the error names no path, the container's writable volumes are the suspects.
With `--prometheus`, the volume's past picks among them, and a claim that has just filled is a suspect for any crash.

## Remedy
Make the volume larger, or delete what it does not need. A volume can also run out of inodes.
"""

from msgspec.structs import replace

from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange, PodChange
from kubectl_probedoctor.diagnosis.remedies.patches import offer, run_inside
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED, failure_link, stated
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.storage import PersistentVolumeClaim
from kubectl_probedoctor.kube.quantities import format_memory, parse_quantity
from kubectl_probedoctor.logs.problems import Problem
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.inputs import Mount
from kubectl_probedoctor.state.volume_past import VolumePast, volume_past

_TWICE = "twice its size; the log does not show how much the app needs"


def check_container(container: ContainerState) -> Answer:
    fault = container.fault
    if fault is None or fault.problem is not Problem.DISK_FULL:
        is_unexplained = fault is None and container.self_exit and container.pod_state.facts.origin.has_past
        return _filled_before_a_crash(container) if is_unexplained else None
    path = (
        "/dev/shm" if "shared memory" in fault.words else next((each for each in fault.paths if each[0] == "/"), None)
    )
    inputs = container.inputs
    writable = [each for each in inputs.mounts if not (each.sources or each.spec.read_only)]
    # A plain emptyDir is as large as the node's disk, so it is the last to fill.
    bounded = [each for each in writable if each.volume.persistent_volume_claim or _size_of_empty_dir(each)]
    claims = [each for each in bounded if each.volume.persistent_volume_claim]
    suspects = list(filter(None, [inputs.mount_at(path)])) if path else claims or bounded or writable
    suspects = [each for each in suspects if (past := _past_of(container, each)) and past.is_full] or suspects
    failure = failure_link(container, f"`{container.name}` cannot write")
    if len(suspects) == 1:
        size, remedy = _size_and_remedy(container, suspects[0])
        mounted = Evidence(f"{suspects[0].path} is {suspects[0]}{size}", "pod spec")
        measured = past.evidence if (past := _past_of(container, suspects[0])) and past.is_full else None
        full = link(f"the volume at {suspects[0].path} is full", mounted, measured, inferred=not (path or measured))
        return stated(container, f"{container.title} has filled {suspects[0]}{size}", [full, failure], remedy)
    if suspects:
        headline = f"{container.title} has filled one of its volumes: {listed(suspects)}"
        answer = stated(container, headline, [failure], Remedy("make the full volume larger, or delete files from it"))
        return replace(answer, confidence="possible", check=run_inside(container, "see which is full", "df", "-h"))
    if path and path.startswith("/dev/shm"):
        remedy = Remedy("mount an emptyDir with medium Memory at /dev/shm")
        return stated(container, f"{container.title} has filled /dev/shm, which has 64Mi by default", [failure], remedy)
    remedy = Remedy(f"free space on {container.pod_state.node_name}, or give {path or 'what the app writes'} a volume")
    return stated(container, f"{container.title} has no space left in its own file system", [failure], remedy)


def _filled_before_a_crash(container: ContainerState) -> Answer:
    for mount in (each for each in container.inputs.mounts if not each.spec.read_only):
        past, ended = _past_of(container, mount), container.ended_at
        if past and past.filled_at and ended and past.filled_at <= ended.timestamp():
            size, remedy = _size_and_remedy(container, mount)
            full = link(f"the volume at {mount.path} is full", past.evidence)
            crash = link("the app exits, and its log does not say why", container.exit_evidence, inferred=True)
            check = Check("make room on the volume once: the crashes end if it is the cause")
            return Supported(f"{container.title} has filled {mount}{size}", "possible", (full, crash), (remedy,), check)
    return None


def _past_of(container: ContainerState, mount: Mount) -> VolumePast | None:
    source = mount.volume.persistent_volume_claim
    claim = Ref(PersistentVolumeClaim.kind, container.pod.namespace, source.claim_name) if source else None
    return volume_past(container.pod_state.facts, claim) if claim else None


def _size_of_empty_dir(mount: Mount) -> float:
    return (parse_quantity(mount.volume.empty_dir.size_limit) or 0) if mount.volume.empty_dir else 0


def _size_and_remedy(container: ContainerState, mount: Mount) -> tuple[str, Remedy]:
    state, source = container.pod_state, mount.volume.persistent_volume_claim
    if size := _size_of_empty_dir(mount):
        larger = format_memory(2 * size)
        volumes = {"volumes": [{"name": mount.volume.name, "emptyDir": {"sizeLimit": larger}}]}
        change = PodChange(
            state, "sizeLimit", volumes, f"{_TWICE}; with medium Memory it counts against the memory limit", True
        )
        return f" of {format_memory(size)}", offer(
            f"raise its sizeLimit to {larger}, or make the app delete its files", change
        )
    claim = state.facts.get(PersistentVolumeClaim, state.pod.namespace, source.claim_name) if source else None
    size = (parse_quantity(claim.spec.resources.requests.get("storage")) or 0) if claim else 0
    if claim is None or not size:
        return "", Remedy(f"make {mount} larger, or delete files from it")
    larger = format_memory(2 * size)
    body = {"spec": {"resources": {"requests": {"storage": larger}}}}
    expand = ObjectChange(
        claim, "storage", body, f"{_TWICE}; its StorageClass must allow expansion, and it cannot shrink again", True
    )
    return f" of {format_memory(size)}", offer(f"expand {claim.ref} to {larger}, or delete files from it", expand)


CAUSE = Cause(__name__, Tier.STATED_BY_APP, (on(ContainerState, check_container),), explains=EXPLAINED, refines=REFINED)
