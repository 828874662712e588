"""The autoscaler cannot measure its workload, so it neither adds pods nor removes them.

## Evidence
`ScalingActive` is False, and its message says why: a container has no request, the metrics API is not installed or is
down, the metric is unknown, or two autoscalers select the same pods. Warnings from its first minutes stay on a healthy
one too. Where only one of several metrics is lost, the condition can stay True, and its place in the status is empty.

## Remedy
Give every container a request, injected ones too; or install or restore the server of the metrics API that it names.
"""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.common.times import seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Edge, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.subjects.autoscaler import AutoscalerSubject
from kubectl_probedoctor.facts.needs import Listing
from kubectl_probedoctor.kube.objects.api_service import APIService
from kubectl_probedoctor.kube.objects.base import Condition
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.owners import direct_owner

# kubernetes/kubernetes pkg/controller/podautoscaler: replica_calculator.go, metrics/client.go and horizontal.go.
_NO_REQUEST = regex(r"missing (?:pod-level )?request for (\w+)(?: in container (\S+))?")
_NO_CONTAINER = regex(r"container (\S+) not present in metrics|failed to get container metrics")
_NO_API = regex(r"could not find the requested resource|no known available metric versions|no custom metrics API")
_API_DOWN = "currently unable to handle the request"
_NO_SAMPLES = regex(r"did not receive metrics|no metrics returned|no pods returned|could not find the metric")
_GROUPS = {"Resource": "metrics.k8s.io", "ContainerResource": "metrics.k8s.io", "External": "external.metrics.k8s.io"}
# A new pod is measured only after it is Ready and has been sampled twice.
_TIME_TO_SAMPLE = 180


def check_autoscaler(subject: AutoscalerSubject) -> Answer:
    failed = subject.failed("ScalingActive") or _partial_failure(subject)
    if failed is None or failed.reason == "ScalingDisabled":
        return None
    if missing := _NO_REQUEST.search(failed.message):
        return _no_request(subject, failed, missing[1], missing[2] or "")
    if failed.reason == "AmbiguousSelector":
        return _blind(subject, failed, "another autoscaler selects the same pods", "keep one autoscaler for these pods")
    if _NO_CONTAINER.search(failed.message):
        return _blind(subject, failed, "the container that it names is not measured", "correct the container's name")
    sort = failed.reason.removeprefix("FailedGet").removesuffix("Metric")
    group = _GROUPS.get(sort, "custom.metrics.k8s.io")
    suspects = subject.lost_metrics or subject.object.spec.metrics
    metrics = listed(f"`{each.name}`" for each in suspects if each.type == sort) or "its metric"
    server = "metrics-server" if group == "metrics.k8s.io" else "the metrics adapter"
    apis = [each for each in subject.facts.select(APIService) if each.spec.group == group]
    is_unregistered = not apis and subject.facts.knows(Listing(APIService.kind))
    if _NO_API.search(failed.message) and (is_unregistered or (group == "metrics.k8s.io" and not apis)):
        return _blind(subject, failed, f"the cluster does not serve {group}", f"install {server}", group_key=group)
    owner = direct_owner(subject.object)
    onward = tuple(map(Edge, filter(None, (*apis, owner and subject.facts.find(owner)))))
    if _API_DOWN in failed.message:
        return _blind(subject, failed, f"{group} does not answer", f"restore {server}", onward, group_key=group)
    is_new = (seconds_between(failed.last_transition_time, subject.facts.now) or _TIME_TO_SAMPLE) < _TIME_TO_SAMPLE
    # Waiting brings a first sample, but no API or metric that is not there.
    if is_new and not _NO_API.search(failed.message):
        return None
    if not (_NO_SAMPLES.search(failed.message) or _NO_API.search(failed.message)):
        check = Check(f"read the log of {server}, which has the whole error")
        return _blind(subject, failed, f"reading {metrics} fails", f"correct the metric, or {server}", onward, check)
    if group == "metrics.k8s.io":
        check = Check(
            f"see whether {server} measures the pods",
            subject.facts.origin.kubectl("top", "pods", namespace=subject.ref.namespace),
        )
        remedy = f"make the pods Ready, or let {server} reach their kubelets"
        return _blind(subject, failed, "no pod is measured", remedy, (*onward, *subject.members()), check)
    remedy = f"correct the name of {metrics}, or have {server} serve it"
    return _blind(subject, failed, f"{group} has no value for {metrics}", remedy, onward)


def _partial_failure(subject: AutoscalerSubject) -> Condition | None:
    """While its other metrics ask for no fewer pods, the condition stays True, and only an event has the error."""
    lost, found = subject.lost_metrics, subject.object
    if not lost or not found.status.holds("ScalingActive"):
        return None
    reason = f"FailedGet{lost[0].type}Metric"
    errors = [each for each in subject.facts.events_about(subject.ref) if each.reason == reason]
    return Condition(
        type="ScalingActive",
        status="False",
        reason=reason,
        message=errors[-1].text if errors else f"currentMetrics has no value for {lost[0].name}",
        last_transition_time=min((each.first_seen for each in errors), default=found.metadata.creation_timestamp),
    )


def _no_request(subject: AutoscalerSubject, failed: Condition, resource: str, container: str) -> Supported:
    workload = subject.cluster.workload(subject.target).object
    spec = workload.template.spec if workload else None
    own = (*spec.containers, *spec.sidecars) if spec else ()
    whom = f"`{container}`" if container else "a container"
    if container and own and all(each.name != container for each in own):
        remedy = f"have the injector of {whom} give it a {resource} request, or scale on a ContainerResource metric"
    else:
        lacking = listed(f"`{each.name}`" for each in own if resource not in each.resources.requests)
        remedy = f"give {lacking or whom} a {resource} request in {subject.target}"
    return _blind(subject, failed, f"{whom} has no {resource} request", remedy)


def _blind(
    subject: AutoscalerSubject,
    failed: Condition,
    why: str,
    remedy: str,
    caused_by: tuple[Edge, ...] = (),
    check: Check | None = None,
    group_key: str = "",
) -> Supported:
    status = subject.object.status
    lost = listed(f"`{each.name}`" for each in subject.lost_metrics) if status.holds("ScalingActive") else ""
    effect = "can grow by its other metrics, but never shrinks" if lost else f"stays at {status.current_replicas}"
    stuck = Evidence(f"{subject.target} {effect}", f"status of {subject.ref}")
    return Supported(
        f"{subject.ref} {f'cannot read {lost}' if lost else 'has no metrics'}: {why}",
        "likely" if check else "confirmed",
        (link("the autoscaler cannot work out how many pods are needed", subject.quoted(failed), stuck),),
        (Remedy(remedy, about=subject.target if str(subject.target) in remedy else None),),
        check,
        group_key=group_key,
        caused_by=caused_by,
    )


CAUSE = Cause(__name__, Tier.STATED_BY_CLUSTER, (on(AutoscalerSubject, check_autoscaler),), blames=Blame.CLUSTER)
