"""The next step for an error that fits no cause of its own."""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.engine.answers import Remedy
from kubectl_probedoctor.logs.lines import shortened
from kubectl_probedoctor.logs.records import Record

_BEFORE_THE_ERROR = regex(
    r'^(?:Exception in thread "[^"]*" |Unhandled exception\. |.{0,60}Uncaught |\S+:in \S+ '
    r"|UnhandledPromiseRejection: .{0,250}(?=The promise))?(?:[a-z0-9]+\.)*"
)
_HEADER = regex(r"^(?:\[\w+\] +|\d+#\d+: |[A-Z]{4,8}:? +)+")
_KIND = regex(r"\b[A-Z]\w{1,60}(?:Error|Exception)\b")
_MISSING_CODE = regex(
    r"(?:Cannot find (?:module|package)|No module named|cannot load such file --|ClassNotFoundException:"
    r"|NoClassDefFoundError:"
    r"|Could not load file or assembly|Failed opening required) ['\"]?([\w@./-]+)"
)
# With the workload's name before it, a headline still fits two lines.
_LONGEST_ERROR = 110


def in_short(error: Record) -> str:
    return shortened((_BEFORE_THE_ERROR if error.root else _HEADER).sub("", error.summary), _LONGEST_ERROR)


def mend(error: Record) -> Remedy:
    if missing := _MISSING_CODE.search(error.text):
        return Remedy(f"build the image with `{missing[1]}` in it, and see that no volume hides it")
    if error.place:
        kind = _KIND.search(error.summary)
        named = f"the {kind[0]}" if kind else f'"{in_short(error)}"'
        return Remedy(f"fix {named} at {error.place}: in the code, or in the input that it gets there")
    return Remedy(f'fix "{in_short(error)}": look for these words in the app\'s code or manual')
