"""Where a log says that the app listens. These are conventions, never proof."""

import re

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.addresses import is_loopback
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.logs.lines import Line, Log

_LISTENS = regex(
    r"\b(listen(ing|s)|serving|running (on|at)|started( server)? (on|at)|bound to|accepting connections"
    r"|ready (on|at|for connections)|server (started|ready|up))\b",
    re.I,
)
_NOT_THE_APP = regex(
    r"metrics|prometheus|pprof|debug(ger|ging)|dt_socket|jmx|inspector|jgroups|gossip"
    r"|\b(fail\w*|error|cannot|unable|not|will)\b",
    re.I,
)
_BOUND_ADDRESS = regex(
    r"(?P<host>\[[0-9a-f:]*\]|::1?|\d{1,3}(?:\.\d{1,3}){3}|localhost|(?<![\w:]))"
    r"\"?(?::|,? \(?port )(?P<port>\d{2,5})\b(?![:.]\d)"
    r"|\bports?(?:\(s\))?\"?[ :=]+\"?(?P<bare>\d{2,5})\b|\bon (?P<after_on>\d{2,5})\b(?![:.-]\d| \w)",
    re.I,
)
_ADDRESS_FIELD = regex(r"""\b(addr(ess)?|bind|listen\w*|port|url)["']?[:=]""", re.I)
# Dev servers print this whatever they bind, and say in another line if it is only the loopback.
_LOCAL_BANNER = regex(r"\bLocal: +https?://(localhost|127\.0\.0\.1):(?P<port>\d{2,5})\b")
_NOT_EXPOSED = regex(r"use --host to expose")


class Listening(Struct, frozen=True):
    host: str
    port: int
    line: Line

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)


def listening(log: Log | None) -> list[Listening]:
    return [listener for line in (log.lines if log else ()) if (listener := _stated(line) or _in_banner(line, log))]


def _stated(line: Line) -> Listening | None:
    verb = _LISTENS.search(line.head)
    if verb is None or _NOT_THE_APP.search(line.head):
        return None
    # A structured log may put the address before the message.
    field = _ADDRESS_FIELD.search(line.head)
    address = _BOUND_ADDRESS.search(line.head, verb.start()) or (
        field and _BOUND_ADDRESS.search(line.head, field.start())
    )
    if not address:
        return None
    return Listening(address["host"] or "", int(address["port"] or address["bare"] or address["after_on"]), line)


def _in_banner(line: Line, log: Log | None) -> Listening | None:
    banner = _LOCAL_BANNER.search(line.head)
    return (
        Listening("localhost" if last_match(log, _NOT_EXPOSED) else "", int(banner["port"]), line) if banner else None
    )
