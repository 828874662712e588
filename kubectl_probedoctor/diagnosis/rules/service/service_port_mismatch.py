"""The Service forwards to a port that its pods do not have, or by another protocol.

## Evidence
A named `targetPort` that no selected pod declares, with that protocol: the endpoints then look ready and carry no port.
Or a number that the pods neither declare nor are probed on, while they declare others. A mesh proxy's ports are not the
app's. For a Service with no selector: its endpoints have no port of the same name.

## Remedy
Set `targetPort` and `protocol` to those of the pods' port.
"""

from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange
from kubectl_probedoctor.diagnosis.remedies.patches import offer
from kubectl_probedoctor.kube.objects.pod import ContainerPort
from kubectl_probedoctor.kube.objects.service import ServicePort
from kubectl_probedoctor.report.contract import Confidence, Evidence
from kubectl_probedoctor.state.pod_ports import SIDE_DOOR
from kubectl_probedoctor.state.service import ServiceState


def check_service(state: ServiceState) -> Answer:
    service, ports = state.service, state.ports
    if service.is_kept_by_hand:
        return _unmatched_by_name(state)
    if not ports.missed:
        return Refuted("the pods have its targetPort") if ports.are_declared and service.spec.ports else None
    port = ports.missed[0]
    has = listed(f"{each.name or 'unnamed'}:{each.container_port}/{each.protocol}" for each in ports.of_the_app)
    goes = f"port {port.port}/{port.protocol} goes to targetPort {port.target}"
    evidence = Evidence(f"{goes}; the pods declare {has or 'no port'}", "specs")
    namesake = ports.under_another_protocol(port)
    served = [each for each in ports.of_the_app if each.protocol == port.protocol]
    best = namesake or next(iter(served), None)
    is_named, is_side_door = isinstance(port.target, str), bool(SIDE_DOOR.search(f"{service.name} {port.name}"))
    is_for_the_app = best is not None and best.container_port in ports.probed and not is_side_door
    confidence: Confidence = "confirmed" if is_named else "likely" if is_for_the_app else "possible"
    fault = (
        f"{port.protocol} to port {port.target}, which its pods declare as {namesake.protocol}"
        if namesake
        else f"to port {port.target}, which its pods do not {'have' if is_named else 'declare'}"
    )
    check = Check(f"try a pod on {port.target}/{port.protocol}: a port can be open without being declared")
    claim = "the endpoints carry no such port" if is_named else "traffic goes to another port than the app's"
    return Supported(
        f"{service.ref} forwards {fault}",
        confidence,
        (link(claim, evidence),),
        (_remedy(state, port, best, evidence.text, guessed=not namesake and len(served) > 1),),
        None if is_named else check,
        # One dead port among live ones is often a metrics port that is switched off.
        may_be_intended=is_side_door and (not is_named or len(ports.missed) < len(service.spec.ports)),
    )


def _remedy(state: ServiceState, port: ServicePort, best: ContainerPort | None, basis: str, *, guessed: bool) -> Remedy:
    service = state.service
    if best is None:
        return Remedy(f"declare a {port.protocol} port `{port.target}` in the pods, or correct the Service's port")
    has_twin = sum(each.port == port.port for each in service.spec.ports) > 1
    if best.protocol != port.protocol and has_twin:
        return Remedy(f"declare port {port.target} in the pods for {port.protocol} too")
    field, value = (
        ("targetPort", best.container_port) if best.protocol == port.protocol else ("protocol", best.protocol)
    )
    if has_twin:
        # A patch finds its port by the number alone, so it could hit the same number under another protocol.
        return Remedy(f"set targetPort of port {port.port}/{port.protocol} to {value}")
    spec = {"spec": {"ports": [{"port": port.port, field: value}]}}
    return offer(f"set {field} to {value}", ObjectChange(service, field, spec, basis, guessed))


def _unmatched_by_name(state: ServiceState) -> Supported | None:
    service, backends = state.service, state.backends
    if backends is None or not backends.ready or not backends.ports or service.is_headless:
        return None
    names = [each.name for each in backends.ports]
    if not service.spec.ports or any(each.name in names for each in service.spec.ports):
        return None
    wanted, has = (
        listed(f"`{name}`" if name else "unnamed" for name in each) for each in ([service.spec.ports[0].name], names)
    )
    evidence = Evidence(f"the Service's port is {wanted}; the endpoints' port is {has}", backends.source)
    return Supported(
        f"the port of {service.ref} has another name than that of its endpoints",
        "confirmed",
        (link("ports are matched by name, so the endpoints get no traffic", evidence),),
        (Remedy("give the port the same name in the Service and in its endpoints"),),
    )


CAUSE = Cause(
    __name__, Tier.STATED_BY_CLUSTER, (on(ServiceState, check_service),), outranks=("load-balancer-unprovisioned",)
)
