"""What a custom resource says of itself, read by the conventions that most controllers share."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.kube.objects.base import Condition, Conditions
from kubectl_probedoctor.kube.objects.custom import CustomResource, Health

Mood = Literal["failing", "paused", "working", "well", "suspended", "stale", "silent"]

# Any other type tells nothing: `Active=False` and `Paused=False` are healthy.
_GOOD_IF_TRUE = ("Ready", "Available", "Healthy", "Succeeded", "Synced", "Reconciled", "Programmed", "Accepted")
_BAD_IF_TRUE = regex(
    r"(?!No[A-Z])\w*(Error|Failed|Failure|Degraded|Unhealthy)|Stalled|NotReady|Denied|Invalid\w*|(\w+\.)?Terminal"
)
# These speak of one part. They count where nothing speaks of the whole, and never show that the whole works.
_PART_GOOD_IF_TRUE = regex(r"(?!No)[\w.]*(?<!Not)(Ready|Available|Healthy|Synced|Valid|Admitted)")
_NO_NEWS = regex(r"Upgrade|Update|Backup|Paused|Suspend|Disabled|Stopped|Hibernat|Zero|NotRequired|NotConfigured")
_SUSPENDED = ("Suspended", "Paused", "ReconciliationPaused", "ReconcilePaused")
_FAILED = regex(r"(?!No)\w*(Fail(ed|ing|ure)|Error)")
_PHASES: tuple[tuple[Mood, re.Pattern[str]], ...] = (
    ("failing", regex(r"(partially)?fail(ed|ure|edvalidation)|error(ed)?|degraded|invalid|unhealthy|red", re.I)),
    ("paused", regex(r"paused", re.I)),
    ("suspended", regex(r"suspended|hibernated", re.I)),
    ("working", regex(r"progressing|in ?progress|pending|creating|provisioning|initializing|updating", re.I)),
    (
        "well",
        regex(r"healthy|ready|running|succe(eded|ssful)|completed?|active|bound|available|valid|green", re.I),
    ),
)
_UNDER_WAY = regex(
    r"Progress|Pending|Wait|DoesNotExist|DependencyNotReady|Renew|"
    r"(Creat|Reconcil|Initiali[sz]|Issu|Provision|Updat|Upgrad|Install|Deploy|Sett|Start|Scal|Runn|Delet)ing|^Deleted$"
)
_FAULT = regex(
    r"fail|error|not ?found|denied|invalid|unable|cannot|can't|could not|forbidden|unauthori|exceeded"
    r"|timed out|refused|wrong|no such|(?<!not )expired",
    re.I,
)
# Controllers retry at once, and most stumbles are over by then.
_TIME_TO_RETRY = 60
# With no word of an error or of progress, it may be a pod that boots.
_TIME_TO_START = 300
# Longer than an install, an upgrade or the issue of a certificate takes.
_TIME_TO_FINISH = 1800


class Standing(Struct, frozen=True):
    mood: Mood
    signal: str = ""
    """The field that decides: `Ready is False (BuildFailed)`."""
    message: str = ""
    since: datetime | None = None
    is_partial: bool = False
    """It calls itself well, though one of its tasks fails."""

    def __str__(self) -> str:
        return f'{self.signal}: "{self.message}"' if self.message else self.signal

    @property
    def names_a_fault(self) -> bool:
        return bool(_FAULT.search(str(self)))

    @property
    def gives_a_reason(self) -> bool:
        return self.names_a_fault and bool(self.message)


def standing_of(found: CustomResource, now: datetime) -> Standing:
    generation, overall = found.metadata.generation, str(found.status.observed_generation)
    seen = int(overall) if overall.isdecimal() and len(overall) < 10 else 0
    # Flux moves the overall number only after a success, so a condition's own comes first.
    conditions = [each for each in found.status.conditions if not 0 < (each.observed_generation or seen) < generation]
    is_stale = 0 < seen < generation
    said = [] if is_stale else list(_by_phases(found, now))
    if _is_suspended(found) and not any(each.mood == "paused" for each in said):
        return Standing("suspended", "it is suspended")
    # Where its phase says that it is changing, the controller itself says when that has taken too long.
    is_changing = any(each.mood in ("working", "paused", "suspended") for each in said)
    is_busy = _UNDER_WAY.search(f"{found.status.phase} {' '.join(each.type for each in conditions if each.holds)}")
    read = partial(_by_condition, now=now, is_changing=is_changing, is_busy=bool(is_busy))
    said += filter(None, (read(each, each.type in _GOOD_IF_TRUE) for each in conditions))
    is_well = bool(said) and all(each.mood == "well" for each in said)
    if all(each.mood == "well" or (each.mood == "failing" and not each.gives_a_reason) for each in said):
        parts = [each for each in (*conditions, *_of_routers(found)) if _is_a_failing_part(each, is_alone=not said)]
        said += [replace(each, is_partial=is_well) for part in parts if (each := read(part, True))]
    for mood in ("failing", "paused", "suspended", "working", "well"):
        if alike := [each for each in said if each.mood == mood]:
            # The longer message has the reason, where a short one only sums up: "failed after 3 attempts".
            return max(alike, key=lambda each: (each.names_a_fault, len(each.message)))
    if isinstance(error := found.status.error, Health) and isinstance(error.message, str) and error.message:
        return Standing("failing", "its status has an error", error.message.strip())
    if is_stale or len(conditions) < len(found.status.conditions):
        return Standing("stale", "its status is that of an earlier spec")
    return Standing("silent")


def ended_at(found: CustomResource) -> datetime | None:
    """Of a run that happens only once, such as a backup."""
    status = found.status
    for written in (status.finished_at, status.stopped_at, status.completion_time, status.completion_timestamp):
        with suppress(ValueError):
            if isinstance(written, str) and (moment := datetime.fromisoformat(written)).tzinfo:
                return moment
    return None


def _is_suspended(found: CustomResource) -> bool:
    words = (each.type if each.holds else each.reason for each in found.status.conditions)
    return found.spec.suspend is True or found.spec.paused is True or any(word in _SUSPENDED for word in words)


def _of_routers(found: CustomResource) -> list[Condition]:
    """An OpenShift Route has conditions for each router."""
    routers = found.status.ingress if isinstance(found.status.ingress, tuple) else ()
    return [each for router in routers if isinstance(router, Conditions) for each in router.conditions]


def _is_a_failing_part(condition: Condition, is_alone: bool) -> bool:
    if condition.status not in ("False", "Unknown") or _BAD_IF_TRUE.fullmatch(condition.type):
        return False
    is_needed = _PART_GOOD_IF_TRUE.fullmatch(condition.type) and not _NO_NEWS.search(condition.type + condition.reason)
    return bool(_FAILED.fullmatch(condition.reason) or (is_alone and is_needed and condition.status == "False"))


def _by_condition(
    condition: Condition, is_good: bool, now: datetime, is_changing: bool, is_busy: bool
) -> Standing | None:
    status = condition.status.lower()
    # Argo CD's errors have no status.
    if not is_good and not (_BAD_IF_TRUE.fullmatch(condition.type) and status in ("true", "")):
        return None
    signal = f"{condition.type} is {condition.status or 'set'}" + (f" ({condition.reason})" if condition.reason else "")
    if is_good and status == "true":
        return Standing("well", signal)
    failing = Standing("failing", signal, condition.message.strip(), condition.last_transition_time)
    lasted = seconds_between(condition.last_transition_time, now)
    if is_good and status != "false":
        # A run says `Succeeded=Unknown` for as long as it takes.
        may_pass = is_changing or condition.type == "Succeeded" or (lasted or 0) < _TIME_TO_FINISH
    elif not is_good or failing.names_a_fault:
        may_pass = lasted is not None and lasted < _TIME_TO_RETRY
    elif is_changing or is_busy or _UNDER_WAY.search(condition.reason):
        may_pass = is_changing or (lasted or 0) < _TIME_TO_FINISH
    else:
        may_pass = lasted is not None and lasted < _TIME_TO_START
    return replace(failing, mood="working") if may_pass else failing


def _by_phases(found: CustomResource, now: datetime) -> Iterator[Standing]:
    status = found.status
    health = status.health if isinstance(status.health, Health) else Health(status.health)
    told = [
        ("its phase", status.phase, status.message or status.reason),
        ("its state", status.state, status.message or status.reason),
        ("its health", health.status, health.message),
    ]
    # Argo CD keeps a failed operation on record after the cluster has come to match its source.
    is_synced = isinstance(status.sync, Health) and status.sync.status == "Synced"
    if isinstance(last := status.operation_state, Health) and last.phase in ("Failed", "Error") and not is_synced:
        told.append(("its last operation", last.phase, last.message))
    if isinstance(last, Health) and last.phase == "Running":
        yield Standing("working", "its sync is under way", last.message if isinstance(last.message, str) else "")
    is_new = (seconds_between(found.metadata.creation_timestamp, now) or 0) < _TIME_TO_START
    for field, word, message in told:
        if mood := next((mood for mood, words in _PHASES if words.fullmatch(str(word))), None):
            said = Standing(mood, f"{field} is {word}", message.strip() if isinstance(message, str) else "")
            # An ACME challenge stays pending for good, with the error beside it.
            yield replace(said, mood="failing") if mood == "working" and said.names_a_fault and not is_new else said
