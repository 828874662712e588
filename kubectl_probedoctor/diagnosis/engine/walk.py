"""The one walker: it runs an object's rules, and follows the objects that they blame and that it depends on."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.engine.answers import Edge
from kubectl_probedoctor.diagnosis.engine.cause import Tier
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis, Hop
from kubectl_probedoctor.diagnosis.engine.ranking import Ranking
from kubectl_probedoctor.diagnosis.engine.subject import AnySubject
from kubectl_probedoctor.report.contract import Gap
from kubectl_probedoctor.state.cluster import ClusterState

# Far more than any real chain of callers, and few enough for the rounds of reading that a run allows.
MOST_HOPS = 12

Shared = TypeVar("Shared")


class Walk:
    """Each object is diagnosed once, so every route to it gives it the same cause."""

    def __init__(self, cluster: ClusterState, ranking: Ranking, subjects: Mapping[type, type[AnySubject]]) -> None:
        self.cluster, self.ranking = cluster, ranking
        self.gaps: list[Gap] = []
        self._subject_types = subjects
        self._subjects: dict[Hashable, AnySubject] = {}
        self._by_identity: dict[int, AnySubject] = {}
        self._own: dict[AnySubject, Diagnosis | None] = {}
        self._explained: dict[bool, dict[AnySubject, list[Diagnosis]]] = {True: {}, False: {}}
        self._deepened: dict[AnySubject, Diagnosis] = {}
        self._shared: dict[Hashable, Any] = {}
        self._under_way: set[AnySubject] = set()
        self._hops = 0

    @property
    def subject_types(self) -> list[type[AnySubject]]:
        return list(dict.fromkeys(self._subject_types.values()))

    def subject_type(self, found_type: type) -> type[AnySubject]:
        if found_type not in self._subject_types:
            return self.subject_type(found_type.__mro__[1])
        return self._subject_types[found_type]

    def subject(self, found: object) -> AnySubject:
        if known := self._by_identity.get(id(found)):
            return known
        fresh = self.subject_type(type(found))(self, found)
        known = self._subjects.setdefault((fresh.ref, fresh.part), fresh)
        # Only while something holds an object is its id its own.
        if found is known.object or found is known.state:
            self._by_identity[id(found)] = known
        return known

    def once(self, build: Callable[["Walk"], Shared]) -> Shared:
        """For work that many subjects share."""
        if build not in self._shared:
            self._shared[build] = build(self)
        return cast(Shared, self._shared[build])

    def own(self, subject: AnySubject) -> Diagnosis | None:
        """By its own rules alone."""
        if subject not in self._own:
            is_open = self.cluster.facts.is_open
            rulings = () if subject.is_exempt else self.ranking.rule_on(subject.state, asks_every_rule=is_open)
            self._own[subject] = Diagnosis(subject, subject.is_active(rulings[0].answer), rulings) if rulings else None
        return self._own[subject]

    def explain(self, subject: AnySubject, *, with_members: bool = True) -> list[Diagnosis]:
        """All that is wrong with it, each followed to its root. A circle ends where it closes."""
        if subject in self._under_way:
            return []
        explained = self._explained[with_members]
        if subject not in explained:
            self._under_way.add(subject)
            explained[subject] = self._explain(subject, with_members)
            self._under_way.remove(subject)
        return explained[subject]

    def _explain(self, subject: AnySubject, with_members: bool) -> list[Diagnosis]:
        own = self.own(subject)
        if own and subject not in self._deepened:
            self._deepened[subject] = subject.shared_cause(own) or self._followed(own)
        own = self._deepened.get(subject)
        gives_way = own is not None and own.cause.tier is Tier.UNKNOWN
        edges = [*(subject.members() if with_members or gives_way else ()), *subject.depends_on()]
        below = list(dict.fromkeys(self._passed_up(subject, edges))) if edges else []
        return below if own is None or (gives_way and any(each.active for each in below)) else [*below, own]

    def _followed(self, diagnosis: Diagnosis) -> Diagnosis:
        for edge in diagnosis.answer.caused_by if diagnosis.active else ():
            target, found = self._cross(edge, is_hop=True)
            if deeper := target.why_it_is_down(found):
                return replace(diagnosis, hop=Hop(edge, target, deeper))
        return diagnosis

    def _passed_up(self, subject: AnySubject, edges: Iterable[Edge]) -> Iterator[Diagnosis]:
        for edge in edges:
            target, found = self._cross(edge, is_hop=bool(edge.via))
            if not edge.via:
                yield from found
            else:
                yield from (Diagnosis(subject, True, (), Hop(edge, target, each)) for each in found if each.active)

    def _cross(self, edge: Edge, *, is_hop: bool) -> tuple[AnySubject, list[Diagnosis]]:
        target = self.subject(edge.to)
        if is_hop and self._hops == MOST_HOPS:
            detail = f"a chain is followed for {MOST_HOPS} hops; go on with `{target.command}`"
            self.gaps.append(Gap(f"what lies behind {target.ref}", "left out", detail))
            return target, []
        self._hops += is_hop
        found = self.explain(target)
        self._hops -= is_hop
        return target, list(filter(edge.only, found)) if edge.only else found
