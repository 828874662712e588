"""A command line, spelt in any of kubectl's ways, becomes the right question."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_probedoctor.cli import app
from kubectl_probedoctor.cli import run_diagnosis as asking
from kubectl_probedoctor.common.errors import NotFound
from kubectl_probedoctor.diagnosis.question import Question
from tests.support.recordings import snapshot_path
from tests.support.running import plugin


@pytest.fixture
def question_of(cluster, monkeypatch):
    """Stops a run at its question."""
    cluster("recorded/overpack")
    asked = []

    def stop(_, question, _most_told):
        asked.append(question)
        raise NotFound("stopped")

    def run(line):
        assert plugin(*line.split()).refusal == "error: stopped"
        return asked.pop()

    monkeypatch.setattr(asking, "ask", stop)
    return run


@pytest.mark.parametrize(
    "line",
    [
        "pod web -n shop",
        "-n shop pod web",
        "pod -n shop web",
        "pod web -n=shop",
        "-nshop po web",
        "--namespace=shop pod web",
        "pod web --namespace other --namespace shop",
        "pod -n shop -- web",
        "-ojson pod web -n shop",
        "-v pod web -n shop",
        "-v 6 pod web -n shop",
        "pod web -n shop -v=6 -v6 --v=6 --v 6",
        "pod web -n shop --insecure-skip-tls-verify=true",
        "pod web -n shop -A --all-namespaces=false --no-logs=false",
        "pod web -vn shop",
    ],
)
def test_every_spelling_asks_the_same(question_of, line):
    assert question_of(line) == Question(command="pod", namespace="shop", home_namespace="shop", name="web")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {"command": "scan", "namespace": "backend", "since": timedelta(hours=1), "with_logs": True}),
        ("-Aojson", {"command": "scan", "namespace": None, "home_namespace": "backend"}),
        ("-n pod", {"command": "scan", "namespace": "pod"}),
        ("scan -n shop -A", {"namespace": None}),
        ("node-skew", {"namespace": None, "home_namespace": "backend"}),
        ("node-skew -n shop -l=app=web", {"namespace": "shop", "labels": "app=web"}),
        ("node n1 -n shop", {"name": "n1", "namespace": None}),
        ("svc web", {"command": "service", "name": "web", "namespace": "backend"}),
        ("rollout deploy web", {"name": "deploy/web"}),
        ("rollout status deploy/web", {"name": "deploy/web"}),
        ("rollout status", {"name": "status"}),
        ("pod pod", {"name": "pod"}),
        ("pod -lapp=web -c app --no-logs", {"name": "", "labels": "app=web", "container": "app", "with_logs": False}),
        ("--since 1h30m", {"since": timedelta(minutes=90)}),
        ("--ignore oom-heap,oom-node --ignore=app-crash", {"ignored": {"oom-heap", "oom-node", "app-crash"}}),
    ],
)
def test_the_question(question_of, line, expected):
    question = question_of(line)
    assert {name: getattr(question, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("rolout deploy/web", "did you mean rollout?"),
        ("checkout", "write `pod checkout`"),
        ("scan --contex prod", "unknown flag --contex; did you mean --context"),
        ("--cache-dir /tmp scan", "unknown flag --cache-dir"),
        ("scan -z", "unknown flag -z"),
        ("scan --wait", "`scan` does not take --wait"),
        ("scan shop", "takes no name, but got `shop`"),
        ("scan -n", "missing after --namespace"),
        ("scan -n ../nodes", "cannot be a namespace"),
        ("scan -o wide", "the choices are text, json"),
        ("scan -A=maybe", "true or false"),
        ("scan -v=loud", "takes a number"),
        ("scan -l a=b=c", "not a label selector"),
        ("scan --fail-on all", "active, any and never"),
        ("scan --timeout soon", "--timeout takes a duration"),
        ("scan --timeout 0", "above zero"),
        ("scan --since 30", "write a duration"),
        ("scan --ignore oom-hep", "did you mean oom-heap"),
        ("pod", "name a pod"),
        ("pod web api", "name one object"),
        ("pod web -l app=web", "not both"),
        ("node", "name a node"),
        ("snapshot", "name one folder"),
        ("explain oom", "did you mean oom-"),
        ("scan --from=", "--from needs a path"),
        ("scan --from x --context prod --as-group ops", "cannot take --context and --as-group"),
        ("scan --from x --token hunter2", "cannot take --token"),
        ("rollout deploy/web --wait --from x", "--wait watches a live cluster"),
    ],
)
def test_a_slip_is_named_before_anything_is_read(cluster, line, reason):
    replay = cluster("recorded/overpack")
    refusal = plugin(*line.split()).refusal
    assert reason in refusal
    assert "hunter2" not in refusal
    assert replay.seen == []


_FLAGS = sorted({flag for name in app.ACTIONS for option in app.command_named(name).options for flag in option.opts})
_WORDS = st.sampled_from([*app.ACTIONS, *_FLAGS, "--", "-", "", "-h"]) | st.text("-=/, nAv6é²\x1b", max_size=5)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(_WORDS, max_size=5))
def test_no_command_line_meets_a_bug(words):
    outcome = plugin("--from", snapshot_path("recorded/lone-crasher"), *words)
    assert "a bug in" not in outcome.err
    assert "\x1b" not in outcome.err
    assert bool(outcome.out) != (outcome.code == 2)
