"""Reads JSON documents of any size, holding no more than a chunk of the text at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from kubectl_probedoctor.sources.files import limits
from kubectl_probedoctor.sources.files.faults import Fault, too_large
from kubectl_probedoctor.sources.files.items import ParsedItem

_START = re.compile(r'\s*(?:\{\s*(?:["}]|\Z)|\[\s*(?:\{\s*["}]|\]))')
_SPACE = re.compile(r"[\s\ufeff]*")
_OPENING = re.compile(r'\s*\{\s*"\w+":')
_DECODER = json.JSONDecoder()
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_LONGEST_TOKEN = 16


def is_json(head: str) -> bool:
    return _START.match(head) is not None


def json_items(chunks: Iterator[str]) -> Iterator[ParsedItem]:
    return _Reader(chunks).parts()


def json_documents(text: str) -> Iterator[tuple[int, str]]:
    """The first line and the text of each document."""
    line, end = 1, 0
    while (start := _after_space(text, end)) < len(text):
        line += text.count("\n", end, start)
        try:
            end = _DECODER.raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            raise _fault(error, 0) from error
        yield line, text[start:end]
        line += text.count("\n", start, end)


class _Reader:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self._lines_before = 0
        self._may_guess = False

    def parts(self) -> Iterator[ParsedItem]:
        while sign := self._peek():
            for _ in self._elements("[]") if sign == "[" else range(1):
                yield from self._document()

    def _document(self) -> Iterator[ParsedItem]:
        document: dict[str, Any] = {}
        for _ in self._elements("{}"):
            key = self._value()[0] if self._peek() == '"' else self._take('"')
            self._take(":")
            if key == "items" and self._peek() == "[":
                for _ in self._elements("[]"):
                    for item in self._whole_items() or [msgspec.Raw(self._value()[1].encode())]:
                        yield ParsedItem(document, item)
            else:
                document[key] = self._value()[0]
        yield ParsedItem(document)

    def _elements(self, brackets: str) -> Iterator[None]:
        """Pauses before each element, for the caller to read it."""
        self._take(brackets[0])
        if self._peek() == brackets[1]:
            self._at += 1
            return
        yield
        while self._take("," + brackets[1]) == ",":
            yield

    def _whole_items(self) -> list[msgspec.Raw]:
        """The items that end within the text at hand, many times faster than one by one.

        They are taken to end where the last object opens as the first one does. Only a right guess gives valid JSON.
        """
        opening = _OPENING.match(self._text, self._at) if self._may_guess else None
        self._may_guess = False
        end = self._text.rfind("}", self._at, max(self._text.rfind(f",{opening[0]}"), 0)) + 1 if opening else 0
        try:
            items = _ITEMS.decode(f"[{self._text[self._at : end]}]")
        except msgspec.DecodeError:
            return []
        if items:
            self._at = end
            self._fill()
        return items

    def _value(self) -> tuple[Any, str]:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not (_ends_early(error) and self._fill()):
                    raise _fault(error, self._lines_before) from error
                continue
            # A number may go on in the next chunk.
            if not isinstance(value, int | float) or len(self._text) - end > _LONGEST_TOKEN or not self._fill():
                start, self._at = self._at, end
                return value, self._text[start:end]

    def _take(self, signs: str) -> str:
        sign = self._peek()
        if not sign:
            raise _cut(self._line())
        if sign not in signs:
            raise Fault(f"it is not valid JSON: expecting {' or '.join(signs)} but found {sign!r}", self._line())
        self._at += 1
        return sign

    def _peek(self) -> str:
        while True:
            self._at = _after_space(self._text, self._at)
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def _fill(self) -> bool:
        """At least doubles the unread text, so that a long value is tried only a few times."""
        unread = len(self._text) - self._at
        if unread > limits.OBJECT_BYTES:
            raise too_large("one object", limits.OBJECT_BYTES, self._line())
        fresh, size = [], 0
        while size <= min(unread, limits.OBJECT_BYTES - unread) and (chunk := next(self._chunks, None)) is not None:
            fresh.append(chunk)
            size += len(chunk)
        if size:
            self._lines_before = self._line() - 1
            self._text, self._at, self._may_guess = "".join((self._text[self._at :], *fresh)), 0, True
        return size > 0

    def _line(self) -> int:
        return self._lines_before + self._text.count("\n", 0, self._at) + 1


def _after_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _fault(error: json.JSONDecodeError, lines_before: int) -> Fault:
    if _ends_early(error):
        return _cut(lines_before + error.lineno)
    return Fault(f"it is not valid JSON: {error.msg.lower().removesuffix(' at')}", lines_before + error.lineno)


def _ends_early(error: json.JSONDecodeError) -> bool:
    rest = error.doc[error.pos :].rstrip()
    is_last_token = len(rest) < _LONGEST_TOKEN and not rest.endswith(("}", "]"))
    return is_last_token or error.msg.startswith("Unterminated")


def _cut(line: int) -> Fault:
    return Fault("the JSON is cut short; save it again", line)
