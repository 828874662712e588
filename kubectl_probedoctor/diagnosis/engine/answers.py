"""What a rule can say. A rule that has nothing to say returns None."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from msgspec import Struct

from kubectl_probedoctor.common.lazy import Later
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.report.contract import Confidence, Edit, Evidence, Link, Moment, Patch, RuledOut, Target

if TYPE_CHECKING:
    from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis

NEXT_LINK = Link("", ())
"""In `Remedy.breaks`: the link that follows the answer's own in the finished chain."""


class SpecChange(ABC):
    what: str
    """The setting that it changes. The changes of objects that fail alike are gathered by it."""

    @property
    @abstractmethod
    def target(self) -> Ref: ...

    @property
    def key(self) -> Hashable:
        """Equal for changes that would be the same patch."""
        return self.target

    @abstractmethod
    def written(self, facts: Facts) -> Patch | Edit | None:
        """None where it would not be safe to apply."""


class Remedy(Struct, frozen=True):
    summary: str
    changes: tuple[SpecChange, ...] = ()
    commands: tuple[str, ...] = ()
    stops_harm: bool = False
    breaks: tuple[Link, ...] | None = None
    """Links of the answer that offers it. By default, the first."""
    about: Ref | None = None
    """The object to change. By default, that of its changes, else the one that the answer is about."""


class Check(Struct, frozen=True):
    """The one check that would decide between the rivals that remain."""

    text: str
    command: str | None = None


class Edge(Struct, frozen=True):
    """Leads the walk on to another object."""

    to: object
    """A Kubernetes object, or the state of one."""
    via: tuple[Link, ...] = ()
    """How its failure reaches the object that the edge leaves."""
    only: Callable[["Diagnosis"], bool] | None = None
    """Which of its diagnoses matter here."""
    is_vital: bool = False
    """Someone needs it to work, so it cannot be off on purpose."""
    confidence: Confidence = "confirmed"
    """That the failure comes this way. It is less where only a log says so."""


class Supported(Struct, frozen=True):
    headline: str
    """It names the object at fault, since it may lead the report about another one."""
    confidence: Confidence
    links: tuple[Link, ...] | Later[Link]
    remedies: tuple[Remedy, ...] | Later[Remedy]
    """Both are `Later` where they cost much, and thousands of pods may have the cause. Few are told in full."""
    check: Check | None = None
    proof: str = ""
    """By default, the first evidence of the first link."""
    about: Ref | None = None
    """The object at fault, if that is not the one that was examined."""
    group_key: str = ""
    """Failures with one cause and one key are one finding. By default it is `about`, else the workload."""
    caused_by: tuple[Edge, ...] = ()
    """Where to look for a deeper cause. The first of them that is down becomes the root."""
    cpu_starvation_fits: bool = False
    is_past: bool = False
    external: bool = False
    """It came from outside, so it is over as soon as the container is back."""
    outlasts_replacement: bool = False
    """It goes on though another pod has taken this one's place."""
    may_clear: bool = False
    """It can still pass by itself, so a deploy gate goes on waiting. `rules/_may_clear.py` has the policy."""
    may_be_intended: bool = False
    """It answers a question about the object, and `scan` raises it only if something fails because of it."""
    effects: tuple[Link, ...] = ()
    """Links that follow those of the nearer cause which this one explains."""
    ruled_out: tuple[RuledOut, ...] = ()
    healed: str | None = None
    timeline: tuple[Moment, ...] = ()
    """Where the incident is wider than one object, whose events are the timeline otherwise."""


class Refuted(Struct, frozen=True):
    """Said only of a cause that a reader would suspect from the symptom."""

    because: str


Answer = Supported | Refuted | None


def link(claim: str, *evidence: Evidence | None, inferred: bool = False, about: Ref | None = None) -> Link:
    """Without `about`, it is about the object that its answer is about."""
    subject = target_of(about) if about else None
    return Link(claim, tuple(filter(None, evidence)), inferred=inferred, subject=subject)


def target_of(ref: Ref) -> Target:
    return Target(ref.kind.name, ref.namespace or None, ref.name)
