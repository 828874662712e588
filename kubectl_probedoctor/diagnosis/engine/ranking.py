"""Puts the causes in order, asks their rules, and keeps the deepest cause with the nearer one that it explains."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from msgspec import Struct

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Refuted, Supported
from kubectl_probedoctor.diagnosis.engine.cause import Cause
from kubectl_probedoctor.report.contract import RuledOut

_Check = tuple[Cause, Callable[[Any], Answer]]


class Ruling(Struct, frozen=True, eq=False):
    cause: Cause
    answer: Supported
    state: object
    """What the rules were given."""


class Ranking:
    def __init__(self, causes: Iterable[Cause]) -> None:
        by_id = {cause.id: cause for cause in causes}

        @cache
        def outranked(cause: Cause) -> int:
            return max((1 + outranked(by_id[each]) for each in cause.outranks), default=0)

        self.causes = tuple(sorted(by_id.values(), key=lambda cause: (cause.tier, -outranked(cause), cause.id)))
        """Deepest first."""
        self._rules: dict[type, list[_Check]] = {}

    def rule_on(self, state: object, *, asks_every_rule: bool = False) -> tuple[Ruling, ...]:
        """No ruling, one, or one and the nearer one that it explains.

        While facts are being read every rule is asked, so that all their evidence comes in one round.
        """
        left = iter(self._rules_for(type(state)))
        deepest = _first_supported(left, state)
        if deepest is None:
            return ()
        rest = list(left)
        for _, check in rest if asks_every_rule else ():
            check(state)
        explained = deepest.cause.explains
        nearer = _first_supported([each for each in rest if each[0].id in explained], state) if explained else None
        return (deepest, nearer) if nearer else (deepest,)

    def refuted(self, state: object) -> list[RuledOut]:
        answers = ((cause, check(state)) for cause, check in self._rules_for(type(state)))
        return [RuledOut(cause.id, each.because) for cause, each in answers if isinstance(each, Refuted)]

    def _rules_for(self, state_type: type) -> list[_Check]:
        if state_type not in self._rules:
            every_rule = ((cause, *rule) for cause in self.causes for rule in cause.rules)
            self._rules[state_type] = [(cause, check) for cause, on, check in every_rule if issubclass(state_type, on)]
        return self._rules[state_type]


def _first_supported(rules: Iterable[_Check], state: object) -> Ruling | None:
    for cause, check in rules:
        if type(answer := check(state)) is Supported:
            return Ruling(cause, answer, state)
    return None
