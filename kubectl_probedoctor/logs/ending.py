"""Which record of a log counts: the one that ended the run, or one that keeps coming while it goes on."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from kubectl_probedoctor.common.grouping import group_by
from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.faults import LoggedFault, fault_in
from kubectl_probedoctor.logs.formats.entry import LogLevel
from kubectl_probedoctor.logs.lines import Log
from kubectl_probedoctor.logs.records import Record
from kubectl_probedoctor.logs.settings import refusal_of_settings

_GOING_DOWN = regex(r"\b(shut(ting)? ?down|stopp(ing|ed)|clos(ing|ed)|exiting|terminating|clean(ing)? ?up)\b", re.I)
_FAREWELL = regex(
    r"\b(exit(ed)?|giving up|gave up|abort(ing|ed)|terminated|bye|retry(ing)?|sleeping|waiting|try(ing)? again"
    r"|sig(term|int)"
    r"|(failed|unable) to (start|boot|load)|(startup|start-up|run|boot|command) failed"
    r"|(retries|attempts) (exhausted|exceeded))\b",
    re.I,
)
# What frameworks and launchers say after the error, however long.
_AFTERMATH = regex(
    r"leader ?election lost|failed to renew lease|wait for .{0,60}caches? to sync|Worker failed to boot"
    r"|App failed to load"
    r"|^npm (ERR!|error)|ELIFECYCLE|for more (details|information)|^.{0,60}--help|^usage\b"
    r"|create the Java Virtual Machine|contains errors$|^curl failed to verify|did not exit normally"
    r"|Program will exit"
    r"|^Error starting ApplicationContext|^(Aborted|Segmentation fault)|Worker \(pid:\d+\) exited with code",
    re.I,
)
_OWN_REASON = regex(
    r"not (set|found)|missing|invalid|required|unknown|cannot|no such|\bnil\b|null|\w(Error|Exception)\b", re.I
)
_RECOVERED = regex(
    r"(?<!not )\b((re)?connected|established|recovered|succeeded|using (local )?defaults?|falling back"
    r"|continuing|listening)\b",
    re.I,
)
_DOES_WITHOUT = regex(r"falling back|using (?:local )?defaults?|continuing without|\boptional\b", re.I)
_VAGUE = regex(r"cannot|can't|could not|unable to|failed|(?:bool|false) given|on (?:bool|false)", re.I)
_SPECIFIC = regex(
    r"(?i:not set|missing|invalid|required|unknown|\bnil\b|null|undefined|pars)|[A-Z]_[A-Z]"
    r"|[a-z](?<!Runtime)(?<!Type)(?<!IllegalState)(?:Error|Exception)\b"
)
_SAME_MOMENT = 1
_REQUEST = regex(r"\b(GET|HEAD|POST) /\S* ")
_LONGEST_FAREWELL = 10
# An app that says more than this after an error has got over it.
_MOST_RECORDS_AFTER = 3
# Closing pools and flushing buffers after a fatal error takes no longer than this.
_SECONDS_TO_GO_DOWN = 30
_RECORDS_OF_AN_ENDING = 30
# Twice may be chance. A tail that is full holds only two long traces, though.
_FEWEST_REPEATS = 3
# Retries within this many seconds are one attempt.
_SHORTEST_SPELL = 15
# The log and the clock are read at different moments, and a back-off grows.
_SECONDS_OF_SILENCE = 45


class Repeated(NamedTuple):
    fault: LoggedFault
    """The latest."""
    times: int
    seconds: float


def final_fault(log: Log, *, most_records_after: int = _MOST_RECORDS_AFTER) -> LoggedFault | None:
    """The error that the log ends on. What goes wrong on the way down, and what the app got over, do not count."""
    ending = list(_ending(log.records, most_records_after))
    errors = [fault_in(each) for each in ending if each.is_error and not is_farewell(each)]
    errors = [each for each in errors if not each.is_about_telemetry] or errors
    if not errors:
        warnings = (fault_in(each) for each in ending if each.level > LogLevel.INFO)
        vague = (fault_in(each) for each in reversed(ending) if each.is_error)
        return next((each for each in warnings if each.problem and not each.is_about_telemetry), next(vague, None))
    recent = [each for each in errors if _seconds(each.record, errors[0].record) <= _SECONDS_TO_GO_DOWN]
    fatal = (each for each in recent if each.record.level is LogLevel.FATAL)
    before_the_stop = (each for each in recent if _begins_the_stop(each.record, ending))
    chosen = next(fatal, None) or next(before_the_stop, errors[0])
    return _reason_just_before(chosen, errors) or chosen


def _reason_just_before(chosen: LoggedFault, errors: Sequence[LoggedFault]) -> LoggedFault | None:
    """Many programs log the reason, and then end on words that only say what they could not do."""
    words = chosen.record.text
    before = [
        each for each in errors[errors.index(chosen) + 1 :][:2] if _seconds(each.record, chosen.record) <= _SAME_MOMENT
    ]
    if chosen.problem or _SPECIFIC.search(words):
        return None
    if not _VAGUE.search(words):
        # Or on advice about the setting that they have just refused.
        return None if chosen.record.root else next((each for each in before if refusal_of_settings(each.record)), None)
    return next((each for each in before if each.problem and not (each.address and each.address.is_local)), None)


def repeated_faults(log: Log, age: float) -> Iterator[Repeated]:
    """The known problems that keep coming, in a run of this age. The latest comes first."""
    faults = [fault_in(each) for each in log.records if _is_unhandled(each) and each.offset is not None]
    known = (each for each in reversed(faults) if each.problem and not each.is_about_telemetry)
    for latest, *earlier in group_by(known, lambda each: (each.problem, each.address)).values():
        moments = [each.record.offset or 0 for each in (latest, *earlier)][::-1]
        later = log.records[log.records.index(latest.record) + 1 :]
        if goes_on(moments, age, is_cut=log.is_cut) and not any(map(_is_recovery, later)):
            yield Repeated(latest, len(moments), moments[-1] - moments[0])


def _is_unhandled(record: Record) -> bool:
    return record.is_a_complaint and (record.level > LogLevel.UNSTATED or not _DOES_WITHOUT.search(record.text))


def goes_on(moments: Sequence[float], age: float, *, is_cut: bool) -> bool:
    """Whether something that happened at these moments of a run is repeated, and is due again."""
    if len(moments) < _FEWEST_REPEATS - is_cut or (moments[-1] - moments[0] < _SHORTEST_SPELL and not is_cut):
        return False
    longest_pause = max(later - earlier for earlier, later in pairwise(moments))
    return age - moments[-1] <= max(2 * longest_pause, _SECONDS_OF_SILENCE)


def is_farewell(record: Record) -> bool:
    """It says only that the app stops or tries again, and gives no reason of its own."""
    text = record.summary
    if record.level > LogLevel.INFO and fault_in(record).problem:
        return False
    if _AFTERMATH.search(text):
        return True
    is_short = sum(word.strip(".,:").isalpha() for word in text.split()) <= _LONGEST_FAREWELL
    says_stop = _FAREWELL.search(text) or _GOING_DOWN.search(text)
    return is_short and bool(says_stop) and not record.root and not _OWN_REASON.search(record.text)


def _ending(records: Sequence[Record], most_records_after: int) -> Iterator[Record]:
    """Newest first, back to where the app was last seen at work."""
    at_work, has_failed = 0, False
    for record in reversed(records[-_RECORDS_OF_AN_ENDING:]):
        if _is_recovery(record):
            return
        is_just_before = _seconds(record, records[-1]) <= _SECONDS_TO_GO_DOWN
        is_fatal = record.level is LogLevel.FATAL and is_just_before
        if is_fatal or not at_work or (at_work <= most_records_after and (is_just_before or has_failed)):
            has_failed |= record.is_error
            yield record
        is_calm = not record.is_error and record.level is not LogLevel.WARNING
        at_work += is_calm and not is_farewell(record) and not _REQUEST.search(record.text) and not _has_problem(record)


def _has_problem(record: Record) -> bool:
    return record.level > LogLevel.INFO and fault_in(record).problem is not None


def _is_recovery(record: Record) -> bool:
    return not record.is_error and _RECOVERED.search(record.text) is not None and not _has_problem(record)


def _begins_the_stop(record: Record, ending: Sequence[Record]) -> bool:
    position = ending.index(record)
    return position > 0 and not ending[position - 1].is_error and bool(_GOING_DOWN.search(ending[position - 1].text))


def _seconds(earlier: Record, later: Record) -> float:
    return (later.offset or 0) - (earlier.offset or 0)
