"""Every check by its id, in the order in which their risks are listed."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from kubectl_probedoctor.lint.batch import Batch, Violation
from kubectl_probedoctor.lint.checks import (
    autoscaler_without_requests,
    best_effort,
    budget_allows_no_disruption,
    cpu_request_pile_up,
    egress_blocks_dns,
    heap_above_limit,
    liveness_shares_readiness,
    liveness_without_startup,
    port_used_twice,
    probe_port_undeclared,
    readiness_missing,
    request_above_limit,
    route_backend_absent,
    service_port_unmatched,
    service_selects_nothing,
    success_threshold_invalid,
    tiny_cpu_request,
)


class LintCheck(Struct, frozen=True):
    page: str
    """Markdown: a line that sums it up, then sections."""
    run: Callable[[Batch], Iterable[Violation]]


_MODULES = (
    cpu_request_pile_up,
    probe_port_undeclared,
    success_threshold_invalid,
    port_used_twice,
    request_above_limit,
    heap_above_limit,
    service_port_unmatched,
    service_selects_nothing,
    route_backend_absent,
    autoscaler_without_requests,
    budget_allows_no_disruption,
    egress_blocks_dns,
    liveness_without_startup,
    liveness_shares_readiness,
    readiness_missing,
    tiny_cpu_request,
    best_effort,
)
CHECKS = {
    module.__name__.rpartition(".")[2].replace("_", "-"): LintCheck(module.__doc__ or "", module.check)
    for module in _MODULES
}
