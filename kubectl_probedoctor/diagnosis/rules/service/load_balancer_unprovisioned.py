"""The Service's load balancer cannot be created, or cannot be updated.

## Evidence
The controller's latest warning says why. With no warning after five minutes, no controller may have taken the Service:
the cluster has none, or none for its `loadBalancerClass`. Calls from inside the cluster still work, so this is never
the cause of a pod's failure.

## Remedy
Mend what the controller names, such as subnets, a quota or an address pool. Or install a controller.
"""

from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.provisioning import TIME_TO_ANSWER, TIME_TO_GET_AN_ADDRESS, own_events, quote_condition
from kubectl_probedoctor.state.runs import quote
from kubectl_probedoctor.state.service import ServiceState

# kubernetes/cloud-provider controllers/service, aws-load-balancer-controller pkg/k8s/events.go,
# metallb controller/service.go
_FAILURES = (
    "SyncLoadBalancerFailed",
    "CreatingLoadBalancerFailed",
    "UpdateLoadBalancerFailed",
    "FailedBuildModel",
    "FailedDeployModel",
    "AllocationFailed",
)


def check_service(state: ServiceState) -> Answer:
    service = state.service
    if not service.awaits_load_balancer:
        return _not_updated(state) if service.spec.type == "LoadBalancer" and service.status.addresses else None
    events = own_events(service, state.cluster.facts)
    pending = Evidence(f"it has no external address after {format_duration(state.age)}", f"status of {service.ref}")
    failures = [quote(each) for each in events if each.reason in _FAILURES]
    if not failures and state.age < TIME_TO_GET_AN_ADDRESS:
        return None
    complaints = failures or [
        *(quote_condition(service, each) for each in service.status.conditions if each.status == "False"),
        *(quote(each) for each in events if each.type == "Warning"),
    ]
    if complaints:
        return Supported(
            f"the load balancer of {service.ref} cannot be created",
            "confirmed" if failures else "likely",
            (link("its controller fails, so nothing outside the cluster can reach it", complaints[-1], pending),),
            (Remedy("fix what the controller's message names; it tries again by itself"),),
        )
    named = service.spec.load_balancer_class
    controller = f"controller for loadBalancerClass {named}" if named else "load balancer controller"
    return Supported(
        f"{service.ref} has not been given a load balancer",
        "possible",
        (link("nothing outside the cluster can reach it", pending, *map(quote, events[-1:])),),
        (Remedy(f"install or restore the {controller}, or use another type of Service"),),
        Check(f"see whether the cluster runs a {controller}, and read its log"),
    )


def _not_updated(state: ServiceState) -> Answer:
    """It keeps its address while new ports, nodes or certificates fail to reach the load balancer."""
    facts, service = state.cluster.facts, state.service
    # Each retry begins with "Ensuring".
    last = next((each for each in reversed(own_events(service, facts)) if "Ensuring" not in each.reason), None)
    if (
        last is None
        or last.reason not in _FAILURES
        or (last.last_seen - last.first_seen).total_seconds() < TIME_TO_ANSWER
    ):
        return None
    return Supported(
        f"the load balancer of {service.ref} cannot be updated",
        "likely",
        (link("its controller keeps failing, so the load balancer may have old ports or targets", quote(last)),),
        (Remedy("fix what the controller's message names; it tries again by itself"),),
        Check(f"send a request to {service.status.addresses[0]}: what was set up earlier may still work"),
    )


CAUSE = Cause(__name__, Tier.STATED_BY_CLUSTER, (on(ServiceState, check_service),), blames=Blame.CLUSTER)
