"""A runtime's word that one of its own memory caps is reached."""

from enum import Enum
from typing import NamedTuple

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.ending import goes_on
from kubectl_probedoctor.logs.lines import Log
from kubectl_probedoctor.logs.records import Record


class Region(Enum):
    """The first that matches decides."""

    METASPACE = r"OutOfMemoryError: (?:Metaspace|Compressed class space)"
    DIRECT = r"OutOfMemoryError: .{0,60}[dD]irect buffer memory|OutOfDirectMemoryError"
    JAVA_HEAP = r"java\.lang\.OutOfMemoryError(?!: unable to create)"
    OLD_SPACE = r"JavaScript heap out of memory|Reached heap limit"
    PHP = r"Allowed memory size of \d+ bytes exhausted"
    DOTNET = r"System\.OutOfMemoryException|^Out of memory\.$"
    OTHER = r"^MemoryError\b|NoMemoryError|fatal error: (?:runtime: )?out of memory"

    def __init__(self, words: str) -> None:
        self.pattern = regex(words)


class FullMemory(NamedTuple):
    region: Region
    record: Record
    words: str


_FULL_COLLECTION = regex(
    r"(?:Pause Full|Full GC)(?! \(System\.gc).{0,80}?(\d{1,12})[KMG]->(\d{1,12})[KMG]\((\d{1,12})[KMG]\)"
)
# One full collection that frees nothing can be chance. This many at the end of a log are not.
_FUTILE_COLLECTIONS = 5
# The parallel collector keeps a survivor space empty, so a full heap shows as somewhat less.
_FULL_SHARE = 0.8


def full_memory(log: Log) -> FullMemory | None:
    suspects = [each for each in reversed(log.records) if "emory" in each.text or "heap" in each.text]
    for region in Region:
        for record in suspects:
            if words := next(filter(region.pattern.search, record.messages), None):
                return FullMemory(region, record, words)
    return _thrashing(log)


def keeps_filling(log: Log, age: float) -> FullMemory | None:
    """Of a run that goes on: only the thread or the request that asked for more has died."""
    full = _thrashing(log) or full_memory(log)
    if full is None:
        return None
    alike = (
        each for each in log.records if full.region.pattern.search(each.text) or _FULL_COLLECTION.search(each.text)
    )
    return full if goes_on([each.offset or 0 for each in alike], age, is_cut=log.is_cut) else None


def _thrashing(log: Log) -> FullMemory | None:
    """The JVM spends its time in full collections that free next to nothing."""
    latest = log.records[-4 * _FUTILE_COLLECTIONS :]
    collections = [(each, found) for each in latest if (found := _FULL_COLLECTION.search(each.summary))]
    futile = [
        each for each, found in collections[-_FUTILE_COLLECTIONS:] if int(found[2]) >= _FULL_SHARE * int(found[3])
    ]
    return FullMemory(Region.JAVA_HEAP, futile[-1], futile[-1].summary) if len(futile) == _FUTILE_COLLECTIONS else None
