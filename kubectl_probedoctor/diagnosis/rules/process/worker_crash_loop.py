"""The container stays up, but the supervisor inside it keeps replacing workers that die.

## Evidence
The log of the current run says, again and again, that a worker was killed, timed out or crashed. Kubernetes counts no
restart, and the pod may be Ready. SIGKILL under a memory limit is most often the kernel's OOM killer.

## Remedy
For SIGKILL, raise the memory limit or run fewer workers. For a timeout, find the call that blocks.
"""

from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.errors import in_short, mend
from kubectl_probedoctor.diagnosis.remedies.resources import raise_memory_limit
from kubectl_probedoctor.diagnosis.rules._stated import stated
from kubectl_probedoctor.diagnosis.rules._symptoms import FAILING_PROBE
from kubectl_probedoctor.kube.quantities import format_memory
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState


def check_container(container: ContainerState) -> Answer:
    deaths, log = container.worker_deaths, container.log
    if deaths is None or log is None:
        return None
    quoted = log.quote_words((deaths.timeout or deaths.records[-1]).summary)
    times = Evidence(
        f"{len(deaths.records)} such lines in the end of its log; the container itself stays up", log.source
    )
    links = [link("its supervisor keeps replacing workers", quoted, times)]
    allowed, error = container.limit_in_force("memory"), next((each for each in log.records[::-1] if each.root), None)
    place = next(filter(None, (each.place for each in reversed(log.records))), "")
    if deaths.are_killed and allowed:
        limit = format_memory(allowed)
        cap = Evidence(
            f"the limit is {limit}; the kernel kills the largest process, and not the supervisor", "pod spec"
        )
        links.insert(0, link(f"the workers outgrow the memory limit of {limit}", cap, inferred=True))
        how = f"being killed, probably at its memory limit of {limit}"
        remedies = [raise_memory_limit(container), Remedy("or run fewer workers")]
    elif deaths.timeout:
        how = "timing out"
        remedies = [Remedy(f"find the call that blocks{place and f' at {place}'}, and give it a timeout of its own")]
    elif error:
        links.insert(0, link("a worker fails", log.quote_words(error.root)))
        how, remedies = f"dying on {in_short(error)}", [mend(error)]
    else:
        how, remedies = "dying", [Remedy(f"find what ends them{place and f': the last one was at {place}'}")]
    answer = stated(container, f"the workers of {container.title} keep {how}", links, *remedies)
    return replace(answer, proof=quoted.text)


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_CLUSTER,
    (on(ContainerState, check_container),),
    explains=FAILING_PROBE,
    refines=("app-reports-unready", "probe-timeout-too-tight"),
)
