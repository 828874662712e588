"""The startup probe gives up before the container has started.

## Evidence
A kill by the startup probe, whose attempts found nothing listening or an app that was not yet well.

## Remedy
Raise the startup probe's `failureThreshold`. A long budget costs nothing: the probe ends at its first success.
"""

from kubectl_probedoctor.diagnosis.answers import Answer
from kubectl_probedoctor.diagnosis.slow_boot import killed_while_booting
from kubectl_probedoctor.model.story.container import ContainerStory

FAMILY = "Probe timing"


def check_container(container: ContainerStory) -> Answer:
    probing = container.killing
    if probing is None or probing.kind != "startup":
        return None
    return killed_while_booting(container, probing)
