"""Masks what looks like a credential, and leaves the sentences that merely speak of one.

No pattern may rescan an unbounded stretch of text after it fails, so that time stays linear.
"""

import re
from collections.abc import Sequence

from kubectl_probedoctor.common.lazy import regex

MASK = "[redacted]"
_STAND_IN = "_"

# After a secret's name these say something about it, and before `_key` they make it a plain key.
_ABOUT = (
    r"(?:file|path|dir|name|namespace|ref|arn|id|url|uri|endpoint|host|port|service|type|method|encryption|header|policy"
    r"|ttl|timeout|expir[a-z]{1,6}|lifetime|seconds|interval|min|max|length|size|count|limit|enabled|required)(?![a-z])"
)
_PLAIN_KEYS = "public primary foreign partition sort hash cache routing topology label object lock idempotency"
_SUFFIX = rf"(?:_?\d{{1,3}}|(?:_(?!{_ABOUT})[a-z0-9]{{1,20}}){{1,3}})?"
_NAME = (
    rf"(?:(?:pass(?:word|wd|phrase)|(?-i:SECRET|TOKEN|_PASS)|api_?key){_SUFFIX}"
    rf"|_key(?<=\w_key){''.join(f'(?<!{word}_key)' for word in _PLAIN_KEYS.split())}{_SUFFIX}"
    r"|(?<![a-z/])pass|(?:require|db|admin|root|user|store|key)pass|pwd"
    r"|(?:basic[_.-]?|master)auth|(?<=--)key|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private|account|signing|encryption|license|master|subscription)[_.-]?key|key-data"
    r"|(?<=[?&])(?:sig|key)|signature|_auth|(?<![\w/-])auth(?!:))"
)
_IN_EVERY_NAME = regex("pass|pwd|key|secret|token|auth|credential|cookie|sig")
_QUOTE = r"""\\?["']"""
_SCHEME = r"(?>(?:(?:bearer|basic|token|digest|negotiate|apikey)[ ]{1,4})?)"
_INTRODUCTION = regex(
    rf"""(?P<flag>(?<![\w-])-[\w.-]{{0,40}}?(?:{_NAME}|pass)(?:[ ]{{1,8}}|{_QUOTE},[ ]?(?={_QUOTE}))(?!{_QUOTE}-|[-=]))
       | {_NAME}{_QUOTE},[ ]?{_QUOTE}value{_QUOTE}:[ ]?
       | (?P<name>{_NAME})(?:{_QUOTE})?(?:[ \t]{{0,8}}=>?(?!=)(?:[ ](?![\w.-]{{1,40}}=))?
           | (?:(?<!["'])[ \t]{{1,32}}|[ ](?=:[ ]?{_QUOTE}))?(?P<colon>:)[ \t]{{0,8}})""",
    re.I | re.X,
)
_VALUE = regex(
    rf"""(?:{_QUOTE}|\[)?{_SCHEME}{re.escape(MASK)}
       | \\"{_SCHEME}(?P<escaped>(?:[^\\\n]|\\[^"\n])*)
       | "{_SCHEME}(?P<double>(?:[^"\\\n]|\\.)*)
       | '{_SCHEME}(?P<single>[^'\n]*)
       | \[?{_SCHEME}(?P<bare>[^\s"'\\{{\[](?:[^\s"'\\&,;]|[&,;](?![\w.-]{{1,40}}[=:]|[\s"']|$))*)""",
    re.I | re.X,
)
_LONGEST_HARMLESS = 200
_CLOSERS = ".,:;)]}`"
_NO_SECRET = regex(
    r"\$\{?\(?[A-Za-z_][A-Za-z_]\w*[)}]?|(?:/[a-z0-9._-]+){2,}/?|/[a-z]+|\*+|<\w+>|VALUE|[1-5]\d\d|x509|[|>]-?|"
    r"(?i:true|false|on|off|yes|no|null|nil|none|undefined|empty|unset|missing|required|invalid|expired|denied|forbidden"
    r"|unauthorized|timeout|eof|failed|error|ok|enabled|disabled|is|was|not|must|or|and|to|flag|option|argument)|"
)
_PORT_OR_TAG = regex(r"\d{1,5}(?:/.*)?|v\d+|v?\d+\.\d[\w.@:-]*|latest")
# As in `rails credentials:edit` and `artisan password:reset`.
_TASK = regex("edit|show|diff|fetch|generate|create|update|set|reset|rotate|refresh|clear|list|setup|install")
_OBJECT_NAME = regex(r"[a-z][a-z0-9-]*/[a-z][a-z0-9.-]*|[a-z]+(?:-[a-z]+)+")
_WORD = regex(r"[A-Za-z][a-z]*|[A-Z]+|[a-z]+(?:[-/][a-z]+)+")
_MORE_PROSE = regex(r"'[a-z]| +(?![\w.-]{1,40}=)\S")

