"""What the commands have in common: their result, and finding the object that was named."""

import difflib
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from kubectl_probedoctor.common.errors import BadUsage, NotFound
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import target_of
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import AnySubject, Overview
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.kinds import built_in_named, shape_of
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.report.contract import Changed, NodeRow, Target


class Outcome(Struct, frozen=True, kw_only=True):
    target: Target
    overview: Overview
    scope: str = ""
    """What was looked at: `pod/web`, `namespace shop`."""
    diagnoses: Sequence[Diagnosis] = ()
    conclusion: str = ""
    """The command's own summary of its findings."""
    nodes: tuple[NodeRow, ...] = ()
    changes: tuple[Changed, ...] | None = None


Command = Callable[[Question, Walk], Outcome]


def outcome_for(subject: AnySubject) -> Outcome:
    found = [each for each in subject.walk.explain(subject) if each.subject is not subject or subject.is_news(each)]
    target = target_of(subject.ref)
    return Outcome(target=target, scope=str(subject.ref), diagnoses=found, overview=subject.overview(found))


def unknown(target: Target, why: str) -> Outcome:
    return Outcome(target=target, overview=Overview(unknown=why))


class Lookup:
    """Looks for one name among some kinds. Unread is never taken for absent."""

    def __init__(self, question: Question, facts: Facts, kinds: Iterable[Kind], name: str) -> None:
        self._question, self._facts, self._name = question, facts, name
        self.listings = [
            Listing(kind, question.namespace if kind.namespaced else None, name, essential=True) for kind in kinds
        ]
        self.is_answered = facts.ask(*self.listings)

    @property
    def found(self) -> KubeObject | None:
        for listing in self.listings:
            seen = self._facts.seen(shape_of(listing.kind), listing.namespace)
            if named := [each for each in seen if each.name == self._name]:
                if len(named) > 1:
                    namespaces = listed(each.namespace for each in named)
                    raise BadUsage(f"`{self._question.name}` is in the namespaces {namespaces}; pick one with -n")
                return named[0]
        return None

    @property
    def why_unread(self) -> str:
        """Empty if the name is known to be absent. A file seldom holds every kind, so one that it does hold counts."""
        unread = [each for each in self.listings if not self._facts.knows(each)]
        failed = [each for each in unread if not is_missing_from_file(each, self._facts)]
        blind = failed or (unread if len(unread) == len(self.listings) else [])
        return (self._facts.why_unread(blind[0]) or "it is still to be read") if blind else ""

    @property
    def target(self) -> Target:
        first = self.listings[0]
        return Target(first.kind.name, first.namespace, self._name)

    def not_found(self, what: str) -> NotFound:
        shapes = (shape_of(each.kind) for each in self.listings if not each.kind.by_name_only)
        names = (each.name for shape in shapes for each in self._facts.select(shape, self._question.namespace))
        where = place_of(self._question) if self.listings[0].kind.namespaced else ""
        return not_found(what, self._name, names, where)


def is_missing_from_file(listing: Listing, facts: Facts) -> bool:
    unread = facts.unread(listing)
    return unread is not None and unread.why == "not in the file"


def typed_name(question: Question, allowed: Sequence[Kind]) -> tuple[Sequence[Kind], str]:
    """Splits `deploy/web`. With no type, it may be of any kind that is allowed."""
    word, slash, name = question.name.rpartition("/")
    kind = built_in_named(word)
    if slash and (kind not in allowed or not name):
        kinds = ", ".join(each.name.lower() for each in allowed)
        raise BadUsage(f"`{question.command}` cannot take `{question.name}`: give NAME or TYPE/NAME, of {kinds}")
    return [kind] if kind else allowed, name


def place_of(question: Question) -> str:
    return f"namespace {question.namespace}" if question.namespace else "all namespaces"


def not_found(what: str, name: str, candidates: Iterable[str], place: str) -> NotFound:
    names = sorted(set(candidates))
    near = difflib.get_close_matches(name, names, n=3) or [each for each in names if name in each][:3]
    where = f" in {place}" if place else ""
    return NotFound(f"no {what} named `{name}`{where}" + (f"; did you mean {' or '.join(near)}?" if near else ""))
