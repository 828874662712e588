"""The app listens, but answers more slowly than the probe waits.

## Evidence
Timeouts from an app that accepts the connection, and no sign that the probe ever passed; or a pod that keeps
dropping out on timeouts and coming back by itself.

## Remedy
Raise `timeoutSeconds`, whose default is one second, or make the endpoint cheaper. No event says how long the answer
takes, so the new value is a guess until you time it.
"""

from kubectl_probedoctor.diagnosis.advice import call_probe, change_container, offer, probes_like
from kubectl_probedoctor.diagnosis.answers import Answer, Refuted, Supported, link
from kubectl_probedoctor.diagnosis.misaimed import has_had_its_chance
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.probes import same_endpoint
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing
from kubectl_probedoctor.model.story.trouble import STABLE_AFTER, Trouble

FAMILY = "Probe timing"
_GUESSED_TIMEOUT = 5


def check_container(container: ContainerStory) -> Answer:
    probing = container.probing
    if probing is None or probing.outcome is not Outcome.TIMEOUT:
        return None
    lapsed = container.trouble is Trouble.LAPSED
    if probing.passed and not lapsed:
        return Refuted("the same timeout was enough earlier in the run")
    if not has_had_its_chance(container, probing):
        return None
    never_connects = probing.attempt is not None and "dial tcp" in probing.attempt.output
    timeout = probing.probe.timeout_seconds
    longer = max(_GUESSED_TIMEOUT, 3 * timeout)
    timeouts = {field: {"timeoutSeconds": longer} for field in _timing_out(container, probing)}
    basis = f"answers take over {timeout}s, by how much is unknown"
    heard = container.listening[-1].line if container.listening else None
    links = [
        link(
            f"{probing.target} takes longer than the {timeout}s that the probe waits",
            *probing.failure_evidence,
            container.quote_log(heard),
            Evidence("it came back without a restart", "pod status") if lapsed else None,
        )
    ]
    if probing.kill:
        links.append(
            link(
                f"the {probing.kind} probe kills it at the first deadline",
                probing.budget_evidence,
                *probing.kill_evidence,
            )
        )
    return Supported(
        f"the {probing.kind} probe of {container.title} gives up after {timeout}s, before the app answers",
        "possible" if lapsed or never_connects or container.story.working_twins else "likely",
        tuple(links),
        (
            offer(
                f"raise timeoutSeconds from {timeout} to {longer}",
                change_container(container, "timeout", timeouts, basis, guessed=True),
            ),
        ),
        call_probe(
            container, probing, "time it: if no answer ever comes, the app is hung or cut off, and no timeout will help"
        ),
        starvable=True,
        may_clear=container.status.restart_count < 2 and (container.age or 0) < STABLE_AFTER / 2,
    )


def _timing_out(container: ContainerStory, probing: Probing) -> list[str]:
    return [
        field
        for field, probe in probes_like(container, probing).items()
        if same_endpoint(container.spec, probe, probing.probe)
        and probe.timeout_seconds <= probing.probe.timeout_seconds
    ]
