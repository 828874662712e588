"""Merges the diagnoses of one fault into a finding, and puts the findings in order."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.prose import count, placed
from kubectl_probedoctor.diagnosis.changes.story import Story
from kubectl_probedoctor.diagnosis.engine.answers import Edge, Supported
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.engine.subject import AnySubject, Subject
from kubectl_probedoctor.diagnosis.findings.chain import Chain
from kubectl_probedoctor.diagnosis.findings.comparison import comparison_for
from kubectl_probedoctor.diagnosis.findings.fixes import fixes_for
from kubectl_probedoctor.report.contract import SUREST_FIRST, Affected, Confidence, Finding, Note, RuledOut

# More rivals than this are no longer read.
_MOST_RULED_OUT = 4


def findings_of(
    diagnoses: Iterable[Diagnosis], *, nodes_first: bool = False, most_told: int | None = None
) -> list[Finding]:
    """Worst first: what goes on, then what leaves nothing serving, then what hits most pods."""
    reached = dict.fromkeys(diagnoses)
    everyone = dict.fromkeys((*reached, *(other for each in reached for other in each.companions)))
    groups = [
        sorted(group, key=lambda each: (not each.active, each not in reached, _fitness_to_lead(each)))
        for group in group_by(everyone, lambda each: each.fault).values()
    ]
    groups.sort(key=lambda group: (nodes_first and group[0].cause.blames is not Blame.NODE, *_gravity(group)))
    findings, alike = [], Counter[tuple[Cause, bool]]()
    for group, id in zip(groups, _ids(groups), strict=True):
        alike[sort := (group[0].cause, group[0].active)] += 1
        findings.append((_finding if most_told is None or alike[sort] <= most_told else _outline)(group, id))
    return findings


def _fitness_to_lead(diagnosis: Diagnosis) -> tuple[int, ...]:
    """The one that tells most of the way."""
    path = diagnosis.path()
    rulings = [ruling for each in path for ruling in each.rulings]
    links = sum(len(ruling.answer.links) for ruling in rulings if ruling.answer.about is None)
    return -len(path), -len(rulings), -links, SUREST_FIRST.index(_confidence(diagnosis))


def _gravity(group: Sequence[Diagnosis]) -> tuple[object, ...]:
    lead = group[0]
    is_superseded = lead.subject.is_superseded
    return (
        not lead.active,
        lead.may_be_intended,
        lead.cause.tier is Tier.UNKNOWN,
        lead.cause.blames is not Blame.NODE or is_superseded,
        not lead.subject.is_outage,
        is_superseded,
        -len(group),
        SUREST_FIRST.index(_confidence(lead)),
        lead.cause.id,
    )


def _ids(groups: Sequence[Sequence[Diagnosis]]) -> Iterator[str]:
    """By the object at fault, and not by pod or cause, which change as a loop goes on and evidence comes in."""
    taken: set[str] = set()
    for group in groups:
        key = min(
            f"{ref.kind.resource}/{ref.namespace}/{ref.name}/{'' if each.answer.about else each.root.subject.part}"
            for each in group
            for ref in (each.at_fault,)
        )
        while key in taken:
            key += f"/{group[0].cause.id}"
        taken.add(key)
        yield hashlib.sha256(key.encode(errors="replace")).hexdigest()[:12]


def _finding(group: Sequence[Diagnosis], id: str) -> Finding:
    lead = group[0]
    subject, answer, story = lead.subject, lead.answer, Story.of(group)
    chain = Chain.of(lead, story.opening)
    fixes = fixes_for(group, chain, story.remedies)
    first_fix = next((fix for fix in fixes if fix.breaks or fix.commands or not lead.active), None)
    check = next((each.check for each in reversed(_answers_down_to_root(lead)) if each.check), None)
    return replace(
        _outline(group, id, describe=lambda each: each.affected()),
        impact=subject.impact(group),
        proof=answer.proof or answer.links[0].evidence[0].text,
        next=first_fix.summary if first_fix else check.text if check else "nothing needs doing",
        warnings=story.warnings,
        began_at=story.failure.began,
        symptom=subject.symptom(lead),
        chain=tuple(chain.links),
        ruled_out=_ruled_out(lead.root, chain),
        fixes=fixes,
        check=check.text if check else None,
        check_command=check.command if check else None,
        may_clear=lead.active and all(each.answer.may_clear or each.subject.may_clear for each in group if each.active),
        healed=None if lead.active else answer.healed or subject.why_it_is_over(lead),
        notes=(*_notes_on_root(lead), *story.notes),
        timeline=story.timeline(answer.timeline or tuple(lead.root.subject.timeline())),
        comparison=comparison_for(lead.root),
        command=subject.command,
    )


def _outline(
    group: Sequence[Diagnosis], id: str, describe: Callable[[AnySubject], Affected] = Subject.affected
) -> Finding:
    """What one line about it needs. By default its objects are only named."""
    lead = group[0]
    return Finding(
        id=id,
        cause=lead.cause.id,
        headline=_headline(group),
        confidence=_confidence(lead),
        active=lead.active,
        subjects=tuple(map(describe, _subjects(group))),
        impact="",
        proof="",
        next="",
        symptom="",
        chain=(),
    )


def _subjects(group: Sequence[Diagnosis]) -> Iterable[AnySubject]:
    below = [each.hop.diagnosis for each in group if each.hop]
    return dict.fromkeys(each.subject for each in (*group, *(deeper for each in below for deeper in each.path())))


def _notes_on_root(lead: Diagnosis) -> tuple[Note, ...]:
    """They would pass for those of the object that was asked about, so they say whose they are."""
    root = lead.root.subject
    notes = tuple(root.notes(lead.root))
    is_mistakable = root.ref != lead.subject.ref and root.ref.kind == lead.subject.ref.kind
    return (Note("at fault", f"{root.ref}, which these notes are about"), *notes) if notes and is_mistakable else notes


def _answers_down_to_root(diagnosis: Diagnosis) -> list[Supported]:
    path = diagnosis.path()
    return [each.rulings[0].answer for each in path[: path.index(diagnosis.root) + 1] if each.rulings]


def _confidence(diagnosis: Diagnosis) -> Confidence:
    """A chain is as sure as its weakest hop."""
    if diagnosis.hop is None:
        return diagnosis.answer.confidence
    edges = (each.hop.edge for each in diagnosis.path() if each.hop)
    steps: list[Supported | Edge] = [*_answers_down_to_root(diagnosis), *edges]
    return max((each.confidence for each in steps), key=SUREST_FIRST.index)


def _headline(group: Sequence[Diagnosis]) -> str:
    """Where it names one workload of several that have the same fault, it says so."""
    root, headline, at_fault = group[0].root, group[0].answer.headline, group[0].at_fault
    if elsewhere := at_fault.place_seen_from(group[0].subject.ref.namespace):
        headline = placed(headline, str(at_fault), elsewhere) or headline
    others = len({each.root.subject.owner for each in group}) - 1
    names_one = group[0].answer.about is None and str(root.subject.owner) in headline
    return f"{headline}; likewise {count(others, 'more workload')}" if names_one and others else headline


def _ruled_out(root: Diagnosis, chain: Chain) -> tuple[RuledOut, ...]:
    in_chain = {link.cause for link in chain.links}
    rivals: dict[tuple[str, str | None], RuledOut] = {}
    for index, ruling in reversed(list(enumerate(root.rulings))):
        is_deepest = index == 0 or root.rulings[index - 1].state is not ruling.state
        refuted = root.subject.walk.ranking.refuted(ruling.state) if is_deepest else ()
        for rival in (*ruling.answer.ruled_out, *refuted):
            if rival.label or rival.cause not in in_chain:
                rivals.setdefault((rival.cause, rival.label), rival)
    return tuple(sorted(rivals.values(), key=lambda each: each.label is None)[:_MOST_RULED_OUT])
