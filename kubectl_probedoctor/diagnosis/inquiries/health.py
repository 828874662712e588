"""What to say of pods in which nothing was found."""

from collections.abc import Iterable, Iterator, Sequence

from kubectl_probedoctor.diagnosis.diagnosis import Diagnosis
from kubectl_probedoctor.model.objects.pod import PROBE_KINDS, Pod
from kubectl_probedoctor.model.probes import kill_window
from kubectl_probedoctor.model.prose import count, listed
from kubectl_probedoctor.model.report import Note
from kubectl_probedoctor.model.resources import qos_class
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.pod import PodStory
from kubectl_probedoctor.model.story.stories import Stories
from kubectl_probedoctor.model.times import format_duration


def starting_pods(stories: Stories, pods: Sequence[Pod], found: Iterable[Diagnosis]) -> list[PodStory]:
    """Those that are not failing, and not yet up either."""
    failing = {id(each.subject) for each in found if each.active}
    unsure = (stories.of(pod) for pod in pods if id(pod) not in failing and not stories.is_plainly_sound(pod))
    return [
        story
        for story in unsure
        if not (story.has_left or story.host.is_retired)
        and (not story.pod.is_ready or any(map(_has_yet_to_pass, story.containers)))
    ]


def describe_start(starting: Sequence[PodStory]) -> str:
    if not starting:
        return ""
    if len(starting) > 1:
        return f"{len(starting)} pods are still starting, within their start-up budget"
    story = starting[0]
    return f"{story.pod.ref} is still starting: {format_duration(story.age)} old, and within its start-up budget"


def describe_health(pods: Sequence[Pod], name: str) -> str:
    live = [pod for pod in pods if pod.is_live]
    restarts = count(sum(pod.restarts for pod in live), "restart")
    if len(pods) == 1 and name == pods[0].ref:
        if pods[0].is_deleted:
            return f"{name} is being stopped, within its grace period"
        return f"{name} is Ready, with {restarts}" if live else f"{name} has finished its work"
    if live:
        return f"{name}: {count(len(live), 'pod')}, all Ready, with {restarts}"
    return f"{name}: its pods have finished or are being stopped" if pods else f"{name} has no pods"


def notes_on_health(story: PodStory) -> Iterator[Note]:
    if story.has_left:
        return
    unprobed = [each.name for each in story.pod.spec.containers if not any(map(each.probe, PROBE_KINDS))]
    if unprobed:
        yield Note(
            "probes", f"{listed(f'`{name}`' for name in unprobed)} has no probes, so Ready means only that it runs"
        )
    elif not story.pod.is_ready and (failures := [event for event in story.events if event.reason == "Unhealthy"]):
        yield Note("probes", f'"{failures[-1].text}"')
    else:
        yield Note("QoS", qos_class(story.pod))


def _has_yet_to_pass(container: ContainerStory) -> bool:
    """With no readiness probe it counts as ready at once, though liveness may be about to kill it."""
    liveness = container.spec.liveness_probe
    if liveness is None or container.spec.readiness_probe or container.spec.startup_probe or container.age is None:
        return False
    is_failing = any(container.happened_in_current_run(each.event) for each in container.failures_of("liveness"))
    return is_failing and container.age <= kill_window(liveness, container.pod.spec, timing_out=True).latest
