"""The app refuses its settings: a variable, a flag or a file is missing or bad.

## Evidence
The error that ends the log names a variable that is not set, quotes a variable's value, refuses a flag, or cannot find
or parse a file of settings. The report names where that setting comes from, and the nearest name that does exist.

## Remedy
Correct the setting where it comes from. An undo of the rollout does not bring back a ConfigMap's old content.
"""

import posixpath
import re

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Check, Remedy, Supported
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.remedies.changes import PodChange
from kubectl_probedoctor.diagnosis.remedies.errors import in_short
from kubectl_probedoctor.diagnosis.remedies.patches import offer
from kubectl_probedoctor.diagnosis.remedies.settings import copy_variable, replace_in
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED, failure_link, nearest, stated
from kubectl_probedoctor.kube.values import is_program, quoted_in
from kubectl_probedoctor.logs import settings
from kubectl_probedoctor.logs.clues import details_of
from kubectl_probedoctor.logs.faults import LoggedFault
from kubectl_probedoctor.logs.problems import Problem
from kubectl_probedoctor.report.contract import Evidence
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.inputs import Setting

_OF_SETTINGS = regex(
    r"\.(?:ya?ml|json|toml|ini|conf|cfg|properties|env|pem|crt|key|jks|p12)$|^/etc/|config|secret", re.I
)
_FLAG = regex(r"(?<![\w-])--?[A-Za-z][\w.:+-]*|(?<=VM option ')[\w+-]+")
_WORD = regex(r"\w+")
# What the kubelet gives every pod for a Service of the same name as the variable's prefix.
_SERVICE_LINK = regex(r"tcp://[\d.]+:\d+")


def check_container(container: ContainerState) -> Answer:
    fault = container.fault
    if fault is None or fault.problem not in (None, Problem.BAD_FLAG, Problem.NO_FILE):
        return None
    if fault.problem is Problem.BAD_FLAG:
        return _bad_flag(container, fault)
    if fault.problem is Problem.NO_FILE:
        return _missing_file(container, fault) or _refused_settings(container, fault)
    checks = (_bad_file, _unset_variable, _bad_value, _refused_flag, _unparsed_file, _refused_settings)
    return next(filter(None, (check(container, fault) for check in checks)), None)


def _answer(container: ContainerState, what: str, why: Evidence | None, remedy: Remedy, *words: str) -> Supported:
    """`words` are those that name the setting, where the root error does not."""
    log, fault = container.log, container.fault
    quoted = [log.quote_words(each) for each in dict.fromkeys(words) if each != fault.words] if log and fault else []
    links = [failure_link(container, f"`{container.name}` {what}", *quoted, why)]
    return stated(container, f"{container.title} {what}", links, remedy)


def _details(container: ContainerState) -> list[str]:
    return details_of(container.log, container.fault.record) if container.log and container.fault else []


def _refused_flag(container: ContainerState, fault: LoggedFault) -> Supported | None:
    flag = settings.refused_flag(fault.record, container.inputs.arguments)
    if flag is None:
        return None
    given = Evidence(f"{flag} is in the container's command or args", "pod spec")
    remedy = Remedy(f"make {flag} and the flags that go with it agree with what the error asks")
    return _answer(container, f"refuses its flags, at {flag}", given, remedy)


def _bad_flag(container: ContainerState, fault: LoggedFault) -> Supported:
    refusal = Problem.BAD_FLAG.pattern.search(fault.words)
    named = _FLAG.search(fault.words, refusal.start() if refusal else 0) or _FLAG.search(fault.words)
    flag = named[0].rstrip(".:") if named else ""
    arguments = container.inputs.arguments
    holders = [each.name for each in container.spec.env if each.name.endswith(("OPTS", "OPTIONS", "FLAGS", "ARGS"))]
    is_argument = bool(flag) and any(flag in each for each in arguments if "\n" not in each)
    where = "the container's command or args" if is_argument else listed(holders) or "the command line"
    given = Evidence(f"{flag} is in {where}", "pod spec") if is_argument else None
    remedy = Remedy(f"correct or remove {flag or 'that flag'} in {where}; this version of the program does not take it")
    return _answer(container, f"refuses the flag {flag}" if flag else "refuses one of its flags", given, remedy)


def _missing_file(container: ContainerState, fault: LoggedFault) -> Supported | None:
    inputs = container.inputs
    path = next((inputs.absolute(each) or each for each in fault.paths), None)
    if path is None:
        return None
    mount = inputs.mount_at(path)
    named_by = next((each for each in inputs.variables.values() if each.is_among([path])), None)
    if not (named_by or (mount and mount.sources) or _OF_SETTINGS.search(path)):
        return None
    what, given = f"cannot find {path}", f"; {named_by} names it" if named_by else ""
    if mount is None or not mount.sources:
        folders = listed(f"{each.sources[0][0]} is at {each.path}" for each in inputs.mounts if each.sources)
        why = f"{path} is on {mount}" if mount else f"no volume is mounted there{'; ' if folders else ''}{folders}"
        return _answer(
            container, what, Evidence(why + given, "pod spec"), Remedy(f"mount the file at {path}, or correct the path")
        )
    source, files = mount.sources[0][0], [each.name for each in inputs.files_of(mount)]
    names = [posixpath.basename(each) for each in files]
    has = Evidence(
        f"{mount.path} is {mount}" + (f", which gives {listed(names, 5)}" if names else "") + given, "pod spec"
    )
    similar = nearest(posixpath.basename(path), names) or (names[0] if len(names) == 1 else None)
    if similar and named_by:
        meant = files[names.index(similar)]
        remedy = replace_in(container, named_by, path, meant, has.text, guessed=True)
    else:
        instead = f"rename the key {similar} to" if similar else "add the key"
        remedy = Remedy(f"{instead} {posixpath.basename(path)} in {source}, or correct the path", about=source)
    return _answer(container, f"{what}: {source} has no such key", has, remedy)


