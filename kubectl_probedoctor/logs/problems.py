"""The problems that an error can state, by the words that runtimes share: errno, SQLSTATE, x509, resolvers, servers.

The first that matches decides, so a reason comes before the wrapper that says only "could not connect".
"""

import re
from enum import Enum

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.calls import CallFailure

_STATUS = r"(?:status(?: ?code)?|HTTP(?: Error)?|returned(?: error)?|respon(?:se|ded)(?: code| with)?|answered)\W{1,3}"


class Problem(Enum):
    API_FORBIDDEN = r"is forbidden: User \W{1,3}system:serviceaccount:|User \W{1,3}system:serviceaccount:\S+ cannot "
    API_TOKEN_MISSING = (
        r"(?:ENOENT|no such file).{0,60}kubernetes\.io/serviceaccount|serviceaccount/\S+ .{0,40}no such file"
        r"|Service token file does not exist"
    )

    UNTRUSTED_CERTIFICATE = (
        r"unable to get (?:local )?issuer cert|signed by unknown authority|self[- _]signed[ _]cert|PKIX path building"
        r"|unable to verify the first cert|UNABLE_TO_VERIFY_LEAF|UntrustedRoot|PartialChain|UnknownIssuer"
    )
    EXPIRED_CERTIFICATE = (
        r"cert(?:ificate)?[ _](?:has[ _]|is )?(?:expired|not yet valid)|CertificateExpired|NotTimeValid"
    )
    CERTIFICATE_FOR_ANOTHER_NAME = (
        r"certificate is (?:not )?valid for|hostname mismatch|ALTNAME_INVALID|No (?:subject alternative|name matching)"
        r"|does ?n[o']t match (?:the server cert|certificate|host name|either of)|did not match expected (?:CN|name)"
        r"|no alternative certificate subject|CertificateNameMismatch|doesn't contain any IP SANs"
    )
    TLS_ON_ONE_SIDE = (
        r"wrong[ _]version[ _]number|HTTP response to HTTPS client|does not look like a TLS handshake"
        r"|packet length too long|plain HTTP request was sent|sent an HTTP request to an HTTPS server"
        r"|Unsupported or unrecognized SSL message|server does not support SSL|SSL is not enabled on the server"
    )
    HANDSHAKE_FAILED = (
        r"certificate[ _]verify[ _]failed|\bx509: |SSLHandshakeException"
        r"|alert (?:handshake failure|certificate required)"
        r"|alert (?:protocol version|unknown ca|bad certificate)|remote error: tls: |SSL certificate problem"
        r"|SSL connection could not be established"
    )

    BAD_CREDENTIALS = (
        r"authentication (?:failed|required)|\b28P01\b|\b28000\b|Access denied for user|Login failed for user"
        r"|\bNOAUTH\b"
        r"|\bWRONGPASS\b|invalid (?:username-)?password|ACCESS[_-]REFUSED"
        r"|no password (?:was )?(?:supplied|provided)"
        r"|role \S+ (?:does not exist|is not permitted)|SaslAuthenticationException|AUTH \S+ called without"
        r"|requires authentication"
        rf"|{_STATUS}401\b|\b401\W{{1,3}}(?:Client Error|Unauthorized)|InvalidAccessKeyId|SignatureDoesNotMatch"
    )
    CLIENT_NOT_ALLOWED = r"no pg_hba\.conf entry|pg_hba\.conf rejects|is not allowed to connect to|in protected mode"
    NO_GRANT = (
        r"permission denied (?:for|to create) (?:table|schema|database|relation|sequence|extension)|\b42501\b(?!\.)"
        rf"|command denied to user|\bNOPERM\b|not authorized (?:on|to)|{_STATUS}403\b"
        rf"|\b403\W{{1,3}}(?:Client Error|Forbidden)"
    )
    TOO_MANY_CLIENTS = (
        r"connection slots are reserved|too many (?:clients|connections)|max number of clients|max_user_connections"
        r"|no more connections allowed"
        rf"|{_STATUS}429\b|\b429\W{{1,3}}(?:Client Error|Too Many Requests)"
    )
    NO_DATABASE = (
        r"database \S+ does not exist|Unknown database|\b3D000\b|DB index is out of range|vhost \S+ not found"
        r"|NoSuchBucket"
    )
    NO_SCHEMA = (
        r"(?:relation|column|schema) \S+ (?:of relation \S+ )?does not exist|\b42P01\b|Table \S+ doesn't exist"
        r"|Unknown column"
        r"|(?:unapplied|pending) ?migration|Migrations are pending|Schema-validation: missing|Invalid object name"
    )
    READ_ONLY_SERVER = (
        r"in a read-only transaction|against a read only (?:replica|slave)|with the --(?:super-)?read-only option"
        r"|NotWritablePrimary"
    )
    SERVER_FULL = (
        r"command not allowed when used memory|\bMISCONF\b|could not extend file|errors\.DiskFull|PG::DiskFull"
    )
    SERVER_NOT_READY = (
        r"database system is (?:starting up|shutting down|in recovery|not yet accepting)|is loading the dataset"
        r"|CLUSTERDOWN"
        rf"|{_STATUS}50[0234]\b|\b50[0234]\W{{1,3}}(?:Server Error|Service Unavailable|Bad Gateway)"
    )

    DISK_FULL = (
        r"No space left on device|\bENOSPC\b(?!: System limit)|Disk quota exceeded|\bEDQUOT\b|disk is full"
        r"|not enough space on the disk"
    )
    READ_ONLY_FILES = (
        r"Read-only file ?system|\bEROFS\b|No usable temporary directory|could not find a temporary directory"
    )
    WRONG_FILE_MODE = (
        r"has (?:invalid permissions|wrong ownership|group or world access)|permissions \S+ for \S+ are too open"
    )
    RUNS_AS_ROOT = r"can ?not (?:be )?run (?:\w+ )?as root|\Wroot\W execution of|under an unprivileged user"
    NO_PERMISSION = (
        r"Permission denied(?! \(publickey|[:=] ?0\b)|\bEACCES\b|\bEPERM\b|Operation not permitted"
        r"|file\.AccessDeniedException"
        r"|Access to the path \S+ is denied|attempt to write a readonly database"
        r"|Can't connect to \('[^']*', \d{2,3}\)"  # All that gunicorn says of a port that it may not bind.
    )

    RESOLVER_SILENT = (
        r"EAI_AGAIN|temporary failure in name"
        r"|lookup \S+ on .{0,120}(?:timeout|refused|misbehaving|unreachable|no route)"
        r"|lookup \S+ i/o timeout|Resolving timed out|no servers could be reached"
        r"|(?:getaddrinfo|Errno -3)\W{1,3}Try again"
    )
    NAME_UNKNOWN = (
        r"\bENOTFOUND\b|no such host|(?:service|servname) (?:provided, or )?not known|name does not resolve"
        r"|no address associated"
        r"|NXDOMAIN"
    )
    UNRESOLVED = (
        r"UnknownHost|unknown (?:\w+ )?(?:server )?host\b|bad address '|host not found|getaddrinfo|UnresolvedAddress"
        r"|(?:could ?n[o']t|can't|cannot|failed to|unable to) (?:resolve|translate) (?:host|')|DNS resolution failed"
        r"|No resolvable bootstrap|could not be resolved \("
    )
    REFUSED = r"connection (?:to \S+ )?refused|actively refused|ECONNREFUSED|ConnectionRefused"
    NO_ROUTE = r"no route to host|(?:host|network) is unreachable|\bE(?:HOST|NET)UNREACH|NoRouteToHost"
    TIMED_OUT = (
        r"\bETIMEDOUT|i/o timeout|connect(?:ion)? (?:attempt |to \S+ )?timed? ?out"
        r"|time(?:d )?out (?:\S+ ){0,4}connecting|ConnectTimeout"
        r"|OpenTimeout|CONNECT_TIMEOUT|dial tcp\b.{0,80}deadline|failed: timeout expired|urlopen error timed out"
        r'|(?:Get|Put|Post) \\?"https?://[^"]{0,300}": (?:context deadline exceeded|net/http: request canceled)'
    )
    UNREACHABLE = (
        r"(?:could ?n[o']t|can't|cannot|failed to|unable to|not possible to) (?:connect|reach)\b|connect call failed"
        r"|communications link failure|failed to (?:open TCP|establish a new) connection|error connecting to"
        r"|ConnectException"
        r"|no (?:reachable )?servers? (?:is |are )?(?:available|reachable)|no reachable servers|NoBrokersAvailable"
        r"|Broker may not be available|ServerSelection(?:Timeout)?Error|:\d+ - no response|no live upstreams"
    )

    NO_ANSWER = r"Read timed out|Net::ReadTimeout|server closed the connection unexpectedly"

    BAD_FLAG = (
        r"(?:unknown|unrecognized|unrecognised|invalid|illegal|bad|no such|unexpected) (?:long |short |shorthand "
        r"|VM |command.line )?"
        r"(?:flag|option|argument)s?:? (?:--? )?\W?[-A-Z]|flag provided but not defined|is not allowed in NODE_OPTIONS"
        r"|(?:Invalid|Too small) (?:maximum|initial) heap|invalid (?:value|argument) \S+ for (?:flag )?\W?-"
        r"|Initial heap size set to a larger|argument -\S+ invalid"
    )
    NO_FILE = (
        r"No such file or directory|\bENOENT\b|(?:FileNotFound|NoSuchFile|DirectoryNotFound)(?:Exception|Error)"
        r"|file \S+ (?:was )?not found"
    )

    def __init__(self, words: str) -> None:
        self.pattern = regex(words, re.I)


CALL_FAILURES = {
    **dict.fromkeys(
        (
            Problem.UNTRUSTED_CERTIFICATE,
            Problem.EXPIRED_CERTIFICATE,
            Problem.CERTIFICATE_FOR_ANOTHER_NAME,
            Problem.TLS_ON_ONE_SIDE,
            Problem.HANDSHAKE_FAILED,
        ),
        CallFailure.TLS,
    ),
    **dict.fromkeys(
        (
            Problem.BAD_CREDENTIALS,
            Problem.CLIENT_NOT_ALLOWED,
            Problem.NO_GRANT,
            Problem.TOO_MANY_CLIENTS,
            Problem.NO_DATABASE,
            Problem.NO_SCHEMA,
            Problem.READ_ONLY_SERVER,
            Problem.SERVER_FULL,
            Problem.SERVER_NOT_READY,
        ),
        CallFailure.REJECTED,
    ),
    Problem.NO_ANSWER: CallFailure.TIMED_OUT,
    **{Problem[each.name]: each for each in CallFailure if not each.was_answered},
}
PERMISSIONS = (Problem.READ_ONLY_FILES, Problem.WRONG_FILE_MODE, Problem.RUNS_AS_ROOT, Problem.NO_PERMISSION)
