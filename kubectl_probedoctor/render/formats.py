"""The output formats. Each gets a cleaned report, and is imported only when it is asked for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kubectl_probedoctor.report.contract import Report

FORMATS = ("text", "json", "yaml", "oneline", "markdown", "html")
MOST_FINDINGS = {"text": 8, "oneline": 1, "markdown": 25, "html": 25}
"""Those that a format tells in full. JSON and YAML have all."""


def render(report: "Report", format: str, *, width: int, color: bool, show_fixes: bool) -> str:
    """The whole output, with its last line ended."""
    from kubectl_probedoctor.render.sanitize import cleaned
    from kubectl_probedoctor.render.truncate import Limits, excerpt_of

    match format:
        case "text":
            from kubectl_probedoctor.render.terminal_writer import TerminalWriter
            from kubectl_probedoctor.render.text.report import write_report

            out = TerminalWriter(width, color)
            limits = Limits(MOST_FINDINGS[format], subjects=1, nodes=12, with_patches=show_fixes)
            write_report(out, excerpt_of(report, limits), show_fixes)
            output = out.text()
        case "json" | "yaml":
            from kubectl_probedoctor.render.data import as_json, as_yaml

            output = (as_json if format == "json" else as_yaml)(cleaned(report))
        case "oneline":
            from kubectl_probedoctor.render.oneline import as_oneline

            output = as_oneline(excerpt_of(report, Limits(MOST_FINDINGS[format], subjects=1, nodes=0)))
        case "markdown" | "html":
            from kubectl_probedoctor.render.document.html import as_page
            from kubectl_probedoctor.render.document.markdown import as_document
            from kubectl_probedoctor.render.document.retrospective import retrospective

            excerpt = excerpt_of(report, Limits(MOST_FINDINGS[format], subjects=40, nodes=40, with_patches=show_fixes))
            output = (as_document if format == "markdown" else as_page)(retrospective(excerpt, show_fixes))
        case _:
            raise ValueError(f"unknown format {format!r}")
    return f"{output}\n"
