"""What a log says: where the app listens, and the error that ended it. These are conventions, never proof."""

import re
from dataclasses import dataclass

from kubectl_probedoctor.model.logs import Line, Log

# Patterns search only the head of a line, which bounds their cost on a log that is one huge line.
_HEAD = 1000
_LISTENS = re.compile(
    r"\b(listen(ing|s)|serving|running (on|at)|started( server)? (on|at)|bound to|accepting connections"
    r"|ready (on|at|for connections)|server (started|ready|up))\b",
    re.I,
)
_NOT_THE_APP = re.compile(
    r"metrics|prometheus|pprof|debug(ger|ging)|dt_socket|jmx|\b(fail\w*|error|cannot|unable|not|will)\b", re.I
)
_BOUND_ADDRESS = re.compile(
    r"(?P<host>\[[0-9a-f:]*\]|::1?|\d{1,3}(?:\.\d{1,3}){3}|localhost|(?<![\w:]))"
    r"\"?(?::|,? \(?port )(?P<port>\d{2,5})\b(?![:.]\d)"
    r"|\bports?(?:\(s\))?\"?[ :=]+\"?(?P<bare>\d{2,5})\b|\bon (?P<after_on>\d{2,5})\b(?![:.-]\d| \w)",
    re.I,
)
_FRAME = re.compile(
    r"\s|[}\])]|at \S|from \S+:\d|goroutine \d|\.\.\. \d+ (more|common)|Node\.js v\d"
    r"|npm (ERR!|error)|[\w./*()-]+\(.*\)$"
    r"|created by |exit status \d|\(Background on this error|note: run with|-{3,}|\d+: 0x|Is the server running"
)
_FAREWELL = re.compile(
    r"\b(exit(ing|ed)?|giving up|gave up|abort(ing|ed)|shut(ting)? ?down|stopp(ing|ed)|terminat(ing|ed)|bye|retrying"
    r"|sig(term|int)|(failed|unable) to (start|boot)"
    r"|(startup|start-up|run|boot) failed|(retries|attempts) (exhausted|exceeded))\b",
    re.I,
)
_ERROR = re.compile(
    r"error|exception|fatal|panic|fail|cannot|can't|unable|denied|not (found|set)|invalid|missing|fault", re.I
)
_OWN_REASON = re.compile(r"not (set|found)|missing|invalid|denied|required|unknown|cannot|no such|\bnil\b|null", re.I)
_LONGEST_FAREWELL = 8
_MOST_FAREWELLS = 3


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    line: Line

    @property
    def on_loopback(self) -> bool:
        return self.host.startswith("127.") or self.host.strip("[]").lower() in ("localhost", "::1")


def listening(log: Log | None) -> list[Listening]:
    found = []
    for line in log.lines if log else ():
        text = line.text[:_HEAD]
        verb = _LISTENS.search(text)
        if verb and not _NOT_THE_APP.search(text) and (address := _BOUND_ADDRESS.search(text, verb.start())):
            port = address["port"] or address["bare"] or address["after_on"]
            found.append(Listening(address["host"] or "", int(port), line))
    return found


def last_match(log: Log | None, pattern: re.Pattern[str], within: int | None = None) -> Line | None:
    lines = log.lines[-(within or len(log.lines)) :] if log else ()
    return next((line for line in reversed(lines) if pattern.search(line.text[:_HEAD])), None)


def last_words(log: Log | None) -> list[Line]:
    """The last thing the app said and the farewells after it, newest first, without stack frames."""
    words: list[Line] = []
    for line in reversed(log.lines if log else ()):
        if _FRAME.match(line.text[:_HEAD]):
            continue
        words.append(line)
        if not _is_farewell(line) or len(words) > _MOST_FAREWELLS:
            break
    return words


def deciding_line(log: Log | None) -> Line | None:
    """The line that best says why the run ended."""
    words = last_words(log)
    errors = [line for line in words if _ERROR.search(line.text[:_HEAD])]
    if errors:
        return errors[-1]
    return last_match(log, _ERROR, within=5) or next(iter(words or (log.lines[-1:] if log else ())), None)


def _is_farewell(line: Line) -> bool:
    """A short line that says only that the app stops, with no reason of its own."""
    words = re.findall(r"[A-Za-z_]{2,}", line.text[:_HEAD])
    is_short = len(words) <= _LONGEST_FAREWELL
    return is_short and _FAREWELL.search(line.text[:_HEAD]) is not None and not _OWN_REASON.search(line.text[:_HEAD])
