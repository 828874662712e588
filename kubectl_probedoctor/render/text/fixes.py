"""What to do, with the links that each fix breaks, and the patches that do it."""

from kubectl_probedoctor.model.prose import count
from kubectl_probedoctor.model.report import Fix, Patch
from kubectl_probedoctor.render import phrases
from kubectl_probedoctor.render.sheet import Sheet, columns_of, wrapped
from kubectl_probedoctor.render.text.tree import Branches

_INDENT = len("  then    ")
_MOST_COMMANDS = 3


def write_fixes(sheet: Sheet, branches: Branches, show_fixes: bool) -> None:
    fixes = [
        (fix, phrases.steps(fix.breaks, letter))
        for kind in phrases.WHEN
        for letter, finding in branches
        for fix in finding.fixes
        if fix.kind == kind
    ]
    if not fixes:
        return
    title = "breaks" if any(breaks for _, breaks in fixes) else ""
    room = sheet.width - _INDENT - 2 - max(len(title), *(len(breaks) for _, breaks in fixes))
    summaries = [wrapped(fix.summary, room) for fix, _ in fixes]
    room = min(room, max(columns_of(line) for lines in summaries for line in lines))

    sheet.gap()
    sheet.line(sheet.paint("fixes", "bold") + " " * (_INDENT + room + 2 - len("fixes")) + sheet.paint(title, "dim"))
    kind = None
    for (fix, breaks), (first, *others) in zip(fixes, summaries, strict=True):
        when = phrases.WHEN[fix.kind] if fix.kind != kind else ""
        kind = fix.kind
        label = sheet.paint(f"  {when}".ljust(_INDENT), "bold")
        sheet.line(f"{label}{first}{' ' * (room - columns_of(first))}  {breaks}")
        sheet.lines(others, _INDENT)
        _write_commands(sheet, fix, show_fixes)
    if show_fixes:
        for fix, _ in fixes:
            for patch in fix.patches:
                _write_patch(sheet, fix, patch)
    elif hint := phrases.patches_hint(fix for fix, _ in fixes):
        sheet.paragraph(hint, "  ", style="dim")


def _write_commands(sheet: Sheet, fix: Fix, show_all: bool) -> None:
    shown = fix.commands if show_all or len(fix.commands) <= _MOST_COMMANDS + 1 else fix.commands[:_MOST_COMMANDS]
    for command in shown:
        sheet.command(command, _INDENT + 2)
    if hidden := len(fix.commands) - len(shown):
        sheet.paragraph(f"and {count(hidden, 'more command')}, with `--fixes`", " " * (_INDENT + 2), style="dim")


def _write_patch(sheet: Sheet, fix: Fix, patch: Patch) -> None:
    from kubectl_probedoctor.render.data import as_yaml

    sheet.heading(phrases.patch_title(fix, patch))
    sheet.labelled(phrases.about_patch(patch))
    sheet.gap()
    sheet.lines(as_yaml(patch.body).split("\n"), 4)
    sheet.gap()
    sheet.command(patch.command, 2)
