"""The app is up, and does not pass its readiness check.

## Evidence
The readiness probe gets a 5xx, `NOT_SERVING` or a failing command, past the start-up budget; or it passed, and now
gets no answer. The pod is kept out of its Services, and nothing restarts it.

## Remedy
Fix what the check tests, which is often a dependency. The probe is doing its job.
"""

from kubectl_probedoctor.diagnosis.advice import call_probe
from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.trouble import STABLE_AFTER

FAMILY = "Readiness"
_ANSWERS = (Outcome.NO_SUCH_PATH, Outcome.UNAUTHORIZED, Outcome.BAD_REQUEST)


def check_container(container: ContainerStory) -> Answer:
    probing = container.probing
    if probing is None or probing.kind != "readiness" or probing.outcome is None or not container.is_overdue:
        return None
    is_silent = probing.outcome is Outcome.TIMEOUT and probing.passed is not None
    says_no = probing.outcome is Outcome.UNHEALTHY or (probing.outcome in _ANSWERS and probing.passed is not None)
    if not (is_silent or says_no):
        return None
    return Supported(
        f"{container.title} "
        + ("has stopped answering its readiness probe" if is_silent else "reports that it is not ready"),
        "possible" if is_silent else "likely" if probing.probe.exec else "confirmed",
        (
            link(
                f"{probing.target} " + ("no longer answers in time" if is_silent else "answers, and the answer is no"),
                *probing.failure_evidence,
                probing.passed,
                container.deciding_words,
            ),
        ),
        (Remedy("fix what blocks the app" if is_silent else f"fix whatever makes {probing.target} say no"),),
        call_probe(container, probing, "time it: a late answer is overload, and none is a hang") if is_silent else None,
        starvable=is_silent,
        may_clear=(container.age or 0) < STABLE_AFTER / 2,
    )
