"""Masks the secrets and disarms the text of a whole report, before any format sees it."""

import json
import re
import shlex
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from kubectl_probedoctor.model.redaction import redact, redact_header, redact_words
from kubectl_probedoctor.model.report import Finding, Fix, Patch
from kubectl_probedoctor.render.escaping import plain, visible

MASKED_PATCH = "a secret in this patch is masked: put the real value back before you apply it"

_Part = TypeVar("_Part", bound=Struct)
_SHELL_WORD = re.compile(r"""((?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+)""", re.S)


def cleaned(part: _Part) -> _Part:
    """A copy in which every string is `plain`, and every command and patch is still valid."""
    clean_text = cache(plain)

    def clean(value: Any) -> Any:
        if isinstance(value, str):
            return clean_text(value)
        if isinstance(value, tuple | list):
            return tuple([clean(item) for item in value])
        if isinstance(value, dict):
            return {clean(key): clean(item) for key, item in value.items()}
        if not isinstance(value, Struct):
            return value
        kind = type(value)
        special = _NOT_PROSE.get(kind, {})
        fields = {
            name: item and special.get(name, clean)(item)
            for name, item in zip(value.__struct_fields__, astuple(value), strict=True)
        }
        if isinstance(value, Patch) and fields["body"] != _as_data(value.body):
            fields |= {"guessed": True, "basis": f"{fields['basis']}; {MASKED_PATCH}"}
        return kind(**fields)

    result: _Part = clean(part)
    return result


def _clean_command(command: str) -> str:
    """Cleans word by word, so that a mask never swallows a closing quote."""
    pieces = _SHELL_WORD.split(command)
    words = [shlex.split(word)[0] if _is_closed(word) else word for word in pieces[1::2]]
    for index, (word, masked) in enumerate(zip(words, redact_words(words), strict=True)):
        safe = _clean_json(word) or visible(masked)
        if safe != word:
            pieces[2 * index + 1] = shlex.quote(safe)
    return visible("".join(pieces))


def _is_closed(word: str) -> bool:
    try:
        return len(shlex.split(word)) == 1
    except ValueError:
        return False


def _clean_json(word: str) -> str | None:
    """A patch on a command line keeps its meaning: JSON has escapes of its own. None if the word is no patch."""
    if not word.startswith(("{", "[")):
        return None
    try:
        body = json.loads(word)
    except ValueError:
        return None
    masked = _masked_body(body)
    return word if masked == body and visible(word) == word else json.dumps(masked, separators=(",", ":"))


def _masked_body(body: Any, key: str = "") -> Any:
    """Only masks: a probe's script needs its line breaks, and JSON and YAML escape them."""
    if isinstance(body, str):
        return redact(body)
    if isinstance(body, list | tuple):
        is_command = all(isinstance(item, str) for item in body)
        return redact_words(body) if is_command else [_masked_body(item, key) for item in body]
    if not isinstance(body, dict):
        return body
    masked = {name: _masked_body(item, name) for name, item in body.items()}
    if key == "httpHeaders" and isinstance(body.get("value"), str):
        masked["value"] = redact_header(str(body.get("name")), body["value"])
    return masked


def _as_data(body: Any) -> Any:
    return json.loads(json.dumps(body))


_NOT_PROSE: dict[type[Struct], dict[str, Callable[[Any], Any]]] = {
    Finding: {"command": _clean_command, "check_command": _clean_command},
    Fix: {"commands": lambda commands: tuple(map(_clean_command, commands))},
    Patch: {"command": _clean_command, "body": _masked_body},
}
