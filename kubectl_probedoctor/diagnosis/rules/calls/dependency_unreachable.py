"""The app cannot reach something that it needs, so it exits, never becomes ready, or keeps failing while Ready.

## Evidence
The error that ends the log, or one that keeps coming, is a refused or timed-out connection. The address is joined to
the setting that holds it, and to its Service. If that Service is down, its cause is the finding, and this is a link of
it.

## Remedy
Correct the address, or bring the server up. An app that retries at start-up recovers by itself; one that exits waits
out the back-off.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.settings import replace_in
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED
from kubectl_probedoctor.diagnosis.rules.calls._call import call_link, failed, server_of, to_its_service
from kubectl_probedoctor.logs.calls import CallFailure
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.failed_call import FailedCall
from kubectl_probedoctor.state.probe_failures import ProbeOutcome


def check_container(container: ContainerState) -> Answer:
    call = container.failed_call
    if call is None or call.how.was_answered or call.how.is_about_a_name:
        return None
    if wrong_port := _wrong_port(call):
        return wrong_port
    server, absent, check = server_of(call), _absent_service(call), _doubt(call)
    headline = f"{server} has no Service, and {container.title} needs it" if absent else None
    answer = failed(
        call,
        headline or f"{server} cannot be reached from {container.title}",
        [absent, call_link(call, f"`{container.name}` cannot reach {server}")],
        *_remedies(call, exists=absent is None),
    )
    return replace(
        answer,
        confidence="possible" if check else "likely",
        check=check,
        caused_by=(*_in_the_pod(call), *to_its_service(call)),
        cpu_starvation_fits=call.how is CallFailure.TIMED_OUT and not container.self_exit,
    )


def _wrong_port(call: FailedCall) -> Supported | None:
    """A headless Service and an alias give out addresses, on which any port may be open."""
    container, service, port = call.container, call.service, call.address.port if call.address else None
    if service is None or port is None or service.spec.cluster_ip in ("", "None") or not service.spec.ports:
        return None
    ports = [each.port for each in service.spec.ports]
    if port in ports:
        return None
    meant = next((each.port for each in service.spec.ports if each.target == port), ports[0])
    setting = call.setting and (container.inputs.port_variable(call.setting) or call.setting)
    has = Evidence(f"{service.ref} has port {listed(ports)}", "service spec")
    remedy = (
        replace_in(container, setting, str(port), str(meant), has.text, guessed=len(ports) > 1)
        if setting and str(port) in (setting.value or "")
        else Remedy(f"make the app call port {meant}, or add port {port} to {service.ref}")
    )
    links: list[Link | None] = [
        link(
            f"it calls port {port}, which {service.ref} does not have",
            has,
            setting.evidence(f"gives port {port}") if setting else None,
        ),
        call_link(call, f"`{container.name}` cannot reach {call.address}"),
    ]
    headline = f"{container.title} calls {service.ref} on port {port}, but its port is {meant}"
    return replace(failed(call, headline, links, remedy), group_key="", may_clear=False)


def _in_the_pod(call: FailedCall) -> Iterator[Edge]:
    number = call.address.port if call.address and call.address.is_local else None
    for other in call.container.pod_state.containers:
        if other is not call.container and any(port.container_port == number for port in other.spec.ports):
            declared = Evidence(f"`{other.name}` declares port {number}", "pod spec")
            yield Edge(other, (link(f"nothing in the pod serves port {number}", declared),))


def _absent_service(call: FailedCall) -> Link | None:
    container, address = call.container, call.address
    named = address.service_name(container.pod.namespace) if address and ".svc" in address.host else None
    if named is None or container.is_over or not container.pod_state.cluster.services.is_absent(*named):
        return None
    absent = Evidence(f"namespace {named[1]} has no Service named {named[0]}", "services")
    return link("the address names a Service that does not exist", absent)


def _doubt(call: FailedCall) -> Check | None:
    if not call.address:
        names = listed(dict.fromkeys(setting.name for setting, _ in call.candidates)) or "the app's settings"
        return Check(f"the log names no address: try those in {names} from inside the pod")
    state = call.container.pod_state
    is_well_elsewhere = any(sibling.spec.node_name != state.node_name for sibling in state.ready_siblings)
    if call.how is CallFailure.TIMED_OUT and is_well_elsewhere and not state.pod.is_ready:
        return Check(f"try {call.address} from a Ready replica: if it answers, the fault is on {state.node_name}")
    return None


def _remedies(call: FailedCall, *, exists: bool) -> Iterator[Remedy]:
    container, server, where = call.container, server_of(call), f" in {call.setting}" if call.setting else ""
    if not exists:
        yield Remedy(f"create the Service for {server}, or correct the address{where}", stops_harm=True)
    elif call.address and call.address.is_local and len(container.pod_state.containers) == 1:
        yield Remedy(
            f"give it the server's real address{where}: {call.address.host} is the pod itself", stops_harm=True
        )
    else:
        yield Remedy(f"see that {server} is up and can be reached, or correct the address{where}", stops_harm=True)
    failing_probe = container.failing_probe
    is_liveness_kill = failing_probe and failing_probe.kill and failing_probe.kind == "liveness"
    if container.self_exit:
        yield Remedy("let the app retry at start-up, instead of exiting")
    elif is_liveness_kill and failing_probe and failing_probe.outcome is not ProbeOutcome.REFUSED:
        yield Remedy(f"take {server} out of the liveness check: a restart cannot fix it")


CAUSE = Cause(__name__, Tier.STATED_BY_APP, (on(ContainerState, check_container),), explains=EXPLAINED)
