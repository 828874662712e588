"""Reads the kubelet's `Unhealthy` and `Killing` events, in the wording of every version and runtime."""

import re
from enum import Enum
from functools import lru_cache
from typing import cast

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import ProbeKind


class ProbeOutcome(Enum):
    """The class of a failed attempt. The value completes "the probe …"."""

    REFUSED = "found nothing listening"
    NO_ROUTE = "could not reach the pod"
    DROPPED = "had its connection dropped"
    TIMEOUT = "timed out"
    UNHEALTHY = "was told that the app is not well"
    BAD_REQUEST = "was rejected as a bad request"
    NO_SUCH_PATH = "asked for something that the app does not serve"
    UNAUTHORIZED = "was asked for credentials"
    WRONG_PROTOCOL = "spoke another protocol than the app"
    UNKNOWN_PORT = "names a port that the container does not have"
    CANNOT_RUN = "could not be run"
    UNRECOGNISED = "failed with an error that we do not recognise"
    NOISE = "raced with the container's stop"


MISCONFIGURED = frozenset(
    {
        ProbeOutcome.BAD_REQUEST,
        ProbeOutcome.NO_SUCH_PATH,
        ProbeOutcome.UNAUTHORIZED,
        ProbeOutcome.WRONG_PROTOCOL,
        ProbeOutcome.UNKNOWN_PORT,
        ProbeOutcome.CANNOT_RUN,
    }
)
"""Outcomes that more time would not mend."""

# kubernetes/kubernetes: pkg/kubelet/prober/prober.go, pkg/kubelet/kuberuntime/kuberuntime_manager.go
_UNHEALTHY = regex(r"(Liveness|Readiness|Startup) probe (failed|errored)(?: and resulted in \w+ state)?:?\s*", re.I)
_KILLED = regex(r"[Cc]ontainer (?:\S+ )?failed (liveness|startup) probe")
_OTHER_KILLS = regex(r"Stopping container|definition changed|resize requires restart|Hook")
# A stop costs a probe one or two attempts, so more errors than this do not come from one.
_LASTING = 5
# kubernetes/kubernetes: pkg/probe/http/http.go. curl and wget say the same in their own words.
_STATUS_CODE = regex(r"(?:HTTP probe failed with statuscode|(?:URL|server) returned error):(?: HTTP/\S+)? (\d{3})")
# How Go's HTTP client and dialler begin an error. The app did not answer then, whatever follows.
_NO_ANSWER = regex(r'Get "?https?://|dial tcp')
_CURL_AT_HOME = regex(r"Failed to connect to (?:localhost|127\.0\.0\.1|::1) port (\d{1,5})")
_URL = regex(r'Get "?(https?)://(?:\[[^\]]*\]|[^/:"\s]*)(?::(\d{1,5}))?')
_OUTCOME_BY_STATUS = {
    400: ProbeOutcome.BAD_REQUEST,
    401: ProbeOutcome.UNAUTHORIZED,
    403: ProbeOutcome.UNAUTHORIZED,
    404: ProbeOutcome.NO_SUCH_PATH,
    405: ProbeOutcome.NO_SUCH_PATH,
    407: ProbeOutcome.UNAUTHORIZED,
    426: ProbeOutcome.WRONG_PROTOCOL,
    497: ProbeOutcome.WRONG_PROTOCOL,
}
# The first that matches decides. They come from kubernetes/kubernetes: pkg/probe/{util,exec/exec,grpc/grpc}.go, from
# golang/go: src/net/http/{client,response,transport}.go, and for a command from the runtime that starts it.
# The `connectex` and `wsarecv` errors are those of Windows: golang/go: src/net/fd_windows.go.
_OUTCOME_BY_TEXT = tuple(
    (outcome, regex(pattern, re.I | re.M))
    for outcome, pattern in (
        (ProbeOutcome.UNKNOWN_PORT, r"strconv\.Atoi: parsing|^port \S+ not found"),
        (
            ProbeOutcome.CANNOT_RUN,
            r"executable file (\S+ )?not found|exec format error|command not found"
            r"|exists but it is not executable|CreateProcess.{0,400}cannot find the file"
            r"|exec(?: failed|:| container process).{0,400}(no such file or directory|permission denied)"
            r"|^(\S*/)?(ba|a|da)?sh: ((line )?\d+: )?\S+: (not found|permission denied|no such file or directory)",
        ),
        (
            ProbeOutcome.NOISE,
            r"failed to exec in container(?!.*deadline exceeded)|cannot exec in a (stopped|deleted)"
            r"|cannot register an exec PID|container is not (running|created)",
        ),
        (
            ProbeOutcome.WRONG_PROTOCOL,
            r'server gave HTTP response to HTTPS client|malformed HTTP (response|status code|version) "\\x(15|00)'
            r"|^Get .*\btls: "
            r"|first record does not look like a TLS",
        ),
        (
            ProbeOutcome.NO_SUCH_PATH,
            r"does not implement the grpc health|code = (NotFound|Unimplemented)|after \d+ redirects",
        ),
        (
            ProbeOutcome.UNAUTHORIZED,
            r"code = (Unauthenticated|PermissionDenied)|^(\(error\) )?(NOAUTH|WRONGPASS)|access denied for user"
            r"|authentication (failed|required)|requires authentication",
        ),
        # A gRPC dial blocks, so a closed port reads as a timeout.
        (ProbeOutcome.REFUSED, r"connection refused|actively refused it|failed to connect service|curl: \(7\)"),
        (
            ProbeOutcome.NO_ROUTE,
            r"no route to host|network is unreachable|connect: invalid argument|unreachable (host|network)",
        ),
        (
            ProbeOutcome.TIMEOUT,
            r"deadline exceeded|Client\.Timeout|i/o timeout|timed out|did not complete within|handshake timeout"
            r"|did not properly respond after",
        ),
        (
            ProbeOutcome.DROPPED,
            r"connection reset by peer|\bEOF$|broken pipe|server closed idle connection|forcibly closed"
            r"|connection was aborted",
        ),
    )
)