def _bad_file(container: ContainerState, fault: LoggedFault) -> Supported | None:
    words, inputs = settings.bad_syntax(fault.record), container.inputs
    for path in (inputs.absolute(each) or each for each in fault.paths) if words else ():
        mount = inputs.mount_at(path)
        if mount and mount.sources:
            return _refused_file(
                container, inputs.files.get(path) or Setting(path, None, mount.sources[0][0], posixpath.basename(path))
            )
        if _OF_SETTINGS.search(path):
            return _answer(
                container,
                f"refuses the content of {path}",
                None,
                Remedy(f"correct {path} at the place that the error names"),
                *_details(container),
            )
    return None


def _refused_file(container: ContainerState, file: Setting) -> Supported:
    remedy = Remedy(f"correct {file.key} in {file.source}, at the place that the error names", about=file.source)
    comes_from = Evidence(f"{file.name} is the key {file.key} of {file.source}", "pod spec")
    return _answer(container, f"refuses the content of {file}", comes_from, remedy, *_details(container))


def _unparsed_file(container: ContainerState, fault: LoggedFault) -> Supported | None:
    """A parser seldom knows the name of its file."""
    endings = settings.parsed_endings(fault.record)
    files = [each for each in container.inputs.files.values() if each.name.endswith(endings)] if endings else []
    if not files:
        return None
    answer = _refused_file(container, files[0])
    if len(files) == 1:
        return answer
    check = Check(f"the error names no file: run {listed(each.name for each in files)} through a parser")
    return replace(answer, confidence="possible", check=check)


def _unset_variable(container: ContainerState, fault: LoggedFault) -> Supported | None:
    lacking, inputs = settings.lacking(fault.record), container.inputs
    if lacking is None:
        return None
    name = re.sub(r"[.-]", "_", lacking.name).upper()
    given, similar = inputs.variables.get(name), nearest(name, inputs.variables)
    if lacking.is_inferred and (given or inputs.unread_sources):
        return None
    if (given and given.value) or not (
        lacking.is_a_setting or (similar and "_" in name and "KeyError" not in lacking.words)
    ):
        return None
    if given:
        remedy = Remedy(f"give {given} a value", about=given.source)
        return _answer(
            container,
            f"finds no value in {name}",
            given.evidence("is set, but the app finds it empty"),
            remedy,
            lacking.words,
        )
    sources = listed(each for each, _ in inputs.whole_sources)
    why = f"the spec does not set {name}" + (f"; its envFrom is {sources}" if sources else "")
    if similar is None:
        remedy = Remedy(f"set {name} in the container's env" + (f", or in {sources}" if sources else ""))
        return _answer(
            container, f"needs {lacking.name}, which is not set", Evidence(why, "pod spec"), remedy, lacking.words
        )
    remedy = offer(
        f"rename {similar} to {name}, if it is the same setting",
        copy_variable(container, inputs.variables[similar], name),
    )
    has = Evidence(f"{why}; it sets {inputs.variables[similar]}", "pod spec")
    return _answer(container, f"needs {name}, and the spec sets {similar}", has, remedy, lacking.words)


def _bad_value(container: ContainerState, fault: LoggedFault) -> Supported | None:
    words = settings.bad_value(fault.record)
    variables, quoted = container.inputs.variables.values(), quoted_in(fault.record.text)
    if words is None:
        spelt = next((each for each in variables if settings.spells_out(fault.record, each.name)), None)
        return _refused_value(container, spelt, "is what the error names", fault.words) if spelt else None
    named = set(_WORD.findall(" ".join((fault.record.text, fault.record.context, *fault.record.frames[:1]))))
    by_value = [each for each in variables if each.is_among(quoted)]
    by_name = [each for each in by_value or variables if each.name in named and each.name.isupper()]
    if found := by_name or by_value:
        how = "holds the value that the error quotes" if by_value else "is what the error names"
        return _refused_value(container, found[0], how, words)
    if injected := _SERVICE_LINK.search(words):
        why = Evidence(f"the kubelet sets NAME_PORT to {injected[0]} for the Service of that name", "pod spec")
        change = PodChange(
            container.pod_state, "enableServiceLinks", {"enableServiceLinks": False}, "DNS finds Services without them"
        )
        return _answer(
            container,
            "takes a Service's variable for its own port",
            why,
            offer("set enableServiceLinks to false", change),
        )
    return None


def _refused_value(container: ContainerState, variable: Setting, how: str, words: str) -> Supported:
    remedy = Remedy(f"correct the value of {variable}", about=variable.source)
    return _answer(container, f"refuses the value of {variable}", variable.evidence(how), remedy, words)


def _refused_settings(container: ContainerState, fault: LoggedFault) -> Supported | None:
    words = settings.refusal_of_settings(fault.record)
    if words is None:
        return None
    files = (each for each in container.inputs.files.values() if not is_program(each.name))
    sources = listed(
        dict.fromkeys((*(each.source for each in files), *(each for each, _ in container.inputs.whole_sources)))
    )
    given = Evidence(f"it takes settings from {sources}", "pod spec") if sources else None
    return _answer(
        container,
        f"refuses its settings: {in_short(fault.record)}",
        given,
        Remedy("correct the setting that the error names" + (sources and f", in {sources} or the pod's spec")),
        words,
        *_details(container),
    )


CAUSE = Cause(__name__, Tier.STATED_BY_APP, (on(ContainerState, check_container),), explains=EXPLAINED, refines=REFINED)
