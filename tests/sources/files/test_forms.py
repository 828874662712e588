"""However the same objects were saved, they are read the same."""

import gzip
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_probedoctor.facts.needs import Listing, LogTail, NodeUsage
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Pod
from kubectl_probedoctor.sources.files.json_items import json_items
from tests.sources.files.inputs import (
    FORMAT_1,
    OVEN_LOG,
    ask,
    dump_files,
    everything,
    files_of,
    kubectl_output,
    listed,
    names,
    opened,
    packed,
    pod,
    write_folder,
)
from tests.support.recordings import CASES

WHOLE = json.loads(kubectl_output("all.json"))
ITEMS = WHOLE["items"]
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
ARRANGED_AS = {
    "one line": lambda: json.dumps(WHOLE),
    "concatenated": lambda: "".join(json.dumps(item, indent=2) for item in ITEMS),
    "json lines": lambda: "\n".join(map(json.dumps, ITEMS)),
    "array": lambda: json.dumps(ITEMS),
    "two lists": lambda: json.dumps(listed(*ITEMS[:2])) + json.dumps(listed(*ITEMS[2:])),
    "list in a list": lambda: json.dumps(listed(listed(*ITEMS))),
    "twice": lambda: json.dumps(WHOLE) * 2,
    "yaml documents": lambda: "# saved\n---\n---\n" + yaml.safe_dump_all(ITEMS),
    "yaml in flow style": lambda: yaml.safe_dump(WHOLE, default_flow_style=True),
}


@pytest.mark.parametrize("save", SAVED_AS)
@pytest.mark.parametrize("form", ["json", "yaml"])
def test_kubectl_get_in_any_encoding_under_any_name(tmp_path, form, save):
    (tmp_path / "out.txt").write_bytes(SAVED_AS[save](kubectl_output(f"all.{form}").decode()))
    found = everything(opened(tmp_path / "out.txt"))
    assert len(found) == len(ITEMS)
    assert found == everything(opened(WHOLE))


@pytest.mark.parametrize("arrangement", ARRANGED_AS)
def test_any_arrangement_of_documents(arrangement):
    assert everything(opened(ARRANGED_AS[arrangement]())) == everything(opened(WHOLE))


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_one_object(form):
    [oven] = everything(opened(kubectl_output(f"pod.{form}")))
    assert (str(oven.ref), oven.namespace) == ("pod/oven", "bakery")


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_typed_list_gives_its_items_their_kind(sort_keys):
    text = json.dumps(json.loads(kubectl_output("raw-pods.json")), sort_keys=sort_keys)
    assert len(ask(opened(text), Listing(Pod.kind))) == 3


def test_events_of_the_newer_api():
    events = ask(opened(kubectl_output("new-events.json")), Listing(Event.kind, about_kind="Pod", about_name="oven"))
    assert "BackOff" in {event.reason for event in events}


def test_other_kinds_and_groups_are_passed_over():
    knative = {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "spec": {"ports": 5}}
    volcano = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "JobList", "items": [{"spec": 5}]}
    source = opened(listed(knative, volcano, {"kind": "Secret"}, None, 7, pod("web", novelty={"a": 1})))
    assert names(everything(source)) == ["web"]


@pytest.mark.parametrize("place", ["folder", "archive", "stdout", "powershell"])
@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_dump(tmp_path, form, place):
    source = opened(
        {
            "folder": lambda: write_folder(tmp_path, dump_files(form)),
            "archive": lambda: packed(dump_files(form), "dump/"),
            "stdout": lambda: kubectl_output(f"dump-stdout.{form}"),
            "powershell": lambda: SAVED_AS["powershell"](kubectl_output(f"dump-stdout.{form}").decode()),
        }[place]()
    )
    counter, _, _ = names(ask(source, Listing(Pod.kind, "bakery")))
    assert ask(source, LogTail("bakery", "oven", "app", previous=False)) == OVEN_LOG
    assert ask(source, LogTail("bakery", counter, "web", previous=False)) == '{"msg": "listening"}\n'
    assert ask(source, LogTail("bakery", counter, "web", previous=True)).why == "not in the file"
    assert source.default_namespace == "bakery"


def test_a_dump_has_the_previous_log_only_of_a_container_in_back_off():
    # The first was taken just after a crash, and the second once the kubelet had set the container waiting.
    just_ended, waiting = (opened(packed(dump_files(form))) for form in ("json", "yaml"))
    previous = LogTail("bakery", "oven", "app", previous=True)
    assert ask(just_ended, previous).why == "not in the file"
    assert ask(waiting, previous) == OVEN_LOG


def test_a_dump_whose_log_ends_without_a_newline_or_failed():
    text, tail = kubectl_output("dump-stdout.json").decode(), LogTail("bakery", "oven", "app", previous=False)
    assert ask(opened(text.replace(OVEN_LOG, "last words")), tail) == "last words"
    assert ask(opened(text.replace(OVEN_LOG, "Request log error: no route\n")), tail).detail == "no route"


def test_a_long_log_keeps_its_last_whole_lines():
    lines = "".join(f"line {number}\n" for number in range(100_000))
    text = kubectl_output("dump-stdout.json").decode().replace(OVEN_LOG, lines)
    kept = ask(opened(text), LogTail("bakery", "oven", "app", previous=False))
    assert 1000 < len(kept) < len(lines)
    assert lines.endswith(f"\n{kept}")


@pytest.mark.parametrize("top", ["", "./", "incident/", "stats/", "var/tmp/incident/"])
def test_a_snapshot_packed_from_anywhere_is_its_folder(tmp_path, top):
    others = {"notes.yaml": "a: [", "fix.json": pod("stray"), "._cluster.json": b"\0\5", "logs/readme": ""}
    files = others | files_of(FORMAT_1)
    needs = [LogTail("bakery", "oven", "app", previous=True), NodeUsage("node-3", frozenset())]
    for source in (opened(packed(files, top)), opened(write_folder(tmp_path, files))):
        assert everything(source) == everything(opened(FORMAT_1))
        assert source.read(needs) == opened(FORMAT_1).read(needs)


@pytest.mark.parametrize("archive", sorted(CASES.glob("*/*/snapshot.tar.gz")), ids=lambda path: path.parent.name)
def test_no_object_of_a_recording_is_lost(archive):
    [text] = (data for name, data in files_of(archive).items() if name.endswith("cluster.json") or not name)
    assert len(everything(opened(archive))) == len(json.loads(text)["items"])


def test_replicas_share_their_settings_only_if_equal():
    def replica(name, value):
        return pod(name, spec={"containers": [{"name": "app", "env": [{"name": "VERSION", "value": value}]}]})

    first, second, third = everything(opened(listed(replica("a", "v1"), replica("b", "v1"), replica("c", "v2"))))
    assert first.spec.containers[0].env is second.spec.containers[0].env
    assert third.spec.containers[0].env[0].value == "v2"


TRICKY_TEXT = st.text('{}[],"\\: é😀', max_size=6)
VALUES = st.recursive(
    TRICKY_TEXT | st.integers() | st.none() | st.floats(-1e30, 1e30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(VALUES, max_size=6), VALUES, st.integers(1, 90), st.sampled_from([None, 1]))
def test_json_reads_the_same_wherever_its_chunks_end(items, other, size, indent):
    text = json.dumps({"other": other, "items": items}, indent=indent) * 2
    parts = list(json_items(text[start : start + size] for start in range(0, len(text), size)))
    assert [json.loads(bytes(each.item)) for each in parts if each.item is not None] == items * 2
    assert [each.document for each in parts if each.item is None] == [{"other": other}] * 2
