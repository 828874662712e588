"""`rollout`: why is it stuck, do the old pods still serve, and what changed?"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.diagnosis.commands.base import Lookup, Outcome, typed_name, unknown
from kubectl_probedoctor.diagnosis.commands.why import about_one
from kubectl_probedoctor.diagnosis.engine.answers import target_of
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.subjects._pod_health import starting_pods, without_status
from kubectl_probedoctor.kube.objects.custom import ArgoRollout
from kubectl_probedoctor.kube.objects.workload import LONG_RUNNING, DaemonSet, StatefulSet, Workload
from kubectl_probedoctor.report.contract import Note, Table
from kubectl_probedoctor.state.changes.rollouts import latest_rollout
from kubectl_probedoctor.state.workload import WorkloadState


def rollout(question: Question, walk: Walk) -> Outcome:
    cluster = walk.cluster
    word, _, name = question.name.rpartition("/")
    if ArgoRollout.kind.answers_to(word):
        return _past_the_gate(question, about_one(question, walk, [ArgoRollout.kind], name))
    kinds, name = typed_name(question, [shape.kind for shape in LONG_RUNNING])
    lookup = Lookup(question, cluster.facts, kinds, name)
    if (
        not word
        and lookup.is_answered
        and lookup.found is None
        and Lookup(question, cluster.facts, [ArgoRollout.kind], name).found
    ):
        return rollout(replace(question, name=f"rollout/{name}"), walk)
    if not isinstance(controller := lookup.found, Workload):
        if lookup.why_unread:
            return unknown(lookup.target, lookup.why_unread)
        raise lookup.not_found(kinds[0].name if len(kinds) == 1 else "Deployment, StatefulSet or DaemonSet")
    workload, found = cluster.workload(controller.ref), walk.explain(walk.subject(controller))
    active = [each for each in found if each.active and not (question.is_gate and each.may_be_intended)]
    is_starting = bool(starting_pods(cluster, workload.pods, active))
    waiting_for = _waiting_for(controller) or ("its new pods to pass their probes" if is_starting else "")
    is_unfinished = bool(waiting_for or active)
    held = " as far as its strategy lets it" if any(each.may_be_intended for each in found) else ""
    overview = Overview(
        all_well=f"{controller.ref} is rolled out{held}: {count(controller.wanted_pods, 'pod')} available",
        starting=f"{controller.ref} is rolling out, and waits for {waiting_for}" if waiting_for else "",
        unknown=workload.why_pods_are_unread or without_status((controller, *workload.pods), cluster.facts),
        notes=(*([_progress(workload, controller)] if is_unfinished else ()), *_earlier_failures(workload, found)),
        tables=tuple(_what_changed(workload)) if is_unfinished else (),
    )
    return Outcome(target=target_of(controller.ref), scope=str(controller.ref), diagnoses=active, overview=overview)


def _past_the_gate(question: Question, outcome: Outcome) -> Outcome:
    """A gate waits through a pause."""
    failures = [each for each in outcome.diagnoses if not each.may_be_intended]
    if not question.is_gate or len(failures) == len(outcome.diagnoses):
        return outcome
    return replace(outcome, diagnoses=failures, overview=Overview(starting=f"{outcome.scope} is paused"))


def _progress(workload: WorkloadState, controller: Workload) -> Note:
    # While it is paused, a new template gets no ReplicaSet, so the newest one is old too.
    is_held_back = controller.spec.paused and not controller.status.updated_replicas
    old = len(workload.ready_pods if is_held_back else workload.ready_old_pods)
    serving = f"{count(old, 'old pod')} still Ready" if old else "no old pod serves"
    return Note("pods", f"{len(workload.ready_pods) - old} of {controller.wanted_pods} new pods Ready; {serving}")


def _earlier_failures(workload: WorkloadState, found: Sequence[Diagnosis]) -> Iterator[Note]:
    if recent := [each for each in found if not each.active and each.subject.is_news(each)]:
        command = workload.facts.origin.probedoctor("pod", workload.ref, namespace=workload.ref.namespace)
        yield Note("earlier", f"{count(len(recent), 'pod')} failed and recovered; see `{command}`")


def _waiting_for(controller: Workload) -> str:
    """Empty once the rollout is complete, by the same counts as `kubectl rollout status`."""
    status, wanted, strategy = controller.status, controller.wanted_pods, controller.spec.update_strategy
    updated, available, present = status.updated_replicas, status.available_replicas, status.replicas
    if isinstance(controller, DaemonSet):
        updated, available, present = status.updated_number_scheduled, status.number_available, wanted
    to_update = wanted - strategy.rolling_update.partition if strategy.type != "OnDelete" else 0
    if isinstance(controller, StatefulSet):
        available = status.available_replicas or status.ready_replicas
    if controller.metadata.generation > status.observed_generation:
        return "its controller to see the new spec"
    if updated < to_update:
        return (
            "`kubectl rollout resume`: it is paused"
            if controller.spec.paused
            else f"new pods: {updated} of {to_update} exist"
        )
    if available < wanted:
        return f"pods to become available: {available} of {wanted} are"
    return f"new pods to become available, so that {present - wanted} old can go" if present > wanted else ""


def _what_changed(workload: WorkloadState) -> Iterator[Table]:
    is_paused = workload.object is not None and workload.object.spec.paused
    if not is_paused and (latest := latest_rollout(workload)) and latest.differences:
        old, new = latest.old, latest.new
        rows = tuple((each.container, each.field, each.before, each.after) for each in latest.differences)
        title = f"changed from revision {old.number} to {new.number}" if old.number else "changed since the old pods"
        yield Table(title, ("container", "field", "before", "after"), rows)
