"""What is wrong, by one record: its problem, the words that state it, and the address or path that it names."""

import re
from functools import lru_cache

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.kube.addresses import Address
from kubectl_probedoctor.logs.calls import PROTOCOLS, CallFailure, address_in
from kubectl_probedoctor.logs.lines import Log
from kubectl_probedoctor.logs.problems import CALL_FAILURES, Problem
from kubectl_probedoctor.logs.records import Record
from kubectl_probedoctor.report.contract import Evidence

_PATH = regex(
    r"(?<![\w/.:<~-])(?:file:)?((?:\.{0,2}/[\w.@+-]{1,120}){1,20})|[\"'`]([\w-][\w./-]{0,120}\.[a-z]{2,10})[\"'`]"
)
_SOURCE_CODE = regex(r"\.(?:py|[cm]?js|ts|java|rb|php|go|cs|rs|sh|c|jar)$")
_SOCKET = regex(r"unix:|\.sock\b|\.s\.PGSQL", re.I)
# A server says these of its callers.
_ABOUT_A_CLIENT = regex(
    r"handshake error from|while SSL handshaking, client|could not accept SSL|(?:from|to) client\b"
    r"|rejected connection from|accepting a client"
    r'|"(?:GET|POST|PUT|HEAD|DELETE|PATCH) \S+ HTTP/[\d.]+" \d{3}'
)
# A server, and not the kernel, denies these.
_IS_AN_ANSWER = regex(r"rpc error|PermissionDenied desc|denied (?:for|on|to) |\b403\b|Forbidden")
_NAMES_A_CLIENT = regex(r"\bclient:? [\da-f.:]{3}")
_REQUESTED = regex(r'(?:\b(?:GET|HEAD|POST) |\b(?:uri|url)"?[:=] ?"?)(/[^\s"]*)')
_HIDDEN = regex(r"/\.(?!well-known/)\w")
_SERVED_FOLDER = regex(r"/(?:public|static|wwwroot)(/.*)")
_TELEMETRY = regex(
    r"telemetry|\botel|\botlp|\btrac(?:es|ing|er)\b|\bspans?\b|jaeger|zipkin|statsd|datadog|ddtrace|sentry|newrelic"
    r"|(?:push|export|send|flush)\w* metrics|metrics (?:export|push)|:(?:431[78]|812[56]|9411|14268|6831)\b",
    re.I,
)


class LoggedFault(Struct, frozen=True, eq=False, dict=True):
    record: Record
    problem: Problem | None
    """None for an error in words that we do not know."""
    words: str
    """The message that states it."""

    @property
    def call_failure(self) -> CallFailure | None:
        return CALL_FAILURES.get(self.problem) if self.problem else None

    def quoted(self, log: Log) -> Evidence:
        return log.quote_words(self.words, self.problem.pattern if self.problem else None)

    @cached_property
    def address(self) -> Address | None:
        return address_in([self.words, *self.record.messages]) or address_in([self.record.context])

    @cached_property
    def usual_port(self) -> int | None:
        """Of the protocol that the error, or the driver in its frames, gives away."""
        text = "\n".join((self.record.text, *self.record.frames[:5]))
        return next((port for port, words in PROTOCOLS.items() if words.search(text)), None)

    @cached_property
    def paths(self) -> list[str]:
        """The files that it names, without the source files that it comes from."""
        found = (each[1] or each[2] for text in (self.words, *self.record.messages) for each in _PATH.finditer(text))
        return [each for each in dict.fromkeys(path.rstrip(".") for path in found) if not _SOURCE_CODE.search(each)]

    @property
    def is_a_clients_look_at_a_hidden_file(self) -> bool:
        """Scanners ask every web server for `.env` and `.git`, and it is right to be denied those."""
        text, denied = f"{self.record.context}\n{self.record.text}", "".join(self.paths[:1])
        if asked_for := _REQUESTED.search(text) or _SERVED_FOLDER.search(denied):
            return _HIDDEN.search(asked_for[1]) is not None
        # Apache names no request, and reads `.htaccess` for itself whatever was asked for.
        return bool(_HIDDEN.search(denied) and _NAMES_A_CLIENT.search(text)) and "/.ht" not in denied

    @cached_property
    def is_about_telemetry(self) -> bool:
        """An app works without its traces and metrics."""
        return _TELEMETRY.search(f"{self.record.context}\n{self.record.text}") is not None


# Enough for the records of the logs that one run reads.
@lru_cache(maxsize=10_000)
def fault_in(record: Record) -> LoggedFault:
    problem, words = _problem_in(record.summary, tuple(record.messages), record.is_from_database)
    return LoggedFault(record, problem, words)


@lru_cache(maxsize=2_000)
def _problem_in(root: str, messages: tuple[str, ...], is_from_database: bool) -> tuple[Problem | None, str]:
    for problem in Problem:
        words = next(filter(problem.pattern.search, (root, *reversed(messages))), None)
        if words is None:
            continue
        how = CALL_FAILURES.get(problem)
        if how is None:
            return (
                (None, root) if problem is Problem.NO_PERMISSION and _IS_AN_ANSWER.search(words) else (problem, words)
            )
        is_a_clients = _ABOUT_A_CLIENT.search(words) or (is_from_database and how.was_answered)
        if not is_a_clients and (how.was_answered or not _SOCKET.search(words)):
            return problem, words
    return None, root
