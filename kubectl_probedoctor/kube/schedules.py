"""A CronJob's schedule."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.times import parse_duration

_WORDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_ZONE_IN_FRONT = regex(r"(?:CRON_)?TZ=(\S+)\s+(.*)")


def runs_after(moment: datetime, schedule: str, zone: str = "") -> Iterator[datetime]:
    """None at all where the schedule or its zone cannot be read. With no zone, the controller's is taken to be UTC."""
    if prefixed := _ZONE_IN_FRONT.fullmatch(schedule := schedule.strip()):
        zone, schedule = prefixed.groups()
    with suppress(CronSimError, ZoneInfoNotFoundError, ValueError, OSError, OverflowError):
        if period := parse_duration(schedule.removeprefix("@every ")):
            yield from (moment + timedelta(seconds=period * number) for number in count(1))
        start = moment.astimezone(ZoneInfo(zone) if zone else UTC)
        yield from (run.astimezone(UTC) for run in CronSim(_WORDS.get(schedule, schedule).replace("?", "*"), start))
