"""How each runtime prints an error over many lines."""

import posixpath
from collections.abc import Sequence

from kubectl_probedoctor.common.lazy import regex

EXCEPTION = regex(
    r"(?:Uncaught |\[)?(?:[\w$]{1,60}(?:\.|::|\\)){0,12}[\w$]{0,60}(?:Error|Exception|Throwable|Rejection)(?: \[\w+\]"
    r"| \(\w+\))?(?::|$)"
    r"|Traceback \(most recent call last\)|Exception in thread "
    r"|\S{1,200}:\d+:in [`'].*\([A-Z][\w:]+\)$"  # Ruby
)
"""Begins an exception, which the app may have caught."""

UNCAUGHT = regex(
    r'Exception in thread "main"|APPLICATION FAILED TO START'  # Java, Spring
    r"|panic: |fatal error: |thread '.{1,60}' panicked"  # Go, Rust
    r"|Unhandled [eE]xception[.:]"  # .NET
    r"|(?:\[[^\]]{1,40}\] )?(?:PHP )?(?:Fatal|Parse) error: "
    r"|\S{1,200}:\d+:in [`']"  # Ruby
    r"|\*\*\* FATAL CONFIG FILE ERROR"  # Redis
)
"""Begins an error that ends the process."""

BLOCK = regex(r"APPLICATION FAILED TO START|\*\*\* FATAL CONFIG FILE ERROR|thread '.{1,60}' panicked")
"""Begins a text that runs on over plain lines."""
ADVICE = regex(r"Action:$")
"""Ends the part of Spring's block that says what is wrong."""

CAUSE = regex(r"\s*(?:Caused by:|caused by:|\[?cause\]?:|--->|Next (?=\S+:))\s*")
"""Leads to the error beneath, in Java, Node, .NET and PHP."""
PYTHON_CHAIN = regex(r"During handling of the above exception|The above exception was the direct cause")
PYTHON_START = "Traceback (most recent call last)"

FRAME = regex(
    r'\s*(?:at \S.*(?:[)\]{]|:\d+|line \d+)$|File "|from \S+:\d+|\.\.\. \d+ (?:more|common|lines)|#\d+ )|\s+at \S'
    r"|\t/\S+:\d+|[\w./*()\[\]-]{1,200}\.[\w\[\].]{1,80}\([^ ]*(?:, [^ ]+)*\)$|created by |\s+\d+: "
)
FILLER = regex(
    r"\s*(?:[}\])^~*=-][\s}\])^~*=,-]*$|--- End of)|goroutine \d|\[signal SIG|exit status \d|Node\.js v\d"
    r"|Stack trace:|Description:$"
    r"|Emitted '\w+' event|Require stack:|- /|\(Background on this error|note: run with|\s+thrown in |\s+Suppressed: "
)
"""Lines of an error that say nothing of it."""
DETAIL = regex(r".{0,60}\b(?:DETAIL|HINT|CONTEXT|STATEMENT):  |LINE \d+: ")
"""Postgres goes on with these."""
NODE_SOURCE = regex(r"(?:node:|file://|/)\S{1,200}:\d+$")
"""Node begins an uncaught error with a place, and the line of source there."""

_PLACES = (
    regex(r'File "(?P<file>[^"]+)", line (?P<line>\d+)'),
    regex(
        r"(?<![\w./@-])(?P<file>[\w./@-]+\.(?:[cm]?js|ts|java|kt|scala|rb|php|go|cs|rs|exs?))(?::|:line |\("
        r"| on line )(?P<line>\d+)"
    ),
)
_LIBRARY = regex(
    r"-packages/|/lib/python|<frozen|<string>|node_modules|node:|/gems/|/lib/ruby|<internal|/vendor/|/pkg/mod/"
    r"|/go/src/runtime"
    r"|at (?:javax?|jdk|sun|jakarta|kotlin|scala|System|Microsoft"
    r"|org\.(?:springframework|apache|hibernate|postgresql))\."
)


def own_place(frames: Sequence[str]) -> str:
    """`main.py:7`, of the first frame that is the app's own. The innermost comes first."""
    places = (pattern.search(frame) for frame in frames if not _LIBRARY.search(frame) for pattern in _PLACES)
    return next((f"{posixpath.basename(each['file'])}:{each['line']}" for each in places if each), "")
