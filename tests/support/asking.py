"""Asks the diagnosis a question, in this process, as the command line would."""

import argparse
import io
import json
from functools import cache, partial

import msgspec
import pytest

from kubectl_probedoctor.diagnosis.question import Question
from kubectl_probedoctor.diagnosis.run import answer, needs
from kubectl_probedoctor.report.contract import Report
from kubectl_probedoctor.sources.files.snapshot import open_snapshot
from kubectl_probedoctor.sources.source import gather
from tests.support.recordings import CASES, snapshot_path
from tests.support.running import plugin

_WORDS = argparse.ArgumentParser()
_WORDS.add_argument("command")
_WORDS.add_argument("name", nargs="?", default="")
_WORDS.add_argument("-n")
_WORDS.add_argument("-l", default="")
_WORDS.add_argument("-c", default="")
_WORDS.add_argument("-A", action="store_true")


def ask(source, words, **settings):
    given = _WORDS.parse_args(words.split() if isinstance(words, str) else words)
    is_everywhere = given.A or given.command in ("node", "node-skew")
    namespace = given.n or (None if is_everywhere else source.default_namespace)
    question = Question(
        command=given.command, namespace=namespace, name=given.name, labels=given.l, container=given.c, **settings
    )
    return answer(question, gather(source, partial(needs, question)))


@cache
def recorded(name):
    return open_snapshot(str(snapshot_path(name)), io.BytesIO())


@cache
def answered(name, words):
    """Several tests look at one report."""
    if words[0] == "alert" or _WORDS.parse_known_args(words)[1]:
        return msgspec.convert(plugin(*words, "--from", snapshot_path(name), "-o", "json").json, Report)
    return ask(recorded(name), words)


def cases_of(name):
    return json.loads((CASES / name / "cases.json").read_text(encoding="utf-8"))


def recording_names(*groups):
    paths = (path for group in groups or ("*",) for path in CASES.glob(f"{group}/*/cases.json"))
    return sorted(path.parent.relative_to(CASES).as_posix() for path in paths)


def by_recording(names=None):
    """As parameters. The tests of one recording run in one worker, and so share its reports."""
    return [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in names or recording_names()]


def causes(report):
    return [finding.cause for finding in report.findings]


def evidence(finding):
    return "\n".join(f"{link.claim}\n" + "\n".join(each.text for each in link.evidence) for link in finding.chain)


def said(finding):
    """Its headline, evidence and advice."""
    return "\n".join((finding.headline, evidence(finding), *(fix.summary for fix in finding.fixes)))


def verdict_of(report):
    """The first finding's cause and confidence, or with no finding the verdict."""
    return (report.findings[0].cause, report.findings[0].confidence) if report.findings else report.verdict
