"""The formats that programs read."""

import re
from typing import Any

import msgspec

from kubectl_probedoctor.render.escaping import visible

_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]")


def as_json(value: Any) -> str:
    import json

    # msgspec's encoder refuses the lone surrogate that a patch may hold, and leaves C1 and bidi controls as they are.
    compact = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    escaped = _BEYOND_ASCII.sub(lambda match: _kept_or(match[0], json.dumps(match[0])[1:-1]), compact)
    return msgspec.json.format(escaped, indent=2)


def _kept_or(character: str, escape: str) -> str:
    return character if visible(character) == character else escape


def as_yaml(value: Any) -> str:
    import yaml

    class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def represent(dumper: Any, text: str) -> Any:
        # Only double quotes can hold an escape. kubectl's YAML also reads `y` and `1e3` as other than strings.
        needs_quotes = not text.isprintable() or _NOT_A_STRING_TO_KUBECTL.fullmatch(text)
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"' if needs_quotes else None)

    Dumper.add_representer(str, represent)
    text: str = yaml.dump(msgspec.to_builtins(value), Dumper=Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return "\n".join(map(visible, text.rstrip("\n").split("\n")))


_NOT_A_STRING_TO_KUBECTL = re.compile(r"[yYnN]|[-+]?\.?\d[\d._]*(?:[eE][-+]?\d+)?|0o[0-7]+")
