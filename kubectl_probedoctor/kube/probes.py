"""What a probe checks, and when it kills."""

import shlex
from typing import NamedTuple

import msgspec
from msgspec import Struct

from kubectl_probedoctor.kube.objects.pod import Container, Handler, PodSpec, Probe, ProbeKind
from kubectl_probedoctor.report.redaction import redact_words

MESH_PROBES_VARIABLE = "ISTIO_KUBE_APP_PROBERS"
_MESH_PATH_ENDINGS = {"startup": "startupz", "liveness": "livez", "readiness": "readyz"}


class Mesh(NamedTuple):
    name: str
    cannot_connect: tuple[int, ...]
    """The statuses that its proxy gives when it gets no connection to the app."""


# istio/istio: pilot/cmd/pilot-agent/status/server.go. linkerd/linkerd2-proxy: linkerd/app/inbound/src/http/router.rs
ISTIO = Mesh("Istio", (500,))
LINKERD = Mesh("Linkerd", (502, 504))


class KillWindow(Struct, frozen=True):
    """When a probe that never passes has the container killed, in seconds from the container's start."""

    earliest: int
    latest: int
    grace: int

    def __str__(self) -> str:
        return f"{self.earliest}–{self.latest}s"


def kill_window(probe: Probe, spec: PodSpec, *, timing_out: bool = False) -> KillWindow:
    """The first attempt falls anywhere in the period after the delay, and attempts never overlap."""
    delay, (failures, period) = probe.initial_delay_seconds, _failures_and_period(probe)
    attempt = probe.timeout_seconds if timing_out else 0
    earliest = delay + (failures - 1) * max(period, attempt) + attempt
    grace = probe.termination_grace_period_seconds or spec.termination_grace_period_seconds
    return KillWindow(earliest, earliest + period, grace)


def describe_timing(probe: Probe) -> str:
    """`40s + 3 × 5s`."""
    failures, period = _failures_and_period(probe)
    attempts = f"{failures} × {period}s"
    return f"{probe.initial_delay_seconds}s + {attempts}" if probe.initial_delay_seconds else attempts


def describe_target(handler: Handler) -> str:
    """`HTTP :8080/healthz`."""
    if http := handler.http_get:
        return f"{http.scheme} {http.host}:{http.port}/{http.path.removeprefix('/')}"
    if handler.exec:
        return f"exec {shlex.join(redact_words(handler.exec.command))}"
    return f"{'gRPC' if handler.grpc else 'TCP'} :{handler.port}"


def same_endpoint(container: Container, one: Probe, other: Probe) -> bool:
    if container.port_number(one.port) != container.port_number(other.port):
        return False
    if one.http_get and other.http_get:
        return one.http_get.path == other.http_get.path
    if one.grpc and other.grpc:
        return (one.grpc.service or "") == (other.grpc.service or "")
    return bool(one.tcp_socket and other.tcp_socket) or (one.exec is not None and one.exec == other.exec)


def mesh_of(spec: PodSpec, container: Container, kind: ProbeKind) -> Mesh | None:
    """The mesh whose proxy stands between the kubelet and the app, and may answer in the app's place."""
    probe = container.probe(kind)
    if probe is None or probe.http_get is None:
        return None
    if is_mesh_rewritten(probe):
        return ISTIO
    has_linkerd = any(each.name == "linkerd-proxy" for each in spec.containers + spec.sidecars if each is not container)
    return LINKERD if has_linkerd else None


def is_mesh_rewritten(probe: Probe) -> bool:
    return probe.http_get is not None and probe.http_get.path.startswith("/app-health/")


def app_probe(spec: PodSpec, container: Container, kind: ProbeKind) -> Probe | None:
    """The probe as its author wrote it: Istio points probes at its agent, and keeps the originals in a variable."""
    probe = container.probe(kind)
    if probe is None or not is_mesh_rewritten(probe):
        return probe
    original = _mesh_probes(spec).get(f"/app-health/{container.name}/{_MESH_PATH_ENDINGS[kind]}")
    if original is None or original.port is None:
        return probe
    return msgspec.structs.replace(
        probe, http_get=original.http_get, tcp_socket=original.tcp_socket, grpc=original.grpc
    )


def _failures_and_period(probe: Probe) -> tuple[int, int]:
    """The API server reads a zero as unset."""
    return probe.failure_threshold or 3, probe.period_seconds or 10


def _mesh_probes(spec: PodSpec) -> dict[str, Handler]:
    for container in spec.containers + spec.init_containers:
        for variable in container.env:
            if variable.name == MESH_PROBES_VARIABLE:
                try:
                    return msgspec.json.decode(variable.value, type=dict[str, Handler])
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    return {}
    return {}
