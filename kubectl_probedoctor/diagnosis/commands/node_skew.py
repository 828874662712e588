"""`node-skew`: is it the node or the workload?"""

from collections import Counter
from collections.abc import Iterator, Sequence

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.prose import count, listed
from kubectl_probedoctor.diagnosis.commands.base import Outcome, is_missing_from_file
from kubectl_probedoctor.diagnosis.commands.survey import Survey
from kubectl_probedoctor.diagnosis.engine.cause import Blame
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import Overview
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.skew.peer_groups import comparable_groups, is_placed, new_pods
from kubectl_probedoctor.diagnosis.subjects.pod import node_blame
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.kube.resources import qos_class
from kubectl_probedoctor.report.contract import NodeRow
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.node import NodeState

# The usual level of significance. To blame a node takes more, since many nodes are tested at once.
_WORTH_A_MENTION = 0.05


def node_skew(question: Question, walk: Walk) -> Outcome:
    survey, facts = Survey(question, walk), walk.cluster.facts
    # With the Services at hand, a failing pod's endpoints come in the same round as its log.
    facts.ask(Listing(Service.kind, survey.scope.namespace))
    found = survey.diagnose(pod for pod in walk.cluster.to_examine(survey.pods) if pod.spec.node_name)
    if facts.is_open:
        return Outcome(target=survey.target, diagnoses=found, overview=Overview())
    rows = sorted(
        _rows(walk, survey.pods, found), key=lambda row: (not row.suspect, -row.failing_pods, -row.restarts, row.name)
    )
    is_all_the_file_has = is_missing_from_file(survey.pods_listing, facts) and bool(survey.pods)
    placed = f"{count(sum(row.pods for row in rows), 'pod')} on {count(len(rows), 'node')}"
    overview = Overview(
        all_well=f"no node is at fault: none of {placed} is failing, in {survey.place}",
        unknown="" if is_all_the_file_has else facts.why_unread(survey.pods_listing),
        notes=survey.notes,
    )
    return Outcome(
        target=survey.target,
        scope=survey.place,
        diagnoses=found,
        overview=overview,
        conclusion=_conclusion(rows, found, walk.cluster),
        nodes=tuple(rows),
    )


def _conclusion(rows: Sequence[NodeRow], found: Sequence[Diagnosis], cluster: ClusterState) -> str:
    if of_nodes := [each for each in found if each.cause.blames is Blame.NODE]:
        tense = "is" if any(each.active for each in of_nodes) else "was"
        return f"it {tense} the node: {listed(sorted({each.at_fault.name for each in of_nodes}))}"
    if sum(bool(row.pods) for row in rows) < 2:
        return "no node can be blamed: all pods are on one node, so there is nothing to compare it with"
    if hinted := [row for row in rows if row.failing_pods > 1 and (row.p_value or 1) <= _WORTH_A_MENTION]:
        return f"no node can be blamed yet: {hinted[0].name} stands out, but with so few pods chance could do that"
    if len({each.subject.ref for each in found}) == 1:
        return f"it is not the node: only {found[0].subject.ref} fails, and one pod proves nothing about its node"
    failing = [row.name for row in rows if row.failing_pods]
    if len(failing) == 1 and not _have_peers_elsewhere(found, cluster):
        return f"no node can be blamed: the failing pods are all on {failing[0]}, and no similar pod runs elsewhere"
    return "it is not the node: similar pods do no worse on one node than on the others"


def _have_peers_elsewhere(found: Sequence[Diagnosis], cluster: ClusterState) -> bool:
    failing = {id(each.subject.object) for each in found}
    groups = ([pod for unit in group for pod in unit] for group in comparable_groups(cluster))
    return any(len({pod.spec.node_name for pod in pods}) > 1 for pods in groups if failing & set(map(id, pods)))


def _rows(walk: Walk, pods: Sequence[Pod], found: Sequence[Diagnosis]) -> Iterator[NodeRow]:
    cluster, facts, blame = walk.cluster, walk.cluster.facts, walk.once(node_blame)
    by_node = group_by(filter(is_placed, pods), lambda pod: pod.spec.node_name)
    in_scope = set(map(id, pods))
    new = Counter(pod.spec.node_name for pod in new_pods(cluster, cluster.is_recent) if id(pod) in in_scope)
    failing = {id(each.subject.object) for each in found if each.active}
    knows_all_pods = facts.knows(Listing(Pod.kind))
    for name in by_node.keys() | {node.name for node in facts.seen(Node) if knows_all_pods}:
        node, here, result = NodeState(facts, name), by_node.get(name, []), blame.results.get(name)
        yield NodeRow(
            name,
            pods=len(here),
            new_pods=new[name],
            failing_pods=sum(id(pod) in failing for pod in here),
            restarts=sum(pod.restarts for pod in here),
            suspect=name in blame.blamed,
            cpu_requested_millis=round(1000 * node.requested("cpu")) if knows_all_pods else None,
            cpu_allocatable_millis=round(1000 * node.allocatable("cpu")) or None,
            qos=dict(sorted(Counter(map(qos_class, here)).items())),
            p_value=result.p_value if result else None,
        )
