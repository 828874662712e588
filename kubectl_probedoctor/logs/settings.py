"""What an error says of the app's settings: a variable that it lacks, a value or a file that it cannot parse."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.records import Record

_LACKS = regex(
    r"not (?:been )?(?:set|defined|provided|configured|specified|found|present)|\bunset\b|undefined|missing"
    r"|required|is empty"
    r"|must (?:be (?:set|provided|defined|specified)|specify|not be (?:empty|null|blank))"
    r"|cannot be (?:empty|null)|unbound variable"
    r"|resolve placeholder|KeyError|NotPresent|could not (?:fetch|find) env|please set|expand value",
    re.I,
)
_IS_A_BUG = regex(
    r"(?:Name|Reference|Attribute|Import|ModuleNotFound|NoMethod)Error|Undefined constant|^\s*code: |find module"
    r"|required a bean|\b(?:event|type|status|state|enum|column|constant) \W?[A-Z]+_[A-Z]"
)
# Data has properties too, but a setting's has a dotted name.
_OF_SETTINGS = regex(
    r"\benv\b|environ|variable|placeholder|propert(?:y|ies)\W{1,3}[\w-]+\.\w|config(?!ured?\b)|setting", re.I
)
_NAME = regex(r"(?<![\w./\[:-])([A-Z][A-Z0-9]*(?:_{1,2}[A-Z0-9]+)+)(?![\w\]])|[\"'`]([A-Za-z][\w.-]{2,80})[\"'`]")
_ONE_WORD = regex(
    r"(?:\b(?:variable|var|env):? \$?([A-Z]{3,40})\b)"
    r"|\b(?!ERROR|FATAL)([A-Z]{3,40})(?: env| is not set| is required|: unbound|: parameter)"
)
_IS_NULL = regex(r"'NoneType'|properties of undefined")
_READS_WITH_NO_DEFAULT = regex(r"""(?:getenv|environ\.get)\(["'](\w+)["']\)(?! or )|process\.env\.(\w+)\.\w+""")
_BAD_VALUE = regex(
    r"invalid|illegal|malformed|NumberFormatException|FormatException|could not (?:convert|parse)"
    r"|(?:cannot|failed to|unable to) "
    r"(?:parse|convert|bind)|not a valid|must be|should be|unknown|unsupported|No enum constant|ParseException"
    r"|out of range|bad ",
    re.I,
)
_BAD_SYNTAX = regex(
    r"pars(?:e|ing|er)|syntax ?error|unmarshal|decod(?:e|ing)|unexpected|unknown|unrecognized|invalid|directive"
    r"|malformed|\byaml\b"
    r"|mismatch|not allowed|\.conf:\d|duplicate|error loading config",
    re.I,
)
_PARSERS = {
    (".json",): regex(
        r"JSONDecodeError|JSON::ParserError|JsonException|Json\w*(?:Parse|Reader)Exception|in JSON at|not valid JSON"
    ),
    (".yaml", ".yml"): regex(r"\byaml[.:]|YAMLException|YAMLParseError|Psych::|snakeyaml"),
    (".toml",): regex(r"(?i:toml)"),
    (".ini", ".cfg"): regex(r"configparser\."),
    ("redis.conf",): regex(r"Reading the configuration file"),
}
# An empty body, or a page of HTML, is a server's answer.
_IS_AN_ANSWER = regex(r"line 1 column 1 \(char 0\)|token '?<|requests\.exceptions")
_REFUSES_ITS_SETTINGS = regex(
    r"(?:invalid|bad|illegal|missing|incomplete) (?:\w+ )?config|config(?:uration)? ?(?:error|validation|is invalid)"
    r"|ImproperlyConfigured|Config(?:uration)?(?:Error|Exception)|Failed to (?:bind properties|configure a)"
    r"|OptionsValidationException"
    r"|(?:error|failed to|cannot|could not|unable to) (?:load|pars|validat)\w* (?:the )?config"
    r"|Reading the configuration file"
    r"|invalid value for parameter|unrecognized configuration parameter|validation errors? for \w*(?:Settings|Config)"
    r"|System\.getenv\("
    r"|\[emerg\].* in configuration|error verifying flags|is not a valid port|ERR_INVALID_URL|ERR_SOCKET_BAD_PORT"
    r"|during initialization of VM|parsing command.?line",
    re.I,
)
_REFUSES = regex(f"{_BAD_VALUE.pattern}|{_LACKS.pattern}|config", re.I)
_ARGUMENT = regex(r"(?<!\S)(?P<flag>--[a-z][\w.-]+)(?:=(?P<value>\S+))?")
# `USD` and `DEU` are keys of a map. A variable has a longer name.
_LONGEST_CODE = 3


class Lacking(NamedTuple):
    name: str
    words: str
    is_a_setting: bool
    """The error, or its frames, says so. Otherwise it may be the key of any map."""
    is_inferred: bool = False
    """The error says only that something is null, on a line that reads this variable."""


def lacking(record: Record) -> Lacking | None:
    sources = (record.source, *record.frames) if _IS_NULL.search(record.summary) else ()
    if read := next(filter(None, map(_READS_WITH_NO_DEFAULT.search, sources)), None):
        return Lacking(read[1] or read[2], read[0], is_a_setting=True, is_inferred=True)
    for words in (record.summary, *record.messages):
        if not _LACKS.search(words) or _IS_A_BUG.search(words):
            continue
        is_of_settings = bool(_OF_SETTINGS.search(words))
        names = [each[1] or each[2] for pattern in (_ONE_WORD, _NAME) for each in pattern.finditer(words)]
        name = next((each for each in names if each.isupper()), names[0] if names else None)
        if name and "KeyError" in words:
            is_of_environment = any("<frozen os>" in each or "/os.py" in each for each in record.frames[:1])
            is_pythons = any('File "' in each for each in record.frames)
            return Lacking(
                name, words, is_of_environment or (name.isupper() and len(name) > _LONGEST_CODE and not is_pythons)
            )
        if name:
            return Lacking(name, words, is_of_settings or (name.isupper() and "_" in name))
    return None


def bad_value(record: Record) -> str | None:
    """The message that refuses some value. It is a setting's only if it quotes one, or names one."""
    return next(filter(_BAD_VALUE.search, (record.summary, *record.messages)), None)


def bad_syntax(record: Record) -> str | None:
    return next(filter(_BAD_SYNTAX.search, (record.summary, *record.messages)), None)


def parsed_endings(record: Record) -> tuple[str, ...]:
    """The endings of the files that the parser which failed would read."""
    found = (endings for endings, parser in _PARSERS.items() if parser.search(record.text))
    return () if _IS_AN_ANSWER.search(record.text) else next(found, ())


def spells_out(record: Record, name: str) -> bool:
    """The "initial cluster configuration" is `--initial-cluster`, or `ETCD_INITIAL_CLUSTER`."""
    words = re.findall(r"[a-z0-9]+", name.lower())[-2:]
    return len(words) > 1 and not record.frames and f" {' '.join(words)} config" in record.text


def refused_flag(record: Record, arguments: Sequence[str]) -> str | None:
    """The argument that an error of the program's own names, spells out, or quotes the value of."""
    text = record.text
    if record.frames or not _REFUSES.search(text):
        return None
    given = [found for each in arguments if "\n" not in each for found in _ARGUMENT.finditer(each)]
    named = (each for each in given if re.search(rf"{re.escape(each['flag'])}(?![\w.=-])", text))
    spelt = (each for each in given if spells_out(record, each["flag"]))
    quoting = (each for each in given if bad_value(record) and each["value"] and f'"{each["value"]}"' in text)
    return next((each["flag"] for each in chain(named, spelt, quoting)), None)


def refusal_of_settings(record: Record) -> str | None:
    return next(filter(_REFUSES_ITS_SETTINGS.search, record.messages), None)
