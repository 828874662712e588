"""Whether a change bears on a failure: the failing object uses what changed, and the failure began after it.

That alone would blame any harmless edit, so one of three things must tie the two together. See `Tie`.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.changes.failure import Failure
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Tier
from kubectl_probedoctor.diagnosis.subjects.pod import PodSubject
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.kinds import shape_of
from kubectl_probedoctor.kube.objects.autoscaler import HorizontalPodAutoscaler
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.budget import PodDisruptionBudget
from kubectl_probedoctor.kube.objects.config_map import ConfigMap
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod, PodSpec
from kubectl_probedoctor.kube.objects.storage import PersistentVolumeClaim
from kubectl_probedoctor.kube.objects.workload import Workload
from kubectl_probedoctor.state.changes.change import Change, Sort
from kubectl_probedoctor.state.changes.edits import edits_of
from kubectl_probedoctor.state.changes.rollouts import MovedTag, Rollout, latest_rollout, moved_tags, scalings_of
from kubectl_probedoctor.state.changes.sources import changes_of
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.inputs import Inputs
from kubectl_probedoctor.state.onset import started_at, was_looping_at
from kubectl_probedoctor.state.runs import SLACK
from kubectl_probedoctor.state.workload import WorkloadState, revision_of

# What worked for an hour after a change was not broken by it, unless it had yet to read it.
_SOON = timedelta(hours=1)
_SLACK = timedelta(seconds=SLACK)
# Objects that are made within this of each other were deployed together, so none of them changed the others' lot.
_ONE_DEPLOYMENT = timedelta(minutes=2)
# These causes say how the app failed, and not why, so any change to it could be the reason.
_UNEXPLAINED = (Tier.FAILING_PROBE, Tier.BARE_EXIT, Tier.UNKNOWN)
_CODE = (("image",), ("command",), ("args",))
# These fail through what is around them, so an edit counts only if the chain names its field.
_FAIL_UNEDITED = (Node, HorizontalPodAutoscaler, PodDisruptionBudget, PersistentVolumeClaim)


class Tie(IntEnum):
    NONE = 0
    TIMING = 1
    """The cause leaves the reason open, and the failure began soon after."""
    CONTRAST = 2
    """The pods from before the change are Ready, and none from after it is."""
    NAMED = 3
    """The chain names the very thing that changed."""


class Candidate(Struct, frozen=True):
    change: Change
    tie: Tie
    spared: Sequence[Pod] = ()
    """Ready pods that have not taken the change in."""
    detail: Rollout | MovedTag | None = None


def candidates(failure: Failure) -> list[Candidate]:
    """The changes to what the failing object uses, the likeliest first."""
    pod = failure.pod
    own = (_unless_it_failed_before(pod, each) for each in _of_the_pod(failure, pod)) if pod else ()
    found = [*own, *_of_others(failure), *_growth(failure)]
    # A restart only brings in what changed before it.
    return sorted(found, key=lambda each: (each.tie, each.change.sort is not Sort.RESTART, each.change.at))[::-1]


def config_maps_of(spec: PodSpec, workload: WorkloadState) -> list[Ref]:
    containers = spec.init_containers + spec.containers
    inputs = (Inputs(workload.facts, workload.ref.namespace, spec, each) for each in containers)
    return list(dict.fromkeys(ref for each in inputs for ref in each.sources if ref.kind == ConfigMap.kind))


def _of_the_pod(failure: Failure, pod: PodSubject) -> Iterator[Candidate]:
    state, workload = pod.pod_state, pod.pod_state.workload
    has_run = pod.container is not None and bool(pod.container.ended_run_start or pod.container.running_since)
    if workload.is_current(state.pod) and (rollout := latest_rollout(workload)) and (change := rollout.change):
        spared = [each for each in workload.ready_old_pods if revision_of(each) == rollout.old.id]
        contrast = bool(spared) and not state.ready_siblings
        is_live = _is_after(failure, change) and (contrast or _is_soon(failure, change))
        if change.sort is Sort.RESTART and not failure.names(change.terms):
            tie = Tie.CONTRAST if contrast and failure.is_the_pods_own and has_run else Tie.NONE
        else:
            tie = _tie(failure, failure.names(change.terms), contrast and has_run, not state.ready_siblings)
            tie = tie or (Tie.TIMING if has_run and _is_new_code_failing(failure, pod, rollout) else Tie.NONE)
        yield Candidate(change, tie if is_live else Tie.NONE, spared, rollout)
    if pod.container and has_run:
        for moved in moved_tags(workload, state.pod):
            if moved.container == pod.container.name:
                yield Candidate(moved.change, _tie(failure, False, True, False), workload.ready_pods, moved)
        inputs = Inputs(pod.facts, pod.ref.namespace, state.pod.spec, pod.container.spec)
        for ref in inputs.sources:
            if ref.kind == ConfigMap.kind and (found := pod.facts.find(ref)):
                edits = (each for each in edits_of(found) if each.sort is Sort.EDIT)
                yield from (_of_a_setting(failure, pod.container, inputs, each) for each in edits)


def _is_new_code_failing(failure: Failure, pod: PodSubject, rollout: Rollout) -> bool:
    """Another program may need more memory, another right or another setting. A server can be down by itself."""
    container = pod.container
    if container is None or container.failed_call or pod.pod_state.ready_siblings or not failure.is_the_pods_own:
        return False
    return any(each.container == container.name and each.path in _CODE for each in rollout.differences)


def _unless_it_failed_before(pod: PodSubject, candidate: Candidate) -> Candidate:
    """Then the change was an attempt at a cure. With pods from before it still Ready, there is no need to ask."""
    is_open = candidate.tie and not candidate.spared
    has_failed = is_open and was_looping_at(pod.pod_state.workload, candidate.change.at)
    return replace(candidate, tie=Tie.NONE) if has_failed else candidate


def _growth(failure: Failure) -> Iterator[Candidate]:
    """More replicas, where the cluster has no room or no quota for them."""
    has_no_place = all(not each.object.spec.node_name for each in failure.pods)
    if failure.root.cause.tier is Tier.STATED_BY_CLUSTER and failure.began and has_no_place:
        for workload in failure.workloads[:1]:
            for change in scalings_of(workload) if workload.ready_pods else ():
                has_grown = change.replicas is not None and change.replicas[0] < change.replicas[1]
                if has_grown and abs(failure.began - change.at) <= _ONE_DEPLOYMENT and _is_after(failure, change):
                    yield Candidate(change, Tie.CONTRAST)


def _of_a_setting(failure: Failure, container: ContainerState, inputs: Inputs, edit: Change) -> Candidate:
    workload = container.pod_state.workload
    taken = [each for each in (*inputs.variables.values(), *inputs.files.values()) if each.source == edit.ref]
    changed = [each for each in taken if each.key in edit.terms or not edit.terms]
    users = [each for each in workload.ready_pods if edit.ref in config_maps_of(each.spec, workload)]
    spared = [each for each in users if (start := started_at(each)) and start < edit.at]
    settled = {id(each) for user in users for each in workload.settled_pods(revision_of(user))}
    works_with_it = bool(settled - set(map(id, spared)) - {id(each.object) for each in failure.pods})
    # A variable is read once, at the start. A mounted file is updated under the running app.
    read_at = container.ended_run_start if container.failed_exit else container.running_since
    has_read_it = any(each.is_file for each in changed) or bool(changed and read_at and read_at >= edit.at)
    if works_with_it or not has_read_it or not _is_after(failure, edit):
        return Candidate(edit, Tie.NONE, spared)
    call = container.failed_call
    called = [setting for setting, address in inputs.addresses if call and address == call.address]
    named = [each for each in taken if each in called or failure.names((each.key, each.name))]
    if named and not any(each in changed for each in named):
        return Candidate(edit, Tie.NONE, spared)
    # A server that is down is named beside the setting that holds its address, whatever else was edited there.
    is_exact = bool(edit.terms) and not any(each.is_file for each in named)
    is_named = edit.ref in failure.blamed or (bool(named) and (call is None or is_exact))
    return Candidate(edit, _tie(failure, is_named, bool(spared), _is_soon(failure, edit)), spared)


def _tie(failure: Failure, is_named: bool, has_contrast: bool, is_timely: bool) -> Tie:
    if is_named:
        return Tie.NAMED
    if not failure.is_the_pods_own:
        return Tie.NONE
    if has_contrast:
        return Tie.CONTRAST
    return Tie.TIMING if is_timely and failure.root.cause.tier in _UNEXPLAINED else Tie.NONE


def _of_others(failure: Failure) -> Iterator[Candidate]:
    """Of the objects that the chain blames or names, whatever their kind."""
    cluster, pod = failure.cluster, failure.pod
    own = (pod.owner, pod.ref, *config_maps_of(pod.object.spec, pod.pod_state.workload)) if pod else ()
    # A node's victims have many workloads, so only the rule that compares them can tell what they had in common.
    is_a_node = failure.root.cause.blames is Blame.NODE
    for ref in [failure.root.at_fault] if is_a_node else dict.fromkeys((*failure.blamed, *failure.mentioned)):
        found = cluster.facts.peek(shape_of(ref.kind), ref.namespace, ref.name) if ref not in own else None
        if isinstance(found, Pod):
            found = cluster.workload_above(found).object if ref not in failure.blamed else None
        if found is None or found.ref in own:
            continue
        rollout = latest_rollout(cluster.workload(found.ref)) if isinstance(found, Workload) else None
        for change in changes_of(found, cluster):
            detail = rollout if rollout and rollout.change == change else None
            if change.sort in (Sort.ROLLOUT, Sort.RESTART) and detail is None:
                continue
            if _is_after(failure, change) and _is_soon(failure, change) and _concerns(failure, found, change):
                spared = rollout.workload.ready_old_pods if rollout and detail else ()
                yield Candidate(change, Tie.NAMED, spared, detail)
            elif change.sort not in (Sort.CREATION, Sort.BOOT) and ref in failure.blamed:
                yield Candidate(change, Tie.NONE)


def _concerns(failure: Failure, found: KubeObject, change: Change) -> bool:
    if change.sort is Sort.CREATION:
        # It broke something only if the victim was there before it.
        born = (each.object.metadata.creation_timestamp for each in failure.workloads if each.object)
        is_newcomer = any(each and change.at - each > _ONE_DEPLOYMENT for each in born)
        return is_newcomer and not isinstance(found, Node | Workload) and found.ref in failure.blamed
    if change.sort is Sort.BOOT:
        return found.ref == failure.group[0].at_fault and not failure.names(("Rebooted", "rebooted"))
    if isinstance(found, Workload):
        return change.replicas[1] == found.wanted_pods == 0 if change.replicas else failure.names(change.terms)
    return found.ref in failure.blamed and (not isinstance(found, _FAIL_UNEDITED) or failure.names(change.terms))


def _is_after(failure: Failure, change: Change) -> bool:
    return failure.began is None or failure.began >= change.at - _SLACK


def _is_soon(failure: Failure, change: Change) -> bool:
    return failure.began - change.at <= _SOON if failure.began else failure.cluster.is_recent(change.at)
