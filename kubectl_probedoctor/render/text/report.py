"""Lays out each command's report."""

from collections.abc import Sequence
from itertools import groupby

from kubectl_probedoctor.model.prose import count
from kubectl_probedoctor.model.report import Finding, Report, Risk
from kubectl_probedoctor.render import phrases
from kubectl_probedoctor.render.excerpt import Excerpt
from kubectl_probedoctor.render.sheet import Sheet
from kubectl_probedoctor.render.text import lead, tables, tree
from kubectl_probedoctor.render.text.fixes import write_fixes

_MOST_TREES = 3
_MOST_GAPS = 8
_SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}


def write_report(sheet: Sheet, excerpt: Excerpt, show_fixes: bool) -> None:
    report = excerpt.report
    if report.command == "lint":
        _write_lint(sheet, report)
    else:
        (_write_overview if phrases.summary_is_the_answer(report) else _write_trees)(sheet, excerpt, show_fixes)
        _write_left_out(sheet, excerpt)
        for table in report.tables:
            tables.write_table(sheet, table, whole=False)
    _write_gaps(sheet, report)


def _write_overview(sheet: Sheet, excerpt: Excerpt, show_fixes: bool) -> None:
    lead.write_summary(sheet, excerpt.report)
    tables.write_nodes(sheet, excerpt)
    _write_briefs(sheet, excerpt.report.findings, show_fixes)


def _write_trees(sheet: Sheet, excerpt: Excerpt, show_fixes: bool) -> None:
    report = excerpt.report
    first, *others = _by_pod(report.findings)
    in_full = [first, *[findings for findings in others if _earns_a_tree(findings, report)][: _MOST_TREES - 1]]
    for index, findings in enumerate(in_full):
        if index:
            sheet.gap()
            sheet.line(sheet.paint("─" * min(sheet.width, 80), "dim"))
            lead.write_lead(sheet, findings[0])
        else:
            lead.write_lead(sheet, findings[0], [*phrases.provenance(report), *_the_others(excerpt)])
            sheet.gap()
            sheet.labelled(phrases.notes(report.notes))
            tables.write_nodes(sheet, excerpt)
        branches = tree.as_branches(findings)
        tree.write_tree(sheet, branches)
        tree.write_circumstances(sheet, branches)
        tree.write_ruled_out(sheet, branches)
        write_fixes(sheet, branches, show_fixes)
    _write_briefs(
        sheet, [finding for findings in others if findings not in in_full for finding in findings], show_fixes
    )


def _earns_a_tree(findings: Sequence[Finding], report: Report) -> bool:
    """A side issue would push the answer off the screen."""
    suspects = {node.name for node in report.nodes if node.suspect}
    return any(
        finding.active and (not suspects or any(subject.node in suspects for subject in finding.subjects))
        for finding in findings
    )


def _write_left_out(sheet: Sheet, excerpt: Excerpt) -> None:
    if excerpt.findings_left_out:
        sheet.heading(count(excerpt.findings_left_out, "more finding"))
        sheet.labelled(phrases.left_out_by_cause(excerpt))
        sheet.paragraph("`-o json` has them all; `--ignore CAUSE` mutes a cause", "  ", style="dim")


def _write_briefs(sheet: Sheet, findings: Sequence[Finding], show_fixes: bool) -> None:
    for finding in findings:
        lead.write_brief(sheet, finding)
        if show_fixes:
            write_fixes(sheet, tree.as_branches([finding]), show_fixes)


def _by_pod(findings: Sequence[Finding]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        first = finding.subjects[0] if finding.subjects else None
        key = (first.namespace, first.name) if first and first.kind == "Pod" else index
        groups.setdefault(key, []).append(finding)
    return list(groups.values())


def _the_others(excerpt: Excerpt) -> list[tuple[str, str]]:
    """Whoever reads only the first lines still learns that there is more."""
    others = excerpt.report.findings[1:]
    if len(others) == 1:
        return [("also", f"{phrases.clipped(others[0].headline)} ({phrases.standing(others[0])})")]
    return [("also", f"{len(others) + excerpt.findings_left_out} more findings, below")] if others else []


def _write_lint(sheet: Sheet, report: Report) -> None:
    """The verdict comes last, as a compiler's does, where a long listing leaves it in view."""
    for table in report.tables:
        tables.write_table(sheet, table, whole=True)
    for (_, fix), alike in groupby(report.risks, lambda risk: (risk.id, risk.fix)):
        sheet.gap()
        for risk in alike:
            # One line however long, for editors and CI annotations that match `file:line:`.
            place = sheet.paint(phrases.place_of(risk) + ":", "bold")
            sheet.line(f"{place} {_kind(sheet, risk)} {risk.summary}{sheet.paint(_whose(risk), 'dim')}")
        if fix:
            sheet.paragraph(fix, "  " + sheet.paint("fix: ", "dim"))
    sheet.gap()
    lead.write_summary(sheet, report)


def _kind(sheet: Sheet, risk: Risk) -> str:
    return f"{sheet.paint(risk.severity, _SEVERITY_STYLES[risk.severity])} {risk.id}:"


def _whose(risk: Risk) -> str:
    """A line of standard input, as from `helm template`, leads to no file."""
    return f" [{phrases.name_of(risk.subject)}]" if risk.file else ""


def _write_gaps(sheet: Sheet, report: Report) -> None:
    sentences = phrases.unread(report.gaps)
    if len(sentences) == 1 and not report.gaps[0].permission:
        sheet.gap()
        sheet.paragraph(f"could not read {sentences[0]}", hang="  ")
        return
    if sentences:
        sheet.heading("could not read")
    for sentence in sentences[:_MOST_GAPS]:
        sheet.paragraph(sentence, "  ", "    ")
    if len(sentences) > _MOST_GAPS:
        sheet.paragraph(f"{len(sentences) - _MOST_GAPS} more in `-o json`", "  ", style="dim")
