"""How a call to another server fails, and to which address, in the words that drivers and C libraries share."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.addresses import HOST, PORT, Address


class CallFailure(Enum):
    REFUSED = auto()
    TIMED_OUT = auto()
    NO_ROUTE = auto()
    UNREACHABLE = auto()
    """It could not connect, and does not say why."""
    NAME_UNKNOWN = auto()
    """The resolver answered that there is no such name."""
    RESOLVER_SILENT = auto()
    """The resolver itself could not be reached, or gave no answer."""
    UNRESOLVED = auto()
    """The name was not resolved, in one of those two ways."""
    TLS = auto()
    REJECTED = auto()
    """The server answered, and turned it away."""

    @property
    def is_about_a_name(self) -> bool:
        return self in (CallFailure.NAME_UNKNOWN, CallFailure.RESOLVER_SILENT, CallFailure.UNRESOLVED)

    @property
    def was_answered(self) -> bool:
        return self in (CallFailure.TLS, CallFailure.REJECTED)


# The first that matches decides, so a name comes before the resolver's or the proxy's address beside it.
_ADDRESSES = tuple(
    regex(pattern, re.I)
    for pattern in (
        rf"\blookup {HOST}",
        rf'upstream:? "(?:\w+://)?{HOST}(?::{PORT})?',
        rf"{HOST} could not be resolved",
        rf"""(?:(?<!entry for )\bhost(?: ?name)?[ =:]+|server (?:at|on) )["']{HOST}["']"""
        rf"(?:.{{0,60}}?\bport[ =]{PORT})?",
        r"(?:ENOTFOUND|EAI_AGAIN|UnknownHostException:|resolve host:|bad address|(?:resolve|find) (?=')|getaddrinfo for"
        rf"|resolution failed for) ?'?{HOST}(?::{PORT})?",
        rf"""\(["']{HOST}["'], {PORT}""",
        rf"://(?:[^/@\s]{{1,200}}@)?{HOST}:{PORT}",
        rf"(?<![\w.-]){HOST}(?:/[\d.]{{7,15}}|/<unresolved>| \([\d.]{{7,15}}\))?(?::|\"?,? port[ =]){PORT}(?![:.]\d)",
        rf"\bhost={HOST}",
        rf"(?<!see )(?<!at: )(?<!visit )(?<!\w)\w{{2,12}}://(?:[^/@\s]{{1,200}}@)?{HOST}",
        r"\((?P<host>\d{1,3}(?:\.\d{1,3}){3})\)",
    )
)
_NO_HOST = regex(
    r"\.(go|py|rb|js|ts|mjs|java|kt|scala|cs|php|rs|cc?|cpp|exs?|sql|conf|ya?ml)$"
    r"|^(node|line|errno|code|error|pid|to|on|status)$",
    re.I,
)
_WAITED_FOR = regex(rf"waiting (?:\d+ seconds )?for (?:the )?(?:service |host )?[\"']?{HOST}", re.I)
_PROTOCOLS = {
    5432: r"postgres|psycopg|psql|\bpgx?\b|\bpq:|npgsql|asyncpg|SQLSTATE\[08006|password authentication|relation \""
    r"|read-only transaction|connection slots|too many clients|(?:database|role) \"|pg_hba|denied for (?:table|schema)"
    r"|the database system is",
    3306: r"mysql|mariadb|SQLSTATE\[HY000|Communications link|Access denied for user|command denied|\b1040\b",
    6379: r"redis|jedis|lettuce|valkey|NOAUTH|WRONGPASS|READONLY You|MISCONF|maxmemory|max number of clients"
    r"|protected mode|read only replica|loading the dataset|AuthenticationError: Authentication required",
    27017: r"mongo",
    5672: r"amqp|rabbit|\bpika\b|ACCESS[_-]REFUSED",
    9092: r"kafka",
}
PROTOCOLS = {port: regex(words, re.I) for port, words in _PROTOCOLS.items()}
"""By its usual port, the words that give a protocol away, in an error or in the name of a setting."""


def address_in(messages: Sequence[str]) -> Address | None:
    found = (match for pattern in _ADDRESSES for message in messages for match in pattern.finditer(message))
    match = next((each for each in found if not _NO_HOST.search(each["host"])), None)
    port = match.groupdict().get("port") if match else None
    return Address(match["host"].lower(), int(port) if port else None) if match else None


def waited_for(message: str) -> Address | None:
    """`waiting for db`. It may be any word, so it counts only where a Service has that name."""
    match = _WAITED_FOR.search(message)
    return Address(match["host"].lower()) if match else None
