"""The probe's command cannot be run in the container.

## Evidence
The runtime or the shell says that the program is missing or not executable. Where the kubelet says `errored`, it
discards the result: readiness then never passes, and liveness never kills, so this is a finding on a Ready pod too.

## Remedy
Use a program that the image has, or an `httpGet`, `tcpSocket` or `grpc` probe, which need none.
"""

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy
from kubectl_probedoctor.diagnosis.misaimed import misaimed, never_passed
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.story.container import ContainerStory

FAMILY = "Probe target"


def check_container(container: ContainerStory) -> Answer:
    probing = never_passed(container)
    if probing is None or probing.outcome is not Outcome.CANNOT_RUN:
        return None
    remedy = Remedy("put the program in the image, or use an httpGet or tcpSocket probe")
    return misaimed(container, probing, "runs a command that the image cannot run", "confirmed", remedy=remedy)
