"""The way into the diagnosis: what a question needs to be read, and its report."""

from collections.abc import Iterable
from contextlib import suppress

from kubectl_probedoctor.common.errors import NotFound
from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.diagnosis.commands.alert import alert
from kubectl_probedoctor.diagnosis.commands.base import Command, Outcome
from kubectl_probedoctor.diagnosis.commands.changes import changes, summary_of, with_failures
from kubectl_probedoctor.diagnosis.commands.node_skew import node_skew
from kubectl_probedoctor.diagnosis.commands.pod import pod
from kubectl_probedoctor.diagnosis.commands.rollout import rollout
from kubectl_probedoctor.diagnosis.commands.scan import scan
from kubectl_probedoctor.diagnosis.commands.why import node, service, why
from kubectl_probedoctor.diagnosis.engine.walk import Walk
from kubectl_probedoctor.diagnosis.findings.merge import findings_of
from kubectl_probedoctor.diagnosis.forecasts import forecasts
from kubectl_probedoctor.diagnosis.question import CommandName, Question
from kubectl_probedoctor.diagnosis.registry import CAUSES, RANKING, SUBJECTS
from kubectl_probedoctor.facts.facts import Facts
from kubectl_probedoctor.facts.gaps import gaps_of
from kubectl_probedoctor.facts.needs import Need
from kubectl_probedoctor.report.contract import Finding, Note, Report, Verdict
from kubectl_probedoctor.state.cluster import ClusterState

_COMMANDS: dict[CommandName, Command] = {
    "why": why,
    "pod": pod,
    "node": node,
    "service": service,
    "rollout": rollout,
    "scan": scan,
    "alert": alert,
    "changes": changes,
    "node-skew": node_skew,
}


def needs(question: Question, facts: Facts) -> Iterable[Need]:
    """Runs the diagnosis on what is known so far, for the sake of what it asks for."""
    # The names to suggest instead are still to be read.
    with suppress(NotFound):
        walk, outcome, found = _diagnose(question, facts)
        forecasts(question, walk.cluster, outcome.target, found)
    return facts.asked


def answer(question: Question, facts: Facts, most_told: int | None = None) -> Report:
    """Past `most_told` findings of a cause, the others get only what a line about them needs."""
    walk, outcome, found = _diagnose(question, facts, most_told)
    findings = tuple(each for each in found if question.ignored.isdisjoint((each.cause, *CAUSES[each.cause].refines)))
    muted = len(found) - len(findings)
    verdict = _verdict(findings, outcome)
    reported = {(each.namespace, each.name) for finding in findings for each in finding.subjects}
    gaps = (*gaps_of(facts, reported), *walk.gaps[:1])
    notes: tuple[Note, ...] = (Note("ignored", f"{count(muted, 'finding')} muted by --ignore"),) if muted else ()
    is_blind_scan = question.command == "scan" and not question.reads_ready_logs
    if is_blind_scan or (verdict == "healthy" and question.reads_ready_logs):
        notes += tuple(Note("logs", each) for each in walk.cluster.ready_logs.coverage())
    timeline = () if outcome.changes is None else with_failures(outcome.changes, findings)
    is_timeline = outcome.changes is not None and (bool(timeline) or verdict != "unknown")
    return Report(
        command=question.command,
        verdict=verdict,
        summary=summary_of(timeline, outcome.scope) if is_timeline else _summary(verdict, findings, outcome, muted),
        observed_at=facts.now,
        context=facts.origin.context,
        source=facts.origin.path,
        target=outcome.target,
        partial=any(gap.why == "timeout" for gap in gaps),
        findings=findings,
        risks=tuple(forecasts(question, walk.cluster, outcome.target, found)),
        gaps=gaps,
        nodes=outcome.nodes,
        notes=outcome.overview.notes + notes,
        changes=timeline,
        tables=outcome.overview.tables,
    )


def _diagnose(question: Question, facts: Facts, most_told: int | None = None) -> tuple[Walk, Outcome, list[Finding]]:
    cluster = ClusterState(
        facts,
        with_logs=question.with_logs,
        with_ready_logs=question.reads_ready_logs,
        is_recent=lambda moment: question.covers(moment, facts.now),
    )
    walk = Walk(cluster, RANKING, SUBJECTS)
    outcome = _COMMANDS[question.command](question, walk)
    most_told = most_told if outcome.changes is None else None
    return walk, outcome, findings_of(outcome.diagnoses, nodes_first=bool(outcome.nodes), most_told=most_told)


def _verdict(findings: tuple[Finding, ...], outcome: Outcome) -> Verdict:
    if any(finding.active for finding in findings):
        return "failing"
    if outcome.overview.unknown:
        return "unknown"
    if findings:
        return "recovered"
    return "starting" if outcome.overview.starting else "healthy"


def _summary(verdict: Verdict, findings: tuple[Finding, ...], outcome: Outcome, muted: int) -> str:
    overview = outcome.overview
    if verdict == "unknown":
        return overview.unknown
    if not findings:
        return overview.starting or ("nothing is wrong but what --ignore mutes" if muted else overview.all_well)
    if outcome.conclusion:
        return outcome.conclusion
    active = sum(finding.active for finding in findings)
    tenses = ((active, "active"), (len(findings) - active, "past"))
    return f"{' and '.join(count(number, f'{tense} finding') for number, tense in tenses if number)} in {outcome.scope}"
