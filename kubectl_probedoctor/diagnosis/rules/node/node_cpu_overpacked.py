"""Too many pods want CPU on one node at once, so they are too slow for their probes.

## Evidence
Failures that starvation explains (boots that are killed, timeouts), on a node where similar pods fail far more than on
the others, and crowding: many more new pods than elsewhere, or usage at the node's allocatable CPU. The scheduler
packs by requests, so a small request lets it put many hungry boots on one node. Nothing is Pending, so no autoscaler
reacts. Back-off may spread the restarts out until the pods come up, and then it happens again at the next rollout.

## Remedy
Undo the rollouts if their old pods still serve. Then size the CPU request for the boot, spread the pods, roll out in
waves, cap the boot with a CPU limit, and add a `startupProbe`.
"""

import re
import statistics
from collections.abc import Iterable, Iterator
from datetime import datetime

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import agree, count
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Supported, link, target_of
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.rules.node._overpack_remedies import overpack_remedies
from kubectl_probedoctor.diagnosis.skew.cpu_load import NodeCpuLoad, lowered_request
from kubectl_probedoctor.diagnosis.skew.suspects import STARVED, Suspect
from kubectl_probedoctor.kube.quantities import format_cpu
from kubectl_probedoctor.kube.resources import cpu_shares, pod_request, qos_class, request
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.report.contract import Evidence, Link, Moment, RuledOut
from kubectl_probedoctor.state.cpu_past import cpu_at_failure
from kubectl_probedoctor.state.curves import graph

# Where only the failing pods' usage is known, less than this says nothing of the node.
_MOST_OF_A_NODE = 0.5
_JVM = regex(r"\b(java|jdk|jre|jvm|openjdk|temurin|corretto)\b|JAVA_|springframework", re.I)


def check_suspect(suspect: Suspect) -> Answer:
    cpu_load, node = NodeCpuLoad(suspect), suspect.node.name
    if suspect.failure_mode != STARVED or not cpu_load.containers:
        return Refuted("the pods fail in a way that a lack of CPU does not explain")
    if cpu_load.is_idle:
        return Refuted(f"{node} uses only {suspect.node.cpu_load:.0%} of its CPU")
    if cpu_load.was_idle:
        return Refuted(f"{node} used only {cpu_load.past_load:.0%} of its CPU while the probes failed")
    is_crowded = cpu_load.is_lopsided or cpu_load.is_saturated or cpu_load.was_saturated
    if not (cpu_load.saturates_by_itself or (suspect.is_skewed and is_crowded)):
        return Refuted(f"{node} was given no more pods than the others")
    steps = {
        "request": _request_lowered(cpu_load),
        "placement": _placement(cpu_load),
        "contention": _contention(cpu_load),
        "starvation": _starvation(cpu_load),
    }
    links = {name: step for name, step in steps.items() if step}
    kills_are_seen = cpu_load.was_saturated or any(
        each.failing_probe and each.failing_probe.is_on_record for each in cpu_load.containers
    )
    tense = "is" if cpu_load.is_going_on else "was"
    why = f"{len(cpu_load.containers)} pods time out on it"
    if cpu_load.are_booting:
        why = f"{len(cpu_load.arrivals)} new pods {'are booting' if cpu_load.is_going_on else 'booted'} on it at once"
    return Supported(
        f"{node} {tense} starved of CPU: {why}",
        "likely" if kills_are_seen else "possible",
        tuple(links.values()),
        tuple(overpack_remedies(cpu_load, links, _runs_a_jvm(cpu_load))),
        None
        if kills_are_seen
        else Check("see the node's CPU while the pods boot", suspect.cluster.facts.origin.kubectl("top", "node", node)),
        proof=suspect.contrast,
        about=suspect.node.ref,
        cpu_starvation_fits=True,
        effects=tuple(_renewal(cpu_load)),
        ruled_out=tuple(_probe_settings(suspect)),
        timeline=tuple(sorted(_timeline(cpu_load), key=lambda moment: moment.at)),
        healed=None if cpu_load.is_going_on else _why_it_healed(cpu_load),
    )


