"""The Service has no endpoints because its workload is scaled to zero.

## Evidence
The selector matches the pod template of a workload that wants no replicas. This may be on purpose, so `scan` raises
it only where a route, a webhook or a failing client needs the Service.

## Remedy
Scale the workload up, or fix the autoscaler that should have.
"""

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.subjects.autoscaler import AutoscalerSubject
from kubectl_probedoctor.kube.objects.workload import DaemonSet, ReplicaSet
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.service import ServiceState


def check_service(state: ServiceState) -> Answer:
    workloads = [] if state.live_pods else state.workloads
    if not workloads or any(each.wanted_pods for each in workloads):
        return None
    workload = workloads[0]
    ref = state.cluster.workload_above(workload).ref if isinstance(workload, ReplicaSet) else workload.ref
    scale = state.cluster.facts.origin.kubectl("scale", ref, "--replicas=1", namespace=workload.namespace)
    is_daemon = isinstance(workload, DaemonSet)
    remedy = (
        Remedy("make its nodeSelector match a node")
        if is_daemon
        else Remedy("scale it up, if it is not off on purpose", commands=(scale,), stops_harm=True)
    )
    return Supported(
        f"{ref} is scaled to zero",
        "confirmed",
        (
            link(
                "the workload behind the Service wants no pods",
                Evidence(f"{workload.ref} wants 0 replicas, and its template has {state.selector}", "spec"),
            ),
        ),
        (remedy,),
        about=ref,
        may_be_intended=True,
    )


def check_autoscaler(subject: AutoscalerSubject) -> Answer:
    """Where an operator such as KEDA owns the autoscaler, that operator scales the workload from zero."""
    idle, target = subject.failed("ScalingActive"), subject.target
    if idle is None or idle.reason != "ScalingDisabled" or subject.object.controller:
        return None
    scale = subject.facts.origin.kubectl("scale", target, "--replicas=1", namespace=target.namespace)
    return Supported(
        f"{target} is scaled to zero, and {subject.ref} never scales up from there",
        "confirmed",
        (link("the autoscaler is switched off", subject.quoted(idle)),),
        (Remedy("scale it up, if it is not off on purpose", commands=(scale,), stops_harm=True),),
        about=target,
        may_be_intended=True,
    )


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (
        on(ServiceState, check_service),
        on(AutoscalerSubject, check_autoscaler),
    ),
    outranks=("load-balancer-unprovisioned",),
)
