"""What `scan` and `node-skew` share: they start from every object of a namespace, or of the cluster."""

from collections.abc import Hashable, Iterable, Sequence

from kubectl_probedoctor.common.errors import NotFound
from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.commands.base import is_missing_from_file
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import ScanScope
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.subjects.pod import node_blame
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.namespace import Namespace
from kubectl_probedoctor.kube.objects.node import Node
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.kube.objects.workload import Deployment, ReplicaSet
from kubectl_probedoctor.report.contract import Note, Target


class Survey:
    def __init__(self, question: Question, walk: Walk) -> None:
        self._question, self._walk, self._facts = question, walk, walk.cluster.facts
        self.wanted_pods = Listing(Pod.kind, question.namespace, labels=question.labels, essential=True)
        unread = self._facts.unread(self.wanted_pods)
        is_shut_out = unread is not None and unread.why == "forbidden" and not unread.partial
        # Where all namespaces were asked for and may not be read, the context's own stands in.
        self.scope = ScanScope(
            question.namespace or (question.home_namespace if is_shut_out else None), question.labels
        )
        self.pods_listing = Listing(Pod.kind, self.scope.namespace, labels=question.labels, essential=True)
        beside_pods = (Listing(shape.kind, self.scope.namespace) for shape in (Event, ReplicaSet, Deployment))
        self._has_basics = self._facts.ask(self.wanted_pods, self.pods_listing, *beside_pods, Listing(Node.kind))

    @cached_property
    def pods(self) -> Sequence[Pod]:
        """The server lists no pods in a mistyped namespace, and that must not pass for a healthy one."""
        namespace, facts = self.scope.namespace, self._facts
        pods = facts.select(Pod, namespace, self.scope.labels)
        is_empty = not pods and facts.knows(self.pods_listing)
        if namespace and is_empty and facts.is_absent(Ref(Namespace.kind, "", namespace)):
            raise NotFound(f"there is no namespace `{namespace}`")
        return pods

    def diagnose(self, starts: Iterable[object]) -> list[Diagnosis]:
        """What falls within `--since`, and is not on purpose."""
        starts, facts, found = list(starts), self._facts, []
        if facts.is_open and not self._has_basics:
            return []
        # An object that was well, and asked for nothing, need not be looked at in every round.
        settled: set[Hashable] = facts.derived(("settled", self._question), (), set) if facts.is_open else set()
        for start in (each for each in starts if id(each) not in settled):
            asked = len(facts.asked)
            here = self._walk.explain(self._walk.subject(start), with_members=False)
            found += here
            if facts.is_open and not here and len(facts.asked) == asked and isinstance(start, KubeObject):
                settled.add(id(start))
        news = (each for each in dict.fromkeys(found) if each.subject.is_news(each) and not each.may_be_intended)
        return [each for each in news if not self._is_told_by_a_node(each)]

    def _is_told_by_a_node(self, diagnosis: Diagnosis) -> bool:
        is_over = not diagnosis.active and diagnosis.answer.cpu_starvation_fits and not self._facts.is_open
        return (
            is_over
            and not diagnosis.answer.about
            and id(diagnosis.subject.object) in self._walk.once(node_blame).milder_cases
        )

    @property
    def why_unknown(self) -> str:
        """A file of some namespaces answers for those."""
        return "" if self._namespaces_in_file else self._facts.why_unread(self.wanted_pods)

    @property
    def _namespaces_in_file(self) -> str:
        names = () if self.scope.namespace else self._facts.origin.namespaces
        if names and is_missing_from_file(self.wanted_pods, self._facts):
            return f"{'namespaces' if names[1:] else 'namespace'} {listed(names, 6)}"
        return ""

    @property
    def place(self) -> str:
        place = f"namespace {self.scope.namespace}" if self.scope.namespace else "all namespaces"
        place = self._namespaces_in_file or place
        return f"{place} with {self.scope.labels}" if self.scope.labels else place

    @property
    def target(self) -> Target:
        namespace = self.scope.namespace
        return Target("Namespace", namespace, namespace) if namespace else Target("Cluster")

    @property
    def notes(self) -> tuple[Note, ...]:
        if self._namespaces_in_file:
            return (Note("scope", f"the file holds only {self._namespaces_in_file}"),)
        if self.scope.namespace == self._question.namespace:
            return ()
        text = f"listing pods in all namespaces is forbidden, so this covers only namespace {self.scope.namespace}"
        return (Note("scope", text),)
