"""Changes of spec and commands that several rules offer."""

import math
from functools import lru_cache
from typing import Any

import msgspec

from kubectl_probedoctor.diagnosis.engine.answers import Check, Remedy, SpecChange
from kubectl_probedoctor.diagnosis.remedies.changes import PodChange
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.pod import PROBE_KINDS, Handler, Probe, TcpSocket
from kubectl_probedoctor.kube.probes import is_mesh_rewritten
from kubectl_probedoctor.report.contract import Link
from kubectl_probedoctor.report.redaction import MASK, redact, redact_header, redact_words
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.failing_probe import FailingProbe
from kubectl_probedoctor.state.pod import PodState

STARTUP_PERIOD = 5
FIX_WHAT_IS_QUOTED = Remedy("fix what the quoted message reports")
"""For a message that we do not know: any closer advice would be a guess."""


def kubectl(state: PodState, *words: str | Ref) -> str:
    return state.facts.origin.kubectl(*words, namespace=state.pod.namespace)


def run_inside(container: ContainerState, text: str, *command: str) -> Check:
    return Check(text, kubectl(container.pod_state, "exec", container.pod.ref, "-c", container.name, "--", *command))


def read_the_log(would_show: str = "its last line would name the cause") -> Check:
    return Check(f"run this again so that the pod's log is read: {would_show}")


def list_sockets(container: ContainerState) -> Check:
    return run_inside(container, "see which address and port it listens on while it runs", "netstat", "-ltn")


def call_probe(container: ContainerState, failing_probe: FailingProbe, text: str) -> Check:
    """`text` says what to do with the probe's request: "time it: …"."""
    probe, lead = failing_probe.probe, f"make the probe's request by hand, and {text}"
    if probe.exec:
        return run_inside(container, lead, *probe.exec.command)
    if probe.http_get and failing_probe.port:
        url = (
            f"{probe.http_get.scheme.lower()}://localhost:{failing_probe.port}/{probe.http_get.path.removeprefix('/')}"
        )
        return run_inside(container, lead, "wget", "-SO-", url)
    return Check(lead)


def ask_node(state: PodState, text: str) -> Check:
    return Check(text, state.facts.origin.probedoctor("node", state.node_name))


def change_container(
    container: ContainerState, what: str, fields: dict[str, Any], basis: str, *, guessed: bool = False
) -> PodChange:
    section = "containers" if container.spec in container.pod.spec.containers else "initContainers"
    return PodChange(container.pod_state, what, {section: [{"name": container.name, **fields}]}, basis, guessed)


def probes_like(container: ContainerState, failing_probe: FailingProbe) -> dict[str, Probe]:
    """The container's probes that go to the failing probe's port, by field name: they share its fault."""
    probes = {f"{kind}Probe": container.probe(kind) for kind in PROBE_KINDS}
    return {field: probe for field, probe in probes.items() if probe and probe.port == failing_probe.probe.port}


def handler_field(probe: Probe) -> str:
    return "httpGet" if probe.http_get else "grpc" if probe.grpc else "tcpSocket" if probe.tcp_socket else "exec"


def attempts_for(seconds: float, period: int = STARTUP_PERIOD) -> int:
    return math.ceil(seconds / max(period, 1))


def startup_probe_change(container: ContainerState, seconds: float, basis: str, *, guessed: bool) -> PodChange | None:
    """Lets the boot take this long: by a longer startup probe, or a new one that asks what liveness asks."""
    if startup := container.spec.startup_probe:
        fields = {"failureThreshold": max(attempts_for(seconds, startup.period_seconds), startup.failure_threshold)}
        return change_container(container, "startupProbe", {"startupProbe": fields}, basis, guessed=guessed)
    liveness = container.probe("liveness")
    handler = _copyable_handler(liveness) if liveness else None
    if liveness is None or handler is None:
        return None
    if liveness.http_get and not handler.http_get:
        basis, guessed = f"{basis}; it checks only the port, since liveness sends a credential", True
    timing = {
        "periodSeconds": STARTUP_PERIOD,
        "timeoutSeconds": liveness.timeout_seconds,
        "failureThreshold": attempts_for(seconds),
    }
    probe = {**msgspec.json.decode(msgspec.json.encode(handler)), **timing}
    return change_container(container, "startupProbe", {"startupProbe": probe}, basis, guessed=guessed)


def offer(summary: str, *changes: SpecChange | None, breaks: tuple[Link, ...] | None = None) -> Remedy:
    return Remedy(summary, tuple(change for change in changes if change), breaks=breaks)


@lru_cache(maxsize=256)
def _copyable_handler(probe: Probe) -> Handler | None:
    """A patch is printed, so it must not repeat a credential. An open port is the next best sign of a finished boot."""
    if is_mesh_rewritten(probe):
        return None
    if probe.exec:
        command = " ".join(redact_words(probe.exec.command))
        return Handler(exec=probe.exec) if redact(command) == command and MASK not in command else None
    if http := probe.http_get:
        texts = [(http.path, redact(http.path))]
        texts += ((each.value, redact_header(each.name, each.value)) for each in http.http_headers)
        if any(text != masked or MASK in text for text, masked in texts):
            return Handler(tcp_socket=TcpSocket(http.port))
    return Handler(probe.http_get, probe.tcp_socket, probe.grpc)
