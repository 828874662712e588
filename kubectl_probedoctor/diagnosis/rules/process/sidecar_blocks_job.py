"""A Job's work is done, and a helper container keeps its pod running.

## Evidence
A container of the pod exited with 0 minutes ago, and the others run on. They were injected, serve a port, or are named
like a proxy or an agent. The Job never completes, and a CronJob under `Forbid` starts no other.

## Remedy
Make the helper a native sidecar: an init container with `restartPolicy: Always`, which is stopped when the work ends.
"""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.common.times import format_duration, seconds_between
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Blame, Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import kubectl
from kubectl_probedoctor.kube.objects.pod import Container
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.pod import PodState

_HELPER = regex(
    r"proxy|sidecar|envoy|agent|daprd|fluent|filebeat|promtail|vector|otel|collector|shipper|forwarder|bouncer|tunnel|mesh"
    r"|\b(logs?|logger|metrics|statsd)\b"
)
# A helper that watches for the end of the work follows it within seconds.
_TIME_TO_FOLLOW = 60
# With no sign of a helper it may be a second worker, which is given this long.
_TIME_FOR_A_SECOND_WORKER = 300


def check_pod(state: PodState) -> Answer:
    if not state.is_partly_done:
        return None
    ends = {each.name: each.state.terminated for each in state.pod.status.container_statuses if each.state.terminated}
    done = [each for each in state.pod.spec.containers if each.name in ends]
    running = [each for each in state.pod.spec.containers if each.name not in ends]
    waited = min(seconds_between(end.finished_at, state.facts.now) or 0 for end in ends.values())
    if waited < _TIME_TO_FOLLOW or state.job is None:
        return None
    own = {each.name for each in state.job.template.spec.containers}
    injected = [each for each in running if own and each.name not in own]
    are_helpers = all(each in injected or _looks_like_a_helper(each) for each in running)
    if not are_helpers and (waited < _TIME_FOR_A_SECOND_WORKER or state.pod.spec.containers[0] not in done):
        return None
    workers, helpers = (listed(f"`{each.name}`" for each in part) for part in (done, running))
    seen = Evidence(f"{workers} exited with 0, {format_duration(waited)} ago; {helpers} still runs", "pod status")
    remedy = (
        f"have {helpers} injected as a native sidecar, or turn injection off for this Job"
        if injected
        else f"move {helpers} to initContainers, with restartPolicy: Always"
    )
    log = kubectl(state, "logs", state.pod.ref, "-c", running[0].name)
    return Supported(
        f"{state.job.ref} cannot complete: its work is done, and the sidecar {helpers} keeps running",
        "likely" if are_helpers else "possible",
        (link("a pod ends only when all of its containers have", seen),),
        (Remedy(remedy),),
        None if are_helpers else Check(f"see whether {helpers} still has work to do", log),
    )


def _looks_like_a_helper(container: Container) -> bool:
    serves = container.ports or container.readiness_probe
    return bool(serves or _HELPER.search(f"{container.name} {container.image.rpartition('/')[2]}"))


CAUSE = Cause(
    __name__, Tier.STATED_BY_CLUSTER, (on(PodState, check_pod),), blames=Blame.CLUSTER, compare_across_nodes=False
)
