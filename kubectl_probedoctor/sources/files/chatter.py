"""Takes out the lines that a shell, kubectl or helm printed around the data. The others keep their numbers."""

import re
from collections.abc import Iterator
from itertools import chain

from kubectl_probedoctor.sources.files import limits
from kubectl_probedoctor.sources.files.json_items import is_json

_DATA = re.compile(
    r"""^[^\S\n]*(?:---(?:\s|$)|%YAML|[{}]|\[\s*[{\]]|(?i:apiVersion|kind)\b|Name:\ \ |-\ [&{]
                  | (?:-\ +)?["']?(?!error:|warning:)[a-z][A-Za-z]*["']?[^\S\n]*:(?:\s|$)|"\w+":)""",
    re.M | re.X,
)
_HELM_MANIFEST = re.compile(r"^(?:HOOKS|MANIFEST):\n", re.M)
_HELM_NOTES = re.compile(r"\nNOTES:\n")
# Further down only what is well known goes, since a line that is passed over could hide damage. Data is indented.
_CHATTER = re.compile(
    r"""\n(?![ \n{-])(?:
        (?P<prompt>(?:\(\S{1,64}\)\ )?
            (?:[$%+>\u276f\u279c](?:\ |$)|\[?[\w.-]{1,64}@[^\n$\#%]{1,200}[$\#%]|(?:PS\ |[A-Z]:\\)[^\n>]{1,260}>)|```)
        | Warning:|WARNING:|Error\ from\ server|error:\ |Error:\ |No\ resources\ found|Cluster\ info\ dumped\ to
        | [IWE]\d{4}\ \d\d:|\w{1,40}\.go:\d|Pulled:\ |Digest:\ |MANIFEST:|\^C
    ).*""",
    re.M | re.X,
)


def without_chatter(chunks: Iterator[str]) -> Iterator[str]:
    head = ""
    while len(head) < limits.MEBIBYTE // 4 and (chunk := next(chunks, None)) is not None:
        head += chunk
    first = _DATA.search(head)
    helm = _HELM_MANIFEST.search(head)
    start = helm.end() if helm else first.start() if first else 0
    head = "\n" * head.count("\n", 0, start) + head[start:]
    # A prompt stands between the outputs of two commands.
    divider = "\n" if is_json(head) else "\n---"
    starts_a_line = True
    for chunk in filter(None, chain([head], chunks)):
        text = ("\n" if starts_a_line else " ") + chunk
        notes = _HELM_NOTES.search(text) if helm else None
        text = text[: notes.start() + 1] if notes else text
        yield _CHATTER.sub(lambda line: divider if line["prompt"] else "\n", text)[1:]
        if notes:
            return
        starts_a_line = chunk.endswith("\n")
