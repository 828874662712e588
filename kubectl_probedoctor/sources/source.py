"""The one interface to a cluster or a file, and the loop that asks it until a diagnosis needs nothing more."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from kubectl_probedoctor.model.facts import Facts
from kubectl_probedoctor.model.needs import Need, Reading
from kubectl_probedoctor.model.origin import Origin

_MOST_ROUNDS = 12


class Source(Protocol):
    @property
    def origin(self) -> Origin: ...

    @property
    def default_namespace(self) -> str:
        """The namespace meant when the user names none."""

    def now(self) -> datetime:
        """The moment that the facts describe. A live source knows it best after its first read."""

    def read(self, needs: Sequence[Need]) -> Mapping[Need, Reading]:
        """Answers every need, with `Unread` where it cannot. Raises `CannotRun` only if nothing can be read at all."""


def gather(source: Source, needs_of: Callable[[Facts], Iterable[Need]]) -> Facts:
    facts = Facts(source.now(), source.origin)
    for _ in range(_MOST_ROUNDS):
        fresh = [need for need in dict.fromkeys(needs_of(facts)) if not facts.has_asked(need)]
        if not fresh:
            break
        readings = {**facts.readings, **source.read(fresh)}
        facts = Facts(source.now(), source.origin, readings)
    return facts
