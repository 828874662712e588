"""Opens the source that the flags name. The live one is imported only when it is wanted."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from kubectl_probedoctor.cli import values
from kubectl_probedoctor.cli.flags import ConnectionOptions, PastFlags, SourceFlags
from kubectl_probedoctor.cli.terminal import Terminal
from kubectl_probedoctor.common.errors import BadUsage, UnreadableInput
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.sources.live.flags import ConnectionFlags

if TYPE_CHECKING:
    from kubectl_probedoctor.sources.live.cluster import LiveCluster
    from kubectl_probedoctor.sources.prometheus.server import PrometheusServer
    from kubectl_probedoctor.sources.prometheus.source import WithPast
    from kubectl_probedoctor.sources.source import Source

DEFAULT_TIMEOUT = 30.0

Contents = TypeVar("Contents")
Opened = TypeVar("Opened", bound="Source")


def open_source(terminal: Terminal, reading: SourceFlags, from_path: str | None) -> "Source":
    timeout = values.time_budget(reading.timeout, DEFAULT_TIMEOUT)
    if from_path is None:
        return open_cluster(terminal, reading, timeout)
    if given := given_flags(reading.connection):
        raise BadUsage(f"--from reads a file and no cluster, so it cannot take {listed(given)}")
    if not from_path:
        raise BadUsage("--from needs a path, or - for standard input")
    from kubectl_probedoctor.sources.files.snapshot import open_snapshot

    return read_files(reading, lambda: open_snapshot(from_path, terminal.stdin))


def read_files(reading: SourceFlags, read: Callable[[], Contents]) -> Contents:
    """Only a --timeout that was given bounds it: a pipe from `cluster-info dump` may well take minutes."""
    if reading.timeout is None:
        return read()
    from threading import TIMEOUT_MAX

    from kubectl_probedoctor.common.background import in_background

    seconds = values.time_budget(reading.timeout, DEFAULT_TIMEOUT)
    try:
        # A thread, since a read from a pipe cannot be broken off.
        return in_background(read).result(min(seconds, TIMEOUT_MAX))
    except TimeoutError:
        raise UnreadableInput(f"the input was not read within --timeout {reading.timeout}") from None


def open_cluster(terminal: Terminal, reading: SourceFlags, timeout: float) -> "LiveCluster":
    from kubectl_probedoctor.sources.live.cluster import connect

    on_request = terminal.say if reading.verbose else None
    flags = _connection_flags(reading.connection)
    return connect(flags, timeout=timeout, on_request=on_request, on_progress=terminal.progress)


def prometheus_of(flags: PastFlags) -> "PrometheusServer | None":
    if flags.prometheus is None:
        if flags.prometheus_header or flags.prometheus_label:
            raise BadUsage("--prometheus-header and --prometheus-label need --prometheus URL")
        return None
    from kubectl_probedoctor.sources.prometheus.server import parse_server

    return parse_server(flags.prometheus, flags.prometheus_header or (), flags.prometheus_label or ())


def with_past(
    source: Opened, terminal: Terminal, reading: SourceFlags, past: PastFlags, since: timedelta | datetime
) -> "Opened | WithPast":
    """For one run, since it has a time budget of its own."""
    server = prometheus_of(past)
    if server is None:
        return source
    from kubectl_probedoctor.sources.prometheus.source import WithPast

    timeout = values.time_budget(reading.timeout, DEFAULT_TIMEOUT)
    return WithPast(source, server, since, timeout, terminal.say if reading.verbose else None)


def given_flags(connection: ConnectionOptions) -> list[str]:
    """The names of the connection flags that are set."""
    names = dict.fromkeys(word.partition("=")[0] for word in _connection_flags(connection).words())
    return [*names, "--token"] if connection.token else list(names)


def _connection_flags(connection: ConnectionOptions) -> ConnectionFlags:
    given = {name: value for name, value in asdict(connection).items() if value}
    lists: dict[str, Any] = {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
    return ConnectionFlags(**given | lists)


def namespace_of(source: "Source", reading: SourceFlags, all_namespaces: bool) -> str | None:
    """As in kubectl, -A outranks -n."""
    return None if all_namespaces else reading.namespace or source.default_namespace
