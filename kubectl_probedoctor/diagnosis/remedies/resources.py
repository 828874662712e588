"""Every patch of a request or a limit is made here, and is first checked against all else that binds the container."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from kubectl_probedoctor.common.lazy import cached_property
from kubectl_probedoctor.diagnosis.engine.answers import Remedy
from kubectl_probedoctor.diagnosis.remedies.patches import change_container
from kubectl_probedoctor.kube.objects.base import Quantity
from kubectl_probedoctor.kube.objects.limit_range import LimitRange
from kubectl_probedoctor.kube.objects.pod import Container, PodSpec, Resources
from kubectl_probedoctor.kube.objects.quota import ResourceQuota
from kubectl_probedoctor.kube.objects.workload import Deployment
from kubectl_probedoctor.kube.quantities import MEBIBYTE, format_amount, format_memory, parse_quantity
from kubectl_probedoctor.kube.resources import heap_flag, limit, pod_request, request
from kubectl_probedoctor.report.contract import Link
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.memory_past import MemoryNeed
from kubectl_probedoctor.state.sizing import autoscaler_that_sets

# A limit below this leaves most runtimes no room to start.
_SMALLEST_MEMORY_LIMIT = 128 * MEBIBYTE
# A runtime needs about half as much again beside its heap: stacks, code and buffers.
_LIMIT_PER_HEAP = 1.5


class Resize(Struct, frozen=True, dict=True):
    """A higher request, limit or both, in cores or bytes. 0 leaves that one as it is."""

    container: ContainerState
    resource: str
    basis: str
    guessed: bool
    request: float = 0
    limit: float = 0

    def written(self, amount: float) -> str:
        return format_amount(self.resource, amount)

    @cached_property
    def amounts(self) -> dict[str, dict[str, Quantity]]:
        """A limit may not be below the request, so it goes up with it."""
        is_overtaken = 0 < limit(self.container.spec.resources, self.resource) < self.request
        amounts = {"limits": self.limit or (self.request if is_overtaken else 0), "requests": self.request}
        return {section: {self.resource: self.written(amount)} for section, amount in amounts.items() if amount}

    @cached_property
    def before(self) -> Resources:
        return (self.container.in_template or self.container.spec).resources

    @cached_property
    def after(self) -> Resources:
        requests, limits = self.amounts.get("requests", {}), self.amounts.get("limits", {})
        return Resources(self.before.requests | requests, self.before.limits | limits)

    @cached_property
    def pod_after(self) -> PodSpec:
        def resized(containers: tuple[Container, ...]) -> tuple[Container, ...]:
            ours = msgspec.structs.replace(self.container.spec, resources=self.after)
            return tuple(ours if each.name == ours.name else each for each in containers)

        spec = self.container.pod.spec
        return msgspec.structs.replace(
            spec, containers=resized(spec.containers), init_containers=resized(spec.init_containers)
        )


def offer_resize(summary: str, *resizes: Resize, breaks: tuple[Link, ...] | None = None) -> Remedy:
    """A resize that would be refused, overridden or harmful gets no patch, and the summary says what to do first."""
    checked = [(each, next((text for check in _CHECKS for text in check(each)), "")) for each in resizes]
    changes = tuple(
        change_container(each.container, each.resource, {"resources": each.amounts}, each.basis, guessed=each.guessed)
        for each, obstacle in checked
        if not obstacle
    )
    advice = next((f"; {obstacle}" for _, obstacle in checked if obstacle), "")
    return Remedy(summary + advice, changes, breaks=breaks)


def raise_memory_limit(
    container: ContainerState,
    breaks: tuple[Link, ...] | None = None,
    observed: MemoryNeed | None = None,
    new_heap: float = 0,
) -> Remedy:
    allowed, flag = container.limit_in_force("memory"), heap_flag(container.spec)
    heap = max(new_heap, flag[1] if flag else 0)
    raised = max(observed.limit if observed else 2 * allowed, _LIMIT_PER_HEAP * heap, _SMALLEST_MEMORY_LIMIT)
    # A request that equals the limit goes up with it, so that the QoS class stays.
    asked = raised if request(container.resources, "memory") == allowed else 0
    basis = "twice the limit, at least 128Mi, and above any heap flag; a killed container does not show what it needs"
    if observed and not asked and observed.request > request(container.resources, "memory"):
        asked = observed.request
    resize = Resize(container, "memory", observed.basis if observed else basis, not observed, asked, raised)
    return offer_resize(f"raise the memory limit to {format_memory(raised)}", resize, breaks=breaks)


def _autoscaler(resize: Resize) -> Iterator[str]:
    setting = f"{resize.resource} {'limit' if resize.limit else 'request'}"
    if name := autoscaler_that_sets(resize.container, setting):
        yield f"do it with minAllowed in the VerticalPodAutoscaler `{name}`, which overrides the template"


def _resize_in_place(resize: Resize) -> Iterator[str]:
    container, name = resize.container, resize.resource
    amount_of = limit if resize.limit else request
    in_force, wanted, written = (
        amount_of(each, name) for each in (container.resources, container.spec.resources, resize.before)
    )
    if wanted > in_force:
        yield f"a resize to {resize.written(wanted)} is already waiting, so make room for it on its node"
    elif written > in_force:
        yield f"the template already has {resize.written(written)}, so replace the pod, or find what lowered it"


def _pod_level(resize: Resize) -> Iterator[str]:
    name, pod_level = resize.resource, resize.container.pod.spec.resources
    if pod_level is None:
        return
    allowed, reserved = limit(pod_level, name), request(pod_level, name)
    if allowed and not limit(resize.container.resources, name):
        yield "do it in the pod-level `spec.resources`, since the container has no limit of its own"
    elif 0 < allowed < limit(resize.after, name):
        yield f"raise the pod-level limit of {resize.written(allowed)} too, since it caps every container"
    elif 0 < reserved < pod_request(msgspec.structs.replace(resize.pod_after, resources=None, overhead={}), name):
        yield f"raise the pod-level request of {resize.written(reserved)} too, since it covers all containers"


def _node_size(resize: Resize) -> Iterator[str]:
    state, name = resize.container.pod_state, resize.resource
    # A CPU limit above the node's size does no harm. A memory limit there makes the whole node run out first.
    needed = max(pod_request(resize.pod_after, name), resize.limit if name == "memory" else 0)
    # Its own node is enough to show that it fits, and spares a list of all nodes.
    if 0 < state.node.allocatable(name) < needed and 0 < (largest := state.cluster.largest_allocatable(name)) < needed:
        yield f"first add a larger node, since the largest has only {resize.written(largest)}"


def _limit_ranges(resize: Resize) -> Iterator[str]:
    name, spec = resize.resource, resize.pod_after
    for limit_range in resize.container.pod_state.facts.select(LimitRange, resize.container.pod.namespace):
        for item in limit_range.spec.limits:
            bound = (
                [resize.after]
                if item.type == "Container"
                else [each.resources for each in spec.containers + spec.sidecars]
            )
            allowed, asked = (sum(amount_of(each, name) for each in bound) for amount_of in (limit, request))
            most, ratio = parse_quantity(item.max.get(name)), parse_quantity(item.max_limit_request_ratio.get(name))
            if most and max(allowed, asked) > most:
                yield f"first raise the maximum of {resize.written(most)} in {limit_range.ref}, or the pod is refused"
            if ratio and allowed > ratio * asked:
                yield f"raise the request too, since {limit_range.ref} caps the limit at {ratio:g} times the request"


def _quotas(resize: Resize) -> Iterator[str]:
    state, name = resize.container.pod_state, resize.resource
    running = resize.pod_after.containers + resize.pod_after.sidecars
    for key, amount_of in ((name, request), (f"requests.{name}", request), (f"limits.{name}", limit)):
        added = amount_of(resize.after, name) - amount_of(resize.container.spec.resources, name)
        needed = added * max(len(state.workload.live_pods), 1)
        if added > 0 and state.workload.ref.kind == Deployment.kind:
            # Its first new pod is made while all the old ones still count.
            needed = max(needed, sum(amount_of(each.resources, name) for each in running))
        for quota in state.facts.select(ResourceQuota, state.pod.namespace) if needed > 0 else ():
            hard, used = parse_quantity(quota.spec.hard.get(key)), parse_quantity(quota.status.used.get(key)) or 0
            if hard is not None and used + needed > hard:
                yield f"first raise `{key}` in {quota.ref}, which has only {resize.written(max(hard - used, 0))} left"


_CHECKS = (_autoscaler, _resize_in_place, _pod_level, _node_size, _limit_ranges, _quotas)
