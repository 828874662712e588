"""The parts of a variable's or a ConfigMap's value that may be told: addresses, ports and memory flags.

Rules read a value through these functions, and a snapshot keeps what they return, so a replay sees the same.
"""

import re
from collections.abc import Iterator

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.addresses import HOST, PORT, USUAL_PORTS, Address

MEMORY_FLAG = regex(
    r"(?P<name>-Xmx|-XX:Max(?:HeapSize|MetaspaceSize|DirectMemorySize|RAMPercentage)=|--max[-_]old[-_]space[-_]size="
    r"|\bmemory_limit ?= ?)(?P<amount>\d{1,15}(?:\.\d{1,3})?[kmgt]?)\b",
    re.I,
)
MEMORY_VARIABLE = regex(r"(?:DOTNET|COMPlus)_GCHeapHardLimit(?:Percent)?|(?:PHP_)?MEMORY_LIMIT|GOMEMLIMIT")
_AMOUNT = regex(r"(?:0x)?[0-9A-F]{1,12}(?:[KMG](?:iB)?)?", re.I)

_END = r"(?=[/?,;:)\"'\s]|$)"
_URL = regex(
    rf"(?<![a-z0-9+])(?P<scheme>[a-z0-9+]{{1,24}})://(?:[^\s\"']{{1,256}}@)?{HOST}(?::{PORT})?(?![:@]){_END}", re.I
)
# In a connection string or a file: `Host=db;Port=5432`, `server api:8080;`, `"host": "db"`, `@tcp(db:3306)`.
_KEYED = regex(
    rf"(?:(?:host|hostname|server|addr|address|endpoint|data source)[\"']? ?[=:] ?[\"']?|@tcp\("
    rf"|\bserver (?=\S{{1,99}};))"
    rf"{HOST}(?:(?:[:,]|[\"']?[;,\s]{{1,12}}[\"']?port[\"']? ?[=:] ?[\"']?){PORT})?{_END}",
    re.I,
)
_BARE = regex(rf"{HOST}(?::{PORT})?", re.I)
_NAMES_A_HOST = regex(r"(?:HOST|HOSTNAME|ADDR|ADDRESS|SERVER|ENDPOINT|BROKER|UPSTREAM|URL|URI)(?:E?S)?$", re.I)
_NAMES_A_PORT = regex(r"PORT(?:_NUMBER)?$", re.I)
_NAMES_A_SECRET = regex(r"PASS|PWD|SECRET|TOKEN|KEY|CREDENTIAL|AUTH|LOGIN|SALT|(?<![A-Z])PIN", re.I)
_PROGRAM = regex(r"\.(?:py|[cm]?js|ts|java|rb|php|go|sh|sql|lua|html)$")
_QUOTED = regex(r"""(?<!\w)(["'`])(?P<text>[^"'`\n]{1,200}?)\\?["'`]|(?<![\w/:.])(?P<path>(?:/[\w.@-]+)+)""")
# A long list of brokers or of scrape targets adds nothing after its first few.
_MOST_ADDRESSES = 32


def addresses_in(name: str, value: str) -> list[Address]:
    """`name` is that of the variable, or the ConfigMap's key. A program is no setting, and is not read."""
    found = () if is_program(name) else (*_in_urls(value), *_keyed(name, value), *_bare(name, value))
    return list(dict.fromkeys(found))[:_MOST_ADDRESSES]


def port_in(name: str, value: str) -> int | None:
    return int(value) if _NAMES_A_PORT.search(name) and re.fullmatch(r"[0-9]{2,5}", value) else None


def memory_flags_in(name: str, value: str) -> list[str]:
    if MEMORY_VARIABLE.fullmatch(name):
        return [f"{name}={value}"] if _AMOUNT.fullmatch(value) else []
    return [] if is_program(name) else [flag[0] for flag in MEMORY_FLAG.finditer(value)]


def may_be_told_whole(name: str, value: str) -> bool:
    """It holds nothing but an address, a port or memory flags, so a patch may repeat it."""
    flags, url = memory_flags_in(name, value), _URL.fullmatch(value.removesuffix("/"))
    is_flags = bool(flags) and (flags == value.split() or MEMORY_VARIABLE.fullmatch(name) is not None)
    return is_flags or bool(port_in(name, value) or _bare(name, value) or (url and "@" not in value))


def told_parts(name: str, value: str) -> list[str]:
    """Words in which the functions above find what they find in the value."""
    return [*(f"tcp://{address}" for address in addresses_in(name, value)), *memory_flags_in(name, value)]


def is_program(name: str) -> bool:
    return _PROGRAM.search(name) is not None


def names_a_secret(name: str) -> bool:
    return _NAMES_A_SECRET.search(name) is not None


def quoted_in(text: str) -> list[str]:
    """What a log quotes, and its paths. A value that equals one of them is public already."""
    return [each["text"] or each["path"] for each in _QUOTED.finditer(text)]


def _in_urls(value: str) -> Iterator[Address]:
    for url in _URL.finditer(value):
        usual = USUAL_PORTS.get(url["scheme"].lower().partition("+")[0])
        yield Address(url["host"].lower(), int(url["port"]) if url["port"] else usual)


def _keyed(name: str, value: str) -> list[Address]:
    return [] if names_a_secret(name) else [_address(each) for each in _KEYED.finditer(value)]


def _bare(name: str, value: str) -> list[Address]:
    """`db`, or `a:9092,b:9092`. Any word could be a host, and `admin:1234` a login, so the name must agree."""
    items = [_BARE.fullmatch(item.strip()) for item in value.split(",", _MOST_ADDRESSES)]
    found = [_address(item) for item in items if item]
    is_meant = _NAMES_A_HOST.search(name) or (all(each.port for each in found) and not names_a_secret(name))
    return found if is_meant and len(found) == len(items) else []


def _address(match: re.Match[str]) -> Address:
    return Address(match["host"].lower(), int(match["port"]) if match["port"] else None)
