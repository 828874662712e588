"""No controller serves the Ingress or the route: it has no class or Gateway, or is turned away.

## Evidence
An Ingress whose class does not exist, or whose controller warns about it. A class may also be given by
annotation, with no IngressClass, and some controllers publish no address, so neither is a fault alone. For the Gateway
API: a Gateway or GatewayClass that does not exist, or a condition that is False for the present spec, on the route, the
Gateway, a listener or the class.

## Remedy
Name a class or Gateway that exists. Meet the listener's `allowedRoutes` and `hostname`, or mend what is named.
"""

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.engine.subject import AnySubject
from kubectl_probedoctor.diagnosis.rules.routes._listeners import objections
from kubectl_probedoctor.diagnosis.subjects.gateway import GatewayClassSubject, GatewaySubject
from kubectl_probedoctor.diagnosis.subjects.route import GatewayRouteSubject, IngressSubject
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.kinds import shape_of
from kubectl_probedoctor.kube.objects.base import Condition
from kubectl_probedoctor.kube.objects.gateway import GatewayClass
from kubectl_probedoctor.kube.objects.ingress import Ingress, IngressClass
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.attachments import Attachment, broken_listeners
from kubectl_probedoctor.state.provisioning import (
    TIME_TO_ANSWER,
    TIME_TO_GET_AN_ADDRESS,
    age_of,
    denied,
    own_events,
    quote_condition,
)
from kubectl_probedoctor.state.runs import quote

# Reasons of the AWS, GCE and NGINX controllers. Others, such as cert-manager, warn about Ingresses that are served.
_FAILURE = regex(r"^Failed|^Sync$|^Translate$|^Rejected$")
# What a Gateway says while its address or its proxy is on the way.
_UNDER_WAY = ("Pending", "AddressNotAssigned", "NoResources", "NotReconciled")


def check_ingress(subject: IngressSubject) -> Answer:
    ingress, facts = subject.object, subject.facts
    if subject.controller_is_down or ingress.status.load_balancer is None:
        return None
    events = [each for each in own_events(ingress, facts) if "Certificate" not in each.reason]
    age = age_of(ingress, facts)
    addresses = listed(ingress.status.addresses)
    standing = f"it has the address {addresses}" if addresses else f"it has no address after {format_duration(age)}"
    bare = Evidence(standing, f"status of {ingress.ref}")
    complaints = [each for each in events if each.type == "Warning" and _FAILURE.search(each.reason)]
    answer = None
    if complaints and complaints[-1].last_seen >= events[-1].last_seen:
        quoted = quote(complaints[-1])
        answer = _unserved(subject, "its controller cannot set it up", "fix what the controller names", quoted, bare)
    elif (name := ingress.spec.ingress_class_name) and facts.is_absent(Ref(IngressClass.kind, "", name)):
        answer = _absent(subject, Ref(IngressClass.kind, "", name), "ingressClassName", bare)
    if answer and addresses:
        check = Check("send it a request: an address can be left over from an earlier spec")
        return replace(answer, confidence="possible", check=check)
    is_taken = bool(addresses or events)
    return answer or (None if is_taken else _unclaimed(subject, bare))


def _unclaimed(subject: IngressSubject, bare: Evidence) -> Supported | None:
    ingress, facts = subject.object, subject.facts
    age = age_of(ingress, facts)
    if not facts.knows(Listing(IngressClass.kind)):
        return None
    classes = listed(each.name for each in facts.seen(IngressClass))
    if subject.ingress_class is None and not ingress.class_name and age > TIME_TO_ANSWER:
        none = Evidence(f"no IngressClass is the default; the cluster has {classes or 'none'}", "ingressclasses")
        remedy = f"set ingressClassName to one of: {classes}" if classes else "install an ingress controller"
        return _unserved(subject, "it names no class", remedy, none, bare)
    if age < TIME_TO_GET_AN_ADDRESS:
        return None
    served = [each for each in facts.select(Ingress, ingress.namespace) if each.status.addresses]
    if peers := [each.ref for each in served if each.class_name == ingress.class_name]:
        return _silent(subject, bare, Evidence(f"{listed(peers)}, of the same class, got an address", "ingresses"))
    if subject.ingress_class is None and classes:
        named = f"its annotation names the class {ingress.class_name}; the cluster has {classes}"
        return _silent(subject, Evidence(named, "ingressclasses"), bare)
    return None


def check_route(subject: GatewayRouteSubject) -> Answer:
    if not subject.attachments:
        none = Evidence("it has no parentRefs", f"spec of {subject.ref}")
        return _unserved(subject, "it names no Gateway", "add its Gateway to parentRefs", none)
    return next(filter(None, (_unattached(subject, each) for each in subject.attachments)), None)


