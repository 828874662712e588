"""The app runs, but nothing accepts the probe's connection.

## Evidence
Refused connections for far longer than a boot takes, or after the app had been Ready; or a log that names a loopback
address. The kubelet connects to the pod's address, so a server bound to 127.0.0.1 refuses it.

## Remedy
Bind the server to 0.0.0.0 or `::`. If it never gets as far as binding, fix what it waits for.
"""

from kubectl_probedoctor.diagnosis.advice import list_sockets
from kubectl_probedoctor.diagnosis.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.model.listening import Listening
from kubectl_probedoctor.model.log_clues import deciding_line, is_error
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing
from kubectl_probedoctor.model.story.trouble import STABLE_AFTER
from kubectl_probedoctor.model.times import format_duration

FAMILY = "Readiness"


def check_container(container: ContainerStory) -> Answer:
    probing = container.probing
    if probing is None or probing.outcome not in (Outcome.REFUSED, Outcome.DROPPED) or probing.was_redirected:
        return None
    heard = container.listened_in_time(probing) if probing.outcome is Outcome.REFUSED and not probing.passed else None
    if heard and container.log:
        return _bound_elsewhere(container, probing, heard, container.log.quote(heard.line))
    if probing.kill or not container.is_overdue:
        return None
    age = container.age or 0
    is_long = age > STABLE_AFTER or probing.passed is not None
    port = f"port {probing.port}" if probing.port else "its port"
    waited = probing.passed or Evidence(f"it has run for {format_duration(age)} and never been ready", "pod status")
    return Supported(
        f"{container.title} {'no longer listens' if probing.passed else 'is not listening'} on {port}",
        "likely" if is_long else "possible",
        (
            link(
                "the app runs, but does not take connections",
                waited,
                *probing.failure_evidence,
                container.deciding_words,
            ),
        ),
        (
            Remedy(
                "fix the error quoted above, which may be what keeps it from listening"
                if is_error(deciding_line(container.log))
                else "make the app listen on the pod's address (0.0.0.0), on the probe's port"
            ),
        ),
        list_sockets(container),
        starvable=not is_long,
        may_clear=not is_long,
    )


def _bound_elsewhere(container: ContainerStory, probing: Probing, heard: Listening, said: Evidence) -> Answer:
    # A probe's command runs inside the pod, where the loopback is within reach.
    is_shut_in = heard.on_loopback and not probing.probe.exec
    where = f"only on {heard.host}" if is_shut_in else "on another address than the probe's"
    asks = "" if probing.probe.exec else "; the kubelet connects to the pod's address"
    links = [link(f"the app listens {where}{asks}", said, *probing.failure_evidence)]
    if probing.kill:
        links.append(link(f"the {probing.kind} probe kills it", *probing.kill_evidence))
    return Supported(
        f"{container.title} listens {where}",
        "likely" if is_shut_in else "possible",
        tuple(links),
        (Remedy(f"bind the server to {'[::]' if heard.host == '0.0.0.0' else '0.0.0.0'}:{heard.port}"),),
        None if is_shut_in else list_sockets(container),
    )
