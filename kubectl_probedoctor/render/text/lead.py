"""The first lines: enough to act on, and to paste into a chat."""

from collections.abc import Sequence

from kubectl_probedoctor.model.report import Finding, Report
from kubectl_probedoctor.render import phrases
from kubectl_probedoctor.render.sheet import Sheet

STYLES = {"failing": "red", "recovered": "yellow", "healthy": "green", "starting": "cyan", "unknown": "yellow"}
_LABEL = len("impact")
_LONGEST_PROOF = 200


def write_summary(sheet: Sheet, report: Report) -> None:
    sheet.paragraph(phrases.clipped(report.summary), _mark(sheet, report.verdict), style="bold")
    sheet.labelled([*phrases.notes(report.notes), *phrases.provenance(report)])


def write_headline(sheet: Sheet, finding: Finding, lead: str = "", hang: str | None = None) -> None:
    sheet.paragraph(
        phrases.clipped(finding.headline),
        lead + _mark(sheet, phrases.state_of(finding)),
        hang,
        style="bold" if finding.active else "",
        tag=sheet.paint(f"({phrases.standing(finding)})", "dim"),
    )


def write_lead(sheet: Sheet, finding: Finding, more: Sequence[tuple[str, str]] = ()) -> None:
    sheet.gap()
    write_headline(sheet, finding)
    rows = [("impact", phrases.clipped(finding.impact)), ("proof", phrases.clipped(finding.proof, _LONGEST_PROOF))]
    sheet.labelled([*rows, ("next", finding.next), *more], _LABEL)


def write_brief(sheet: Sheet, finding: Finding) -> None:
    """The lead, and the command that shows the rest."""
    write_lead(sheet, finding)
    if finding.command:
        sheet.command(finding.command, 2)


def _mark(sheet: Sheet, verdict: str) -> str:
    return sheet.paint(phrases.MARKS[verdict], f"bold {STYLES[verdict]}") + " "
