"""The probe asks for a path that the app does not serve.

## Evidence
A 404 or 405 from the start, a redirect loop, or a gRPC server without the health service.

## Remedy
Use the app's health path. A context path or a new version often moves it.
"""

from kubectl_probedoctor.diagnosis.advice import change_container, offer
from kubectl_probedoctor.diagnosis.answers import Answer, Refuted, Remedy
from kubectl_probedoctor.diagnosis.misaimed import has_had_its_chance, misaimed, never_passed
from kubectl_probedoctor.model.objects.pod import PROBE_KINDS
from kubectl_probedoctor.model.probe_failures import Outcome
from kubectl_probedoctor.model.probes import same_endpoint
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.probing import Probing

FAMILY = "Probe target"


def check_container(container: ContainerStory) -> Answer:
    probing = never_passed(container)
    if probing is None or probing.outcome is not Outcome.NO_SUCH_PATH or not has_had_its_chance(container, probing):
        return None
    if container.failed_start:
        return Refuted("the app failed to start, so its server has no path to serve")
    http = probing.probe.http_get
    if probing.probe.grpc:
        remedy = Remedy("register the gRPC health service under the name that the probe asks for, or probe by TCP")
        return misaimed(container, probing, "asks for a health service that the app lacks", "likely", remedy=remedy)
    asked = http.path if http else "a path"
    fault = f"asks for {asked}, which the app does not serve"
    if path := _working_path(container, probing):
        field = {f"{probing.kind}Probe": {"httpGet": {"path": path}}}
        basis = f"{path} is the path of another probe on this port, which does not fail"
        remedy = offer(f"point the probe at {path}", change_container(container, "path", field, basis, guessed=True))
        return misaimed(container, probing, fault, "likely", remedy=remedy)
    second = next((heard for heard in container.listening if probing.port not in (None, heard.port)), None)
    if second:
        remedy = Remedy(f"point the probe at the app's health path, which may be on its port {second.port}")
        said = container.quote_log(second.line)
        return misaimed(container, probing, f"{fault} on {probing.port}", "likely", said, remedy=remedy)
    remedy = Remedy(f"point the probe at the app's health path, or serve {http.path if http else 'that one'}")
    return misaimed(container, probing, fault, "likely", remedy=remedy)


def _working_path(container: ContainerStory, probing: Probing) -> str | None:
    for kind in PROBE_KINDS:
        other = container.probe(kind)
        is_missing_too = any(each.attempt.outcome is Outcome.NO_SUCH_PATH for each in container.failures_of(kind))
        if (
            other
            and other.http_get
            and probing.probe.http_get
            and other.port == probing.probe.port
            and not is_missing_too
        ):
            return None if same_endpoint(container.spec, other, probing.probe) else other.http_get.path
    return None
