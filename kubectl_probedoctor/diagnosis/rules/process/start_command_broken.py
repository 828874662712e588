"""The container's command cannot be run.

## Evidence
The runtime could not start the process; or the shell exits 127 (not found) or 126 (not executable); or the log says
`exec format error`, which means a binary for another architecture or a script with no `#!` line; or an
interpreter cannot find the program that it is given.

## Remedy
Correct `command` and `args`, or the image.
"""

import re

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import read_the_log
from kubectl_probedoctor.diagnosis.rules._symptoms import STUCK_INIT
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.start_errors import StartError, start_error

_CANNOT_EXEC = regex(
    r"exec format error|^exec \S+: (no such file|permission denied)|exec user process caused"
    r"|Unable to access jarfile|Could not find or load main class|python[\d.]*: can't open file",
    re.I,
)


def check_container(container: ContainerState) -> Answer:
    evidence = _from_the_runtime(container) or _from_the_shell(container)
    if not evidence:
        return _no_working_directory(container)
    is_foreign = any("exec format error" in each.text for each in evidence)
    remedy = (
        "build the image for the node's architecture, or give the script a #! line"
        if is_foreign
        else "make the file executable in the image (chmod +x), or run it through its interpreter"
        if any(re.search("not executable|permission denied", each.text, re.I) for each in evidence)
        else "correct the command, or put its program in the image"
    )
    node = container.pod_state.node.object
    architecture = node.status.node_info.architecture if node and is_foreign else ""
    runs_on = Evidence(f"{container.pod_state.node_name} is {architecture}", "node status") if architecture else None
    return Supported(
        f"the command of {container.title} cannot be run",
        "confirmed" if container.self_exit is None else "likely" if len(evidence) > 1 else "possible",
        (link("the program is missing, or cannot be executed", *evidence, runs_on),),
        (Remedy(remedy),),
        _check(container) if container.self_exit and len(evidence) == 1 else None,
    )


def _from_the_runtime(container: ContainerState) -> tuple[Evidence, ...]:
    quoted = container.runtime_refusal
    return (quoted,) if quoted and start_error(quoted.text) is StartError.COMMAND else ()


def _no_working_directory(container: ContainerState) -> Answer:
    quoted = container.runtime_refusal
    if quoted is None or start_error(quoted.text) is not StartError.WORKING_DIRECTORY:
        return None
    return Supported(
        f"{container.title} cannot enter its working directory",
        "confirmed",
        (link("the runtime cannot change to that directory, so the command is never run", quoted),),
        (Remedy("set workingDir to a directory that exists, and that the container's user may enter"),),
    )


def _from_the_shell(container: ContainerState) -> tuple[Evidence, ...]:
    failed_exit = container.self_exit
    if failed_exit is None:
        return ()
    line = last_match(container.log, _CANNOT_EXEC, within=2) if failed_exit.exit_code else None
    if line is None and failed_exit.exit_code not in (126, 127):
        return ()
    quoted = container.quote_log(line) or container.deciding_words
    return (quoted, container.exit_evidence) if quoted else (container.exit_evidence,)


def _check(container: ContainerState) -> Check:
    return Check("run the image by hand with the pod's command") if container.log else read_the_log()


CAUSE = Cause(
    __name__, Tier.KILLED, (on(ContainerState, check_container),), outranks=("oom-heap",), explains=STUCK_INIT
)