class Attempt(Struct, frozen=True):
    """What one message says of a failed attempt."""

    probe: ProbeKind
    outcome: ProbeOutcome
    output: str
    discarded: bool
    """The probe "errored": the kubelet drops the result, so it neither kills nor passes."""
    status_code: int | None = None
    scheme: str | None = None
    port: int | None = None
    """The scheme and port that were last asked, which differ from the probe's after a redirect."""


class ProbeFailure(Struct, frozen=True):
    attempt: Attempt
    event: Event


@lru_cache(maxsize=1024)
def parse_attempt(message: str) -> Attempt | None:
    head = _UNHEALTHY.match(message)
    if head is None:
        return None
    probe, discarded, output = cast(ProbeKind, head[1].lower()), head[2].lower() == "errored", message[head.end() :]
    if status := _STATUS_CODE.search(output):
        code = int(status[1])
        return Attempt(probe, _OUTCOME_BY_STATUS.get(code, ProbeOutcome.UNHEALTHY), output, discarded, code)
    otherwise = ProbeOutcome.UNRECOGNISED if discarded or _NO_ANSWER.match(output) else ProbeOutcome.UNHEALTHY
    outcome = next((outcome for outcome, pattern in _OUTCOME_BY_TEXT if pattern.search(output)), otherwise)
    if url := _URL.match(output):
        port = int(url[2]) if url[2] else 443 if url[1] == "https" else 80
        return Attempt(probe, outcome, output, discarded, None, url[1].upper(), port)
    curl = _CURL_AT_HOME.search(output)
    return Attempt(probe, outcome, output, discarded, port=int(curl[1]) if curl else None)


def failure_in(event: Event) -> ProbeFailure | None:
    """None for what a container's start or stop causes. An error that we do not know is such noise, unless it lasts."""
    # Where not even the probe is named, only liveness could fail without a trace in the status.
    attempt = parse_attempt(event.text) or Attempt("liveness", ProbeOutcome.UNRECOGNISED, event.text, discarded=True)
    is_passing = attempt.discarded and attempt.outcome is ProbeOutcome.UNRECOGNISED and event.times < _LASTING
    return None if is_passing or attempt.outcome is ProbeOutcome.NOISE else ProbeFailure(attempt, event)


def is_illegible(event: Event) -> bool:
    """It reports a probe or a kill, in words that we do not know."""
    if event.reason == "Unhealthy":
        return parse_attempt(event.text) is None
    return event.reason == "Killing" and not (_KILLED.search(event.text) or _OTHER_KILLS.search(event.text))


def probe_named_in(event: Event) -> ProbeKind | None:
    match = _KILLED.search(event.text) if event.reason == "Killing" else None
    return cast(ProbeKind, match[1]) if match else None


def container_of(event: Event) -> str:
    """The name in `spec.containers{NAME}`; empty for an event about the whole pod."""
    return event.about.field_path.partition("{")[2].removesuffix("}")