def _request_lowered(cpu_load: NodeCpuLoad) -> Link | None:
    if not cpu_load.lowered_requests:
        return None
    first, cluster = cpu_load.lowered_requests[0], cpu_load.suspect.cluster
    elsewhere = (each for pod in cpu_load.arrivals_elsewhere for each in cluster.of(pod).containers)
    everywhere = [*cpu_load.lowered_requests, *filter(None, map(lowered_request, elsewhere))]
    workloads = {each.container.pod_state.workload.ref for each in everywhere}
    within = _spread(each.container.pod.metadata.creation_timestamp for each in everywhere)
    scope = f", in {len(workloads)} workloads within {within}" if len(workloads) > 1 else ""
    allowed = first.container.limit_in_force("cpu")
    detail = f"{first.revisions} of {first.container.pod_state.workload.ref}; "
    detail += (
        f"{f'CPU limit {format_cpu(allowed)}' if allowed else 'no CPU limit'}; QoS {qos_class(first.container.pod)}"
    )
    claim = f"CPU request lowered from {format_cpu(first.before)} to {format_cpu(first.after)}{scope}"
    at, about = first.container.pod.metadata.creation_timestamp, first.container.pod_state.workload.ref
    return Link(claim, (Evidence(detail, "revisions"),), at=at, subject=target_of(about))


def _placement(cpu_load: NodeCpuLoad) -> Link | None:
    node_state, here = cpu_load.suspect.node, cpu_load.arrivals
    if not cpu_load.are_booting:
        return None
    asked = f"together they request {format_cpu(sum(pod_request(pod.spec, 'cpu') for pod in here))}"
    offered = f" of {format_cpu(node_state.allocatable('cpu'))}" if node_state.allocatable("cpu") else ""
    waits = (
        event for pod in here for event in cpu_load.suspect.cluster.of(pod).events if event.reason == "FailedScheduling"
    )
    pending = "" if any(waits) else "; none is Pending, so no autoscaler would react"
    share = (
        f"{len(here)} of the {len(here) + len(cpu_load.arrivals_elsewhere)}"
        if cpu_load.arrivals_elsewhere
        else len(here)
    )
    return link(
        f"the scheduler put {share} new pods on {node_state.name}",
        Evidence(asked + offered + pending, "pod specs, node"),
    )


def _contention(cpu_load: NodeCpuLoad) -> Link | None:
    node_state, used = cpu_load.suspect.node, cpu_load.suspect.node.cores_used
    load = None
    if used is not None and cpu_load.is_saturated:
        load = Evidence(
            f"{node_state.name} uses {format_cpu(used)} of {format_cpu(node_state.allocatable('cpu'))}", "usage"
        )
    load = _load_at_the_time(cpu_load) or load
    if not cpu_load.are_booting:
        return link(f"the CPU of {node_state.name} is used up", load) if load else None
    together = Evidence(
        f"they were created within {_spread(pod.metadata.creation_timestamp for pod in cpu_load.arrivals)}", "pods"
    )
    return link(f"all {len(cpu_load.arrivals)} boot at the same time", load, together)


def _load_at_the_time(cpu_load: NodeCpuLoad) -> Evidence | None:
    node_state, past = cpu_load.suspect.node, cpu_load.past
    if past is None or not (past.is_whole or cpu_load.past_load >= _MOST_OF_A_NODE):
        return None
    who, offered = node_state.name if past.is_whole else "these pods alone", node_state.allocatable("cpu")
    when = "during the boots" if cpu_load.are_booting else "while the probes failed"
    kills = {each.ended_at.timestamp() for each in cpu_load.containers if each.failed_exit and each.ended_at}
    usage = graph(f"CPU of {who}", "cores", past.usage, offered, sorted(kills)[-1:])
    text = f"{when} {who} used {format_cpu(past.cores)} of {format_cpu(offered)} ({cpu_load.past_load:.0%})"
    return Evidence(text, "Prometheus", usage)


