"""A probe kills a container that has not finished booting. The liveness and the startup probe do it alike."""

from kubectl_probedoctor.common.lazy import Later
from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.remedies.patches import STARTUP_PERIOD, attempts_for, offer, startup_probe_change
from kubectl_probedoctor.kube.probes import describe_timing
from kubectl_probedoctor.kube.quantities import format_cpu
from kubectl_probedoctor.report.contract import Evidence, Link
from kubectl_probedoctor.state.boots import observed_boot
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.cpu_past import cpu_at_failure
from kubectl_probedoctor.state.failing_probe import FailingProbe
from kubectl_probedoctor.state.probe_failures import ProbeOutcome
from kubectl_probedoctor.state.probe_past import counted_boot

_WHILE_BOOTING = (None, ProbeOutcome.REFUSED, ProbeOutcome.DROPPED, ProbeOutcome.UNHEALTHY)
# Enough for most JVMs on a busy node. A startup probe ends at its first success, so too much costs nothing.
_GUESSED_BUDGET = 300


def killed_while_booting(container: ContainerState, failing_probe: FailingProbe) -> Answer:
    if failing_probe.outcome not in _WHILE_BOOTING or failing_probe.was_redirected:
        return Refuted(f"the probe {failing_probe.outcome.value}") if failing_probe.outcome else None
    if container.failed_start:
        return Refuted(f"the app gave up starting; {container.failed_start.text}")
    answers = failing_probe.outcome is ProbeOutcome.UNHEALTHY
    if not answers and (early := container.listened_in_time(failing_probe)):
        return Refuted(f'the log says "{early.line.text.strip()}" well before the kill')
    if container.never_comes_up:
        return Refuted(f"it has failed {container.status.restart_count} times, and no run shows progress in starting")
    boot = _observed_boot(container, failing_probe)
    has_port = failing_probe.port is None or any(
        port.container_port == failing_probe.port for port in container.spec.ports
    )
    is_on_its_way = has_port and container.log is not None and not container.listening
    fits = (
        failing_probe.outcome is ProbeOutcome.REFUSED
        and failing_probe.kill is not None
        and failing_probe.kill.event is not None
    )
    unmeasured_limit = container.limit_in_force("cpu") if not (container.use and container.use.millicores) else 0
    may_be_throttled = 0 < unmeasured_limit < 1 and cpu_at_failure(container) is None
    check = Check(
        f"raise the probe's time limit once; if {failing_probe.target} still fails, slow start-up is not the cause"
    )
    if may_be_throttled:
        check = Check(
            f"diagnose again while it boots: usage at its {format_cpu(unmeasured_limit)} limit would mean throttling"
        )
    return Supported(
        f"the {failing_probe.kind} probe kills {container.title} before it has started",
        "likely" if fits and not may_be_throttled and (boot or is_on_its_way) else "possible",
        Later(lambda: [_kill_link(container, failing_probe, boot, inferred=not fits)], count=1),
        Later(lambda: [_more_time(container, failing_probe, boot)]),
        None if boot and not may_be_throttled else check,
        proof=_proof(container, failing_probe),
        group_key=f"{failing_probe.kind} {describe_timing(failing_probe.probe)}",
        cpu_starvation_fits=True,
        may_clear=container.is_not_yet_a_loop,
    )


def _kill_link(
    container: ContainerState, failing_probe: FailingProbe, boot: tuple[float, Evidence] | None, *, inferred: bool
) -> Link:
    before = "it listens" if failing_probe.outcome is ProbeOutcome.REFUSED else "it has passed once"
    return link(
        f"the {failing_probe.kind} probe kills it before {before}",
        failing_probe.budget_evidence,
        *failing_probe.kill_evidence,
        *failing_probe.failure_evidence,
        boot[1] if boot else container.stop_signal or container.deciding_words,
        inferred=inferred,
    )


def _proof(container: ContainerState, failing_probe: FailingProbe) -> str:
    lasted = (
        f"the last run lasted {format_duration(container.lifetime)}" if container.lifetime else "it is being killed"
    )
    how = f", and {failing_probe.outcome.value}" if failing_probe.outcome else ""
    return f"the probe allows {failing_probe.window}{how}; {lasted}"


def _observed_boot(container: ContainerState, failing_probe: FailingProbe) -> tuple[float, Evidence] | None:
    for listener in container.listening:
        if (
            container.log
            and listener.port == failing_probe.port
            and listener.line.offset
            and not container.listened_in_time(failing_probe)
        ):
            return listener.line.offset, Evidence(
                f"it listened only after {format_duration(listener.line.offset)}", container.log.source
            )
    for pod in (container.pod, *container.pod_state.ready_siblings[:5]):
        if boot := observed_boot(pod):
            return boot, Evidence(f"{pod.ref} became Ready after {format_duration(boot)}", "pod status")
    return counted_boot(container)


def _more_time(container: ContainerState, failing_probe: FailingProbe, boot: tuple[float, Evidence] | None) -> Remedy:
    doubled = 2 * failing_probe.window.latest
    if boot:
        seconds = max(3 * boot[0], doubled)
        basis = f"{boot[1].text}; this allows three times that, and at least twice the present budget"
    else:
        seconds = max(_GUESSED_BUDGET, doubled)
        basis = f"no finished boot was seen, so {format_duration(seconds)} is a guess"
    change = startup_probe_change(container, seconds, basis, guessed=boot is None)
    if failing_probe.kind == "startup":
        period = failing_probe.probe.period_seconds
        return offer(f"lengthen the startupProbe to {period}s × {attempts_for(seconds, period)}", change)
    return offer(f"add a startupProbe ({STARTUP_PERIOD}s × {attempts_for(seconds)})", change)
