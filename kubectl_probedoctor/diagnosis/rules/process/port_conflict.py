"""The app cannot bind its port, because another process has it.

## Evidence
The log ends with `address already in use`. The containers of a pod share one set of ports, and with `hostNetwork`
they share the node's.

## Remedy
Give one of the two another port.
"""

import re
from itertools import takewhile

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy, Supported, link
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.patches import read_the_log
from kubectl_probedoctor.logs.clues import last_match
from kubectl_probedoctor.logs.lines import Line, Log
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState

_IN_USE = regex(r"address (already )?in use|EADDRINUSE|port \d+ (is|was) already in use", re.I)
_OTHER_CRASH = regex(
    r"(?!.*(?i:bind|listen|socket|port|address|start|server))"
    r".*(\w(Error|Exception):|\b(?i:panic|fatal)\b)"
)


def check_container(container: ContainerState) -> Answer:
    if container.self_exit is None or container.self_exit.exit_code == 0:
        return None
    log, line, shared = container.log, _bind_error(container.log), _shared_port(container)
    # With no log to read, a port declared twice is the only clue.
    if line is None and (log or shared is None):
        return None
    on_host = container.pod.spec.host_network
    where = Evidence("the pod uses hostNetwork, so it shares the node's ports", "pod spec") if on_host else None
    return Supported(
        f"{container.title} cannot bind its port: " + (f"`{shared[0]}` has it" if shared else "it is already in use"),
        "likely" if line else "possible",
        (
            link(
                "another process holds the port",
                container.quote_log(line),
                Evidence(f"`{shared[0]}` and `{container.name}` both declare port {shared[1]}", "pod spec")
                if shared
                else where,
                container.exit_evidence,
            ),
        ),
        (Remedy(f"move `{container.name}` to a port of its own"),),
        None if line else read_the_log("it would say `address already in use`"),
    )


def _bind_error(log: Log | None) -> Line | None:
    """Not one that the app got over, only to crash on something else."""
    line = last_match(log, _IN_USE, within=15)
    later = takewhile(lambda each: each is not line, reversed(log.lines if log else ()))
    return None if line is None or any(_OTHER_CRASH.match(each.head) for each in later) else line


def _shared_port(container: ContainerState) -> tuple[str, int] | None:
    own = {(port.container_port, port.protocol) for port in container.spec.ports}
    others = (
        each for each in container.pod.spec.containers + container.pod.spec.sidecars if each.name != container.name
    )
    clashes = (
        (each.name, port.container_port)
        for each in others
        for port in each.ports
        if (port.container_port, port.protocol) in own
    )
    return next(clashes, None)


CAUSE = Cause(__name__, Tier.KILLED, (on(ContainerState, check_container),))
