"""The API server's latest refusal of what a workload's controller tries to create."""

from typing import TYPE_CHECKING

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.objects.workload import CronJob, Job, ReplicaSet, Workload
from kubectl_probedoctor.report.contract import Evidence, Link, Target
from kubectl_probedoctor.state.runs import quote

if TYPE_CHECKING:
    from kubectl_probedoctor.state.workload import WorkloadState

# apiserver/pkg/admission/errors.go
_RESOURCE = regex(r'(\w+)s(?:\.\w+)? "[^"]*" is forbidden')
_NOUNS = {"persistentvolumeclaim": "claim", "job": "Job", "replicaset": "ReplicaSet"}
# The controllers' own words before it are long, and say nothing of the cause.
_PREAMBLE = regex(r'^".*?(?:is forbidden: |Internal error occurred: )')


class Refusal(Struct, frozen=True):
    workload: "WorkloadState"
    evidence: Evidence

    @property
    def text(self) -> str:
        return self.evidence.text

    @property
    def what(self) -> str:
        """`the pods of deployment/web`; it can be a claim, a Job or a ReplicaSet that is refused."""
        resource = _RESOURCE.search(self.text)
        usual = "Job" if self.workload.ref.kind == CronJob.kind else "pod"
        return f"the {_NOUNS.get(resource[1], usual) if resource else usual}s of {self.workload.ref}"

    @property
    def proof(self) -> str:
        return _PREAMBLE.sub('"', self.text)

    @property
    def link(self) -> Link:
        ref = self.workload.ref
        subject = Target(ref.kind.name, ref.namespace, ref.name)
        return Link(f"the API server refuses {self.what}", (self.evidence,), subject=subject)


def latest_refusal(workload: "WorkloadState") -> Refusal | None:
    """The newest event holds, since a condition keeps its first message when the reason changes."""
    controller = workload.object
    if controller is None:
        return None
    sets, lacks_pods = workload.facts.owned(ReplicaSet, workload.ref), _may_lack_pods(workload, controller)
    if not (lacks_pods or any(map(_stated_refusal, (controller, *sets)))):
        return None
    creators = [controller, *(each for each in sets if each.name == workload.current_revision)]
    stated = next(filter(None, map(_stated_refusal, creators)), None)
    if not stated and not lacks_pods:
        return None
    events = (each for creator in creators for each in workload.facts.events_about(creator.ref))
    attempts = [each for each in events if each.reason in ("FailedCreate", "SuccessfulCreate")]
    last = max(attempts, key=lambda each: (each.last_seen, each.reason == "FailedCreate"), default=None)
    evidence = quote(last) if last and last.reason == "FailedCreate" else stated
    return Refusal(workload, evidence) if evidence else None


def _stated_refusal(creator: Workload) -> Evidence | None:
    for each in creator.status.conditions:
        is_failure = each.type == "ReplicaFailure" and each.holds and each.reason != "FailedDelete"
        if is_failure or each.reason == "ReplicaSetCreateError":
            return Evidence(f'"{each.message}"', f"status of {creator.ref}")
    return None


def _may_lack_pods(workload: "WorkloadState", controller: Workload) -> bool:
    running = len([pod for pod in workload.pods if not pod.is_finished])
    if isinstance(controller, Job):
        has_run = controller.status.holds("Failed") and bool(workload.pods)
        return not (running or has_run or controller.status.holds("Complete"))
    return not controller.spec.suspend if isinstance(controller, CronJob) else running < controller.wanted_pods
