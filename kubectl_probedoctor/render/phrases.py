"""Wording that the formats share."""

from collections.abc import Iterable, Iterator, Sequence

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.prose import listed, placed
from kubectl_probedoctor.common.times import format_time
from kubectl_probedoctor.render.truncate import Excerpt
from kubectl_probedoctor.report.contract import (
    Affected,
    Changed,
    Edit,
    Finding,
    Fix,
    Gap,
    Note,
    Patch,
    Report,
    Risk,
    Target,
)

WHEN = {"mitigate": "now", "prevent": "then"}
MARKS = {"failing": "✗", "recovered": "↺", "healthy": "✓", "starting": "…", "unknown": "?"}
_LONGEST_EVIDENCE = 360
_LONGEST_LINE = 160


def state_of(finding: Finding) -> str:
    """The verdict that this finding alone would give."""
    return "failing" if finding.active else "recovered"


def standing(finding: Finding) -> str:
    return finding.confidence if finding.active else f"past, {finding.confidence}"


def summary_is_the_answer(report: Report) -> bool:
    """Or else the first finding is. With no suspect, `node-skew` answers that, whatever else is failing."""
    if report.command == "node-skew" and not any(node.suspect for node in report.nodes):
        return True
    return report.command in ("scan", "changes") or not report.findings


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


def warnings(finding: Finding) -> list[tuple[str, str]]:
    return [("beware", clipped(text)) for text in finding.warnings]


def told(change: Changed, report: Report) -> str:
    about = change.subject
    elsewhere = f"{about.namespace}/" if about.namespace not in (None, report.target.namespace) else ""
    return f"{elsewhere}{name_of(about)} {clipped(change.what)}"


def time_of(change: Changed, report: Report) -> str:
    """In UTC, with the date only if some change is of another day than the report."""
    today = format_time(report.observed_at)[:10]
    is_one_day = format_time(report.changes[0].at).startswith(today)
    return format_time(change.at).removesuffix(" UTC").removeprefix(f"{today} " if is_one_day else "")


def failures_after(change: Changed, report: Report) -> list[tuple[str, str]]:
    """Only the first label blames the change."""
    headlines = {finding.id: clipped(finding.headline) for finding in report.findings}
    labelled = (("led to", change.led_to), ("later, with no known link", change.followed_by))
    return [(label, headlines.get(each, f"finding {each} of `-o json`")) for label, ids in labelled for each in ids]


def name_of(thing: Affected | Target) -> str:
    return "/".join(filter(None, (thing.kind.lower(), thing.name)))


def claims(finding: Finding) -> Iterator[str]:
    """Each link's claim. Where the chain moves on to another object, the claim names it, once."""
    first = finding.subjects[0] if finding.subjects else None
    previous, home = first and Target(first.kind, first.namespace, first.name), first.namespace if first else None
    for link in finding.chain:
        about, claim = link.subject, clipped(link.claim)
        yield _naming(about, claim, home) if about and about != previous else claim
        previous = about


def _naming(about: Target, claim: str, home: str | None) -> str:
    elsewhere = f" in {about.namespace}" if about.namespace not in (None, home) else ""
    name = name_of(about) if about.namespace else about.name or ""
    return placed(claim, name, elsewhere) or f"[{name_of(about)}{elsewhere}] {claim}"


def _full_name_of(subject: Affected) -> str:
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
    """A sentence for each reason: a file that lacks six kinds takes one line, and so does a role."""
    sentences = []
    for (why, verb, place), alike in group_by(gaps, _reason).items():
        resources = listed(dict.fromkeys(word for each in alike for word in (each.permission or "").split()[1:2]), 8)
        advice = f"; needs {verb} {resources} {place}" if verb else f" ({clipped(place)})" if place else ""
        sentences.append(f"{listed((each.what for each in alike), 8 if verb else 5)}: {why}{advice.rstrip()}")
    return sentences


def _reason(gap: Gap) -> tuple[str, str, str]:
    """With the verb and the place of the permission that it needs, or else with its detail."""
    words = (gap.permission or "").split()
    return (gap.why, words[0], " ".join(words[2:])) if words else (gap.why, "", gap.detail or "")


def left_out(excerpt: Excerpt) -> Iterator[tuple[str, str]]:
    """The cause and the headline of each finding that is not shown in full."""
    for each in excerpt.left_out:
        elsewhere = f", in {each.namespace}" if each.namespace not in (None, excerpt.report.target.namespace) else ""
        yield each.cause, clipped(each.headline, _LONGEST_LINE) + elsewhere + ("" if each.active else " (past)")
    yield from ((cause, f"and {number} more") for cause, number in excerpt.only_counted)


def patches_hint(fixes: Sequence[Fix]) -> str | None:
    if patches := sum(len(fix.patches) for fix in fixes):
        return f"`--fixes` prints {'the patch' if patches == 1 else f'the {patches} patches'}"
    return "`--fixes` prints the YAML to put in the pod spec" if any(fix.edits for fix in fixes) else None


def alike_changes(fix: Fix) -> Iterator[tuple[str, Patch | Edit, list[str]]]:
    """A title, a sample and the commands, for changes that differ only in their target: their body is shown once."""
    changes: list[Patch | Edit] = [*fix.patches, *fix.edits]
    for alike in group_by(changes, lambda each: repr((each.body, about_change(each)))).values():
        verb = "patch" if isinstance(alike[0], Patch) else "edit the pod spec of"
        title = f"{verb} {listed((name_of(each.target) for each in alike), 1)}: {fix.summary}"
        yield title, alike[0], [each.command for each in alike if isinstance(each, Patch)]


def about_change(change: Patch | Edit) -> list[tuple[str, str]]:
    """What to know before applying it, under labels."""
    rows = [("basis", change.basis)]
    if change.guessed:
        rows.append(("guess", "a value in it was not observed: check it first"))
    if isinstance(change, Edit):
        rows.append(("by hand", change.why_no_patch))
    elif change.managed_by:
        rows.append(("warning", f"a live patch will be reverted by {change.managed_by}: make the change there too"))
    return rows


def unread_things(gaps: Iterable[Gap]) -> str:
    return listed(dict.fromkeys(gap.what for gap in gaps))
