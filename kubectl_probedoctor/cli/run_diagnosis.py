"""From flags to a question, and from the question to a printed report."""

from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from kubectl_probedoctor.cli import values
from kubectl_probedoctor.cli.flags import DiagnoseFlags, ScopeFlags
from kubectl_probedoctor.cli.open_source import namespace_of, open_cluster, open_source, prometheus_of, with_past
from kubectl_probedoctor.cli.output import FINE, UNDECIDED, check_format, exit_code, show
from kubectl_probedoctor.cli.rollout_wait import wait_for_rollout
from kubectl_probedoctor.cli.since import parse_since
from kubectl_probedoctor.cli.terminal import Terminal
from kubectl_probedoctor.common.errors import BadUsage
from kubectl_probedoctor.diagnosis.question import Alert, CommandName, Question
from kubectl_probedoctor.diagnosis.registry import CAUSES
from kubectl_probedoctor.diagnosis.run import answer, needs
from kubectl_probedoctor.render.formats import MOST_FINDINGS
from kubectl_probedoctor.report.contract import Report
from kubectl_probedoctor.sources.source import Source, gather

_WAIT_TIMEOUT = 600.0


def diagnose(
    terminal: Terminal,
    flags: DiagnoseFlags,
    command: CommandName,
    scope: ScopeFlags,
    name: str = "",
    container: str = "",
    alerts: tuple[Alert, ...] = (),
) -> int:
    question = replace(_question(flags, command, scope, name, container), alerts=alerts)
    if flags.watching.watch:
        from kubectl_probedoctor.cli.watch.start import watch

        watch(terminal, flags, partial(_placed, question, flags, scope))
    source = open_source(terminal, flags.reading, flags.from_path)
    question = _placed(question, flags, scope, source)
    report = ask(_with_past(terminal, flags, source, question), question, MOST_FINDINGS.get(flags.showing.output))
    show(terminal, report, flags.showing, fixes=flags.fixes)
    return exit_code(report, flags.fail_on)


def await_rollout(terminal: Terminal, flags: DiagnoseFlags, name: str) -> int:
    if flags.from_path is not None:
        raise BadUsage("--wait watches a live cluster, and what --from reads never changes")
    if flags.watching.watch:
        raise BadUsage("give --wait, which ends with the rollout, or --watch, which goes on; not both")
    question = replace(_question(flags, "rollout", ScopeFlags(), name, ""), is_gate=True)
    timeout = values.time_budget(flags.reading.timeout, _WAIT_TIMEOUT)
    cluster = open_cluster(terminal, flags.reading, timeout)
    question = _placed(question, flags, ScopeFlags(), cluster)

    def poll(budget: float) -> Report:
        cluster.renew(budget)
        return ask(_with_past(terminal, flags, cluster, question), question)

    report, is_settled = wait_for_rollout(poll, timeout, terminal)
    show(terminal, report, flags.showing, fixes=flags.fixes)
    if is_settled:
        return exit_code(report, flags.fail_on)
    return FINE if flags.fail_on == "never" else UNDECIDED


def _with_past(terminal: Terminal, flags: DiagnoseFlags, source: Source, question: Question) -> Source:
    return with_past(source, terminal, flags.reading, flags.past, question.since)


def ask(source: Source, question: Question, most_told: int | None = None) -> Report:
    return answer(question, gather(source, partial(needs, question)), most_told)


def _question(flags: DiagnoseFlags, command: CommandName, scope: ScopeFlags, name: str, container: str) -> Question:
    """Checks every value, so that a slip is told at once and not after a login prompt or a long read."""
    check_format(flags.showing)
    prometheus_of(flags.past)
    if not flags.watching.watch and (flags.watching.save, flags.watching.save_limit) != (None, None):
        raise BadUsage("--save goes with --watch; to save the evidence once, run `kubectl probedoctor snapshot PATH`")
    values.one_of("--fail-on", flags.fail_on, values.FAIL_ON)
    if flags.from_path is None:
        parse_since(flags.since, datetime.now(UTC))
    return Question(
        command=command,
        namespace=values.namespace(flags.reading.namespace),
        name=name,
        labels=values.selector(scope.selector),
        container=container,
        ignored=values.known_ids(flags.ignore, CAUSES, "cause"),
        with_logs=not flags.no_logs,
    )


def _placed(question: Question, flags: DiagnoseFlags, scope: ScopeFlags, source: Source) -> Question:
    """Adds what only the source knows: the default namespace, and which day `14:05` is on."""
    return replace(
        question,
        namespace=namespace_of(source, flags.reading, scope.all_namespaces),
        home_namespace=flags.reading.namespace or source.default_namespace,
        since=parse_since(flags.since, source.now()),
    )
