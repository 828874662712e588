"""Shows one of our own Markdown pages on a terminal."""

import re

from kubectl_probedoctor.render.sheet import Sheet

_FENCED = re.compile(r"^```.*\n((?:.*\n)*?)```$", re.M)
_ITEM = re.compile(r"^( *(?:[-*]|\d+\.) )", re.M)


def render_page(markdown: str, *, width: int, color: bool) -> str:
    sheet = Sheet(width, color)
    indent = 0
    for index, part in enumerate(_FENCED.split(markdown)):
        if index % 2:
            for line in part.splitlines():
                sheet.command(line, indent + 2)
            sheet.gap()
            continue
        for block in _blocks(part):
            if block.startswith("#"):
                sheet.heading(block.lstrip("# "))
                indent = 2 if block.startswith("##") else 0
            else:
                _write_block(sheet, block, indent)
                sheet.gap()
    return f"{sheet.text()}\n"


def _blocks(markdown: str) -> list[str]:
    headings_apart = re.sub(r"^#+ .*", r"\n\g<0>\n", markdown, flags=re.M)
    return [block.strip("\n") for block in re.split(r"\n{2,}", headings_apart) if block.strip()]


def _write_block(sheet: Sheet, block: str, indent: int) -> None:
    if block.startswith(("    ", "|")):
        sheet.lines(block.splitlines(), indent)
        return
    opening, *items = _ITEM.split(block)
    if opening:
        sheet.paragraph(" ".join(opening.split()), " " * indent)
    for bullet, text in zip(items[::2], items[1::2], strict=True):
        sheet.paragraph(" ".join(text.split()), " " * indent + bullet)
