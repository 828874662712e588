"""The probe speaks HTTP to a TLS port, or HTTPS to a plain one.

## Evidence
`server gave HTTP response to HTTPS client`, a malformed response, or a redirect from HTTP to HTTPS. A steady 400 or a
dropped connection is how many TLS servers turn plain HTTP away. A gRPC probe cannot speak TLS at all.

## Remedy
Set the probe's `scheme` to what the port speaks. The kubelet does not verify certificates.
"""

import re

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import change_container, list_sockets, offer, probes_like
from kubectl_probedoctor.diagnosis.rules.probe_target._misconfigured import (
    has_had_its_chance,
    misconfigured,
    never_passed,
)
from kubectl_probedoctor.kube.probes import is_mesh_rewritten
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.report.contract import Confidence, Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.failing_probe import FailingProbe
from kubectl_probedoctor.state.probe_failures import Attempt, ProbeOutcome

_TLS = regex(r"\b(tls|ssl|https)\b|(tls|ssl)[-_]|cert[-_]?file", re.I)
# golang/go: src/net/http/server.go. A log names links and the TLS of its own calls too, so only these count.
_TURNED_AWAY = regex(
    r"TLS handshake error|HTTP request (was sent )?to (an )?HTTPS|not an SSL/TLS record|:http request\b", re.I
)
_SERVES_TLS = regex(r"\b(serving|listening|server)\b[^/]*\b(tls|ssl|securely)\b|\b(tls|ssl) (is )?enabled", re.I)
_SWITCHED_OFF = regex(r"\b(no|not|without|disabled?|off|false|insecure)\b", re.I)


def check_container(container: ContainerState) -> Answer:
    failing_probe = never_passed(container)
    if failing_probe is None or failing_probe.attempt is None:
        return None
    if failing_probe.port is None or is_mesh_rewritten(failing_probe.probe):
        return None
    if failing_probe.was_redirected:
        attempt = failing_probe.attempt
        moved = Evidence(f"the error names {attempt.scheme} and port {attempt.port}, which the spec does not", "events")
        remedy = Remedy("exempt the health path from the redirect, or probe the HTTPS port")
        return misconfigured(
            container, failing_probe, "is redirected to another scheme", "likely", moved, remedy=remedy
        )
    if failing_probe.outcome is ProbeOutcome.WRONG_PROTOCOL:
        if "\\x00" in failing_probe.attempt.output[:200] and "\\x15" not in failing_probe.attempt.output:
            remedy = Remedy("use a `grpc` probe for this port, or probe one that speaks HTTP/1")
            return misconfigured(container, failing_probe, "speaks HTTP/1 to an HTTP/2 port", "likely", remedy=remedy)
        return _stated_mismatch(container, failing_probe, failing_probe.attempt)
    return _suspected_tls(container, failing_probe) if has_had_its_chance(container, failing_probe) else None


def _stated_mismatch(container: ContainerState, failing_probe: FailingProbe, attempt: Attempt) -> Answer:
    """A TLS alert shows that the port does speak TLS, so a change of scheme would not help."""
    if attempt.scheme == "HTTPS" and "remote error: tls: " in attempt.output:
        remedy = Remedy("probe a port that needs no client certificate, or probe by TCP")
        check = Check("read the TLS alert: the kubelet has no client certificate, and needs TLS 1.2 or newer")
        fault = "is turned away in the TLS handshake"
        return misconfigured(container, failing_probe, fault, "likely", remedy=remedy, check=check)
    return _other_scheme(container, failing_probe, "likely" if attempt.status_code else "confirmed", None)


