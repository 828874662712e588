"""What a finished finding says of itself that decides whether a change bears on it."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.diagnosis.engine.cause import Blame
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import AnySubject
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange, PodChange
from kubectl_probedoctor.diagnosis.subjects.custom import CustomSubject
from kubectl_probedoctor.diagnosis.subjects.pod import PodSubject
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.kinds import SHAPES
from kubectl_probedoctor.state.cluster import ClusterState
from kubectl_probedoctor.state.onset import first_refusal, onset_of
from kubectl_probedoctor.state.workload import WorkloadState

# The first pods of a finding stand for all, which may be thousands.
_MOST_PODS = 30
_KINDS = {kind.name.lower(): kind for kind in SHAPES}
_OBJECT = regex(r"\b([a-z]{3,40})/([a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?)")
# Shorter than this, or one of these, a word would be met by chance.
_SHORTEST_TERM = 3
_COMMON = frozenset(("true", "false", "none", "name", "port", "path", "image", "command", "args", "http", "tcp", "app"))


class Failure(Struct, frozen=True, eq=False, dict=True):
    group: Sequence[Diagnosis]

    @property
    def root(self) -> Diagnosis:
        return self.group[0].root

    @property
    def cluster(self) -> ClusterState:
        return self.root.subject.cluster

    @cached_property
    def pod(self) -> PodSubject | None:
        """The pod whose spec or settings may be at fault: the root, or else the nearest caller of the root."""
        path = list(self.group[0].path())
        above = (each.subject for each in reversed(path[: path.index(self.root) + 1]) if each.rulings)
        pod = next((each for each in above if isinstance(each, PodSubject)), None)
        return pod if pod and self.root.cause.blames is not Blame.NODE and not pod.pod_state.is_gone else None

    @property
    def is_the_pods_own(self) -> bool:
        return self.pod is self.root.subject and self.root.cause.blames is Blame.WORKLOAD

    @cached_property
    def pods(self) -> list[PodSubject]:
        return [each for each in self._subjects if isinstance(each, PodSubject)]

    @cached_property
    def workloads(self) -> list[WorkloadState]:
        """Those that it hurts."""
        whole = (each.state for each in self._subjects if isinstance(each.state, WorkloadState))
        return list(dict.fromkeys((*(each.pod_state.workload for each in self.pods), *whole)))

    @cached_property
    def began(self) -> datetime | None:
        """In the workload that leads the finding. Others that share the fault may have met it in another way."""
        if isinstance(self.root.subject, CustomSubject) and self.root.subject.standing.since:
            return self.root.subject.standing.since
        pods = (each for each in self.pods if self.pod is None or each.owner == self.pod.owner)
        onsets = [onset_of(each.pod_state, each.container) for each in pods]
        return min(filter(None, onsets or map(first_refusal, self.workloads)), default=None)

    @cached_property
    def blamed(self) -> list[Ref]:
        """The object at fault, and those that the root's links are about or that its fixes would change."""
        answer = self.root.answer
        subjects = filter(None, (link.subject for link in answer.links))
        about = (
            Ref(_KINDS[each.kind.lower()], each.namespace or "", each.name or "")
            for each in subjects
            if each.kind.lower() in _KINDS
        )
        patched = (change.target for remedy in answer.remedies for change in remedy.changes)
        return list(dict.fromkeys((self.group[0].at_fault, *about, *patched)))

    @cached_property
    def mentioned(self) -> list[Ref]:
        """The objects that its evidence names."""
        namespace = self.group[0].at_fault.namespace or self.root.subject.ref.namespace
        named = ((_KINDS[kind], name) for kind, name in _OBJECT.findall(self._text) if kind in _KINDS)
        return list(dict.fromkeys(Ref(kind, namespace, name) for kind, name in named if kind.namespaced))

    def names(self, terms: Iterable[str]) -> bool:
        """Whether its links or its patches have one of these as a whole word."""
        telling = (each for each in terms if len(each) >= _SHORTEST_TERM and each.lower() not in _COMMON)
        return any(
            each in self._text and re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", self._text) for each in telling
        )

    @cached_property
    def _subjects(self) -> list[AnySubject]:
        alike = (each for each in self.group[:_MOST_PODS] if each.active == self.group[0].active)
        return list(dict.fromkeys(deeper.subject for each in alike for deeper in each.path()))

    @cached_property
    def _text(self) -> str:
        callers = (each for each in self.group[0].path() if each.subject is self.pod and each is not self.root)
        answers = [ruling.answer for each in (self.root, *callers) for ruling in each.rulings]
        links = [link for answer in answers for link in answer.links]
        changes = [change for remedy in self.root.answer.remedies for change in remedy.changes]
        return "\n".join(
            (
                self.root.answer.headline,
                *(link.claim for link in links),
                *(f"{each.text} {each.source}" for link in links for each in link.evidence),
                *(each.what for each in changes),
                *(repr(each.spec) for each in changes if isinstance(each, PodChange)),
                *(repr(each.body) for each in changes if isinstance(each, ObjectChange)),
            )
        )