_KEY_BLOCK = regex(r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----).)*)", re.S)
_KEY_LINE = regex(r"(?<![\\A-Za-z0-9+/])[A-Za-z0-9+/]{20,}=*|(?<=\\n)[A-Za-z0-9+/]{4,}=*|(?<!\S)[\w+/]+=+(?!\S)")

_ARGUMENT = r"""["']?(?P<secret>[^\s"'$\\-][^\s"'\\]*)"""
_COLOUR = regex(r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,32}m")
# `-p` also gives a port, a path or a variable.
_AFTER_P = rf"""-p (?!["']?(?:[\d.:]{{1,32}}(?![^\s"';)])|[/.~{{\[])){_ARGUMENT}"""
_ANY_P = regex(rf"(?<!\S)(?<!mkdir ){_AFTER_P}")
_USER_FLAG = r"(?<!\S)(?:-[uU]|--user(?:name)?)"
_SHAPES = tuple(
    regex(shape)
    for shape in (
        # In a URL: a password (not a port and a path, nor a tag and a digest), or a token in the user's place.
        r""":(?:\\{0,3}/){2}[^\s:/"'\[]{0,128}:(?!\d{1,5}[\\/?,]|\$[({])"""
        r"""(?P<secret>[^\s"'/]{1,256}|[^\s"'@]{1,256})@(?!sha\d+:)""",
        r":(?:\\{0,3}/){2}(?P<secret>[\w-]{24,256})@(?!sha\d+:)",
        r"""\w:(?!//|\$[({])(?P<secret>[^\s"':]{1,128})@(?:tcp|unix)\(""",
        r"\b(?i:bearer|basic) (?=[\w.~+/-]{0,64}(?:\d|[a-z][A-Z]))(?P<secret>[\w.~+/-]{8,}=*)",
        r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]*)",
        r"(?<![\w-])(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|gh[pousr]_\w{30,}|github_pat_\w{30,}"
        r"|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|[sr]k_(?:live|test)_\w{16,}|sk-(?=[\w-]{0,40}[A-Z])[\w-]{20,}"
        r"|(?:hvs|ya29|SG)\.[\w.-]{24,}|npm_[A-Za-z0-9]{36})",
        r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
        rf"(?i)<[\w:.-]{{0,40}}?{_NAME}(?: [^<>]{{0,200}})?>(?:<!\[CDATA\[)?"
        r"(?P<secret>[^<\s][^<\n]{0,255}?)(?:\]\]>)?</",
        r"(?i:\bpassword|\bidentified (?:with \w{1,40} )?by)[ (]E?'(?P<secret>(?:[^'\n]|''){1,256})'",
        # A line of a key whose first line was cut off.
        r"(?m)(?<!\S)(?=[^\s+]{0,63}[A-Z])(?=\S{0,63}\d)(?P<secret>[A-Za-z0-9+/]{64})\r?$",
        # The clients that exec probes run take a password after a single letter.
        rf"\b(?:mysql|mariadb)(?:-?admin|dump)? (?:[^\n|;&]{{0,200}}? )?-p{_ARGUMENT}",
        rf"\b(?:redis|valkey)-cli (?:[^\n|;&]{{0,200}}? )?-a {_ARGUMENT}",
        rf"\b(?:mongo|mongosh|sshpass|cqlsh) (?:[^\n|;&]{{0,200}}? )?-p {_ARGUMENT}",
        rf"\bsqlcmd (?:[^\n|;&]{{0,200}}? )?-P ?{_ARGUMENT}",
        r"(?:\bjdbc:oracle:\w{1,8}:|\bsqlplus (?:-\w )?)\w{1,64}/(?P<secret>[^\s@$][^\s@]{0,127})@",
        # The kubelet quotes a probe's command when it times out.
        rf"""\bcommand \\?["\[][^\n]{{0,200}}?(?<!mkdir) {_AFTER_P}""",
        rf"{_USER_FLAG}[ =]?\w[^\n|;&]{{0,200}}? {_AFTER_P}",
        rf"""{_USER_FLAG}[ =]["']?(?!\d+:\d|system:)[^\s:]{{1,64}}:(?!//){_ARGUMENT}""",
    )
)
_SECRET_HEADER = regex(r"auth|token|key|secret|pass|cookie|session|signature|credential|jwt", re.I)