def _suspected_tls(container: ContainerState, failing_probe: FailingProbe) -> Answer:
    hint, http = _tls_hint(container, failing_probe), failing_probe.probe.http_get
    grpc = failing_probe.probe.grpc
    is_elsewhere = container.listening and all(each.port != failing_probe.port for each in container.listening)
    if grpc and grpc.mode != "TLS" and failing_probe.outcome is ProbeOutcome.REFUSED and hint and not is_elsewhere:
        remedy = Remedy("serve gRPC health on a plaintext port, or probe by TCP")
        fault = "cannot connect, and the port seems to need TLS"
        return misconfigured(
            container, failing_probe, fault, "possible", hint, remedy=remedy, check=list_sockets(container)
        )
    if http is None or http.scheme != "HTTP":
        return None
    spec = container.pod.spec
    has_istio = any(
        each.name == "istio-proxy" for each in spec.containers + spec.sidecars if each is not container.spec
    )
    if has_istio and failing_probe.outcome is ProbeOutcome.DROPPED and not hint:
        direct = Evidence(
            "the pod has istio-proxy, and the probe was not rewritten to go through its agent", "pod spec"
        )
        remedy = Remedy("annotate the pod template with sidecar.istio.io/rewriteAppHTTPProbers=true")
        check = Check("see whether a PeerAuthentication sets STRICT: the kubelet has no certificate of the mesh")
        fault = "is dropped, perhaps by Istio's mutual TLS"
        return misconfigured(container, failing_probe, fault, "possible", direct, remedy=remedy, check=check)
    if failing_probe.outcome in (ProbeOutcome.BAD_REQUEST, ProbeOutcome.DROPPED):
        if any(
            listener.port == failing_probe.port and "http://" in listener.line.head for listener in container.listening
        ):
            return Refuted(f"the log says that port {failing_probe.port} speaks HTTP")
        return _other_scheme(container, failing_probe, "likely" if hint else "possible", hint)
    return None


def _tls_hint(container: ContainerState, failing_probe: FailingProbe) -> Evidence | None:
    listeners = (each.line for each in container.listening if each.port == failing_probe.port)
    serves = [*(line for line in listeners if _TLS.search(line.head)), last_match(container.log, _SERVES_TLS)]
    serves_tls = next((line for line in serves if line and not _SWITCHED_OFF.search(line.head)), None)
    if quoted := container.quote_log(last_match(container.log, _TURNED_AWAY) or serves_tls):
        return quoted
    words = (word for word in container.spec.command + container.spec.args if not _SWITCHED_OFF.search(word))
    flags = (word.partition("=")[0] for word in words if word.startswith("--"))
    if flag := next(filter(_TLS.search, flags), None):
        return Evidence(f"the app is started with {flag}", "pod spec")
    names = [port.name for port in container.spec.ports if port.container_port == failing_probe.port]
    is_tls_port = failing_probe.port in (443, 8443, 9443) or any(map(_TLS.search, names))
    return (
        Evidence(f"port {failing_probe.probe.port} is by its name or number a TLS port", "pod spec")
        if is_tls_port
        else None
    )


def _other_scheme(
    container: ContainerState, failing_probe: FailingProbe, confidence: Confidence, hint: Evidence | None
) -> Answer:
    http = failing_probe.probe.http_get
    if http is None:
        return None
    wanted = "HTTP" if http.scheme == "HTTPS" else "HTTPS"
    alike = probes_like(container, failing_probe)
    fields = {field: {"httpGet": {"scheme": wanted}} for field, probe in alike.items() if probe.http_get}
    is_guess = confidence == "possible"
    change = change_container(container, "scheme", fields, f"the port turns {http.scheme} away", guessed=is_guess)
    check = Check(f"call {http.path} on port {http.port} over {wanted}: it passes if the scheme is the fault")
    fault = f"speaks {http.scheme} to a port that {'may speak' if is_guess else 'speaks'} {wanted}"
    otherwise = "; or probe by TCP, if the port speaks no HTTP at all" if is_guess else ""
    remedy = offer(f"set the probe's scheme to {wanted}{otherwise}", change)
    return misconfigured(
        container, failing_probe, fault, confidence, hint, remedy=remedy, check=check if is_guess else None
    )


CAUSE = Cause(
    __name__, Tier.MISCONFIGURED_PROBE, (on(ContainerState, check_container),), outranks=("probe-wrong-port",)
)
