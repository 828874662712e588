"""The app ends by itself, with an error.

## Evidence
A non-zero exit that no probe, OOM kill or outside signal accounts for. The line that ends the log says why.
Or a server stays up, and logs that the app inside it failed to start.

## Remedy
Fix that error. If it came with a rollout, undo the rollout first.
"""

import re

from kubectl_probedoctor.diagnosis.advice import read_the_log
from kubectl_probedoctor.diagnosis.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.log_clues import deciding_line, is_error, last_match
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.kills import unrecorded_kill
from kubectl_probedoctor.model.story.runs import SIGNALS

FAMILY = "Process"
_VARYING = re.compile(r"[0-9a-f]{6,}|\d+")
_ROOT_ERROR = re.compile(r"^Caused by: |^\w*(Error|Exception): ")


def check_container(container: ContainerStory) -> Answer:
    death = container.own_exit
    if container.failed_start and container.probing and container.is_overdue:
        return _inside_a_server(container, container.failed_start)
    if container.kill and container.death:
        return (
            Refuted("the kubelet stopped it; the exit code only shows how it takes SIGTERM")
            if container.kill.event
            else None
        )
    if death is None or death.exit_code == 0:
        return None
    log, line = container.log, deciding_line(container.log)
    said = container.quote_log(line)
    how = (
        f"crashes with {SIGNALS[death.exit_code]}"
        if death.exit_code in SIGNALS
        else f"exits with code {death.exit_code}"
    )
    silence = None if said else Evidence("its log is empty" if log else "its log was not read", "log")
    check = None if log else read_the_log()
    if log and not is_error(line) and (rival := unrecorded_kill(container)):
        check = Check(f"diagnose again just after the next restart: the {rival.kind} probe would kill at that age too")
    return Supported(
        f"{container.title} {how}",
        "possible" if check else "likely",
        (link("the app ends by itself, with an error", said, container.exit_evidence, silence),),
        (
            Remedy(
                "fix the error quoted above" if said else "run the image by hand, with the pod's command and variables"
            ),
        ),
        check,
        culprit=_VARYING.sub("", line.text) if line and len(line.text.split()) > 2 else "",
        may_clear=container.status.restart_count < 2,
    )


def _inside_a_server(container: ContainerStory, said: Evidence) -> Supported:
    why, probing = container.quote_log(last_match(container.log, _ROOT_ERROR)), container.probing
    return Supported(
        f"the app in {container.title} failed to start, and its server stays up",
        "likely",
        (link("the app fails as it starts", why, said, *(probing.failure_evidence if probing else ())),),
        (Remedy("fix the error quoted above"),),
    )


def check_workload(family: Family) -> Answer:
    failed = family.workload.status.condition("Failed") if family.workload else None
    if failed is None or not failed.holds or failed.reason == "DeadlineExceeded" or family.pods:
        return None
    return Supported(
        f"{family.owner.ref} failed, and its pods are gone",
        "possible",
        (link("its pods failed until the Job gave up", Evidence(f"{failed.reason}: {failed.message}", "job status")),),
        (Remedy("set restartPolicy to Never, so that failed pods and their logs are kept"),),
        Check("run the Job again, and diagnose it while its pod exists"),
    )
