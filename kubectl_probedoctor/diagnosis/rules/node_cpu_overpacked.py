"""Too many pods want CPU on one node at once, so they are too slow for their probes.

## Evidence
Failures that starvation explains (boots that are killed, timeouts), on a node where like pods fail far more than on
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

from kubectl_probedoctor.diagnosis.answers import Answer, Check, Refuted, Supported, link
from kubectl_probedoctor.diagnosis.skew.crowd import Crowd, lowered_request
from kubectl_probedoctor.diagnosis.skew.overpack_remedies import overpack_remedies
from kubectl_probedoctor.diagnosis.skew.suspects import STARVED, Suspect
from kubectl_probedoctor.model.log_clues import last_match
from kubectl_probedoctor.model.prose import agree, count
from kubectl_probedoctor.model.quantities import format_cpu
from kubectl_probedoctor.model.report import Evidence, Link, Moment, RuledOut
from kubectl_probedoctor.model.resources import cpu_shares, limit, pod_request, qos_class, request
from kubectl_probedoctor.model.times import format_duration, seconds_between

FAMILY = "Node"
_JVM = re.compile(r"\b(java|jdk|jre|jvm|openjdk|temurin|corretto)\b|JAVA_|springframework", re.I)


def check_suspect(suspect: Suspect) -> Answer:
    crowd, node = Crowd(suspect), suspect.host.name
    if suspect.manner != STARVED or not crowd.containers:
        return Refuted("the pods fail in a way that a lack of CPU does not explain")
    if crowd.is_idle:
        return Refuted(f"{node} uses only {suspect.host.cpu_load:.0%} of its CPU")
    if not (crowd.saturates_by_itself or (suspect.is_skewed and (crowd.is_lopsided or crowd.is_saturated))):
        return Refuted(f"{node} was given no more pods than the others")
    steps = {
        "request": _request_lowered(crowd),
        "placement": _placement(crowd),
        "contention": _contention(crowd),
        "starvation": _starvation(crowd),
    }
    links = {name: step for name, step in steps.items() if step}
    kills_are_seen = any(each.probing and each.probing.failure for each in crowd.containers)
    tense = "is" if crowd.is_going_on else "was"
    why = f"{len(crowd.containers)} pods time out on it"
    if crowd.are_booting:
        why = f"{len(crowd.arrivals)} new pods {'are booting' if crowd.is_going_on else 'booted'} on it at once"
    return Supported(
        f"{node} {tense} starved of CPU: {why}",
        "likely" if kills_are_seen else "possible",
        tuple(links.values()),
        tuple(overpack_remedies(crowd, list(links), _runs_a_jvm(crowd))),
        None
        if kills_are_seen
        else Check("see the node's CPU while the pods boot", suspect.stories.facts.origin.kubectl("top", "node", node)),
        proof=suspect.contrast,
        culprit=node,
        effects=tuple(_renewal(crowd)),
        ruled_out=tuple(_probe_settings(suspect)),
        timeline=tuple(sorted(_timeline(crowd), key=lambda moment: moment.at)),
        healed=None if crowd.is_going_on else _why_it_healed(crowd),
    )


def _request_lowered(crowd: Crowd) -> Link | None:
    if not crowd.lowered_requests:
        return None
    first, stories = crowd.lowered_requests[0], crowd.suspect.stories
    elsewhere = (each for pod in crowd.arrivals_elsewhere for each in stories.of(pod).containers)
    everywhere = [*crowd.lowered_requests, *filter(None, map(lowered_request, elsewhere))]
    workloads = {each.container.story.family.owner for each in everywhere}
    within = _spread(each.container.pod.metadata.creation_timestamp for each in everywhere)
    scope = f", in {len(workloads)} workloads within {within}" if len(workloads) > 1 else ""
    allowed = limit(first.container.resources, "cpu")
    detail = f"{first.revisions} of {first.container.story.family.owner.ref}; "
    detail += (
        f"{f'CPU limit {format_cpu(allowed)}' if allowed else 'no CPU limit'}; QoS {qos_class(first.container.pod)}"
    )
    claim = f"CPU request lowered from {format_cpu(first.before)} to {format_cpu(first.after)}{scope}"
    return Link(claim, (Evidence(detail, "revisions"),), at=first.container.pod.metadata.creation_timestamp)


def _placement(crowd: Crowd) -> Link | None:
    host, here = crowd.suspect.host, crowd.arrivals
    if not crowd.are_booting:
        return None
    asked = f"together they request {format_cpu(sum(pod_request(pod.spec, 'cpu') for pod in here))}"
    offered = f" of {format_cpu(host.allocatable('cpu'))}" if host.allocatable("cpu") else ""
    waits = (
        event for pod in here for event in crowd.suspect.stories.of(pod).events if event.reason == "FailedScheduling"
    )
    pending = "" if any(waits) else "; none is Pending, so no autoscaler would react"
    share = f"{len(here)} of the {len(here) + len(crowd.arrivals_elsewhere)}" if crowd.arrivals_elsewhere else len(here)
    return link(
        f"the scheduler put {share} new pods on {host.name}", Evidence(asked + offered + pending, "pod specs, node")
    )


def _contention(crowd: Crowd) -> Link | None:
    host, used = crowd.suspect.host, crowd.suspect.host.cores_used
    load = None
    if used is not None and crowd.is_saturated:
        load = Evidence(f"{host.name} uses {format_cpu(used)} of {format_cpu(host.allocatable('cpu'))}", "usage")
    if not crowd.are_booting:
        return link(f"the CPU of {host.name} is used up", load) if load else None
    together = Evidence(
        f"they were created within {_spread(pod.metadata.creation_timestamp for pod in crowd.arrivals)}", "pods"
    )
    return link(f"all {len(crowd.arrivals)} boot at the same time", load, together)


def _starvation(crowd: Crowd) -> Link:
    lead = crowd.containers[0]
    figures = [f"cpu.shares {cpu_shares(request(lead.resources, 'cpu'))}"]
    if crowd.is_saturated and lead.use and lead.use.millicores:
        figures.append(f"this pod gets about {lead.use.millicores:.0f}m")
    if crowd.quickest_boot:
        pod, seconds = crowd.quickest_boot
        figures.append(f"on {pod.spec.node_name} the same probes passed after {format_duration(seconds)}")
    claim = f"each gets too little CPU to {'boot' if crowd.are_booting else 'answer'} in time"
    return link(claim, Evidence("; ".join(figures), "pod spec, usage, pod status"), inferred=True)


def _renewal(crowd: Crowd) -> Iterator[Link]:
    ends = sorted(each.ended_at for each in crowd.containers if each.ended_at and each.status.restart_count)
    lifetimes = [each.lifetime for each in crowd.containers if each.lifetime]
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


def _timeline(crowd: Crowd) -> Iterator[Moment]:
    node, containers = crowd.suspect.host.name, crowd.containers
    created = [pod.metadata.creation_timestamp for pod in crowd.arrivals]
    ready = [condition.last_transition_time for each in containers if (condition := each.pod.status.condition("Ready"))]
    restarts = count(sum(each.status.restart_count for each in containers), "restart")
    milestones = (
        (min, created, f"{count(len(created), 'new pod')} begin to arrive on {node}, within {_spread(created)}"),
        (min, [failure.event.first_seen for each in containers for failure in each.failures], "probes begin to fail"),
        (min, [each.kill.event.first_seen for each in containers if each.kill and each.kill.event], "the first kill"),
        (max, [each.ended_at for each in containers], f"the latest kill, after which there are {restarts} in all"),
        (max, [] if crowd.is_going_on else ready, f"the last pod on {node} becomes Ready"),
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


def _why_it_healed(crowd: Crowd) -> str:
    waits = [seconds_between(each.ended_at, each.running_since) or 0 for each in crowd.containers]
    again = "the same specs are still in force, so the next rollout or drain can bring it back"
    if max(waits) - min(waits) < 10:
        return f"the pods came up with no change made; {again}"
    spread = _spread(each.running_since for each in crowd.containers)
    return f"by luck: back-off spread the last restarts over {spread}, so fewer pods booted at once; {again}"


def _runs_a_jvm(crowd: Crowd) -> bool:
    lead = crowd.containers[0]
    words = [lead.spec.image, *lead.spec.command[:1], *(each.name for each in lead.spec.env)]
    return any(map(_JVM.search, words)) or last_match(lead.log, _JVM) is not None


def _spread(moments: Iterable[datetime | None]) -> str:
    known = [moment for moment in moments if moment]
    return format_duration(max((max(known) - min(known)).total_seconds(), 1) if known else 0)
