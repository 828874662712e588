"""Reads a log as records. A record is one thing that the app said, with its exception, causes and frames."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.logs.formats import stacks
from kubectl_probedoctor.logs.formats.entry import Entry, LogLevel
from kubectl_probedoctor.logs.formats.fields import entry_in_fields
from kubectl_probedoctor.logs.formats.headers import entry_in_header

LONGEST_MESSAGE = 1500
"""What patterns search of one message, which bounds their cost. Wrappers repeat their cause, so it can come late."""
# A logger writes its line and the exception in one go, within this many seconds.
_SAME_WRITE = 0.5
# The message of an exception, or Spring's description, seldom has more lines.
_MOST_PLAIN_LINES = 6
_MOST_MESSAGES = 40
# Searched in lower case, which is several times faster than ignoring case.
_ERROR_WORDS = regex(
    r"error(?!s?[=:] ?0)|exception|fatal|panic|fail|cannot|can't|could ?n[o']t|unable|denied|refused|invalid|missing"
    r"|fault\b(?<!default)|not (?:found|set|permitted|known|allowed|exist)|no (?:such|space|route)"
    r"|read.only (?:file|rep|tra)"
    r"|unknown|unrecognized|required|must be|too (?:low|many|small)|forbidden|timed ?out|i/o timeout|unreach"
    r"|enotfound|eai_again"
    r"|bad (?:address|option|file)|corrupt|unbound variable|undefined array key|out of memory"
)


@dataclass(eq=False)
class Record:
    level: LogLevel
    offset: float | None
    """Seconds from the start of its run."""
    messages: list[str] = field(default_factory=list)
    """As printed."""
    root: str = ""
    """The message of the exception at the bottom, if it has one."""
    frames: list[str] = field(default_factory=list)
    """Those of the root, innermost first. Python's have their line of source."""
    context: str = ""
    """The logger's line before the exception."""
    is_from_database: bool = False
    source: str = ""
    """The line of code that Node prints above an uncaught error."""

    @property
    def summary(self) -> str:
        return self.root or (self.messages[0] if self.messages else self.context)

    @property
    def place(self) -> str:
        """In the app's own code. Ruby and PHP name the innermost place in the message."""
        return stacks.own_place([self.root, *self.frames])

    @cached_property
    def text(self) -> str:
        return "\n".join(self.messages)

    @property
    def is_a_complaint(self) -> bool:
        return self.level is LogLevel.WARNING or self.is_error

    @cached_property
    def is_error(self) -> bool:
        if self.level is LogLevel.UNSTATED:
            return bool(self.root or _ERROR_WORDS.search(self.text.lower()))
        return self.level > LogLevel.UNSTATED


def records_of(lines: Iterable[tuple[str, float | None]]) -> list[Record]:
    reader = _Reader()
    for text, offset in lines:
        reader.read(text.rstrip(), offset)
    return [each for each in reader.records if each.messages]


