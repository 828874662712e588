"""What a document is made of. Every string is plain text, with identifiers in backticks."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from kubectl_probedoctor.report.contract import Affected, Changed, Graph


class Heading(Struct, frozen=True):
    level: int
    text: str


class Paragraph(Struct, frozen=True):
    text: str


class Definitions(Struct, frozen=True):
    """Texts under labels."""

    rows: Sequence[tuple[str, str]]


class Step(Struct, frozen=True):
    text: str
    tag: str
    details: Sequence[tuple[str, str]]
    """Each with where it comes from."""


class Steps(Struct, frozen=True):
    """A numbered list."""

    steps: Sequence[Step]


class Bullets(Struct, frozen=True):
    texts: Sequence[str]


class Grid(Struct, frozen=True):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    alignment: Sequence[str] = ()
    stressed: Sequence[int] = ()
    """The rows to draw the eye to."""

    def cells(self) -> list[list[str]]:
        """The rows, each as long as the header."""
        return [[*row, *[""] * len(self.columns)][: len(self.columns)] for row in self.rows]

    def sides(self) -> Sequence[str]:
        return self.alignment or ["left"] * len(self.columns)


class Code(Struct, frozen=True):
    language: str
    text: str


class Pictures(Struct, frozen=True):
    """Containers whose runs are drawn, in a format that can draw."""

    subjects: Sequence[Affected]
    of_how_many: int
    now: datetime
    peers: Sequence[Affected] = ()
    """Comparable containers on other nodes."""
    change: Changed | None = None


class Box(Struct, frozen=True):
    title: str
    lines: Sequence[str]
    is_changed: bool


class ChainPicture(Struct, frozen=True):
    boxes: Sequence[Box]


Block = Graph | Heading | Paragraph | Definitions | Steps | Bullets | Grid | Code | Pictures | ChainPicture
