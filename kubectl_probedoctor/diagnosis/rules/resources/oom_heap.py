"""The app's runtime reached one of its own memory caps, inside the container's limit.

## Evidence
The log ends with the runtime's own out-of-memory error, and the reason is not `OOMKilled`. Or a JVM does nothing but
full collections that free no memory. The error says which cap it is: heap, Metaspace, direct memory, old space or
`memory_limit`.

## Remedy
Raise that cap, and keep the limit above it. A higher limit alone changes nothing where the cap is fixed.
"""

import re
from typing import NamedTuple

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.resources import raise_memory_limit
from kubectl_probedoctor.diagnosis.remedies.settings import replace_flag
from kubectl_probedoctor.diagnosis.rules._symptoms import STUCK_INIT
from kubectl_probedoctor.kube.quantities import MEBIBYTE, format_memory
from kubectl_probedoctor.kube.values import MEMORY_FLAG
from kubectl_probedoctor.logs.memory import Region
from kubectl_probedoctor.report.contract import Evidence, RuledOut
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.inputs import Setting


class _Cap(NamedTuple):
    memory: str
    flags: tuple[str, ...]
    """Patterns. The first that is set is the one in force."""
    advice: str
    """Where none is."""


_CAPS = {
    Region.METASPACE: _Cap("Metaspace", ("MaxMetaspaceSize",), "raise -XX:MaxMetaspaceSize"),
    Region.DIRECT: _Cap(
        "direct memory", ("MaxDirectMemorySize",), "set -XX:MaxDirectMemorySize, which is the heap's size by default"
    ),
    Region.JAVA_HEAP: _Cap(
        "heap",
        ("-Xmx|MaxHeapSize", "MaxRAMPercentage"),
        "set -XX:MaxRAMPercentage=75: by default the heap is a quarter of the limit",
    ),
    Region.OLD_SPACE: _Cap(
        "heap", ("old.space",), "set --max-old-space-size in NODE_OPTIONS, to three quarters of the limit"
    ),
    Region.PHP: _Cap("memory", ("(?i)memory_limit",), "raise memory_limit in php.ini"),
    Region.DOTNET: _Cap(
        "heap", ("GCHeapHardLimit",), "raise the memory limit: the heap is three quarters of it by default"
    ),
    Region.OTHER: _Cap("memory", (), "raise the memory limit, or find the one large allocation"),
}
# The rest of the limit is for stacks, code and buffers.
_MOST_PERCENT = 75
# From a higher share, the step to 75 adds less than a quarter to the heap.
_WORTH_RAISING = 60
_UNITS = {"k": 1024, "m": MEBIBYTE, "g": 1024 * MEBIBYTE, "t": MEBIBYTE**2}


def check_container(container: ContainerState) -> Answer:
    log, full = container.log, container.full_memory
    if log is None or full is None:
        return None
    cap, allowed = _CAPS[full.region], container.limit_in_force("memory")
    flag, setting = _flag_in_force(container, cap)
    sizes = [f"{flag} in {setting or 'its command'} caps it"] if flag else []
    sizes += [f"the container's limit is {format_memory(allowed)}"] if allowed else []
    evidence = (
        log.quote_words(full.words, full.region.pattern),
        Evidence("; ".join(sizes), "pod spec") if sizes else None,
        container.exit_evidence if container.failed_exit and not container.kill else None,
    )
    remedies = _raise(container, flag, setting) if flag else [Remedy(cap.advice)]
    return Supported(
        f"{container.title} runs out of {cap.memory}" + (f", which {flag} caps" if flag else ""),
        "likely",
        (link(f"the runtime has no {cap.memory} left", *evidence),),
        (*remedies, Remedy("if it fills again, look for a leak")),
        may_clear=container.is_not_yet_a_loop,
        ruled_out=(RuledOut("oom-container-limit", "the runtime gave up; the kernel killed nothing"),),
    )


def _flag_in_force(container: ContainerState, cap: _Cap) -> tuple[str, Setting | None]:
    flags = container.inputs.memory_flags
    return next((each for name in cap.flags for each in reversed(flags) if re.search(name, each[0])), ("", None))


def _raise(container: ContainerState, flag: str, setting: Setting | None) -> list[Remedy]:
    parts, allowed = MEMORY_FLAG.fullmatch(flag), container.limit_in_force("memory")
    if parts is None:
        return [Remedy(f"raise {flag}, and keep the limit above it")]
    unit = parts["amount"].lstrip("0123456789.")
    number = float(parts["amount"].removesuffix(unit))
    if "Percentage" in flag and number > _WORTH_RAISING:
        return [raise_memory_limit(container)]
    raised = f"{parts['name']}{_MOST_PERCENT if 'Percentage' in flag else round(2 * number)}{unit}"
    basis = "more room; an app that ran out does not show how much it needs"
    remedy = replace_flag(container, setting, flag, raised, basis)
    size = 0 if "Percentage" in flag else number * _UNITS.get(unit.lower(), MEBIBYTE if "old" in flag else 1)
    if not allowed or 2 * size <= allowed * _MOST_PERCENT / 100:
        return [remedy]
    limit = raise_memory_limit(container, new_heap=2 * size)
    return [Remedy(f"{remedy.summary}, and {limit.summary}", remedy.changes + limit.changes)]


CAUSE = Cause(
    __name__,
    Tier.KILLED,
    (on(ContainerState, check_container),),
    outranks=("port-conflict",),
    explains=("liveness-kills-running-app", *STUCK_INIT),
)
