"""The probe's endpoint wants credentials, and the kubelet has none.

## Evidence
A 401 or 403 from the start.

## Remedy
Exempt the health path from authentication. A token in the probe's headers is readable by all who can read the pod.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy
from kubectl_probedoctor.diagnosis.misaimed import has_had_its_chance, misaimed, never_passed
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.story.container import ContainerStory

FAMILY = "Probe target"


def check_container(container: ContainerStory) -> Answer:
    probing = never_passed(container)
    if probing is None or probing.outcome is not Outcome.UNAUTHORIZED or not has_had_its_chance(container, probing):
        return None
    remedy = Remedy(f"let {probing.target} answer without authentication, or probe an open path")
    return misaimed(container, probing, "is turned away for want of credentials", "confirmed", remedy=remedy)
