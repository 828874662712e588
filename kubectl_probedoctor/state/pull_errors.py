"""What a failed pull says, in the words of the kubelet, containerd, CRI-O and the registries."""

import re
from typing import NamedTuple

from kubectl_probedoctor.common.lazy import regex


class PullError(NamedTuple):
    pattern: str
    meaning: str
    remedy: str
    can_pass: bool = False


WRONG_PLATFORM = PullError(
    # containerd: core/images/image.go. containers/image: internal/manifest/{oci_index,docker_schema2_list}.go
    r"no match for platform|no matching manifest|no image found in (image index|manifest list)",
    "it is not built for this node",
    "build the image for the node's architecture and system, or run the pod on a node that fits it",
)
REFUSED = PullError(
    # distribution/distribution: registry/api/errcode/register.go. containerd: core/remotes/docker/resolver.go
    r"unauthorized|(?<!permission )denied|\b40[13] |forbidden|authorization failed|no basic auth"
    r"|authentication required|invalid username",
    "the registry refuses it",
    "check the image's name, and the pod's imagePullSecrets",
)
# The first that matches decides. The kubelet tries each login and joins the errors, and containerd wraps any fault of
# the token's host in "failed to authorize". So a refusal counts only where nothing else is said.
_ERRORS = (
    # kubernetes/kubernetes: pkg/kubelet/images/{types,helpers}.go
    PullError(r"InvalidImageName|invalid reference", "its name is not valid", "correct the image's name"),
    PullError(
        r"ErrImageNeverPull",
        "it is not on the node, and the pull policy is Never",
        "load the image onto the node, or change imagePullPolicy",
    ),
    PullError(
        r"pull QPS exceeded",
        "the kubelet's own limit on pulls stops it, before the registry is asked",
        "raise registryPullQPS and registryBurst in the kubelet's configuration, or start fewer pods at once",
        can_pass=True,
    ),
    PullError(
        r"SignatureValidationFailed|Source image rejected",
        "the node's signature policy rejects it",
        "sign the image, or change the node's signature policy",
    ),
    # distribution/distribution: registry/api/errcode/register.go
    PullError(
        r"toomanyrequests|too many requests|rate limit",
        "the registry limits how often it may be pulled",
        "log in to the registry, or use a mirror",
        can_pass=True,
    ),
    WRONG_PLATFORM,
    # golang/go: src/syscall/zerrors_linux_amd64.go, src/crypto/x509/verify.go, src/net/http/client.go, src/net/net.go
    PullError(r"no space left on device", "the node's disk is full", "free disk space on the node", can_pass=True),
    PullError(
        r"certificate has expired or is not yet valid",
        "the registry's certificate has expired, or the node's clock is wrong",
        "renew the registry's certificate, or correct the node's clock",
    ),
    PullError(
        r"certificate is (valid for|not valid for any)|cannot validate certificate for",
        "the registry's certificate is for another name",
        "use a host name that the certificate has, or issue a certificate for this one",
    ),
    PullError(r"x509: ", "the node does not trust the registry's certificate", "give the node the registry's CA"),
    PullError(
        r"server gave HTTP response to HTTPS client",
        "the registry speaks plain HTTP, and the node expects HTTPS",
        "give the registry a certificate, or list it as insecure in the node's runtime",
    ),
    # containerd: plugins/content/local/store.go, core/metadata/snapshot.go
    PullError(
        r"(content digest|snapshot) \S+( does not exist)?: not found|blob not found|blob \S+ expected at",
        "the node's own store of images lacks a layer",
        "remove the image from the node, so that it is pulled whole; or replace the node",
    ),
    # golang/go: src/net/http/transport.go gives only the status text when a proxy refuses CONNECT.
    PullError(
        r"\b(Head|Get|Post) : (Forbidden|Proxy Authentication Required)",
        "a proxy between the node and the registry refuses the request",
        "allow the registry in the node's HTTP proxy, or add it to the runtime's NO_PROXY",
    ),
    # containerd: core/remotes/docker/resolver.go. distribution/distribution: registry/api/errcode/register.go
    PullError(
        r"code = NotFound|(?-i:: not found)|manifest unknown|name unknown|manifest for \S* ?not found",
        "the registry has no such image",
        "correct the tag, or push the image",
    ),
    # golang/go: src/net/{net,dial}.go, src/net/http/transport.go
    PullError(
        r"no such host|server misbehaving|lookup \S+( on \S+)?: ",
        "the node cannot resolve the registry's name",
        "correct the registry's host name, or the node's DNS",
        can_pass=True,
    ),
    PullError(
        r"dial tcp|i/o timeout|handshake timeout|Client\.Timeout|connection (refused|reset)|unreachable|proxyconnect",
        "the registry cannot be reached",
        "correct the registry's host, or open the node's way to the host that the error names",
        can_pass=True,
    ),
    PullError(
        r"\b50[0234] (Internal|Bad Gateway|Service Unavailable|Gateway Time)",
        "the registry answers with an error of its own",
        "repair the registry, or use a mirror until it is back",
        can_pass=True,
    ),
    REFUSED,
)
# The name of an image or a host may hold any word.
_NAMES = regex(r'"[^"\s]*"|\w+://\S+')


def pull_error(text: str, image: str) -> PullError | None:
    told = _NAMES.sub("", text.replace(image, ""))
    return next((each for each in _ERRORS if re.search(each.pattern, told, re.I)), None)
