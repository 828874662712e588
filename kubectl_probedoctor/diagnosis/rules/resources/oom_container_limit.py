"""The kernel killed a process in the container when it reached its memory limit.

## Evidence
The reason `OOMKilled`, whatever the exit code, on a container with a memory limit, and no OOM on the node as a whole.
Or exit 137 just as the node logs an OOM kill of that size. Or a limit under which the container cannot even start.

## Remedy
Raise the limit. If it is reached again after a longer run, the app leaks, and a higher limit only buys time.
With `--prometheus` a leak is told from a spike, and the limit is sized from what the app was seen to use.
"""

from kubectl_probedoctor.common.lazy import Later
from kubectl_probedoctor.common.sizes import format_size
from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.resources import raise_memory_limit
from kubectl_probedoctor.diagnosis.remedies.settings import replace_flag
from kubectl_probedoctor.diagnosis.rules._symptoms import STUCK_INIT
from kubectl_probedoctor.kube.quantities import MEBIBYTE, format_memory
from kubectl_probedoctor.kube.resources import heap_flag
from kubectl_probedoctor.kube.values import MEMORY_FLAG
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.container_health import Trouble
from kubectl_probedoctor.state.memory_past import NEAR_THE_LIMIT, MemoryPast, memory_past, observed_need
from kubectl_probedoctor.state.oom_kills import OomKill, oom_kills_at_death
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.runs import quote
from kubectl_probedoctor.state.sizing import limit_origin
from kubectl_probedoctor.state.start_errors import StartError, start_error

# The kernel frees just enough to stay under the limit, so a container that is held there shows a little less.
_AT_THE_LIMIT = 0.9
# A runtime needs about half as much again beside its heap.
_HEAP_SHARE = 2 / 3


def check_container(container: ContainerState) -> Answer:
    failed_exit, refusal = container.failed_exit, container.runtime_refusal
    if refusal and start_error(refusal.text) is StartError.MEMORY:
        return _too_low_to_start(container.pod_state, [container], refusal)
    if failed_exit is None:
        return _at_its_limit_again(container)
    allowed, is_stated = container.limit_in_force("memory"), failed_exit.reason == "OOMKilled"
    # containerd can lose a race, and report a real OOM kill as a plain error.
    may_be_missed = not is_stated and failed_exit.exit_code == 137 and container.self_exit
    logged = (
        next((each for each in oom_kills_at_death(container) if each.filled(allowed)), None) if may_be_missed else None
    )
    if not (is_stated or logged):
        is_suspected = failed_exit.exit_code in (137, 143) or container.kill is not None
        return Refuted(f"the reason is {failed_exit.reason or 'not given'}, not OOMKilled") if is_suspected else None
    if not allowed:
        return Refuted("it has no memory limit")
    past = memory_past(container)
    return Supported(
        f"{container.title} is OOM-killed at its memory limit of {format_memory(allowed)}",
        "confirmed" if is_stated else "likely",
        Later(lambda: [_kill_link(container, logged, past)], count=1),
        Later(
            lambda: (
                *_fit_the_heap(container, _heap_over_the_limit(container), allowed),
                raise_memory_limit(container, observed=observed_need(past) if past else None),
            )
        ),
        may_clear=container.is_not_yet_a_loop,
    )


def _kill_link(container: ContainerState, logged: OomKill | None, past: MemoryPast | None) -> Link:
    flag = _heap_over_the_limit(container)
    return link(
        f"it needs more than its limit of {format_memory(container.limit_in_force('memory'))}, and the kernel kills it",
        container.exit_evidence,
        quote(logged.event) if logged else None,
        Evidence(f"{flag} lets the heap alone outgrow the limit", "pod spec") if flag else None,
        _shape(past) if past else None,
        limit_origin(container, "memory"),
    )


def _heap_over_the_limit(container: ContainerState) -> str:
    """The flag that allows it, if there is one."""
    heap = heap_flag(container.spec)
    return heap[0] if heap and heap[1] >= container.limit_in_force("memory") else ""


def _fit_the_heap(container: ContainerState, flag: str, allowed: float) -> list[Remedy]:
    """A runtime that is told it has more room than it has collects its garbage too late."""
    parts = MEMORY_FLAG.fullmatch(flag)
    if parts is None:
        return []
    smaller = f"{parts['name']}{round(_HEAP_SHARE * allowed / MEBIBYTE)}{'' if 'old' in flag else 'm'}"
    setting = dict(container.inputs.memory_flags).get(flag)
    return [replace_flag(container, setting, flag, smaller, "the rest of the limit is for stacks, code and buffers")]


def _shape(past: MemoryPast) -> Evidence | None:
    """That of a leak is drawn by its own rule."""
    run = past.ended_run
    if run is None or not run.is_level:
        return None
    level = f"it used about {format_size(run.usual)} for {format_duration(run.seconds)}"
    if run.usual >= NEAR_THE_LIMIT * past.allowed:
        return past.evidence(f"{level}, so the limit leaves it too little room")
    return past.evidence(f"{level}, and then a spike took it to the limit")


def _at_its_limit_again(container: ContainerState) -> Answer:
    """A process whose memory is mostly files is not killed at the limit: it reads them again and again, and crawls."""
    before, allowed = container.last_exit, container.limit_in_force("memory")
    if container.trouble is not Trouble.UNREADY or before is None or before.reason != "OOMKilled" or not allowed:
        return None
    used = container.measured_use.memory_bytes if container.measured_use else None
    has_been_ready = container.failing_probe is not None and container.failing_probe.passed is not None
    if (used is None and has_been_ready) or (used is not None and used < _AT_THE_LIMIT * allowed):
        return None
    now = Evidence(f"it now uses {format_memory(used)} of {format_memory(allowed)}", "usage") if used else None
    killed = Evidence(f"the run before: {container.exit_evidence.text}", "pod status")
    return Supported(
        f"{container.title} was OOM-killed at its memory limit of {format_memory(allowed)}, and is not ready since",
        "likely" if used else "possible",
        (link(f"it needs more than its limit of {format_memory(allowed)}", killed, now),),
        (raise_memory_limit(container),),
        None if used else Check("see with `kubectl top pod` whether it sits at its limit"),
    )


def check_pod(state: PodState) -> Answer:
    event = state.last_event("FailedCreatePodSandBox")
    if not state.awaits_creation or event is None or start_error(event.text) is not StartError.MEMORY:
        return None
    return _too_low_to_start(state, state.containers, quote(event))


def _too_low_to_start(state: PodState, containers: list[ContainerState], quoted: Evidence) -> Supported:
    limited = [each for each in containers if each.limit_in_force("memory")]
    lowest = min(limited, key=lambda each: each.limit_in_force("memory"), default=None)
    written = lowest.resources.limits.get("memory") if lowest else None
    unit = Remedy(
        "raise the memory limit, and check its unit: `128Mi` is 128 mebibytes, while `128m` is less than a byte"
    )
    return Supported(
        f"the memory limit{f' of {written}' if written else ''} is too low for {state.workload.ref} even to start",
        "likely",
        (link("the runtime runs out of memory while it sets the container up", quoted),),
        (unit,),
    )


CAUSE = Cause(
    __name__,
    Tier.KILLED,
    (on(ContainerState, check_container), on(PodState, check_pod)),
    outranks=("sandbox-failed",),
    explains=(*STUCK_INIT, "app-not-listening"),
    qos_matters=True,
)
