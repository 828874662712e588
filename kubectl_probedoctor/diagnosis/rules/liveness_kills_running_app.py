"""The app had started, then stopped passing its liveness probe, and was restarted.

## Evidence
A liveness kill after a time of health. Timeouts mean that the app hung or was overloaded. A 5xx on the endpoint
that readiness uses too suggests that liveness checks a dependency.

## Remedy
For a hang, find what blocks the app: the probe is right to kill it, and a looser one only lengthens the outage.
For a shared endpoint, give liveness one of its own that checks only the process.
"""

from kubectl_probedoctor.diagnosis.advice import call_probe
from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.probes import same_endpoint
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing

FAMILY = "Probe timing"


def check_container(container: ContainerStory) -> Answer:
    probing = container.probing
    if probing is None or probing.kill is None or probing.kind != "liveness":
        return None
    started = probing.passed or _had_started(container, probing)
    if started is None:
        return None
    hung = probing.outcome is Outcome.TIMEOUT
    what = "stops answering" if hung else "stops listening" if probing.outcome is Outcome.REFUSED else "turns unhealthy"
    return Supported(
        f"{container.title} {what} after it has started, and liveness restarts it",
        "likely" if probing.passed and probing.kill.event else "possible",
        (
            link("it started, and ran", started),
            link(
                f"then the liveness probe {probing.outcome.value if probing.outcome else 'failed'}, and killed it",
                *probing.failure_evidence,
                *probing.kill_evidence,
                container.deciding_words,
            ),
        ),
        (_remedy(container, probing),),
        None
        if probing.passed
        else call_probe(container, probing, "see whether it ever passes: if not, the probe is at fault"),
        proof=f"the probe {probing.outcome.value}; {started.text.partition(';')[0]}" if probing.outcome else "",
        starvable=hung,
        may_clear=container.status.restart_count < 2,
    )


def _had_started(container: ContainerStory, probing: Probing) -> Evidence | None:
    """Another probe passed, though liveness itself may never have. Timeouts then tell of the probe, not the app."""
    if probing.outcome is Outcome.TIMEOUT:
        return None
    if container.spec.startup_probe:
        return Evidence("the startup probe had passed, or liveness would not have run", "pod spec")
    return Evidence("it was Ready in that run", "pod status") if container.was_ready_in_ended_run else None


def _remedy(container: ContainerStory, probing: Probing) -> Remedy:
    readiness = container.probe("readiness")
    is_shared = readiness is not None and same_endpoint(container.spec, readiness, probing.probe)
    if probing.outcome is Outcome.UNHEALTHY and is_shared:
        return Remedy(
            "split the endpoints: let liveness check only the process, and readiness its dependencies", breaks=(1,)
        )
    if probing.outcome is Outcome.TIMEOUT:
        return Remedy("take a thread dump during the next hang, and fix what blocks the app", breaks=(1,))
    return Remedy(f"fix what makes {probing.target} fail in a running app", breaks=(1,))
