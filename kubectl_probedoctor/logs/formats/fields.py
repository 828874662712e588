"""Lines that are made of named fields: JSON (pino, zap, logstash, Serilog, Monolog, ECS), and logfmt."""

from collections.abc import Iterator, Mapping

import msgspec

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.formats.entry import LEVELS, Entry, LogLevel

_LEVEL = ("level_name", "levelname", "severity", "level", "log.level", "loglevel", "lvl", "@l", "s")
_MESSAGE = ("msg", "message", "@m", "@mt", "event", "renderedmessage", "messagetemplate")
_STACK = ("stack", "stack_trace", "stacktrace", "error.stack_trace", "exc_info", "traceback", "backtrace", "@x")
_ERROR = ("err", "error", "error.message", "exception", "thrown", "cause", "reason", "errors", "context", "attr")
_DETAIL = ("code", "url", "addr", "address", "host", "port", "path", "file", "variable", "signal")
_PAIR = regex(r'(?<!\S)([\w.@-]{1,40})=(?:"((?:[^"\\]|\\.)*+)"|(\S*))')
_IS_LOGFMT = regex(r"(?:[\w.]{1,20}=(?:\"[^\"]{0,60}\"|\S{0,60}) ){0,4}(?:level|lvl|severity)=")
# Wrappers seldom nest deeper, and a hostile line may nest without end.
_DEEPEST = 5


def entry_in_fields(text: str) -> Entry | None:
    fields = _json(text) or _logfmt(text)
    if fields is None:
        return None
    named = {key.lower(): value for key, value in fields.items()}
    parts = list(_parts(named, 0))
    words, stacks = [part for is_stack, part in parts if not is_stack], [part for is_stack, part in parts if is_stack]
    if isinstance(request := named.get("request"), dict) and words and isinstance(request.get("uri"), str):
        words.append(f"uri={request['uri']}")
    level = next((level for key in _LEVEL if (level := _level(named.get(key)))), LogLevel.UNSTATED)
    return Entry(level, ": ".join(dict.fromkeys(words)) or text, "\n".join(stacks))


def _json(text: str) -> Mapping[str, object] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, object]) if text.startswith('{"') else None
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def _logfmt(text: str) -> Mapping[str, object] | None:
    if not _IS_LOGFMT.match(text):
        return None
    unescaped = (
        (key, quoted.replace('\\"', '"').replace("\\n", "\n") or bare) for key, quoted, bare in _PAIR.findall(text)
    )
    return dict(unescaped)


def _level(value: object) -> LogLevel | None:
    if isinstance(value, int):  # pino and bunyan
        return {4: LogLevel.WARNING, 5: LogLevel.ERROR, 6: LogLevel.FATAL}.get(value // 10, LogLevel.INFO)
    return LEVELS.get(value.lower()) if isinstance(value, str) else None


def _parts(fields: Mapping[str, object], depth: int) -> Iterator[tuple[bool, str]]:
    """Each text that bears on an error, and whether it is a stack."""
    for key in (*(("type", "class", "name") if depth else ()), *_MESSAGE, *_ERROR, *_STACK):
        value = fields.get(key)
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict) and depth < _DEEPEST:
                yield from _parts(each, depth + 1)
            elif isinstance(each, str) and each.strip():
                yield key in _STACK or "\n" in each.strip(), each
    if details := [f"{key}={value}" for key in _DETAIL if isinstance(value := fields.get(key), str | int)]:
        yield False, " ".join(details)
