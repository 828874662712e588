"""One failure of one object, and the way from it down to the object that is to blame."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from kubectl_probedoctor.diagnosis.engine.answers import Edge, Supported
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier
from kubectl_probedoctor.diagnosis.engine.ranking import Ruling
from kubectl_probedoctor.kube.kind import Ref

if TYPE_CHECKING:
    from kubectl_probedoctor.diagnosis.engine.subject import Subject


class Hop(Struct, frozen=True, eq=False):
    edge: Edge
    target: "Subject[Any]"
    diagnosis: "Diagnosis"
    """Of the target, or of one of its parts."""


class Diagnosis(Struct, frozen=True, eq=False):
    subject: "Subject[Any]"
    active: bool
    rulings: tuple[Ruling, ...]
    """Of the subject itself, deepest first. None at all where it only passes on the failure of another object."""
    hop: Hop | None = None
    companions: tuple["Diagnosis", ...] = ()
    """Other objects that the same fault hurts, and that nobody asked about."""

    def path(self) -> list["Diagnosis"]:
        """From this one down."""
        return [self, *self.hop.diagnosis.path()] if self.hop else [self]

    @property
    def root(self) -> "Diagnosis":
        """The deepest on the path that has a cause. An unknown cause explains less than a known one above it."""
        if self.hop is None:
            return self
        deeper = self.hop.diagnosis.root
        return self if self.rulings and deeper.rulings[0].cause.tier is Tier.UNKNOWN else deeper

    @property
    def cause(self) -> Cause:
        return self.root.rulings[0].cause

    @property
    def answer(self) -> Supported:
        return self.root.rulings[0].answer

    @property
    def at_fault(self) -> Ref:
        return self.answer.about or self.root.subject.owner

    @property
    def fault(self) -> Hashable:
        """Equal for the failures that are one finding."""
        root = self.root
        ruling = root.rulings[0]
        return ruling.cause, ruling.answer.group_key or ruling.answer.about or (root.subject.owner, root.subject.part)

    @property
    def may_be_intended(self) -> bool:
        if self.rulings and not self.rulings[0].answer.may_be_intended:
            return False
        return self.hop is None or (not self.hop.edge.is_vital and self.hop.diagnosis.may_be_intended)
