"""The Service's selector matches no pod.

## Evidence
No pod in the namespace has all of the selector's labels, and no workload would make one. The pod or workload whose
labels come closest is shown. A label that pods get as they run, such as a leader's, is never called a slip: where
the pods that could get it are failing, their cause is the finding.

## Remedy
Correct the selector, which is safer than relabelling: a workload's own selector cannot be changed.
"""

import difflib

from kubectl_probedoctor.common.prose import count
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import ObjectChange
from kubectl_probedoctor.diagnosis.remedies.patches import offer
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.objects.service import Service
from kubectl_probedoctor.kube.selectors import selector_text
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.pod import PodState
from kubectl_probedoctor.state.pod_ports import SIDE_DOOR
from kubectl_probedoctor.state.service import ServiceState

# One wrong letter in four is a slip of the hand. `blue` and `green`, or `v1` and `v2`, fall below it.
_ALIKE = 0.75


def check_service(state: ServiceState) -> Answer:
    service = state.service
    if state.pods or state.workloads:
        return Refuted(
            f"the selector matches {count(len(state.pods), 'pod') if state.pods else state.workloads[0].ref}"
        )
    if not service.has_selector or not state.pods_are_known:
        return None
    if state.unheld_role_label:
        candidates = map(state.cluster.of, state.pods_without_role_label)
        return None if any(map(_is_unfit_for_a_role, candidates)) else _vacancy(state)
    near = _nearest(state)
    none = Evidence(f"no pod in {service.namespace} has {state.selector}", "pods")
    headline = f"the selector of {service.ref} matches no pod"
    # Monitoring stacks ship such Services for parts that many clusters do not run as pods.
    is_side_door = service.is_headless or bool(SIDE_DOOR.search(service.name))
    if near is None:
        remedy = Remedy("deploy the pods that it is meant for, or correct the selector")
        check = Check("see whether its workload is meant to be in this namespace")
        return Supported(
            headline, "possible", (link("it selects nothing", none),), (remedy,), check, may_be_intended=is_side_door
        )
    _, ref, labels = near
    wrong = {key: value for key, value in service.spec.selector.items() if labels.get(key) != value}
    right = {key: labels[key] for key in wrong if key in labels} or {
        key: value for key, value in labels.items() if value in wrong.values()
    }
    has = Evidence(
        f"{ref} has {selector_text(right) or 'no such label'} where the selector wants {selector_text(wrong)}", "labels"
    )
    change = ObjectChange(
        service, "selector", {"spec": {"selector": dict.fromkeys(wrong) | right}}, has.text, guessed=near[0] < _ALIKE
    )
    summary = f"select {selector_text(right)} instead" if right else f"drop {selector_text(wrong)} from the selector"
    return Supported(
        headline,
        "likely",
        (link("the selector misses the pods' labels", has, none),),
        (offer(summary, change),),
        may_be_intended=near[0] < _ALIKE and (is_side_door or _is_served(state, labels)),
    )


def _is_served(state: ServiceState, labels: dict[str, str]) -> bool:
    """Another Service has these pods, so this one may wait for a canary or a standby."""
    services = state.cluster.facts.select(Service, state.service.namespace)
    return any(each.selects(labels) and not each.is_headless for each in services)


def _is_unfit_for_a_role(state: PodState) -> bool:
    """It is still starting, or has a failure of its own. One that is over explains no vacancy."""
    if state.pod.is_finished or state.cluster.is_healthy(state.pod):
        return False
    return not state.pod.is_ready or any(each.trouble and not each.is_over for each in state.containers)


def _vacancy(state: ServiceState) -> Supported:
    """No patch: without the label, the Service would send writes to replicas."""
    role = selector_text(state.unheld_role_label)
    others = Evidence(
        f"its other labels match {count(len(state.pods_without_role_label), 'pod')}; none has {role}", "labels"
    )
    return Supported(
        f"no pod holds {role}, which {state.service.ref} selects",
        "possible",
        (link("the label that pods get as they run is on none of them", others),),
        (Remedy(f"find out why no pod gets {role}, and keep it in the selector"),),
        Check("ask the operator, or the app itself, which pod it takes to have that role"),
        may_clear=True,
        may_be_intended=True,
    )


def _nearest(state: ServiceState) -> tuple[float, Ref, dict[str, str]] | None:
    namespace, cluster = state.service.namespace, state.cluster
    candidates = [*cluster.labelled_workloads.samples(namespace), *cluster.labelled_pods.samples(namespace)]
    scored = ((_likeness(state, each, labels), each.ref, labels) for each, labels in candidates)
    return max((each for each in scored if each[0] > 0), key=lambda each: each[0], default=None)


def _likeness(state: ServiceState, candidate: KubeObject, labels: dict[str, str]) -> float:
    """1 for a slip of the hand, less for a label that may differ on purpose, and 0 for no near miss."""
    selector = state.service.spec.selector
    wrong = [(key, value) for key, value in selector.items() if labels.get(key) != value]
    is_namesake = candidate.name == state.service.name and any(
        key in labels or value in labels.values() for key, value in wrong
    )
    if len(wrong) > 1:
        return _ALIKE if is_namesake else 0
    key, value = wrong[0]
    if key in labels:
        alike = difflib.SequenceMatcher(None, value.lower(), labels[key].lower()).ratio()
    else:
        alike = _ALIKE if value in labels.values() else 0
    if is_namesake:
        return 1 + alike
    return alike if alike >= _ALIKE else _ALIKE / 2 if len(selector) > 1 else 0


CAUSE = Cause(
    __name__, Tier.STATED_BY_CLUSTER, (on(ServiceState, check_service),), outranks=("load-balancer-unprovisioned",)
)
