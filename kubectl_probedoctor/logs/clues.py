"""What a log says of how its run went. These are conventions, never proof."""

import re

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.ending import is_farewell
from kubectl_probedoctor.logs.faults import fault_in
from kubectl_probedoctor.logs.formats.entry import LogLevel
from kubectl_probedoctor.logs.lines import Line, Log
from kubectl_probedoctor.logs.records import Record

_GOT_SIGTERM = regex(
    r"\b(received|got|caught|handling)\b.{0,24}\b(sigterm|signal\W{1,4}(15|term|terminated))\b"
    r"|sigterm\)? (signal )?received|^KeyboardInterrupt|SignalException|npm (ERR!|error) signal SIGTERM",
    re.I,
)
_FAILED_START = regex(
    r"startup failed due to previous errors|Context initialization failed|Error deploying web application"
    r'|Deploy of deployment "\S+" was rolled back|app crashed - waiting|unable to load app \d'
)
_BOOTING = regex(r"\b(initiali[sz]ing|loading|migrating|warming|restoring|recovering|replaying|compiling)\b", re.I)
_PROGRESS = regex(r"\b\d+ ?(of |/ ?)\d+\b(?!/)|\d ?%")
_WAITING = regex(r"wait|retry|attempt|\btry|sleep|check|poll|not (yet|ready)", re.I)
_RECORDS_OF_A_STOP = 6
# The runtime stamps the lines of one write within this many seconds.
_SAME_WRITE = 0.01


def last_match(log: Log | None, pattern: re.Pattern[str], within: int | None = None) -> Line | None:
    if log is None:
        return None
    lines = log.lines[-(within or len(log.lines)) :]
    return next((line for line in reversed(lines) if pattern.search(line.head)), None)


def last_statement(log: Log | None) -> Record | None:
    """The last thing that the app said, before its farewells."""
    latest = log.records[-_RECORDS_OF_A_STOP:][::-1] if log else []
    return next((each for each in latest if not is_farewell(each)), latest[0] if latest else None)


def said_with(log: Log, error: Record) -> list[str]:
    """The rest of an error that is prose: its details, and the plain lines that were written with it."""
    place = log.records.index(error)
    around = log.records[max(place - 1, 0) : place + 2] if error.level is LogLevel.UNSTATED else [error]
    together = (
        each
        for each in around
        if each.level is error.level and abs((each.offset or 0) - (error.offset or 0)) < _SAME_WRITE
    )
    words = (text for each in together if each is error or not fault_in(each).problem for text in each.messages)
    return [] if error.root else [each for each in words if each != error.summary][:2]


def details_of(log: Log, error: Record) -> list[str]:
    """What follows an error's first words, where a parser or a validator says which setting it means."""
    rest = error.messages[error.messages.index(error.root) + 1 :] if error.root in error.messages else []
    return said_with(log, error) or [each for each in rest if "://" not in each][:2]


def stop_signal(log: Log | None) -> Record | None:
    """The app's word that it was told to stop, with no error of its own before that."""
    ending = log.records[-_RECORDS_OF_A_STOP:] if log else []
    told = next((each for each in ending if _GOT_SIGTERM.search(each.summary)), None)
    before = ending[: ending.index(told)] if told else []
    return None if any(each.is_error and not is_farewell(each) for each in before) else told


def failed_start(log: Log | None) -> Line | None:
    """A server or a watcher says that the app inside it did not come up."""
    return last_match(log, _FAILED_START)


def is_still_booting(log: Log | None, after: Line) -> bool:
    latest = last_statement(log)
    return latest is not None and latest.summary not in after.text and _BOOTING.search(latest.summary) is not None


def latest_progress(log: Log | None) -> Record | None:
    """A last record that counts work done, and not attempts."""
    last = log.records[-1] if log and log.records else None
    return last if last and _PROGRESS.search(last.text) and not (last.is_error or _WAITING.search(last.text)) else None