class _Reader:
    def __init__(self) -> None:
        self.records = [Record(LogLevel.UNSTATED, None)]
        self._plain_lines = 0
        """How many more lines without a header belong to the last record."""
        self._skipped_lines = 0
        self._source = ""
        self._in_traceback = self._in_block = self._is_chained = self._follows_header = False

    def read(self, text: str, offset: float | None) -> None:
        if entry := entry_in_fields(text):
            self._open(entry, offset)
            for line in filter(str.strip, entry.stack.splitlines()):
                self._add(line[:LONGEST_MESSAGE])
            self._plain_lines, self._in_traceback = 0, False
            return
        text = text[:LONGEST_MESSAGE]
        entry = entry_in_header(text)
        if self._skipped_lines and not (entry or stacks.EXCEPTION.match(text) or stacks.UNCAUGHT.match(text)):
            self._skipped_lines -= 1
            self._source = text
        elif stacks.NODE_SOURCE.match(text):
            self._skipped_lines = 1
        elif self._continues(text, entry):
            self._add(text)
        elif stacks.UNCAUGHT.match(text) or stacks.EXCEPTION.match(text):
            self._open_exception(text, offset)
        else:
            self._open(entry or Entry(LogLevel.UNSTATED, text), offset)
            self._follows_header = entry is not None

    def _continues(self, text: str, entry: Entry | None) -> bool:
        if text.startswith(stacks.PYTHON_START):
            return self._is_chained
        if any(
            each.match(text) for each in (stacks.CAUSE, stacks.FILLER, stacks.FRAME, stacks.PYTHON_CHAIN, stacks.DETAIL)
        ):
            return True
        if text[0].isspace():
            return entry is None or bool(self.records[-1].root)
        if self._in_traceback:
            return entry is None
        return self._plain_lines > 0 and not (entry or stacks.UNCAUGHT.match(text) or stacks.EXCEPTION.match(text))

    def _open(self, entry: Entry, offset: float | None) -> None:
        messages = [entry.message[:LONGEST_MESSAGE]] if entry.message else []
        self.records.append(
            Record(entry.level, offset, messages, is_from_database=entry.is_from_database, source=self._source)
        )
        self._source = ""
        self._plain_lines = int(entry.message.endswith(":"))
        self._skipped_lines = 0
        self._in_traceback = self._in_block = self._is_chained = self._follows_header = False

    def _open_exception(self, text: str, offset: float | None) -> None:
        """The logger's line before it lends its level. It may be about something else, so it lends no words."""
        before = self.records[-1]
        is_logged = self._follows_header and (offset or 0) - (before.offset or 0) < _SAME_WRITE
        level = max(before.level, LogLevel.UNSTATED) if is_logged else LogLevel.UNSTATED
        self._open(Entry(LogLevel.FATAL if stacks.UNCAUGHT.match(text) else level, ""), offset)
        record = self.records[-1]
        record.context = before.text if is_logged and before.level > LogLevel.INFO else ""
        if stacks.BLOCK.match(text):
            self._plain_lines, self._in_block = _MOST_PLAIN_LINES, True
        else:
            self._add(text)

    def _add(self, text: str) -> None:
        record, self._follows_header = self.records[-1], False
        if text.startswith(stacks.PYTHON_START):
            self._in_traceback, self._is_chained, record.frames = True, False, []
        elif stacks.PYTHON_CHAIN.match(text):
            self._is_chained = True
        elif stacks.ADVICE.match(text):
            self._plain_lines, self._skipped_lines = 0, _MOST_PLAIN_LINES
        elif text.lstrip().startswith('File "'):
            self._in_traceback = True
            record.frames.insert(0, text)
        elif stacks.FILLER.match(text):
            pass
        elif self._in_traceback and text[0].isspace():
            record.frames[:1] = [" ".join((*record.frames[:1], text.strip()))[:LONGEST_MESSAGE]]
        elif not self._in_traceback and stacks.FRAME.match(text):
            record.frames.append(text)
            self._plain_lines = 0
        elif self._in_block and record.messages and self._plain_lines:
            record.root = record.messages[-1] = f"{record.messages[-1]} {text.strip()}"[:LONGEST_MESSAGE]
            self._plain_lines -= 1
        elif len(record.messages) < _MOST_MESSAGES:
            self._add_message(record, text)

    def _add_message(self, record: Record, text: str) -> None:
        cause = stacks.CAUSE.match(text)
        message = text[cause.end() :] if cause else text.strip()
        self._plain_lines = max(self._plain_lines - 1, int(message.endswith(":")))
        if self._in_traceback:
            record.root, self._in_traceback, self._plain_lines = message, False, _MOST_PLAIN_LINES
        elif cause or not record.messages or (stacks.EXCEPTION.match(message) and not (record.root and record.frames)):
            record.root, record.frames = message, []
        record.messages.append(message)
