"""A probe that could never pass, because it asks the wrong thing. The causes of that family share this shape."""

from kubectl_probedoctor.diagnosis.answers import Check, Remedy, Supported, link
from kubectl_probedoctor.model.probe_failures import MISAIMED
from kubectl_probedoctor.model.report import Confidence, Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing
from kubectl_probedoctor.model.story.trouble import Trouble

_TIME_TO_DEPLOY = 45


def never_passed(container: ContainerStory) -> Probing | None:
    """The failing probe, unless it is known to work: it passed here, or passes in a pod of the same revision."""
    probing = container.probing
    if probing is None or probing.passed or container.is_over:
        return None
    is_discarded = container.trouble is Trouble.BLIND
    return probing if is_discarded or not container.story.working_twins else None


def has_had_its_chance(container: ContainerStory, probing: Probing) -> bool:
    """A server may answer 404 or 401 while it deploys its app, so a young one is judged only if it is up."""
    age = container.age or 0
    is_up = bool(container.listening) or (probing.outcome in MISAIMED and age > _TIME_TO_DEPLOY)
    return container.is_overdue or (is_up and age > probing.window.latest)


def misaimed(
    container: ContainerStory,
    probing: Probing,
    fault: str,
    confidence: Confidence,
    *evidence: Evidence | None,
    remedy: Remedy,
    check: Check | None = None,
) -> Supported:
    """`fault` completes "the liveness probe …"."""
    asks = Evidence(f"the probe is {probing.target}", "pod spec")
    links = [link(f"the {probing.kind} probe {fault}", *evidence, *probing.failure_evidence, asks)]
    if probing.kill:
        links.append(link("it can never pass, so it has the container killed", *probing.kill_evidence))
    elif container.trouble is Trouble.BLIND:
        unguarded = Evidence(f"the container is ready, with {container.status.restart_count} restarts", "pod status")
        links.append(link("the kubelet discards the result, so a hung app would never be restarted", unguarded))
    return Supported(
        f"the {probing.kind} probe of {container.title} {fault}",
        confidence,
        tuple(links),
        (remedy,),
        check,
        may_clear=confidence == "possible" and container.status.restart_count < 2,
    )
