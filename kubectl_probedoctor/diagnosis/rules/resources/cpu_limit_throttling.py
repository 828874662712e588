"""The container's own CPU limit makes it too slow for its probes.

## Evidence
Usage that sits at the limit, with failures that slowness explains: a boot that is killed, or timeouts. The API has no
throttling figure, so this needs metrics-server or the kubelet's summary, and they know only this moment. With
`--prometheus` it is the share of its periods in which the container was throttled, while the probe was failing.

## Remedy
Raise or remove the CPU limit. A limit throttles even on an idle node.
"""

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.resources import Resize, offer_resize
from kubectl_probedoctor.diagnosis.rules._symptoms import FAILING_PROBE
from kubectl_probedoctor.kube.quantities import format_cpu
from kubectl_probedoctor.kube.resources import request
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.cpu_past import CpuAtFailure, cpu_at_failure
from kubectl_probedoctor.state.curves import graph
from kubectl_probedoctor.state.probe_failures import ProbeOutcome
from kubectl_probedoctor.state.sizing import limit_origin

# Usage is an average over some seconds, and even a throttled app waits for I/O, so it stays under the limit.
_AT_THE_LIMIT = 0.85
# Bursts throttle a healthy app in up to a quarter of its periods. From twice that, it waits more often than it runs.
_OFTEN, _MOSTLY = 0.25, 0.5
_SLOWNESS = (None, ProbeOutcome.REFUSED, ProbeOutcome.TIMEOUT)


def check_container(container: ContainerState) -> Answer:
    failing_probe, use, allowed = container.failing_probe, container.use, container.limit_in_force("cpu")
    if failing_probe is None or failing_probe.outcome not in _SLOWNESS or not container.is_overdue:
        return None
    if not allowed:
        return None if container.is_over else Refuted("it has no CPU limit")
    past = cpu_at_failure(container)
    if past:
        evidence, is_throttled = _at_the_failure(container, past, allowed)
    elif use and use.millicores and container.age is not None and not container.is_over:
        evidence = Evidence(f"it uses {use.millicores:.0f}m of its {format_cpu(allowed)} limit", "usage")
        is_throttled = use.millicores / 1000 >= _AT_THE_LIMIT * allowed
    else:
        return None
    if not is_throttled:
        # A sample that mostly covers the time before the failure rules nothing out.
        return Refuted(evidence.text) if past is None or past.is_sharp else None
    if failing_probe.outcome is ProbeOutcome.REFUSED and container.listened_in_time(failing_probe):
        return None
    is_sure = failing_probe.is_on_record and not (past and failing_probe.passed and _was_always_so(past))
    raised = max(4 * allowed, 0.5)
    basis = "four times the limit, and at least 500m; a throttled container does not show what it needs"
    # The request stays, since without one the API server would raise it to the new limit.
    kept = request(container.resources, "cpu")
    resize = Resize(container, "cpu", basis, guessed=True, request=kept, limit=raised)
    return Supported(
        f"{container.title} is throttled at its CPU limit of {format_cpu(allowed)}",
        "likely" if is_sure else "possible",
        (
            link(
                "it wants more CPU than its limit allows",
                evidence,
                limit_origin(container, "cpu"),
                inferred=past is None or past.throttled is None,
            ),
        ),
        (offer_resize(f"raise the CPU limit to {format_cpu(raised)}", resize),),
        None if is_sure else Check("raise the limit once: the failures end if it is the cause"),
        may_clear=container.is_not_yet_a_loop,
    )


def _at_the_failure(container: ContainerState, past: CpuAtFailure, allowed: float) -> tuple[Evidence, bool]:
    kills = [container.ended_at.timestamp()] if container.failed_exit and container.ended_at else []
    used = "" if past.cores is None else f"used {format_cpu(past.cores)} of its {format_cpu(allowed)} limit"
    is_at_the_limit = past.cores is not None and past.cores >= _AT_THE_LIMIT * allowed
    if past.throttled is None:
        usage = graph("CPU", "cores", past.usage, allowed, kills)
        return Evidence(f"while the probe failed, it {used}", "Prometheus", usage), is_at_the_limit
    text = f"while the probe failed, it was throttled in {past.throttled:.0%} of its CPU periods"
    text += f", and {used}" if used else ""
    shares = graph("throttled periods", "share", past.throttling, kills=kills)
    return Evidence(text, "Prometheus", shares), past.throttled >= (_OFTEN if is_at_the_limit else _MOSTLY)


def _was_always_so(past: CpuAtFailure) -> bool:
    """It passed its probe when it was throttled nearly as much."""
    return past.throttled is not None and (past.throttled_before or 0) >= 0.9 * past.throttled


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (on(ContainerState, check_container),),
    explains=FAILING_PROBE,
    compare_across_nodes=False,
    qos_matters=True,
)
