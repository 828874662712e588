"""The app ends by itself, with an error.

## Evidence
A non-zero exit that no probe, OOM kill or outside signal accounts for. The error that ends the log says why, and fits
no other cause. Or a server stays up, and logs that the app inside it failed to start.

## Remedy
Fix that error. If it came with a rollout, undo the rollout first.
"""

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.errors import in_short, mend
from kubectl_probedoctor.diagnosis.remedies.patches import read_the_log
from kubectl_probedoctor.kube.objects.workload import Job
from kubectl_probedoctor.logs.clues import said_with
from kubectl_probedoctor.logs.records import Record
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.container_health import RESTARTING_ALL
from kubectl_probedoctor.state.kills import unrecorded_kill
from kubectl_probedoctor.state.lost_runs import crash_loop_of, lost_runs
from kubectl_probedoctor.state.runs import SIGNALS, quote
from kubectl_probedoctor.state.workload import WorkloadState

_VARYING = regex(r"[0-9a-f]{6,}|\d+")


def check_container(container: ContainerState) -> Answer:
    failed_exit = container.self_exit
    if container.failed_start and container.failing_probe and container.is_overdue:
        return _inside_a_server(container, container.failed_start)
    if container.failed_exit and container.failed_exit.reason == RESTARTING_ALL:
        return _restarts_the_pod(container)
    if container.kill and container.failed_exit:
        return (
            Refuted("the kubelet stopped it; the exit code comes from the kubelet's SIGTERM")
            if container.kill.event
            else None
        )
    if failed_exit is None or failed_exit.exit_code == 0:
        return None
    log, error, quoted = container.log, container.fault.record if container.fault else None, container.deciding_words
    silence = None if quoted else Evidence("its log is empty" if log else "its log was not read", "log")
    details = map(log.quote_words, said_with(log, error)) if log and error else ()
    check = None if log else read_the_log()
    if log and not error and (rival := unrecorded_kill(container)):
        check = Check(f"diagnose again just after the next restart: the {rival.kind} probe would kill at that age too")
    # .NET ends an unhandled exception with abort(), which in a container's first process shows as SIGSEGV.
    is_abort = error is not None and bool(error.root) and failed_exit.exit_code in (134, 139)
    ended = Evidence(f"exit {failed_exit.exit_code}: the runtime aborts after the error", "pod status")
    without_error = (
        "run the image by hand, with the pod's command and variables"
        if log
        else "read its log, which could not be read here"
    )
    return Supported(
        f"{container.title} {_how(failed_exit.exit_code, error)}",
        "possible" if check else "likely",
        (
            link(
                "the app ends by itself, with an error",
                quoted,
                *details,
                ended if is_abort else container.exit_evidence,
                silence,
            ),
        ),
        (mend(error) if error else Remedy(without_error),),
        check,
        group_key=_VARYING.sub("", error.summary) if error and len(error.summary.split()) > 2 else "",
        may_clear=container.is_not_yet_a_loop,
    )


def _how(code: int, error: Record | None) -> str:
    if error and error.root:
        return f"crashes on {in_short(error)}" + (error.place and f" (at {error.place})")
    how = f"crashes with {SIGNALS[code]}" if code in SIGNALS else f"exits with code {code}"
    return f"{how}: {in_short(error)}" if error else how


def _inside_a_server(container: ContainerState, quoted: Evidence) -> Supported:
    probed = container.failing_probe.failure_evidence if container.failing_probe else ()
    return Supported(
        f"the app in {container.title} failed to start, and its server stays up",
        "likely",
        (link("the app fails as it starts", container.fault_evidence, quoted, *probed),),
        (
            mend(container.fault.record)
            if container.fault
            else Remedy("read its log from the start, for the first error"),
        ),
    )


def _restarts_the_pod(container: ContainerState) -> Answer:
    """The kubelet gives every container exit 137 then, so only the spec shows which one began it."""
    spec, workload = container.pod.spec, container.pod_state.workload.ref
    triggers = [
        f"`{each.name}` exits with {'a code other than' if rule.exit_codes.operator == 'NotIn' else 'code'} "
        f"{listed(rule.exit_codes.values)}"
        for each in spec.init_containers + spec.containers
        for rule in each.restart_policy_rules
        if rule.action == "RestartAllContainers"
    ]
    if not triggers:
        return None
    trigger = " or ".join(triggers)
    rule = Evidence(f"restartPolicyRules: RestartAllContainers when {trigger}", "pod spec")
    status = Evidence(f"reason {RESTARTING_ALL}; the kubelet writes exit 137 for every container", "pod status")
    answer = Supported(
        f"all containers of {workload} restart, because {trigger}",
        "likely",
        (link(trigger, rule), link("the kubelet restarts the whole pod", status)),
        (Remedy(f"find why {trigger}: follow its log, since the kubelet removes the ended container"),),
    )
    return replace(answer, group_key=f"{workload.namespace}/{workload}", may_clear=container.is_not_yet_a_loop)


def check_workload(workload: WorkloadState) -> Answer:
    failed = workload.object.status.condition("Failed") if workload.object else None
    if failed is None or not failed.holds or workload.pods:
        return None
    runs = lost_runs(workload.object, workload.cluster) if isinstance(workload.object, Job) else []
    loops = [quote(event) for run in runs[:1] if (event := crash_loop_of(run))]
    return Supported(
        f"{workload.ref} failed, and its pods are gone",
        "possible",
        (
            link(
                "its pods failed until the Job gave up",
                Evidence(f"{failed.reason}: {failed.message}", "job status"),
                *loops,
            ),
        ),
        (Remedy("set restartPolicy to Never, so that failed pods and their logs are kept"),),
        Check("run the Job again, and diagnose it while its pod exists"),
    )


CAUSE = Cause(__name__, Tier.BARE_EXIT, (on(ContainerState, check_container), on(WorkloadState, check_workload)))
