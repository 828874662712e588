"""The app ends by itself, with an error.

## Evidence
A non-zero exit that no probe, OOM kill or outside signal accounts for. The line that ends the log says why.

## Remedy
Fix that error. If it came with a rollout, undo the rollout first.
"""

import re

from kubectl_probedoctor.diagnosis.answers import Answer, Check, Refuted, Remedy, Supported, link
from kubectl_probedoctor.model.family import Family
from kubectl_probedoctor.model.log_clues import deciding_line
from kubectl_probedoctor.model.report import Evidence
from kubectl_probedoctor.model.story.container import ContainerStory
from kubectl_probedoctor.model.story.runs import SIGNALS

FAMILY = "Process"
_VARYING = re.compile(r"[0-9a-f]{6,}|\d+")


def check_container(container: ContainerStory) -> Answer:
    death = container.own_exit
    if container.kill and container.death:
        return (
            Refuted("the kubelet stopped it; the exit code only shows how it takes SIGTERM")
            if container.kill.event
            else None
        )
    if death is None or death.exit_code == 0:
        return None
    log, line = container.log, deciding_line(container.log)
    said = log.quote(line) if log and line else None
    how = (
        f"crashes with {SIGNALS[death.exit_code]}"
        if death.exit_code in SIGNALS
        else f"exits with code {death.exit_code}"
    )
    silence = None if said else Evidence("its log is empty" if log else "its log could not be read", "log")
    return Supported(
        f"{container.title} {how}",
        "likely" if log else "possible",
        (link("the app ends by itself, with an error", said, container.exit_evidence, silence),),
        (
            Remedy(
                "fix the error quoted above" if said else "run the image by hand, with the pod's command and variables"
            ),
        ),
        None if log else Check("run this again where the pod's log can be read: its last line would name the cause"),
        culprit=_VARYING.sub("", line.text) if line and len(line.text.split()) > 2 else "",
        may_clear=container.status.restart_count < 2,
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
