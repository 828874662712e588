"""Where a container's request or limit comes from, when it is not simply the one in its workload's template."""

import re
from collections.abc import Iterator

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.kube.objects.limit_range import LimitRange
from kubectl_probedoctor.kube.quantities import format_amount, parse_quantity
from kubectl_probedoctor.kube.resources import limit
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState

# kubernetes/autoscaler: vertical-pod-autoscaler/pkg/admission-controller/resource/pod/patch/resource_updates.go
_VPA_UPDATES = regex(r"Pod resources updated by (\S+): (.*)")


def autoscaler_that_sets(container: ContainerState, setting: str) -> str:
    """The name of the VerticalPodAutoscaler that rewrote a setting such as `memory limit`."""
    updates, containers = (
        _VPA_UPDATES.match(container.pod.metadata.annotations.vpa_updates),
        container.pod.spec.containers,
    )
    if updates is None or container.spec not in containers:
        return ""
    ours = f"container {containers.index(container.spec)}: "
    return updates[1] if any(each.startswith(ours) and setting in each for each in updates[2].split("; ")) else ""


def limit_origin(container: ContainerState, resource: str) -> Evidence | None:
    """None for a limit that stands in the template, where the reader will look for it."""
    allowed, own = container.limit_in_force(resource), limit(container.resources, resource)
    is_set = f"its {resource} limit of {format_amount(resource, allowed)}"
    if not own:
        return (
            Evidence(f"{is_set} is the pod-level limit, which all its containers share", "pod spec")
            if allowed
            else None
        )
    if autoscaler := autoscaler_that_sets(container, f"{resource} limit"):
        return Evidence(f"{is_set} was set by the VerticalPodAutoscaler `{autoscaler}`", "pod annotations")
    if own != (wanted := limit(container.spec.resources, resource)):
        pending = container.pod.status.condition("PodResizePending")
        why = f': {pending.reason}, "{pending.message}"' if pending else ""
        return Evidence(f"a resize to {format_amount(resource, wanted)} has not been applied{why}", "pod status")
    if _is_a_default(container, resource):
        names = listed(f"`{each.name}`" for each in _ranges_with_default(container, resource))
        return Evidence(f"{is_set} is the default of the namespace's LimitRange {names}".strip(), "pod annotations")
    template = container.in_template
    if template and own != (written := limit(template.resources, resource)):
        has = format_amount(resource, written) if written else "none"
        return Evidence(f"{is_set} was set on the pod alone, by a resize or a webhook; the template has {has}", "specs")
    return None


def _is_a_default(container: ContainerState, resource: str) -> bool:
    """Kubernetes writes the annotation in plugin/pkg/admission/limitranger/admission.go."""
    defaults = filter(None, container.pod.metadata.annotations.limit_ranger.split("; "))
    return any(
        re.search(rf"\b{resource}\b.* limit for (init )?container {re.escape(container.name)}$", each)
        for each in defaults
    )


def _ranges_with_default(container: ContainerState, resource: str) -> Iterator[LimitRange]:
    for limit_range in container.pod_state.facts.select(LimitRange, container.pod.namespace):
        defaults = (parse_quantity(item.default.get(resource)) for item in limit_range.spec.limits)
        if limit(container.resources, resource) in defaults:
            yield limit_range