def _starvation(cpu_load: NodeCpuLoad) -> Link:
    lead = cpu_load.containers[0]
    figures = [f"cpu.shares {cpu_shares(request(lead.resources, 'cpu'))}"]
    if cpu_load.is_saturated and lead.use and lead.use.millicores:
        figures.append(f"this pod gets about {lead.use.millicores:.0f}m")
    past = cpu_at_failure(lead) if cpu_load.was_saturated else None
    if past and past.cores is not None:
        figures[1:] = [f"this pod got about {format_cpu(past.cores)}"]
    if cpu_load.quickest_boot:
        pod, seconds = cpu_load.quickest_boot
        figures.append(f"on {pod.spec.node_name} the same probes passed after {format_duration(seconds)}")
    claim = f"each gets too little CPU to {'boot' if cpu_load.are_booting else 'answer'} in time"
    return link(claim, Evidence("; ".join(figures), "pod spec, usage, pod status"), inferred=past is None)


def _renewal(cpu_load: NodeCpuLoad) -> Iterator[Link]:
    ends = sorted(each.ended_at for each in cpu_load.containers if each.ended_at and each.status.restart_count)
    lifetimes = [each.lifetime for each in cpu_load.containers if each.lifetime]
    if len(ends) < 2 or not lifetimes:
        return
    window = statistics.median(lifetimes) / 2
    together = max(
        ([each for each in ends if 0 <= (each - first).total_seconds() <= window] for first in ends), key=len
    )
    if 2 * len(together) > len(ends):
        evidence = Evidence(
            f"the last runs of {len(together)} pods ended within {_spread(together)} of each other", "pod status"
        )
        yield Link("the restarts coincide, and renew the contention", (evidence,), at=together[0])


def _timeline(cpu_load: NodeCpuLoad) -> Iterator[Moment]:
    node, containers = cpu_load.suspect.node.name, cpu_load.containers
    created = [pod.metadata.creation_timestamp for pod in cpu_load.arrivals]
    ready = [condition.last_transition_time for each in containers if (condition := each.pod.status.condition("Ready"))]
    restarts = count(sum(each.status.restart_count for each in containers), "restart")
    milestones = (
        (min, created, f"{count(len(created), 'new pod')} begin to arrive on {node}, within {_spread(created)}"),
        (min, [failure.event.first_seen for each in containers for failure in each.failures], "probes begin to fail"),
        (min, [each.kill.event.first_seen for each in containers if each.kill and each.kill.event], "the first kill"),
        (max, [each.ended_at for each in containers], f"the latest kill, after which there are {restarts} in all"),
        (max, [] if cpu_load.is_going_on else ready, f"the last pod on {node} becomes Ready"),
    )
    for pick, moments, text in milestones:
        if known := [moment for moment in moments if moment]:
            yield Moment(pick(known), text)


def _probe_settings(suspect: Suspect) -> Iterator[RuledOut]:
    if ready := len(suspect.ready_peers):
        because = f"{count(ready, 'pod')} with the same probes {agree(ready, 'is', 'are')} Ready on other nodes"
        if restarted := sum(pod.restarts > 0 for pod in suspect.ready_peers):
            because += f", {restarted} of them after a restart"
        yield RuledOut("liveness-kills-slow-start", because, label="probe settings alone")


def _why_it_healed(cpu_load: NodeCpuLoad) -> str:
    waits = [seconds_between(each.ended_at, each.running_since) or 0 for each in cpu_load.containers]
    again = "the same specs are still in force, so the next rollout or drain can bring it back"
    if max(waits) - min(waits) < 10:
        return f"the pods came up with no change made; {again}"
    spread = _spread(each.running_since for each in cpu_load.containers)
    return f"by luck: back-off spread the last restarts over {spread}, so fewer pods booted at once; {again}"


def _runs_a_jvm(cpu_load: NodeCpuLoad) -> bool:
    lead = cpu_load.containers[0]
    words = [lead.spec.image, *lead.spec.command[:1], *(each.name for each in lead.spec.env)]
    return any(map(_JVM.search, words)) or last_match(lead.log, _JVM) is not None


def _spread(moments: Iterable[datetime | None]) -> str:
    known = [moment for moment in moments if moment]
    return format_duration(max((max(known) - min(known)).total_seconds(), 1) if known else 0)


CAUSE = Cause(
    __name__,
    Tier.SHARED,
    (on(Suspect, check_suspect),),
    outranks=("node-local-fault",),
    blames=Blame.NODE,
    qos_matters=True,
)
