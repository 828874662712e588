"""What could not be read, and the permission that would help."""

import dataclasses
from collections.abc import Container

from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.facts.batching import NOT_NEEDED
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.needs import Listing, Need, Unread
from kubectl_probedoctor.kube.objects.service import Endpoints, EndpointSlice
from kubectl_probedoctor.report.contract import Gap

# Most causes rest on these, so they lead a list that may be cut.
_MISSED_MOST = ("pods", "events", "logs")
_NOT_SAMPLED = Unread("left out", "too many pods fail to read them all; narrow it with -n or -l")


def gaps_of(facts: Facts, reported: Container[tuple[str | None, str]] = ()) -> tuple[Gap, ...]:
    """One gap for each kind of thing and reason, however many requests met it.

    A log that the sample left out is missed only if its pod is `reported`, by namespace and name.
    """
    gaps: dict[tuple[str, str], Gap] = {}
    missed: list[Need] = [tail for tail in facts.passed_over if (tail.namespace, tail.pod) in reported]
    readings = {**facts.readings, **dict.fromkeys(missed, _NOT_SAMPLED)}
    for need, reading in sorted(readings.items(), key=lambda item: _order(item[0])):
        if isinstance(reading, Unread) and reading is not NOT_NEEDED and not _is_made_up_for(need, facts):
            permission = need.permission if reading.why == "forbidden" else None
            what = reading.what or need.what
            gaps.setdefault((what, reading.why), Gap(what, reading.why, reading.detail or None, permission))
    told = {gap.detail for gap in gaps.values()}
    if skipped := [why for why in facts.origin.skipped if why not in told]:
        return (*gaps.values(), Gap(count(len(skipped), "file"), "malformed", skipped[0]))
    return tuple(gaps.values())


def _order(need: Need) -> tuple[bool, bool, str]:
    return not need.essential, need.what not in _MISSED_MOST, need.what


def _is_made_up_for(need: Need, facts: Facts) -> bool:
    if not isinstance(need, Listing):
        return False
    if need.kind.outlines and facts.knows(dataclasses.replace(need, kind=need.kind.outlines)):
        return True
    return facts.knows(need) or (need.kind == EndpointSlice.kind and bool(facts.seen(Endpoints, need.namespace)))
