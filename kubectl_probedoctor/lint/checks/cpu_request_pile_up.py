"""Many workloads lower their CPU request at once, and their boots have little time to spare.

## Why it matters
They all roll out together, and the scheduler, which sees only requests, packs the new pods on the emptiest node. There
they starve each other, liveness kills them before they listen, and the restarts renew the contention.

## When it fires
Only against a cluster or a snapshot. Three or more workloads have a lower CPU request than is deployed, and would be
killed if their observed boot slowed down by the factor by which the request falls, or by three if that is less.

## Remedy
Add startup probes first, then lower the requests a few workloads at a time. Keep the request at what the boot needs.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.kube.resources import pod_request
from kubectl_probedoctor.lint.batch import Batch, Violation
from kubectl_probedoctor.lint.deployed import CROWDED_SLOWDOWN, Deployed
from kubectl_probedoctor.lint.templates import Template, boot_budget

_MANY = 3


class _Cut(Struct, frozen=True):
    template: Template
    old_cores: float
    new_cores: float
    boot: float
    budget: int


def check(batch: Batch) -> Iterator[Violation]:
    cuts = [cut for template in batch.templates if (cut := _risky_cut(template, batch.deployed))]
    if len(cuts) < _MANY:
        return
    first = cuts[0].template
    yield Violation(
        "warning",
        first.manifest,
        (*first.path, "containers", 0, "resources", "requests", "cpu"),
        f"{len(cuts)} workloads lower their CPU request at once, from {_span(cut.old_cores * 1000 for cut in cuts)}m "
        f"to {_span(cut.new_cores * 1000 for cut in cuts)}m, and may pile up on one node: "
        f"they were Ready after {_span(cut.boot for cut in cuts)}s with the old request, "
        f"and are killed after {_span(cut.budget for cut in cuts)}s "
        f"({listed(cut.template.owner.name for cut in cuts)})",
        "give each a startupProbe with time to spare first, then lower the requests in waves of a few workloads",
    )


def _risky_cut(template: Template, deployed: Deployed) -> _Cut | None:
    current = deployed.workload(template)
    if current is None:
        return None
    old, new = pod_request(current.template.spec, "cpu"), pod_request(template.spec, "cpu")
    budgets = [window.earliest for each, _ in template.running if (window := boot_budget(each, template.spec))]
    if new >= old or not budgets or (boot := deployed.boot(template)) is None:
        return None
    slowdown = min(old / new, CROWDED_SLOWDOWN) if new else CROWDED_SLOWDOWN
    # The pod's boot is that of its slowest container, which is taken to be the one that is allowed the longest.
    return _Cut(template, old, new, boot, max(budgets)) if boot * slowdown >= max(budgets) else None


def _span(figures: Iterable[float]) -> str:
    rounded = sorted(round(figure) for figure in figures)
    return str(rounded[0]) if rounded[0] == rounded[-1] else f"{rounded[0]}–{rounded[-1]}"