def redact(text: str) -> str:
    """Text that holds a secret also loses its colours, which may lie between a name and its value."""
    plain = _COLOUR.sub("", text)
    masked = _redact_plain(plain)
    return text if masked == plain else masked


def _redact_plain(text: str) -> str:
    text = _KEY_BLOCK.sub(lambda block: block[1] + _KEY_LINE.sub(MASK, block[2]), text)
    for shape in _SHAPES:
        text = shape.sub(_mask_secret, text)
    return "\n".join(
        _mask_named_values(line) if _IN_EVERY_NAME.search(line.lower()) else line for line in text.split("\n")
    )


def redact_header(name: str, value: str) -> str:
    return MASK if value and _SECRET_HEADER.search(name) else redact(value)


def redact_words(words: Sequence[str]) -> list[str]:
    """For a command line, in which a word may be a secret only by the words before it."""
    # In the joined line a stand-in takes the place of whatever is not exactly one word.
    single = [word if word.split() == [word] else _STAND_IN for word in words]
    in_context = _redact_command(" ".join(single)).split(" ")
    if len(in_context) != len(words):
        in_context = single
    return [
        seen if seen != before else _redact_argument(word)
        for word, before, seen in zip(words, single, in_context, strict=True)
    ]


def _redact_command(line: str) -> str:
    return _ANY_P.sub(_mask_secret, redact(line))


def _redact_argument(word: str) -> str:
    """With no shell in between, a flag's value runs to the end of the argument."""
    masked = _redact_command(word)
    flag = masked.partition("=")[0]
    return f"{flag}={MASK}" if flag.startswith("-") and masked.startswith(f"{flag}={MASK} ") else masked


def _mask_secret(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _mask_named_values(text: str) -> str:
    pieces, done = [], 0
    for introduction in _INTRODUCTION.finditer(text):
        if introduction.start() >= done and (span := _secret_after(introduction)):
            pieces += [text[done : span[0]], MASK]
            done = span[1]
    return "".join((*pieces, text[done:]))


def _secret_after(introduction: re.Match[str]) -> tuple[int, int] | None:
    found = _VALUE.match(introduction.string, introduction.end())
    if found is None or found.lastgroup is None:
        return None
    value = found[found.lastgroup].rstrip(_CLOSERS if found.lastgroup == "bare" else "")
    if len(value) <= _LONGEST_HARMLESS and _is_harmless(value, introduction, found):
        return None
    return found.start(found.lastgroup), found.start(found.lastgroup) + len(value)


def _is_harmless(value: str, introduction: re.Match[str], found: re.Match[str]) -> bool:
    text, name = introduction.string, introduction["name"] or ""
    stands_alone = not text[introduction.start() - 1 : introduction.start()].strip("\"'{ \t\n")
    names_a_secret = name.lower() == "secret" and stands_alone and _OBJECT_NAME.fullmatch(value)
    ends_a_longer_name = introduction[0] == f"{name}:" and (_PORT_OR_TAG.fullmatch(value) or _TASK.fullmatch(value))
    # As in "failed to fetch token: connection refused".
    goes_on = found[0].endswith(":") or (found[0] == value and _MORE_PROSE.match(text, found.end()))
    starts_a_clause = found.lastgroup == "bare" and introduction["colon"] and goes_on and _WORD.fullmatch(value)
    return bool(_NO_SECRET.fullmatch(value) or names_a_secret or ends_a_longer_name or starts_a_clause)
