"""`pod`: why does it restart, or stay unready? The name is a pod's, else a workload's, else a gone pod's."""

from collections.abc import Sequence

from msgspec.structs import replace

from kubectl_probedoctor.common.errors import BadUsage, NotFound
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.commands.base import (
    Lookup,
    Outcome,
    is_missing_from_file,
    not_found,
    outcome_for,
    place_of,
    typed_name,
    unknown,
)
from kubectl_probedoctor.diagnosis.engine.answers import target_of
from kubectl_probedoctor.diagnosis.engine.subject import Overview
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.subjects._pod_health import overview_of_pods
from kubectl_probedoctor.diagnosis.subjects.pod import PodSubject
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.kinds import built_in_named
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import WORKLOADS, Job, ReplicaSet, ReplicationController
from kubectl_probedoctor.report.contract import Target
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.gone import gone_pod
from kubectl_probedoctor.state.owners import top_owner
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.workload import WorkloadState


def pod(question: Question, walk: Walk) -> Outcome:
    if not question.name:
        return _of_labelled_pods(question, walk)
    cluster, facts = walk.cluster, walk.cluster.facts
    word, _, name = question.name.rpartition("/")
    # An owner of a type that we do not know, such as `rollout/web`, is still named by its pods.
    kinds = [] if word and not built_in_named(word) else typed_name(question, [Pod.kind, *WORKLOADS])[0]
    as_pod = Lookup(question, facts, [kind for kind in kinds if kind == Pod.kind], name)
    facts.ask(*(PodSubject.prefetch(Ref(Pod.kind, question.namespace or "", name)) if as_pod.listings else ()))
    target = Target("Pod", question.namespace, name)
    if isinstance(found := as_pod.found, Pod):
        return _of_pods(question, walk, [found], target_of(found.ref), str(found.ref))
    if not as_pod.is_answered:
        return unknown(target, as_pod.why_unread)
    # A ReplicationController is too rare to be worth a request each time. It is found below, with other owners.
    usual = [kind for kind in kinds if kind != Pod.kind and (word or kind != ReplicationController.kind)]
    as_workload = Lookup(question, facts, usual, name)
    if found := as_workload.found:
        return _of_workload(question, walk, cluster.workload(found.ref))
    if not as_workload.is_answered:
        return unknown(target, as_workload.why_unread)
    if list(kinds) != [Pod.kind] and (owner := _owner_named_by_pods(question, cluster)):
        return _of_workload(question, walk, owner)
    failed = (each for each in as_pod.listings + as_workload.listings if not is_missing_from_file(each, facts))
    if why_unread := next(filter(None, map(facts.why_unread, failed)), ""):
        return unknown(target, why_unread)
    return _of_gone_pod(question, walk, target, may_be_a_pod=bool(as_pod.listings))


def _of_labelled_pods(question: Question, walk: Walk) -> Outcome:
    facts, target = walk.cluster.facts, Target("Pod", question.namespace)
    why_unread = facts.require(Listing(Pod.kind, question.namespace, labels=question.labels))
    if pods := facts.select(Pod, question.namespace, question.labels):
        outcome = _of_pods(question, walk, pods, target, question.labels)
        return replace(outcome, overview=replace(outcome.overview, unknown=why_unread or outcome.overview.unknown))
    if why_unread:
        return unknown(target, why_unread)
    raise NotFound(f"no pod matches `{question.labels}` in {place_of(question)}")


def _of_pods(question: Question, walk: Walk, pods: Sequence[Pod], target: Target, scope: str) -> Outcome:
    found = [each for pod in walk.cluster.to_explain(pods) for each in walk.explain(walk.subject(pod))]
    overview = overview_of_pods(walk.cluster, pods, scope, found)
    return _for_container(question, pods, Outcome(target=target, scope=scope, diagnoses=found, overview=overview))


def _of_workload(question: Question, walk: Walk, workload: WorkloadState) -> Outcome:
    return _for_container(question, workload.pods, outcome_for(walk.subject(workload)))


def _for_container(question: Question, pods: Sequence[Pod], outcome: Outcome) -> Outcome:
    wanted = question.container
    if not wanted:
        return outcome
    names = sorted({each.name for pod in pods for each in pod.spec.init_containers + pod.spec.containers})
    if pods and wanted not in names:
        raise BadUsage(f"there is no container `{wanted}`; there is {listed(names, 8)}")
    found = [each for each in outcome.diagnoses if each.subject.part in ("", wanted)]
    others = sorted({f"`{each.subject.part}`" for each in outcome.diagnoses if each not in found})
    all_well = f"`{wanted}` is well; the trouble in {outcome.scope} is with {listed(others)}"
    overview = replace(outcome.overview, all_well=all_well) if others else outcome.overview
    return replace(outcome, diagnoses=found, overview=overview)


def _owner_named_by_pods(question: Question, cluster: ClusterState) -> WorkloadState | None:
    """One of a kind that we do not know, or may not read."""
    facts, (word, _, name) = cluster.facts, question.name.rpartition("/")
    facts.require(Listing(Pod.kind, question.namespace))
    facts.ask(Listing(ReplicaSet.kind, question.namespace), Listing(Job.kind, question.namespace))
    facts.ask(Listing(ReplicationController.kind, question.namespace, name))

    def is_meant(owner: Ref) -> bool:
        is_named = owner.name == name and question.namespace in (None, owner.namespace)
        return is_named and (not word or owner.kind.answers_to(word) or owner.kind.name.lower().startswith(word))

    if owner := next(filter(is_meant, cluster.pods_by_owner), None):
        return cluster.workload(owner, cluster.pods_by_owner[owner][0])
    stand_ins = (each for each in cluster.long_running_workloads if is_meant(top_owner(each, facts)))
    return next((cluster.workload(each.ref) for each in stand_ins), None)


def _of_gone_pod(question: Question, walk: Walk, target: Target, *, may_be_a_pod: bool) -> Outcome:
    cluster, facts, namespace = walk.cluster, walk.cluster.facts, question.namespace
    why_unread, has_pods = facts.require(Listing(Pod.kind, namespace)), bool(facts.seen(Pod))
    gone = gone_pod(namespace, target.name or "", facts) if may_be_a_pod and namespace else None
    state = PodState(cluster, gone, is_gone=True) if gone else None
    # A file with no pods at all may have left them out, so only the events can show that this one is gone.
    if state and (has_pods or not why_unread or state.was_stopped):
        found = walk.explain(walk.subject(state))
        return Outcome(target=target, scope=f"pod/{target.name}", diagnoses=found, overview=Overview())
    if why_unread and not has_pods:
        return unknown(target, why_unread)
    known = [*(each.name for each in facts.seen(Pod)), *(owner.name for owner in cluster.pods_by_owner)]
    raise not_found("pod or workload", question.name, known, place_of(question))
