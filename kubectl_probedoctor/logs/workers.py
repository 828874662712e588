"""A supervisor's word that one of its workers died: gunicorn, uvicorn, uWSGI, Puma, PHP-FPM, nginx, pm2, Postgres."""

import re
from functools import lru_cache

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.ending import goes_on
from kubectl_probedoctor.logs.lines import Log
from kubectl_probedoctor.logs.records import Record

_DEATH = regex(
    r"\b(?:(?<!background )worker|child|(?:server|child) process|App \[|Background saving)(?:(?!\bjob\b).){0,60}?"
    r"\b(?:died|crashed|was (?:killed|sent SIG)|killed by"
    r"|(?:exited|ended|terminated|killed)\b.{0,30}(?:signal|SIG[A-Z]{3}|(?:code|status)\W{1,2}[1-9]|prematurely"
    r"|unexpected))"
    r"|WORKER TIMEOUT|timed out worker|exited: \S+ \(.{1,40}not expected\)|HARAKIRI ON"
    r"|execution timed out .{0,30}terminating|: +\d+ (?:Killed|Segmentation fault)  ",
    re.I,
)
# A reload and a worker's planned retirement use these.
_ON_PURPOSE = regex(r"SIG(?:TERM|HUP|QUIT|WINCH)|signal (?:15|1|3)\b|code\W{1,2}0\b(?!.*SIGKILL)")
_SIGKILL = regex(r"SIGKILL|signal\W{1,2}9\b|(?:code|status)\W{1,2}137\b|\d Killed  ")
_TIMEOUT = regex(r"TIMEOUT|timed out|HARAKIRI")


class WorkerDeaths(Struct, frozen=True):
    records: list[Record]

    @property
    def timeout(self) -> Record | None:
        """The supervisor ends a worker that hangs, so the signal that follows is its own."""
        return next((each for each in reversed(self.records) if _TIMEOUT.search(each.summary)), None)

    @property
    def are_killed(self) -> bool:
        return self.timeout is None and _SIGKILL.search(self.records[-1].summary) is not None


def worker_deaths(log: Log, age: float) -> WorkerDeaths | None:
    """Only where they keep dying."""
    deaths = _deaths(log)
    moments = [each.offset for each in deaths if each.offset is not None]
    return WorkerDeaths(deaths) if goes_on(moments, age, is_cut=log.is_cut) else None


# Each round of reading asks again, of the same logs.
@lru_cache(maxsize=256)
def _deaths(log: Log) -> list[Record]:
    return [each for each in log.records if _DEATH.search(each.summary) and not _ON_PURPOSE.search(each.summary)]
