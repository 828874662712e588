"""The probe's endpoint wants credentials, and the kubelet has none.

## Evidence
A 401 or 403 from the start, or a probe's command whose login is refused. An app that checks the `Host` header turns
the kubelet away too, which sends the pod's address.

## Remedy
Exempt the health path from authentication. A token in the probe's headers is readable by all who can read the pod.
"""

import re

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import call_probe
from kubectl_probedoctor.diagnosis.rules.probe_target._misconfigured import (
    has_had_its_chance,
    misconfigured,
    never_passed,
)
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.probe_failures import ProbeOutcome

_UNKNOWN_HOST = regex(r"Invalid (HTTP_HOST|Host header|hostname)|DisallowedHost|Blocked hosts?:|untrusted host", re.I)


def check_container(container: ContainerState) -> Answer:
    failing_probe = never_passed(container)
    if failing_probe is None or not has_had_its_chance(container, failing_probe):
        return None
    quoted = container.quote_log(last_match(container.log, _UNKNOWN_HOST))
    if quoted and failing_probe.outcome in (ProbeOutcome.UNAUTHORIZED, ProbeOutcome.BAD_REQUEST):
        remedy = Remedy("give the probe a `Host` in httpHeaders that the app allows")
        return misconfigured(
            container, failing_probe, "sends a Host that the app rejects", "likely", quoted, remedy=remedy
        )
    if failing_probe.outcome is not ProbeOutcome.UNAUTHORIZED:
        return None
    fault = "is refused because it has no credentials"
    if failing_probe.probe.exec:
        remedy = Remedy("give the probe's command the credentials that the app has now")
        return misconfigured(container, failing_probe, fault, "likely", remedy=remedy)
    remedy = Remedy(f"let {failing_probe.target} answer without authentication, or probe an open path")
    if failing_probe.attempt and failing_probe.attempt.status_code == 403:
        check = call_probe(
            container, failing_probe, "compare: if it passes there, the kubelet's address is not allowed"
        )
        fault = "is forbidden: it has no credentials, or its address is not allowed"
        return misconfigured(container, failing_probe, fault, "likely", remedy=remedy, check=check)
    return misconfigured(container, failing_probe, fault, "confirmed", remedy=remedy)


CAUSE = Cause(
    __name__, Tier.MISCONFIGURED_PROBE, (on(ContainerState, check_container),), outranks=("probe-wrong-scheme",)
)
