"""The app cannot resolve a name.

## Evidence
The error that ends the log, or one that keeps coming, is the resolver's. The name is joined to the setting that holds
it, to the Services that exist, and to the pod's `dnsPolicy`. If the cluster's DNS is down, its cause is the one
finding.

## Remedy
Correct the name, or create its Service. Where the Service exists, mend the pod's `dnsPolicy` or the cluster's DNS.
"""

from msgspec.structs import replace

from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import PodChange
from kubectl_probedoctor.diagnosis.remedies.patches import offer, run_inside
from kubectl_probedoctor.diagnosis.remedies.settings import replace_in
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED, nearest
from kubectl_probedoctor.diagnosis.rules.calls._call import call_link, failed, to_its_service
from kubectl_probedoctor.kube.addresses import Address
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.logs.calls import CallFailure
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.failed_call import FailedCall
from kubectl_probedoctor.state.service import ServiceState


def check_container(container: ContainerState) -> Answer:
    call = container.failed_call
    if call is None or not call.how.is_about_a_name:
        return None
    if own := _own_resolver(call):
        return own
    # A resolver that is down says nothing of any name, and some runtimes do not tell the two apart.
    to_dns = () if call.how is CallFailure.NAME_UNKNOWN or container.is_over else _to_cluster_dns(call)
    answer = _broken_alias(call) or _no_such_service(call) or _unexplained(call)
    return replace(answer, caused_by=(*to_dns, *answer.caused_by))


def check_service(state: ServiceState) -> Answer:
    service = state.service
    why = _why_alias_is_broken(state)
    if why is None:
        return None
    return Supported(
        f"{service.ref} is an alias of {service.spec.external_name}, which does not resolve",
        "likely",
        (link(f"{service.ref} is an alias of {service.spec.external_name}, which does not resolve", why),),
        (Remedy("correct its externalName, or create the Service that it names"),),
    )


def _why_alias_is_broken(state: ServiceState) -> Evidence | None:
    spec, target = state.service.spec, state.alias_of
    if spec.type == "ExternalName" and Address(spec.external_name).is_ip:
        return Evidence(f"externalName takes a DNS name, and {spec.external_name} is an IP address", "service spec")
    if target and state.cluster.services.is_absent(target.name, target.namespace):
        return Evidence(f"namespace {target.namespace} has no Service named {target.name}", "services")
    return None


def _unresolved(call: FailedCall) -> Link:
    return call_link(call, f"`{call.container.name}` cannot resolve {_name(call)}")


def _name(call: FailedCall) -> str:
    return call.address.host if call.address else "a name"


def _own_resolver(call: FailedCall) -> Supported | None:
    container, spec = call.container, call.container.pod.spec
    policy = "Default" if spec.host_network and spec.dns_policy == "ClusterFirst" else spec.dns_policy
    servers = spec.dns_config.nameservers if spec.dns_config else ()
    if policy not in ("Default", "None") or not (call.service or (servers and call.how is CallFailure.RESOLVER_SILENT)):
        return None
    dns = container.pod_state.cluster.services.cluster_dns
    if dns and dns.spec.cluster_ip in servers:
        return None
    setting = f"{'hostNetwork with ' if spec.host_network else ''}dnsPolicy {spec.dns_policy}"
    asked = f"{listed(servers)}, from dnsConfig" if policy == "None" else "the node's resolver"
    wanted = "ClusterFirstWithHostNet" if spec.host_network else "ClusterFirst"
    fields = {"dnsPolicy": wanted} | ({"dnsConfig": {"nameservers": None}} if servers else {})
    exists = Evidence(f"{call.service.ref} exists", "services") if call.service else None
    cause = link("the pod does not use the cluster's DNS", Evidence(f"{setting}: it asks {asked}", "pod spec"), exists)
    change = PodChange(container.pod_state, "dnsPolicy", fields, "only the cluster's DNS knows Services")
    headline = f"{container.title} cannot resolve {_name(call)}: with {setting} it does not use the cluster's DNS"
    answer = failed(call, headline, [cause, _unresolved(call)], offer(f"set dnsPolicy to {wanted}", change))
    return replace(answer, group_key="", may_clear=False)


