"""The probe speaks HTTP to a TLS port, or HTTPS to a plain one.

## Evidence
`server gave HTTP response to HTTPS client`, a malformed response, or a redirect from HTTP to HTTPS. A steady 400 or a
dropped connection is how many TLS servers turn plain HTTP away. A gRPC probe cannot speak TLS at all.

## Remedy
Set the probe's `scheme` to what the port speaks. The kubelet does not verify certificates.
"""

import re

from kubectl_probedoctor.diagnosis.advice import change_container, list_sockets, offer, probes_like
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Refuted, Remedy
from kubectl_probedoctor.diagnosis.misaimed import has_had_its_chance, misaimed, never_passed
from kubectl_probedoctor.model.log_clues import last_match
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.report import Confidence, Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing

FAMILY = "Probe target"
_TLS = re.compile(r"\b(tls|ssl|https)\b|(tls|ssl)[-_]|cert[-_]?file", re.I)


def check_container(container: ContainerStory) -> Answer:
    probing = never_passed(container)
    if probing is None or probing.attempt is None:
        return None
    if probing.was_redirected:
        moved = Evidence(
            f"the error names {probing.attempt.scheme} and port {probing.attempt.port}, which the spec does not",
            "events",
        )
        remedy = Remedy("exempt the health path from the redirect, or probe the HTTPS port")
        return misaimed(container, probing, "is redirected to another scheme", "likely", moved, remedy=remedy)
    if probing.outcome is Outcome.WRONG_PROTOCOL:
        if "\\x00" in probing.attempt.output[:200] and "\\x15" not in probing.attempt.output:
            remedy = Remedy("use a `grpc` probe for this port, or probe one that speaks HTTP/1")
            return misaimed(container, probing, "speaks HTTP/1 to an HTTP/2 port", "likely", remedy=remedy)
        return _other_scheme(container, probing, "confirmed", None)
    return _suspected_tls(container, probing) if has_had_its_chance(container, probing) else None


def _suspected_tls(container: ContainerStory, probing: Probing) -> Answer:
    hint, http = _tls_hint(container, probing), probing.probe.http_get
    if probing.probe.grpc and probing.outcome is Outcome.REFUSED and hint:
        remedy = Remedy("serve gRPC health on a plaintext port, or probe by TCP")
        fault = "cannot connect, and the port seems to need TLS"
        return misaimed(container, probing, fault, "possible", hint, remedy=remedy, check=list_sockets(container))
    if http is None or http.scheme != "HTTP":
        return None
    if probing.outcome in (Outcome.BAD_REQUEST, Outcome.DROPPED):
        if any(heard.port == probing.port and "http://" in heard.line.head for heard in container.listening):
            return Refuted(f"the log says that port {probing.port} speaks HTTP")
        return _other_scheme(container, probing, "likely" if hint else "possible", hint)
    return None


def _tls_hint(container: ContainerStory, probing: Probing) -> Evidence | None:
    if container.log and (line := last_match(container.log, _TLS)):
        return container.log.quote(line)
    flags = (word.partition("=")[0] for word in container.spec.command + container.spec.args if word.startswith("--"))
    if flag := next(filter(_TLS.search, flags), None):
        return Evidence(f"the app is started with {flag}", "pod spec")
    names = [port.name for port in container.spec.ports if port.container_port == probing.port]
    is_tls_port = probing.port in (443, 8443, 9443) or any(map(_TLS.search, names))
    return (
        Evidence(f"port {probing.probe.port} is by its name or number a TLS port", "pod spec") if is_tls_port else None
    )


def _other_scheme(container: ContainerStory, probing: Probing, confidence: Confidence, hint: Evidence | None) -> Answer:
    http = probing.probe.http_get
    if http is None:
        return None
    wanted = "HTTP" if http.scheme == "HTTPS" else "HTTPS"
    alike = probes_like(container, probing)
    fields = {field: {"httpGet": {"scheme": wanted}} for field, probe in alike.items() if probe.http_get}
    is_guess = confidence == "possible"
    change = change_container(container, "scheme", fields, f"the port turns {http.scheme} away", guessed=is_guess)
    check = Check(f"call {http.path} on port {http.port} over {wanted}: it passes if the scheme is the fault")
    fault = f"speaks {http.scheme} to a port that {'may speak' if is_guess else 'speaks'} {wanted}"
    otherwise = "; or probe by TCP, if the port speaks no HTTP at all" if is_guess else ""
    remedy = offer(f"set the probe's scheme to {wanted}{otherwise}", change)
    return misaimed(container, probing, fault, confidence, hint, remedy=remedy, check=check if is_guess else None)
