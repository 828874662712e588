"""Opens the source that the flags name. The live one is imported only when it is wanted."""

from dataclasses import asdict
from typing import TYPE_CHECKING, get_type_hints

from kubectl_probedoctor.cli import values
from kubectl_probedoctor.cli.flags import Connection, Reading
from kubectl_probedoctor.cli.terminal import Terminal
from kubectl_probedoctor.model.errors import BadUsage
from kubectl_probedoctor.model.prose import listed

if TYPE_CHECKING:
    from kubectl_probedoctor.sources.live.cluster import LiveCluster
    from kubectl_probedoctor.sources.source import Source

DEFAULT_TIMEOUT = 30.0


def open_source(terminal: Terminal, reading: Reading, from_path: str | None) -> "Source":
    timeout = values.time_budget(reading.timeout, DEFAULT_TIMEOUT)
    if from_path is None:
        return open_cluster(terminal, reading, timeout)
    if given := given_flags(reading.connection):
        raise BadUsage(f"--from reads a file and no cluster, so {listed(given)} cannot apply")
    if not from_path:
        raise BadUsage("--from needs a path, or - for standard input")
    from kubectl_probedoctor.sources.files.snapshot import open_snapshot

    return open_snapshot(from_path, terminal.stdin)


def open_cluster(terminal: Terminal, reading: Reading, timeout: float) -> "LiveCluster":
    from kubectl_probedoctor.sources.live.cluster import connect
    from kubectl_probedoctor.sources.live.flags import ConnectionFlags

    given = {name: value for name, value in asdict(reading.connection).items() if value}
    if "as_groups" in given:
        given["as_groups"] = tuple(given["as_groups"])
    if "request_timeout" in given:
        given["request_timeout"] = values.seconds("--request-timeout", given["request_timeout"])
    on_request = terminal.say if reading.verbose else None
    return connect(ConnectionFlags(**given), timeout=timeout, on_request=on_request, on_progress=terminal.progress)


def given_flags(connection: Connection) -> list[str]:
    """The names of the connection flags that are set."""
    declared = get_type_hints(Connection, include_extras=True)
    options = (declared[name].__metadata__[0] for name, value in asdict(connection).items() if value)
    # In an annotation, typer keeps a flag's first name as `default`.
    return [(option.default, *option.param_decls)[-1] for option in options]


def namespace_of(source: "Source", reading: Reading, all_namespaces: bool) -> str | None:
    """As in kubectl, -A outranks -n."""
    return None if all_namespaces else reading.namespace or source.default_namespace
