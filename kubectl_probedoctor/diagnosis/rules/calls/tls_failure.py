"""The app reaches a server, and the TLS handshake fails.

## Evidence
The error that ends the log, or one that keeps coming, is about a certificate (an unknown authority, its dates, another
name), or shows that only one side speaks TLS.

## Remedy
Give the app the authority's certificate, renew the server's, or call it by a name that it has. Do not turn checks off.
"""

import re

from msgspec.structs import replace

from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED
from kubectl_probedoctor.diagnosis.rules.calls._call import call_link, failed, server_of
from kubectl_probedoctor.logs.problems import Problem
from kubectl_probedoctor.report.contract import RuledOut
from kubectl_probedoctor.state.container import ContainerState

# For each failure: what is wrong, and what to do about it.
_FAILURES = {
    Problem.UNTRUSTED_CERTIFICATE: (
        "it does not trust the authority that signed the certificate",
        "mount the certificate of that authority, and name it in {trust}",
    ),
    Problem.EXPIRED_CERTIFICATE: (
        "the certificate has expired, or is not valid yet",
        "renew the certificate of {server}, and restart that server",
    ),
    Problem.CERTIFICATE_FOR_ANOTHER_NAME: (
        "the certificate is for another name",
        "put a name that the certificate has in {setting}, or add this name to the certificate",
    ),
    Problem.TLS_ON_ONE_SIDE: (
        "only one side speaks TLS on that port",
        "correct the scheme or the port in {setting}, or turn TLS on at {server}",
    ),
    Problem.HANDSHAKE_FAILED: (
        "the handshake fails",
        "compare the certificates and TLS versions of the two sides: `openssl s_client` shows the server's",
    ),
}
# Each runtime words the error its own way, and takes its authorities from its own setting.
_TRUST_SETTINGS = {
    r"PKIX|javax\.net": "a trust store, given by -Djavax.net.ssl.trustStore",
    r"requests\.exceptions": "REQUESTS_CA_BUNDLE",
    r"code[:=] ?'?[A-Z_]*(CERT|LEAF)|node:": "NODE_EXTRA_CA_CERTS",
    r"to upstream": "proxy_ssl_trusted_certificate",
    r"connection to server at": "PGSSLROOTCERT",
    r"curl": "CURL_CA_BUNDLE",
}


def check_container(container: ContainerState) -> Answer:
    call, fault = container.failed_call, container.fault
    if call is None or fault is None or fault.problem not in _FAILURES:
        return None
    wrong, advice = _FAILURES[fault.problem]
    server, text = server_of(call), "\n".join((fault.record.text, *fault.record.frames))
    trust = next((name for words, name in _TRUST_SETTINGS.items() if re.search(words, text)), "SSL_CERT_FILE")
    answer = failed(
        call,
        f"{container.title} cannot use TLS with {server}: {wrong}",
        [call_link(call, f"`{container.name}` reaches {server}, but {wrong}")],
        Remedy(advice.format(server=server, setting=call.setting or "the app's settings", trust=trust)),
    )
    return replace(answer, may_clear=False, ruled_out=(RuledOut("dependency-unreachable", "the server answered"),))


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_APP,
    (on(ContainerState, check_container),),
    explains=EXPLAINED,
    refines=("dependency-unreachable", *REFINED),
)