def _to_cluster_dns(call: FailedCall) -> tuple[Edge, ...]:
    dns = call.container.pod_state.cluster.services.cluster_dns
    return (Edge(dns, is_vital=True),) if dns and not dns.selects(call.container.pod.metadata.labels) else ()


def _broken_alias(call: FailedCall) -> Supported | None:
    service, container = call.service, call.container
    if service is None or service.spec.type != "ExternalName" or call.how is CallFailure.RESOLVER_SILENT:
        return None
    target = service.spec.external_name
    alias = link(f"{service.ref} is an alias of {target}", Evidence(f"externalName: {target}", "service spec"))
    headline = f"{container.title} cannot resolve {service.name}, which is an alias of {target}"
    remedy = Remedy("correct the externalName", about=service.ref)
    return replace(failed(call, headline, [alias, _unresolved(call)], remedy), caused_by=to_its_service(call))


def _no_such_service(call: FailedCall) -> Supported | None:
    container, facts, host = call.container, call.container.pod_state.facts, _name(call)
    named = call.address.service_name(container.pod.namespace) if call.address else None
    if named is None or call.service or not container.pod_state.cluster.services.is_absent(*named):
        return None
    name, namespace = named
    similar = nearest(name, (each.name for each in facts.select(Service, namespace)))
    elsewhere = [] if similar else [each.namespace for each in facts.select(Service) if each.name == name]
    is_surely_a_service = similar or elsewhere or "." not in host or ".svc" in host
    # With no answer from the resolver, only a name that is nearly right shows that the name is at fault.
    if not is_surely_a_service or (call.how is CallFailure.RESOLVER_SILENT and not (similar or elsewhere)):
        return None
    meant = host.replace(name, similar, 1) if similar else f"{name}.{elsewhere[0]}" if len(elsewhere) == 1 else None
    there_is = f"; there is {similar}" if similar else f"; there is one in {listed(elsewhere)}" if elsewhere else ""
    absent = Evidence(f"namespace {namespace} has no Service named {name}{there_is}", "services")
    if meant and call.setting:
        remedy = replace_in(container, call.setting, host, meant, absent.text, guessed=True)
    else:
        where = f" in {call.setting}" if call.setting else ""
        remedy = Remedy(
            f"change {host} to {meant}" if meant else f"create the Service {name}, or correct the name{where}"
        )
    headline = f"{container.title} calls {host}, and there is no such Service{there_is}"
    return failed(
        call, headline, [link("the address names a Service that does not exist", absent), _unresolved(call)], remedy
    )


def _unexplained(call: FailedCall) -> Supported:
    container, name, links = call.container, _name(call), [_unresolved(call)]
    if call.how is CallFailure.RESOLVER_SILENT:
        remedy = Remedy("see that the cluster's DNS is up, and that the pod can reach it on port 53", stops_harm=True)
        answer = failed(call, f"{container.title} gets no answer from DNS for {name}", [*links], remedy)
        return replace(answer, group_key="resolver")
    where = f" in {call.setting}" if call.setting else ""
    remedy = Remedy(f"correct the name {name}{where}, or create its DNS record", stops_harm=True)
    answer = failed(call, f"{container.title} cannot resolve {name}", [*links], remedy)
    if call.service is None:
        return answer
    if call.service.spec.cluster_ip == "None":
        remedy = Remedy(f"make its pod Ready: the headless {call.service.ref} has names only for Ready pods")
        return replace(answer, remedies=(remedy,), caused_by=to_its_service(call))
    check: Check = run_inside(
        container, f"{call.service.ref} exists: see which resolver the pod asks", "cat", "/etc/resolv.conf"
    )
    remedy = Remedy(f"see that the pod reaches the cluster's DNS, and that {name} ends in the cluster's domain")
    return replace(answer, confidence="possible", check=check, remedies=(remedy,))


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_APP,
    (on(ContainerState, check_container), on(ServiceState, check_service)),
    explains=EXPLAINED,
    refines=("dependency-unreachable", *REFINED),
)
