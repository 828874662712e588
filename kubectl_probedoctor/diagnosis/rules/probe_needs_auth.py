"""The probe's endpoint wants credentials, and the kubelet has none.

## Evidence
A 401 or 403 from the start, or a probe's command whose login is refused. An app that checks the `Host` header turns
the kubelet away too, which sends the pod's address.

## Remedy
Exempt the health path from authentication. A token in the probe's headers is readable by all who can read the pod.
"""

import re

from kubectl_probedoctor.diagnosis.answers import Answer, Remedy
from kubectl_probedoctor.diagnosis.misaimed import has_had_its_chance, misaimed, never_passed
from kubectl_probedoctor.model.log_clues import last_match
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.story.container import ContainerStory

FAMILY = "Probe target"
_UNKNOWN_HOST = re.compile(
    r"Invalid (HTTP_HOST|Host header|hostname)|DisallowedHost|Blocked hosts?:|untrusted host", re.I
)


def check_container(container: ContainerStory) -> Answer:
    probing = never_passed(container)
    if probing is None or not has_had_its_chance(container, probing):
        return None
    said = container.quote_log(last_match(container.log, _UNKNOWN_HOST))
    if said and probing.outcome in (Outcome.UNAUTHORIZED, Outcome.BAD_REQUEST):
        remedy = Remedy("give the probe a `Host` in httpHeaders that the app allows")
        return misaimed(container, probing, "sends a Host that the app rejects", "likely", said, remedy=remedy)
    if probing.outcome is not Outcome.UNAUTHORIZED:
        return None
    fault = "is turned away for want of credentials"
    if probing.probe.exec:
        remedy = Remedy("give the probe's command the credentials that the app has now")
        return misaimed(container, probing, fault, "likely", remedy=remedy)
    remedy = Remedy(f"let {probing.target} answer without authentication, or probe an open path")
    return misaimed(container, probing, fault, "confirmed", remedy=remedy)
