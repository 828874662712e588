"""What a finding says around its chain: the subject, its QoS class, restarts and last change, and a timeline."""

import re
from collections.abc import Iterator

from kubectl_probedoctor.diagnosis.diagnosis import Diagnosis
from kubectl_probedoctor.model.changes import changes_between
from kubectl_probedoctor.model.prose import listed
from kubectl_probedoctor.model.quantities import format_cpu, format_memory, parse_quantity
from kubectl_probedoctor.model.report import Moment, Note, ProbeWindow, Run, Subject
from kubectl_probedoctor.model.resources import cpu_shares, pod_request, qos_class
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.times import format_duration, parse_duration

_BACK_OFF = re.compile(r"back-off (\S+) restarting", re.I)
_ROUTINE_EVENTS = ("Scheduled", "Pulling", "Pulled", "Created", "Started")
_MOST_EVENTS = 8


def subject_of(diagnosis: Diagnosis) -> Subject:
    subject, story, container = diagnosis.subject, diagnosis.story, diagnosis.container
    if story is None or story.is_gone:
        return Subject(subject.kind, subject.namespace or None, subject.name, node=(story and story.node_name) or None)
    ending = container.ending if container else None
    probing = container.probing if container and container.kill else None
    window = probing.window if probing else None
    return Subject(
        "Pod",
        subject.namespace,
        subject.name,
        container=container.name if container else None,
        node=story.node_name or None,
        qos_class=qos_class(story.pod),
        restarts=container.status.restart_count if container else story.pod.restarts,
        exit_code=ending.exit_code if ending else None,
        reason=(ending.reason if ending else story.pod.status.reason) or None,
        runs=tuple(_runs(container)) if container else (),
        kill_window=ProbeWindow(probing.kind, window.earliest, window.latest, window.grace)
        if probing and window
        else None,
    )


def notes_on(diagnosis: Diagnosis) -> tuple[Note, ...]:
    story, container = diagnosis.story, diagnosis.container
    if story is None or story.is_gone:
        return ()
    notes = [
        _restarts(container) if container and container.ending else None,
        qos_note(story),
        _last_change(story),
        _services(story) if diagnosis.active else None,
        Note("static", f"its manifest is a file on {story.node_name}; change it there") if story.is_static else None,
    ]
    return tuple(note for note in notes if note)


def qos_note(story: PodStory) -> Note:
    """The class, why the pod has it, and what follows from its requests."""
    qos, spec, node = qos_class(story.pod), story.pod.spec, story.host.node
    cores, memory = pod_request(spec, "cpu"), pod_request(spec, "memory")
    if qos == "BestEffort":
        return Note("QoS", "BestEffort (no requests or limits): CPU weight 2, OOM-killed and evicted first")
    if qos == "Guaranteed":
        return Note("QoS", f"Guaranteed (limits equal requests): CPU weight {cpu_shares(cores)}, OOM-killed last")
    capacity = parse_quantity(node.status.capacity.get("memory")) if node else None
    score = f", OOM score {min(max(1000 - int(1000 * memory / capacity), 3), 999)}" if capacity else ""
    asked = f"{format_cpu(cores) if cores else 'no CPU'}, {format_memory(memory) if memory else 'no memory'}"
    why = f"requests {asked}; limits higher or unset"
    return Note("QoS", f"Burstable ({why}): CPU weight {cpu_shares(cores)}{score}, evicted early if over its request")


def timeline_of(diagnosis: Diagnosis) -> tuple[Moment, ...]:
    story, container = diagnosis.story, diagnosis.container
    if story is None:
        return ()
    created = story.pod.metadata.creation_timestamp
    moments = [Moment(created, f"{story.pod.ref} is created")] if created and not story.is_gone else []
    events = [event for event in story.events if event.reason not in _ROUTINE_EVENTS]
    for event in sorted(events, key=lambda each: -each.times)[:_MOST_EVENTS]:
        moments.append(
            Moment(event.first_seen, f"{event.text} (the first of {event.times})" if event.times > 1 else event.text)
        )
    if container and container.ended_at:
        moments.append(Moment(container.ended_at, f"`{container.name}` ends: {container.exit_evidence.text}"))
    if container and container.running_since:
        moments.append(Moment(container.running_since, f"the current run of `{container.name}` starts"))
    ready = story.pod.status.condition("Ready")
    if ready and ready.holds and ready.last_transition_time:
        moments.append(Moment(ready.last_transition_time, "the pod becomes Ready"))
    return tuple(sorted(moments, key=lambda moment: moment.at))


def _runs(container: ContainerStory) -> Iterator[Run]:
    ending, kill = container.ending, container.kill
    if ending and container.ended_run_start:
        ended_by = kill.kind if kill and not kill.under_way and ending.reason != "OOMKilled" else ending.reason
        yield Run(container.ended_run_start, container.ended_at, ending.exit_code, ended_by or None)
    if container.running_since:
        yield Run(container.running_since)


def _restarts(container: ContainerStory) -> Note:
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


def _last_change(story: PodStory) -> Note | None:
    family = story.family
    if family.last_change is None or not family.is_current(story.pod):
        return None
    old, new = family.last_change
    changes = changes_between(old.spec, new.spec)
    revision = f"revision {old.number} → {new.number}" if old.number else "since the old pods"
    return Note("changed", f"{revision}: {listed(changes)}") if changes else None


def _services(story: PodStory) -> Note | None:
    selecting = ((service, story.stories.backends(service)) for service in story.facts.services_selecting(story.pod))
    serving = [f"{service.ref} has {backends}" for service, backends in selecting if backends and backends.ready]
    return Note("service", listed(serving)) if serving else None
