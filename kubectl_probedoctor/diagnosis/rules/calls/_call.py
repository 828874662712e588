"""What the causes of a failed call have in common."""

from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.engine.answers import Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.rules._may_clear import TIME_TO_SETTLE
from kubectl_probedoctor.diagnosis.rules._stated import stated
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.failed_call import FailedCall

# A dependency that starts beside it can cost it two restarts.
_RESTARTS_OF_A_RACE = 3


def failed(call: FailedCall, headline: str, links: list[Link | None], *remedies: Remedy) -> Supported:
    """Callers of one address that fail in one way are one finding."""
    container, address = call.container, call.address
    is_young = container.status.restart_count < _RESTARTS_OF_A_RACE and container.pod_state.age < TIME_TO_SETTLE
    return replace(
        stated(container, headline, links, *remedies),
        proof=call.evidence.text,
        group_key=address.qualified(container.pod.namespace) if address and not address.is_local else "",
        may_clear=is_young,
    )


def call_link(call: FailedCall, claim: str, *more: Evidence | None) -> Link:
    container = call.container
    ended = container.exit_evidence if container.self_exit else None
    return link(claim, call.evidence, setting_evidence(call), *more, container.repeats_evidence, ended)


def setting_evidence(call: FailedCall) -> Evidence | None:
    guess = "" if call.logged else "; the error names no address, and this setting fits best"
    return call.setting.evidence(f"holds {call.address}{guess}") if call.setting else None


def server_of(call: FailedCall) -> str:
    return str(call.address or "a server that it needs")


def to_its_service(call: FailedCall) -> tuple[Edge, ...]:
    """Members of one cluster that wait for each other have no deeper cause in their own Service."""
    service = None if call.container.is_over else call.service
    is_another = service is not None and not service.selects(call.container.pod.metadata.labels)
    return (Edge(service, is_vital=True),) if is_another else ()
