"""What a finding says around its chain: the subject, its QoS class, restarts and last change, and a timeline."""

import re
from collections.abc import Iterator

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.common.times import format_duration, parse_duration
from kubectl_probedoctor.kube.quantities import format_cpu, format_memory, parse_quantity
from kubectl_probedoctor.kube.resources import SYSTEM_CRITICAL, cpu_shares, pod_request, qos_class, request
from kubectl_probedoctor.report.contract import Affected, Moment, Note, ProbeWindow, Run
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.pod import PodState

_BACK_OFF = regex(r"back-off (\S+) restarting", re.I)
_ROUTINE_EVENTS = ("Scheduled", "Pulling", "Pulled", "Created", "Started")
_MOST_EVENTS = 8


def affected(state: PodState, container: ContainerState | None) -> Affected:
    subject = state.pod
    if state.is_gone:
        return Affected("Pod", subject.namespace, subject.name, node=state.node_name or None)
    last_exit = container.last_exit if container else None
    failing_probe = container.failing_probe if container and container.kill else None
    window = failing_probe.window if failing_probe else None
    return Affected(
        "Pod",
        subject.namespace,
        subject.name,
        container=container.name if container else None,
        node=state.node_name or None,
        qos_class=qos_class(state.pod),
        restarts=container.status.restart_count if container else state.pod.restarts,
        exit_code=last_exit.exit_code if last_exit else None,
        reason=(last_exit.reason if last_exit else state.pod.status.reason) or None,
        runs=tuple(_runs(container)) if container else (),
        kill_window=ProbeWindow(failing_probe.kind, window.earliest, window.latest, window.grace)
        if failing_probe and window
        else None,
    )


def notes_on(state: PodState, container: ContainerState | None, *, active: bool, qos_matters: bool) -> tuple[Note, ...]:
    if state.is_gone:
        return ()
    notes = [
        _restarts(container) if container and container.last_exit else None,
        qos_note(state, container) if qos_matters else Note("QoS", qos_class(state.pod)),
        _services(state) if active else None,
        Note("static", f"its manifest is a file on {state.node_name}; change it there") if state.is_static else None,
    ]
    return tuple(note for note in notes if note)


def qos_note(state: PodState, container: ContainerState | None) -> Note:
    """The class, why the pod has it, and what follows from its requests."""
    qos, spec, node = qos_class(state.pod), state.pod.spec, state.node.object
    cores, memory = pod_request(spec, "cpu"), pod_request(spec, "memory")
    if qos == "BestEffort":
        return Note("QoS", "BestEffort (no requests or limits): cpu.shares 2, OOM-killed and evicted first")
    if qos == "Guaranteed":
        return Note("QoS", f"Guaranteed (limits equal requests): cpu.shares {cpu_shares(cores)}, OOM-killed last")
    capacity = parse_quantity(node.status.capacity.get("memory")) if node else None
    # It goes by the container's request, and a critical pod or pod-level requests change it: pkg/kubelet/qos/policy.go
    is_plain = container and not (container.is_sidecar or spec.resources or spec.priority >= SYSTEM_CRITICAL)
    share = request(container.resources, "memory") / capacity if container and capacity and is_plain else None
    score = "" if share is None else f", OOM score {min(max(1000 - int(1000 * share), 3), 999)}"
    asked = f"{format_cpu(cores) if cores else 'no CPU'}, {format_memory(memory) if memory else 'no memory'}"
    why = f"requests {asked}; limits higher or unset"
    return Note("QoS", f"Burstable ({why}): cpu.shares {cpu_shares(cores)}{score}, evicted early if over its request")


def timeline_of(state: PodState, container: ContainerState | None) -> tuple[Moment, ...]:
    created = state.pod.metadata.creation_timestamp
    moments = [Moment(created, f"{state.pod.ref} is created")] if created and not state.is_gone else []
    events = [event for event in state.events if event.reason not in _ROUTINE_EVENTS]
    for event in sorted(events, key=lambda each: -each.times)[:_MOST_EVENTS]:
        moments.append(
            Moment(event.first_seen, f"{event.text} (the first of {event.times})" if event.times > 1 else event.text)
        )
    if container and container.ended_at:
        moments.append(Moment(container.ended_at, f"`{container.name}` ends: {container.exit_evidence.text}"))
    if container and container.running_since:
        moments.append(Moment(container.running_since, f"the current run of `{container.name}` starts"))
    ready = state.pod.status.condition("Ready")
    if ready and ready.holds and ready.last_transition_time:
        moments.append(Moment(ready.last_transition_time, "the pod becomes Ready"))
    return tuple(sorted(moments, key=lambda moment: moment.at))


def _runs(container: ContainerState) -> Iterator[Run]:
    last_exit, kill = container.last_exit, container.kill
    if last_exit and container.ended_run_start:
        ended_by = kill.kind if kill and not kill.under_way and last_exit.reason != "OOMKilled" else last_exit.reason
        yield Run(container.ended_run_start, container.ended_at, last_exit.exit_code, ended_by or None)
    if container.running_since:
        yield Run(container.running_since)


def _restarts(container: ContainerState) -> Note:
    waiting = container.status.state.waiting
    stated = _BACK_OFF.search(waiting.message) if waiting else None
    back_off = parse_duration(stated[1]) if stated else None
    policy = container.spec.restart_policy or container.pod.spec.restart_policy
    text = f"{container.status.restart_count}, under restartPolicy {policy}"
    if stated and back_off and container.ended_at:
        left = back_off - (container.now - container.ended_at).total_seconds()
        text += f"; back-off is {stated[1]}, so the next is " + (f"in {format_duration(left)}" if left > 0 else "due")
    elif container.restart_policy == "Never":
        text = "restartPolicy Never: it will not be started again"
    elif container.age is not None:
        text += f"; the current run is {format_duration(container.age)} old"
    return Note("restarts", text)


def _services(state: PodState) -> Note | None:
    selecting = (
        (service, state.cluster.services.backends(service)) for service in state.cluster.services.selecting(state.pod)
    )
    serving = [f"{service.ref} has {backends}" for service, backends in selecting if backends and backends.ready]
    return Note("service", listed(serving)) if serving else None
