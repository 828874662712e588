"""Wording that the formats share."""

from collections.abc import Iterable

from kubectl_probedoctor.model.prose import listed
from kubectl_probedoctor.model.report import Finding, Fix, Gap, Note, Patch, Report, Risk, Subject, Target
from kubectl_probedoctor.model.times import format_time
from kubectl_probedoctor.render.excerpt import Excerpt

WHEN = {"mitigate": "now", "prevent": "then"}
MARKS = {"failing": "✗", "recovered": "↺", "healthy": "✓", "starting": "…", "unknown": "?"}
_LONGEST_EVIDENCE = 360


def state_of(finding: Finding) -> str:
    """The verdict that this finding alone would give."""
    return "failing" if finding.active else "recovered"


def standing(finding: Finding) -> str:
    return finding.confidence if finding.active else f"past, {finding.confidence}"


def summary_is_the_answer(report: Report) -> bool:
    """Or else the first finding is. With no suspect, `node-skew` answers that, whatever else is failing."""
    if report.command == "node-skew" and not any(node.suspect for node in report.nodes):
        return True
    return report.command == "scan" or not report.findings


def origin(report: Report) -> str:
    parts = (
        report.source,
        report.context and f"context {report.context}",
        report.target.namespace and f"namespace {report.target.namespace}",
        format_time(report.observed_at),
    )
    return ", ".join(filter(None, parts))


def provenance(report: Report) -> list[tuple[str, str]]:
    rows = [("from", origin(report))]
    if report.partial:
        rows.append(("partial", "the time ran out before all was read; try a longer `--timeout`"))
    return rows


def notes(circumstances: Iterable[Note]) -> list[tuple[str, str]]:
    return [(note.label, clipped(note.text)) for note in circumstances]


def name_of(thing: Subject | Target) -> str:
    return "/".join(filter(None, (thing.kind.lower(), thing.name)))


def _full_name_of(subject: Subject) -> str:
    return "/".join(filter(None, (subject.namespace, name_of(subject))))


def clipped(text: str, most: int = _LONGEST_EVIDENCE) -> str:
    """Keeps both ends: a wrapped error names its cause last."""
    if len(text) <= most:
        return text
    head, tail = text[: most * 2 // 5], text[-most * 3 // 5 + 5 :]
    # At a space, where there is one, so that no half of a name passes for a whole one.
    return f"{head.rpartition(' ')[0] or head} […] {tail.partition(' ')[2] or tail}"


def steps(numbers: Iterable[int], branch: str = "") -> str:
    return ", ".join(f"{branch}{number}" for number in numbers)


def place_of(risk: Risk) -> str:
    if risk.file:
        return f"{risk.file}:{risk.line}" if risk.line else risk.file
    return _full_name_of(risk.subject)


def unread(gaps: Iterable[Gap]) -> list[str]:
    """A sentence for each reason: a file that lacks six kinds takes one line."""
    by_reason: dict[tuple[str, str | None, str | None], list[str]] = {}
    for gap in gaps:
        by_reason.setdefault((gap.why, gap.detail, gap.permission), []).append(gap.what)
    sentences = []
    for (why, detail, permission), things in by_reason.items():
        advice = f"; needs {permission}" if permission else f" ({clipped(detail)})" if detail else ""
        sentences.append(f"{listed(things, 8)}: {why}{advice}")
    return sentences


def left_out_by_cause(excerpt: Excerpt) -> list[tuple[str, str]]:
    """How many findings of each cause are not shown, and whom the first of them hit."""
    name = name_of if excerpt.report.target.namespace else _full_name_of
    rows = []
    for left_out in excerpt.causes_left_out:
        names = [name(subject) for subject in left_out.examples[: 3 if left_out.number <= 3 else 1]]
        more = ", …" if left_out.number > len(names) else ""
        rows.append((f"{left_out.number} {left_out.cause}", ", ".join(names) + more))
    return rows


def patches_hint(fixes: Iterable[Fix]) -> str | None:
    patches = sum(len(fix.patches) for fix in fixes)
    return f"`--fixes` prints {'the patch' if patches == 1 else f'the {patches} patches'}" if patches else None


def alike_patches(fix: Fix) -> list[tuple[str, list[Patch]]]:
    """Under a title, the patches that differ only in their target, so that their body is shown once."""
    groups: dict[str, list[Patch]] = {}
    for patch in fix.patches:
        groups.setdefault(repr((patch.type, patch.body, about_patch(patch))), []).append(patch)
    return [
        (f"patch {listed((name_of(patch.target) for patch in patches), 1)}: {fix.summary}", patches)
        for patches in groups.values()
    ]


def about_patch(patch: Patch) -> list[tuple[str, str]]:
    """What to know before applying it, under labels."""
    rows = [("basis", patch.basis)]
    if patch.guessed:
        rows.append(("guess", "a value in it was not observed: check it first"))
    if patch.managed_by:
        rows.append(("warning", f"a live patch will be reverted by {patch.managed_by}: make the change there too"))
    return rows


def unread_things(gaps: Iterable[Gap]) -> str:
    return listed(dict.fromkeys(gap.what for gap in gaps))
