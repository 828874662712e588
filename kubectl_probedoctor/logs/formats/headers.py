"""Plain lines that begin with a time or a level: klog, Redis, Postgres, MySQL, nginx, and most loggers' defaults."""

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.logs.formats.entry import LEVELS, Entry, LogLevel

_TIME = regex(
    r"\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?\]?\s*"
    r"|\[\w{3} \w{3} [ \d]\d [\d:.]{8,15} \d{4}\] "  # PHP's server, Apache
)
_KLOG = regex(r"(?P<level>[IWEF])\d{4} [^\]]{0,80}\] ")
_REDIS = regex(r"\d{1,7}:[MCSX] \d\d \w{3} \d{4} [\d:.]{8,12} (?P<mark>[.*#-]) ")
_DATABASE = regex(r"\[\d{1,7}\](?: \S{1,80})? (?P<level>[A-Z]{3,9}):  |\d{1,9} \[(?P<mysql>[A-Z]\w{3,6})\] ")
_LETTER = regex(r"([CEWNID]) \| ")  # etcd before 3.5
_WORDS = "|".join(name for name in LEVELS if len(name) > 1 and name not in ("log", "note", "system", "fail"))
_LEVEL = regex(
    rf"(?<![\w/'\"-])(?P<upper>{_WORDS.upper()})(?![\w/'\"=-])|\[(?P<bracketed>(?i:{_WORDS})) {{0,2}}\]"
    rf"|^(?P<leading>{_WORDS}|fail)(?=[:\t])|^(?:PHP )?(?P<php>Warning|Notice):"
)
# A level after one of these is part of a message that the line quotes.
_MESSAGE_HAS_BEGUN = regex(r"(?:Error|Exception|failed|error)\b")
# Time, process, thread and logger fit in this many characters.
_LONGEST_HEADER = 90


def entry_in_header(text: str) -> Entry | None:
    if klog := _KLOG.match(text):
        return Entry(LEVELS[klog["level"].lower()], text[klog.end() :])
    if redis := _REDIS.match(text):
        message = text[redis.end() :]
        marked = LogLevel.WARNING if message.startswith("WARNING") else LogLevel.UNSTATED
        return Entry(marked if redis["mark"] == "#" else LogLevel.INFO, message)
    time = _TIME.match(text)
    message = text[time.end() :] if time else text
    if time and (database := _DATABASE.match(message)):
        name = (database["level"] or database["mysql"]).lower()
        # Postgres says FATAL when one session ends, and LOG of some faults that end the server.
        level = LogLevel.UNSTATED if name == "log" else LEVELS.get(name, LogLevel.INFO)
        return Entry(LogLevel.ERROR if name == "fatal" else level, message, is_from_database=True)
    if time and (letter := _LETTER.match(message)):
        return Entry(LEVELS[letter[1].lower()], message[letter.end() :])
    word = _LEVEL.search(message[:_LONGEST_HEADER])
    if word and not _MESSAGE_HAS_BEGUN.search(message, 0, word.start()):
        # PHP reports a call that failed as a warning, and goes on to fail on its result.
        return (
            Entry(LogLevel.UNSTATED, message)
            if word["php"]
            else Entry(LEVELS[word[word.lastindex or 0].lower()], message)
        )
    return Entry(LogLevel.UNSTATED, message) if time else None
