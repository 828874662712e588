"""A probe kills a container that has not finished booting. The liveness and the startup probe do it alike."""

from kubectl_probedoctor.diagnosis.advice import STARTUP_PERIOD, attempts_for, offer, startup_probe_change
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.model.boots import observed_boot
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.probes import describe_timing
from kubectl_probedoctor.model.quantities import format_cpu
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.resources import limit
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing
from kubectl_probedoctor.model.times import format_duration

_WHILE_BOOTING = (None, Outcome.REFUSED, Outcome.DROPPED, Outcome.UNHEALTHY)
_GUESSED_BUDGET = 300


def killed_while_booting(container: ContainerStory, probing: Probing) -> Answer:
    if probing.outcome not in _WHILE_BOOTING or probing.was_redirected:
        return Refuted(f"the probe {probing.outcome.value}") if probing.outcome else None
    if container.failed_start:
        return Refuted(f"the app gave up starting; {container.failed_start.text}")
    answers = probing.outcome is Outcome.UNHEALTHY
    if not answers and (early := container.listened_in_time(probing)):
        return Refuted(f'the log says "{early.line.text.strip()}" well before the kill')
    boot = _observed_boot(container, probing)
    has_port = probing.port is None or any(port.container_port == probing.port for port in container.spec.ports)
    is_on_its_way = has_port and container.log is not None and not container.listening
    fits = probing.outcome is Outcome.REFUSED and probing.kill is not None and probing.kill.event is not None
    unmeasured_limit = limit(container.resources, "cpu") if not (container.use and container.use.millicores) else 0
    may_be_throttled = 0 < unmeasured_limit < 1
    check = Check(f"give it more time once: if {probing.target} still never passes, it is no slow boot")
    if may_be_throttled:
        check = Check(
            f"diagnose again while it boots: usage at its {format_cpu(unmeasured_limit)} limit would mean throttling"
        )
    before = "it listens" if probing.outcome is Outcome.REFUSED else "it has passed once"
    return Supported(
        f"the {probing.kind} probe kills {container.title} before it has started",
        "likely" if fits and not may_be_throttled and (boot or is_on_its_way) else "possible",
        (
            link(
                f"the {probing.kind} probe kills it before {before}",
                probing.budget_evidence,
                *probing.kill_evidence,
                *probing.failure_evidence,
                boot[1] if boot else container.stop_signal or container.deciding_words,
                inferred=not fits,
            ),
        ),
        (_more_time(container, probing, boot),),
        None if boot and not may_be_throttled else check,
        proof=_proof(container, probing),
        culprit=f"{probing.kind} {describe_timing(probing.probe)}",
        starvable=True,
        may_clear=container.status.restart_count < 2,
    )


def _proof(container: ContainerStory, probing: Probing) -> str:
    lasted = (
        f"the last run lasted {format_duration(container.lifetime)}" if container.lifetime else "it is being killed"
    )
    how = f", and {probing.outcome.value}" if probing.outcome else ""
    return f"the probe allows {probing.window}{how}; {lasted}"


def _observed_boot(container: ContainerStory, probing: Probing) -> tuple[float, Evidence] | None:
    for heard in container.listening:
        if (
            container.log
            and heard.port == probing.port
            and heard.line.offset
            and not container.listened_in_time(probing)
        ):
            return heard.line.offset, Evidence(
                f"it listened only after {format_duration(heard.line.offset)}", container.log.source
            )
    for pod in (container.pod, *container.story.working_twins[:5]):
        if boot := observed_boot(pod):
            return boot, Evidence(f"{pod.ref} became Ready after {format_duration(boot)}", "pod status")
    return None


def _more_time(container: ContainerStory, probing: Probing, boot: tuple[float, Evidence] | None) -> Remedy:
    doubled = 2 * probing.window.latest
    if boot:
        seconds = max(3 * boot[0], doubled)
        basis = f"{boot[1].text}; this allows three times that, and at least twice the present budget"
    else:
        seconds = max(_GUESSED_BUDGET, doubled)
        basis = f"no finished boot was seen, so {format_duration(seconds)} is a guess"
    change = startup_probe_change(container, seconds, basis, guessed=boot is None)
    if probing.kind == "startup":
        period = probing.probe.period_seconds
        return offer(f"lengthen the startupProbe to {period}s × {attempts_for(seconds, period)}", change)
    return offer(f"add a startupProbe ({STARTUP_PERIOD}s × {attempts_for(seconds)})", change)
