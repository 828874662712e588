"""The probe goes to a port that the app does not use.

## Evidence
A port name that the container does not declare; or refused connections while the log, another probe or the spec
names a different port; or a `host` that sends the probe past the pod. An undeclared number alone is only a hint,
since a port need not be declared.

## Remedy
Point the probe at the app's port, best by its name.
"""

from kubectl_probedoctor.diagnosis.advice import change_container, handler_field, list_sockets, offer, probes_like
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Refuted, Remedy
from kubectl_probedoctor.diagnosis.misaimed import has_had_its_chance, misaimed, never_passed
from kubectl_probedoctor.model.listening import is_loopback
from kubectl_probedoctor.model.log_clues import is_still_booting
from kubectl_probedoctor.model.objects.pod import PROBE_KINDS
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.probes import kill_window
from kubectl_probedoctor.model.prose import listed
from kubectl_probedoctor.model.report import Confidence, Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing

FAMILY = "Probe target"


def check_container(container: ContainerStory) -> Answer:
    probing = never_passed(container)
    if probing is None or (probing.probe.exec and probing.port is None) or probing.was_redirected:
        return None
    declared = [port.container_port for port in container.spec.ports if port.protocol == "TCP"]
    if probing.port is None:
        return _unknown_name(container, probing, declared)
    if probing.outcome not in (Outcome.REFUSED, None) or (probing.outcome is None and probing.kill is None):
        return None
    if probing.probe.host and not container.pod.spec.host_network:
        return _other_host(container, probing)
    if any(heard.port == probing.port for heard in container.listening):
        return Refuted(f"the log says that it listens on {probing.port}")
    found = _other_port(container, probing, declared)
    is_up_elsewhere = found is not None and found[1] == "likely" and (container.age or 0) > 2 * probing.window.latest
    if found and (is_up_elsewhere or has_had_its_chance(container, probing)):
        port, confidence, evidence = found
        fault = f"goes to port {probing.port}, but the app is on {port}"
        check = list_sockets(container) if confidence == "possible" else None
        remedy = _repoint(container, probing, port, evidence.text, guessed=confidence == "possible")
        return misaimed(container, probing, fault, confidence, evidence, remedy=remedy, check=check)
    return Refuted(f"{probing.port} is the container's declared port") if probing.port in declared else None


def _other_host(container: ContainerStory, probing: Probing) -> Answer:
    """The kubelet makes the request, so the loopback is the node's."""
    host = probing.probe.host
    if not (is_loopback(host) or has_had_its_chance(container, probing)):
        return None
    evidence = Evidence(f"it sets `host: {host}`, and the pod does not use hostNetwork", "pod spec")
    alike = probes_like(container, probing).items()
    fields = {field: {handler_field(probe): {"host": None}} for field, probe in alike if probe.host == host}
    remedy = offer("remove the probe's host", change_container(container, "host", fields, evidence.text))
    if is_loopback(host):
        return misaimed(
            container, probing, "goes to the node's loopback, not the pod", "likely", evidence, remedy=remedy
        )
    check = Check(f"see whether {host} is meant to answer for this pod")
    return misaimed(
        container, probing, f"goes to {host}, not the pod", "possible", evidence, remedy=remedy, check=check
    )


def _unknown_name(container: ContainerStory, probing: Probing, declared: list[int]) -> Answer:
    has = listed(f"{port.name or 'unnamed'}:{port.container_port}" for port in container.spec.ports) or "none"
    evidence = Evidence(f"it names `{probing.probe.port}`; the container's ports are {has}", "pod spec")
    ports = [heard.port for heard in container.listening] or declared
    remedy = Remedy(f"declare a port named `{probing.probe.port}`, or give the probe a number")
    if ports:
        remedy = _repoint(container, probing, ports[0], evidence.text, guessed=len(set(ports)) > 1)
    return misaimed(
        container, probing, "names a port that the container does not have", "confirmed", evidence, remedy=remedy
    )


def _other_port(
    container: ContainerStory, probing: Probing, declared: list[int]
) -> tuple[int, Confidence, Evidence] | None:
    for heard in reversed(container.listening):
        # An app with two ports may open one early in its boot and the other late.
        is_early = "http" not in heard.line.head.lower() and is_still_booting(container.log, after=heard.line)
        is_first_of_two = probing.port in declared and (heard.port in declared or heard.on_loopback or is_early)
        if container.log and not is_first_of_two:
            return heard.port, "likely" if probing.failure else "possible", container.log.quote(heard.line)
    if probing.port in declared or probing.failure is None:
        return None
    for kind in PROBE_KINDS:
        other = container.probe(kind)
        port = container.spec.port_number(other.port) if other else None
        if port is None or port == probing.port:
            continue
        if _has_passed(container, kind):
            return (
                port,
                "likely",
                Evidence(f"the {kind} probe passes on {port}; {probing.port} is not declared", "pod status"),
            )
        if any(failure.attempt.outcome is Outcome.REFUSED for failure in container.failures_of(kind)):
            return None
    if not declared:
        return None
    return (
        declared[0],
        "possible",
        Evidence(f"the container declares {listed(declared)}, not {probing.port}", "pod spec"),
    )


def _has_passed(container: ContainerStory, kind: str) -> bool:
    if kind == "startup":
        return container.probing is not None and container.probing.kind != "startup"
    if kind == "readiness":
        return container.status.ready or container.was_ready_in_ended_run
    liveness = container.spec.liveness_probe
    return liveness is not None and (container.age or 0) > 2 * kill_window(liveness, container.pod.spec).latest


def _repoint(container: ContainerStory, probing: Probing, port: int, basis: str, *, guessed: bool) -> Remedy:
    if probing.probe.exec:
        return Remedy(f"point the probe's command at port {port}")
    fields = {field: {handler_field(probe): {"port": port}} for field, probe in probes_like(container, probing).items()}
    return offer(f"point the probe at port {port}", change_container(container, "port", fields, basis, guessed=guessed))
