"""Gives the victims of a guilty node that node's cause, and asks for what it takes to tell."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.skew.suspects import FEWEST_VICTIMS, Suspect, Victim, compare
from kubectl_probedoctor.facts.needs import Listing, NodeUsage
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import Deployment, ReplicaSet
from kubectl_probedoctor.state.cpu_past import node_cpu_at_failure
from kubectl_probedoctor.state.pod import PodState

# The pods that fail on a node are compared with their replicas in this many namespaces, those with the most first.
_MOST_NAMESPACES_COMPARED = 3


class NodeBlame:
    def __init__(self, walk: Walk, victims: Iterable[Victim]) -> None:
        comparison = compare(walk.cluster, victims)
        self.results = comparison.results
        self.blamed: dict[str, Suspect] = {}
        self.milder_cases: set[int] = set()
        """The ids of pods on other nodes that the same crowded rollout slowed down."""
        self._ranking = walk.ranking
        self._suspects = {victim.diagnosis: suspect for suspect in comparison.suspects for victim in suspect.victims}
        self._deepened: dict[Diagnosis, Diagnosis] = {}
        self._judged: set[Suspect] = set()

    def deepened(self, diagnosis: Diagnosis) -> Diagnosis | None:
        suspect = self._suspects.get(diagnosis)
        if suspect and suspect not in self._judged:
            self._judged.add(suspect)
            self._judge(suspect, diagnosis)
        return self._deepened.get(diagnosis)

    def _judge(self, suspect: Suspect, first: Diagnosis) -> None:
        """The node's answer is told through the victim that the walk came to first."""
        victims = sorted(suspect.victims, key=lambda each: (not each.active, each.diagnosis is not first))
        rulings = self._ranking.rule_on(replace(suspect, victims=victims))
        if not rulings:
            return
        self.blamed[suspect.node.name] = suspect
        self.milder_cases.update(map(id, suspect.peers) if rulings[0].answer.cpu_starvation_fits else ())
        lead, *others = (replace(each.diagnosis, rulings=rulings + each.diagnosis.rulings) for each in victims)
        deepened = (replace(lead, companions=tuple(others)), *others)
        self._deepened.update(zip((each.diagnosis for each in victims), deepened, strict=True))


def ask_for_comparison(state: PodState, *, fails_a_probe: bool) -> None:
    """The node's other pods and, if they fail too, their replicas elsewhere and the node's usage."""
    facts, node = state.facts, state.node
    if facts.unread(node.pods_listing):
        facts.ask(Listing(Pod.kind, state.pod.namespace, node=node.name))
    failing: Sequence[Pod] = [pod for pod in node.all_pods if state.cluster.shows_trouble(pod)]
    if len(failing) < FEWEST_VICTIMS:
        return
    if fails_a_probe and facts.origin.has_past:
        node_cpu_at_failure(
            [each for pod in failing for each in state.cluster.of(pod).containers if each.failing_probe]
        )
    namespaces = [name for name, _ in Counter(pod.namespace for pod in failing).most_common(_MOST_NAMESPACES_COMPARED)]
    facts.ask(*(Listing(shape.kind, name) for name in namespaces for shape in (Pod, Event, ReplicaSet, Deployment)))
    facts.select(Node)
    if fails_a_probe and sum(not pod.is_ready for pod in failing) >= FEWEST_VICTIMS:
        facts.ask(NodeUsage(node.name, frozenset([state.pod.namespace, *namespaces])))
