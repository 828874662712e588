"""The tail of one run's log, and which tails are worth asking for."""

import dataclasses
import re
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property, regex
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.facts.needs import LogTail
from kubectl_probedoctor.kube.objects.pod import ContainerStatus, Pod
from kubectl_probedoctor.logs.records import Record, records_of
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.report.redaction import redact

_STAMP = regex(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d))(?: |$)", re.A)
_COLOUR = regex(r"\x1b\[[0-9;]*m")
_NO_LOG = ("unable to retrieve container logs for", "failed to try resolving symlinks", "Request log error:")
_MOST_LINES = 100
# Two lines of a terminal.
_LONGEST_QUOTE = 240


class Line(Struct, frozen=True):
    text: str
    offset: float | None
    """Seconds from the start of its run."""

    @property
    def head(self) -> str:
        """What patterns search, which bounds their cost on a log that is one huge line."""
        return self.text[:1000]


class Log(Struct, frozen=True, eq=False, dict=True):
    source: str
    lines: tuple[Line, ...]
    is_cut: bool = False
    """The run wrote more than this."""

    @cached_property
    def records(self) -> list[Record]:
        return records_of((line.text, line.offset) for line in self.lines)

    def quote_words(self, words: str, keep: re.Pattern[str] | None = None, label: str = "log") -> Evidence:
        return Evidence(f'{label}: "{shortened(words, _LONGEST_QUOTE, keep)}"', self.source)

    def quote(self, line: Line, label: str = "log") -> Evidence:
        return Evidence(f'{label}: "{line.text.strip()}"', self.source)


def shortened(words: str, longest: int, keep: re.Pattern[str] | None = None) -> str:
    """Its start, and the part that matches. It is masked first, since a cut could part a secret from its name."""
    words = redact(words.strip())
    kept = keep.search(words) if keep else None
    if len(words) <= longest:
        return words
    if kept is None or kept.end() < longest:
        return f"{words[:longest]}…"
    start = max(min(kept.start(), len(words) - longest // 2), longest // 2)
    return f"{words[: longest // 2]}…{shortened(words[start:], longest // 2)}"


def is_missing(text: str) -> bool:
    """The kubelet answers 200 for a log that it has removed, with an apology in its place."""
    return text.startswith(_NO_LOG)


# Each round of reading runs the diagnosis again, on the same logs.
@lru_cache(maxsize=256)
def parse_log(text: str | None, source: str, started_at: datetime | None) -> Log | None:
    if text is None or is_missing(text):
        return None
    tail = text.splitlines()[-_MOST_LINES:]
    lines = (_parse_line(raw, started_at) for raw in tail)
    return Log(source, tuple(line for line in lines if line.text.strip()), is_cut=len(tail) == _MOST_LINES)


def _parse_line(raw: str, started_at: datetime | None) -> Line:
    stamp = _STAMP.match(raw)
    try:
        written = datetime.fromisoformat(stamp[1]) if stamp else None
    except ValueError:
        written = None
    return Line(_COLOUR.sub("", raw[stamp.end() :] if stamp else raw), seconds_between(started_at, written))


def tail_of_ended_run(pod: Pod, status: ContainerStatus) -> LogTail | None:
    """Between two restarts the newest death is in `state`, and its log is the one without `previous`."""
    if status.state.terminated or status.last_state.terminated:
        return LogTail(pod.namespace, pod.name, status.name, previous=status.state.terminated is None)
    return None


def tail_of_current_run(pod: Pod, status: ContainerStatus) -> LogTail | None:
    return LogTail(pod.namespace, pod.name, status.name, previous=False) if status.state.running else None


def tails_worth_reading(pod: Pod) -> list[LogTail]:
    """Every log that a diagnosis of this pod may read."""
    tails = []
    for status in pod.statuses:
        ended = status.state.terminated
        if ended and ended.reason == "Completed" and not status.restart_count and pod.status.phase != "Failed":
            continue
        if ended_run := tail_of_ended_run(pod, status):
            # The run may have ended again by the time it is asked for, and then has the other name.
            is_looping = not status.ready or status.restart_count > 1
            tails += [
                ended_run,
                *([dataclasses.replace(ended_run, previous=not ended_run.previous)] if is_looping else []),
            ]
        elif not status.ready and (current_run := tail_of_current_run(pod, status)):
            tails.append(current_run)
    return tails
