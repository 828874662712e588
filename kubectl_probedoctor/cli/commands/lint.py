"""The command that checks manifests."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec.structs import replace

from kubectl_probedoctor.cli import values
from kubectl_probedoctor.cli.flags import FromPath, OutputFlags, ScopeFlags, SourceFlags, Words, flag
from kubectl_probedoctor.cli.open_source import given_flags, namespace_of, open_source, read_files
from kubectl_probedoctor.cli.output import check_format, exit_code, show
from kubectl_probedoctor.cli.terminal import Terminal
from kubectl_probedoctor.common.errors import BadUsage


def lint(
    terminal: Terminal,
    reading: SourceFlags,
    scope: ScopeFlags,
    showing: OutputFlags,
    words: Words = None,
    files: Annotated[
        list[str] | None, flag("-f", "--filename", value="PATH", help="A file, a folder, or - for stdin; repeat it")
    ] = None,
    from_path: FromPath = None,
    compare: Annotated[bool, flag("--compare", help="Compare the files with what runs in the cluster")] = False,
    strict: Annotated[bool, flag("--strict", help="Exit 1 on a warning too")] = False,
    ignore: Annotated[
        list[str] | None, flag("--ignore", value="CHECK", help="Mute a check; repeat, or use commas")
    ] = None,
) -> int:
    """Will these manifests cause an incident?

    Usage:
      kubectl probedoctor lint [-f PATH]... [flags]

    Examples:
      # Files and folders, with no cluster
      kubectl probedoctor lint -f deploy/ -f service.yaml

      # A rendered chart, against the requests and boot times in the cluster
      helm template shop ./chart | kubectl probedoctor lint -f - --compare -n shop

      # What is deployed now
      kubectl probedoctor lint -n shop --strict
    """
    from kubectl_probedoctor.facts.facts import Facts
    from kubectl_probedoctor.lint.registry import CHECKS
    from kubectl_probedoctor.lint.review import Review, needs, report_on
    from kubectl_probedoctor.sources.files.manifests import read_manifests
    from kubectl_probedoctor.sources.source import gather

    # A shell turns `-f *.yaml` into one -f and further words.
    paths = [*files, *(words or ())] if files else []
    if words and not files:
        raise BadUsage(f"name a file with -f: `lint -f {words[0]}`")
    if "" in paths:
        raise BadUsage("-f needs a path, and was given an empty one")
    if compare and not files:
        raise BadUsage("--compare needs the manifests to compare: add -f PATH")
    if [*paths, from_path].count("-") > 1:
        raise BadUsage("standard input can be read only once")
    check_format(showing)
    review = Review(
        namespace=values.namespace(reading.namespace) or None,
        labels=values.selector(scope.selector),
        ignored=values.known_ids(ignore, CHECKS, "check"),
        is_strict=strict,
        manifests=read_files(reading, lambda: read_manifests(paths, terminal.stdin)) if paths else None,
    )
    if paths and not (compare or from_path is not None or given_flags(reading.connection)):
        facts = Facts(datetime.now(UTC))
    else:
        source = open_source(terminal, reading, from_path)
        review = replace(review, namespace=namespace_of(source, reading, scope.all_namespaces and not paths))
        facts = gather(source, lambda _: needs(review))
    report = report_on(review, facts)
    show(terminal, report, showing, fixes=False)
    return exit_code(report)
