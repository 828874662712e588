"""The app's memory grows steadily for as long as it runs, until it is killed.

## Evidence
It needs `--prometheus`. The floor of the working set rises in every part of the run, up to the limit or the
runtime's own cap, while the app is serving. A spike is level until just before the kill, a warm-up flattens out,
and a limit that was always too low is reached during the boot. Before the first kill, the same climb is a risk.

## Remedy
Find what the app keeps, with a heap profile late in a run. A higher limit only makes each run longer.
"""

import statistics
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.common.sizes import format_size
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import NEXT_LINK, Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.resources import raise_memory_limit
from kubectl_probedoctor.facts.needs import Past
from kubectl_probedoctor.kube.objects.pod import ProbeKind
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.boots import observed_boot
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.curves import Climb
from kubectl_probedoctor.state.memory_past import NEAR_THE_LIMIT, SMALLEST_GROWTH, MemoryPast, MemoryRun, memory_past
from kubectl_probedoctor.state.probe_past import passed_between
from kubectl_probedoctor.state.runs import SLACK

# With no limit it is the node that runs out, and a container that is smaller than this is only its victim.
_SHARE_OF_THE_NODE = 0.3
# Few apps load their data for longer than this.
_LONGEST_BOOT = 900
# With no probe to tell a boot from service, a climb that is shorter than this is taken for a boot.
_SHORTEST_LEAK = 60
_BEST_SIGN_FIRST: tuple[ProbeKind, ...] = ("readiness", "startup", "liveness")


def check_container(container: ContainerState) -> Answer:
    if not container.pod_state.facts.origin.has_past or not _may_have_run_out(container):
        return None
    past = memory_past(container) or _past_of_a_sibling(container)
    if past is None or past.ended_run is None or past.container.ended_at is None:
        return None
    measured, run, killed_at = past.container, past.ended_run, past.container.ended_at.timestamp()
    climb, lifetime = run.climb, measured.lifetime or 0
    if climb is None:
        return Refuted("its memory did not climb steadily in that run") if run.has_a_shape else None
    ceiling = past.allowed or _SHARE_OF_THE_NODE * measured.pod_state.node.allocatable("memory")
    if container.full_memory:
        # The runtime's own cap lies somewhere below the limit.
        ceiling = run.peak
    # A trend that ends lower does not explain the kill: something sudden came on top of it.
    if climb.at(killed_at) < NEAR_THE_LIMIT * ceiling or climb.per_second * lifetime < SMALLEST_GROWTH * ceiling:
        return Refuted(f"it grows by only {climb.pace}, which does not account for the kill")
    served = _was_serving(measured, run)
    if served is False or (not served and lifetime < _SHORTEST_LEAK):
        return Refuted("its memory grew only while it was starting")
    is_sure = bool(served or lifetime > _LONGEST_BOOT) and not measured.pod_state.workload.is_batch
    outlook = _outlook(past, climb)
    growth = link(
        f"its memory grows by {climb.pace}, and never comes down",
        past.evidence(_describe(past, run, climb) + ("" if measured is container else f", in {measured.pod.ref}")),
        Evidence(outlook, "Prometheus"),
    )
    return Supported(
        f"{container.title} leaks memory: it grows by {climb.pace} until it is killed",
        "likely" if is_sure else "possible",
        (growth,),
        (Remedy("find the leak with a heap profile, taken late in a run"), *_buying_time(container)),
        None if is_sure else Check("raise the limit once: if its memory then levels off, it is no leak"),
        proof=f"{_describe(past, run, climb)}; {outlook}",
        healed=f"it has not: the restart only emptied its memory, and {outlook}",
    )


def _may_have_run_out(container: ContainerState) -> bool:
    """A runtime may report an OOM kill as a plain SIGKILL."""
    ended = container.failed_exit
    is_sigkill = container.self_exit is not None and container.self_exit.exit_code == 137
    return ended is not None and (ended.reason == "OOMKilled" or is_sigkill or container.full_memory is not None)


def _buying_time(container: ContainerState) -> Iterator[Remedy]:
    if container.limit_in_force("memory") and not container.full_memory:
        remedy = raise_memory_limit(container, breaks=(NEXT_LINK,))
        yield replace(remedy, summary=f"only to delay the next kill, {remedy.summary}")


def _past_of_a_sibling(container: ContainerState) -> MemoryPast | None:
    """The past is read for only so many pods, and replicas that fail alike must stay one finding."""
    state = container.pod_state
    unread = state.facts.unread(Past("memory", container.pod.namespace, container.pod.name))
    if unread is None or unread.why not in ("left out", "not in the file"):
        return None
    read = (pod for pod in state.workload.pods if state.facts.has_read(Past("memory", pod.namespace, pod.name)))
    siblings = (each for pod in read for each in state.cluster.of(pod).containers if each.name == container.name)
    alike = (each for each in siblings if _may_have_run_out(each))
    return next((memory_past(each) for each in alike if each.resources == container.resources), None)


def _was_serving(container: ContainerState, run: MemoryRun) -> bool | None:
    """Whether it had started by the middle of that run; None if nothing tells."""
    start, middle = run.samples[0][0], run.samples[0][0] + run.seconds / 2
    kind = next((kind for kind in _BEST_SIGN_FIRST if container.probe(kind)), None)
    if kind is None:
        return None
    boot, ready = observed_boot(container.pod), container.pod.status.condition("ContainersReady")
    if container.was_ready_in_ended_run or (boot is not None and boot < run.seconds / 2):
        return True
    if passed_between(container, kind, start, middle):
        return True
    unready_from = seconds_between(container.pod.status.start_time, ready.last_transition_time if ready else None)
    was_never_ready = ready is not None and not ready.holds and unready_from is not None and unready_from <= SLACK
    return False if was_never_ready and len(container.pod.spec.containers) == 1 else None


def _describe(past: MemoryPast, run: MemoryRun, climb: Climb) -> str:
    alike = sum(each.climb is not None for each in past.runs)
    low = statistics.median(islice((value for at, value in run.samples if at >= climb.since), 3))
    again = f"; it climbs in {alike} of {count(len(past.runs), 'run')}" if alike > 1 else ""
    return f"from {format_size(low)} to {format_size(run.peak)} in {format_duration(climb.seconds)}{again}"


def _outlook(past: MemoryPast, climb: Climb) -> str:
    container, current = past.container, past.current_run
    lifetime = container.lifetime or 0
    if container.age is None:
        return f"the next kill will come about {format_duration(lifetime)} after it starts again"
    left = max(lifetime - container.age, 0)
    # A young run is still warming up, so it is judged by the one before.
    if current and past.allowed and container.age > lifetime / 4:
        pace = current.climb.per_second if current.climb else climb.per_second
        left = Climb(pace, 0, current.samples[-1]).seconds_to(past.allowed, container.now.timestamp())
    return f"at this pace the next kill comes in about {format_duration(left)}"


CAUSE = Cause(
    __name__,
    Tier.KILLED,
    (on(ContainerState, check_container),),
    outranks=("oom-node", "oom-heap"),
    explains=("oom-node", "oom-container-limit", "oom-heap", "killed-by-signal"),
    refines=("oom-container-limit", "oom-node", "oom-heap", "killed-by-signal"),
    qos_matters=True,
)
