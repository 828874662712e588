"""A finding's fixes: what stops the harm first, and for each change of spec a patch for every object that needs it."""

from collections.abc import Hashable, Iterator, Sequence

from kubectl_probedoctor.common.prose import placed
from kubectl_probedoctor.diagnosis.engine.answers import Remedy, SpecChange, Supported, target_of
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.diagnosis.findings.chain import Chain
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.report.contract import Edit, Fix, Patch


def fixes_for(group: Sequence[Diagnosis], chain: Chain, reverts: Sequence[Remedy]) -> tuple[Fix, ...]:
    lead = group[0]
    answers = {id(ruling.answer): ruling.answer for each in group for ruling in each.root.rulings}.values()
    changes = [change for answer in answers for remedy in answer.remedies for change in remedy.changes]
    reverted = {each.about for each in reverts}
    others = (each for each in _remedies(group) if not (each[0].stops_harm and each[1].about in reverted - {None}))
    remedies = (*((each, lead.answer) for each in reverts), *others)
    return tuple(
        _fix(remedy, chain.steps_broken_by(remedy, answer), changes, lead)
        for remedy, answer in sorted(remedies, key=lambda each: not each[0].stops_harm)
    )


def _remedies(group: Sequence[Diagnosis]) -> Iterator[tuple[Remedy, Supported]]:
    """The root's own, and those patches for the nearer causes of the same object that change something else."""
    root, answer = group[0].root, group[0].answer
    active_roots = list(dict.fromkeys(each.root for each in group if each.root.active))
    yield from ((remedy, answer) for remedy in (*root.subject.mitigations(active_roots), *answer.remedies))
    offered = {change.what for remedy in answer.remedies for change in remedy.changes}
    for nearer in root.rulings[1:]:
        for remedy in nearer.answer.remedies:
            if (settings := {change.what for change in remedy.changes}) and offered.isdisjoint(settings):
                offered |= settings
                yield remedy, nearer.answer


def _fix(remedy: Remedy, breaks: tuple[int, ...], changes: Sequence[SpecChange], lead: Diagnosis) -> Fix:
    settings = {change.what for change in remedy.changes}
    written = _written([change for change in changes if change.what in settings], lead.subject.facts)
    about = remedy.about or (remedy.changes[0].target if remedy.changes else lead.at_fault)
    has_one_object = len({each.target for each in written}) <= 1 and len(remedy.commands) <= 1
    return Fix(
        _naming(remedy.summary, about, lead.subject.ref.namespace, has_one_object),
        "mitigate" if remedy.stops_harm else "prevent",
        breaks,
        remedy.commands,
        tuple(each for each in written if isinstance(each, Patch)),
        tuple(each for each in written if isinstance(each, Edit)),
        target_of(about),
    )


def _written(changes: Sequence[SpecChange], facts: Facts) -> list[Patch | Edit]:
    written: dict[Hashable, Patch | Edit | None] = {}
    for change in changes:
        if written.get(change.key) is None:
            written[change.key] = change.written(facts)
    return [each for each in written.values() if each]


def _naming(summary: str, about: Ref, home: str, has_one_object: bool) -> str:
    """A fix is often read alone, and may be for another object than the one that was asked about."""
    elsewhere = about.place_seen_from(home)
    if elsewhere and (named := placed(summary, str(about), elsewhere)):
        return named
    is_named = str(about) in summary if about.namespace else about.name in summary
    return summary if is_named or not has_one_object else f"{summary} ({about}{elsewhere})"