def check_gateway(subject: GatewaySubject) -> Answer:
    gateway, facts = subject.object, subject.facts
    of_class = Ref(GatewayClass.kind, "", gateway.spec.gateway_class_name)
    if not gateway.status.holds("Programmed") and facts.is_absent(of_class):
        return _absent(subject, of_class, "gatewayClassName")
    stated = denied(gateway, gateway.status, "Accepted", "Programmed")
    is_new = age_of(gateway, facts) < TIME_TO_GET_AN_ADDRESS
    for name, fault in broken_listeners(gateway).items():
        if fault.reason not in _UNDER_WAY:
            listeners = (each for each in gateway.spec.listeners if each.name == name)
            secrets = listed(secret.name for each in listeners for secret in each.tls.certificate_refs)
            uses = Evidence(f"its certificate comes from Secret {secrets}", "spec") if secrets else None
            return Supported(
                f"listener `{name}` of {gateway.ref} does not work: {fault.reason}",
                "confirmed",
                (link("its controller does not serve the listener", quote_condition(gateway, fault), uses),),
                (Remedy(f"fix what the controller names in listener `{name}`"),),
            )
    if subject.proxy_outages or (stated and stated.reason in _UNDER_WAY and is_new):
        return None
    if stated:
        return _turned_away(subject, stated)
    if (
        gateway.status.holds("Accepted")
        or gateway.status.holds("Programmed")
        or age_of(gateway, facts) < TIME_TO_ANSWER
    ):
        return None
    owning = facts.get(GatewayClass, "", of_class.name)
    waits = Evidence(f"no controller has accepted it; its class is {of_class.name}", f"status of {gateway.ref}")
    return _silent(subject, waits, caused_by=(Edge(owning),) if owning else ())


def check_class(subject: GatewayClassSubject) -> Answer:
    found = subject.object
    if stated := denied(found, found.status, "Accepted"):
        return _turned_away(subject, stated)
    if found.status.holds("Accepted") or age_of(found, subject.facts) < TIME_TO_ANSWER:
        return None
    waits = Evidence(f"its controller, {found.spec.controller_name}, has not accepted it", f"status of {found.ref}")
    return _silent(subject, waits)


def _unattached(subject: GatewayRouteSubject, attachment: Attachment) -> Supported | None:
    route, parent, accepted = subject.object, attachment.ref, attachment.accepted
    if parent and subject.facts.is_absent(parent):
        return _absent(subject, parent, "parentRefs")
    if accepted and accepted.holds:
        return None
    stated = quote_condition(route, accepted) if accepted and accepted.status == "False" else None
    if objection := next(objections(attachment), None):
        return Supported(
            f"{parent} does not accept {route.ref}: {objection.reason}",
            "confirmed" if stated else "likely",
            (link("no listener takes the route", objection.evidence, stated),),
            (objection.remedy,),
        )
    if subject.gateway_outage(attachment):
        return None
    if accepted and stated:
        return _turned_away(subject, accepted, str(parent or attachment.parent.name))
    if parent is None or attachment.status.conditions or age_of(route, subject.facts) < TIME_TO_ANSWER:
        return None
    return _silent(
        subject, Evidence(f"its status has no word from {parent} in {parent.namespace}", f"status of {route.ref}")
    )


def _absent(subject: AnySubject, ref: Ref, field: str, *more: Evidence) -> Supported:
    others = listed(each.name for each in subject.facts.select(shape_of(ref.kind), ref.namespace or None))
    place = f"namespace {ref.namespace}" if ref.namespace else "the cluster"
    evidence = Evidence(f"{place} has no {ref.kind.name} named {ref.name}; it has {others or 'none'}", ref.kind.plural)
    return _unserved(subject, f"{ref} does not exist", f"correct {field}, or create {ref}", evidence, *more)


def _unserved(subject: AnySubject, reason: str, remedy: str, *evidence: Evidence) -> Supported:
    headline = f"{subject.ref} is not set up: {reason}"
    return Supported(headline, "likely", (link("no controller serves its present spec", *evidence),), (Remedy(remedy),))


def _turned_away(subject: AnySubject, stated: Condition, by: str = "its controller") -> Supported:
    return Supported(
        f"{subject.ref} is not {stated.type.lower()} by {by}: {stated.reason}",
        "confirmed",
        (link("no request passes through it", quote_condition(subject.object, stated)),),
        (Remedy("fix what the controller's message names"),),
    )


def _silent(subject: AnySubject, *evidence: Evidence, caused_by: tuple[Edge, ...] = ()) -> Supported:
    return Supported(
        f"no controller has taken {subject.ref}",
        "possible",
        (link("nothing shows that it is served", *evidence),),
        (Remedy("restore its controller, or name a class that a running controller serves"),),
        Check("see whether its controller runs, and what its log says of it"),
        caused_by=caused_by,
    )


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (
        on(IngressSubject, check_ingress),
        on(GatewayRouteSubject, check_route),
        on(GatewaySubject, check_gateway),
        on(GatewayClassSubject, check_class),
    ),
)
