"""Reads manifests for `lint`, with the line of each field."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import msgspec

from kubectl_probedoctor.kube.manifest import FieldPath, Manifest, RolloutManifest
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.sources.decoding import convert
from kubectl_probedoctor.sources.files import limits, streams
from kubectl_probedoctor.sources.files.chatter import without_chatter
from kubectl_probedoctor.sources.files.faults import Fault, reading
from kubectl_probedoctor.sources.files.items import TypeMeta, documents_and_items, header_of, watch_event
from kubectl_probedoctor.sources.files.json_items import is_json, json_documents
from kubectl_probedoctor.sources.files.layout import OBJECT_SUFFIXES
from kubectl_probedoctor.sources.files.logs import Logs
from kubectl_probedoctor.sources.files.yaml_items import Block, Row, yaml_items
from kubectl_probedoctor.sources.malformed import mistyped_field

_HELM_ACTION = re.compile(r"\{\{-?[ ]{0,4}(?:\$?\.(?:Values|Release|Chart)\b|(?:include|template|toYaml|tpl) )")
_OBJECT_KEYS = (re.compile(r'(?m)^apiVersion *:|"apiVersion"'), re.compile(r'(?m)^kind *:|"kind"'))
# Valid in a JSON string, but not in a YAML one.
_JSON_ONLY = re.compile(r"(?P<pair>(?:\\u[dD][89a-fA-F]\w\w)+)|(?P<raw>[\x7f-\x9f\u2028\u2029\ufffe\uffff])|\\.")
_DEEPEST_FIELD = 14


def read_manifests(paths: Sequence[str], stdin: BinaryIO) -> list[Manifest]:
    """The objects of the kinds that we know, in the order written. Raises `UnreadableInput`."""
    manifests: list[Manifest] = []
    for path in dict.fromkeys(paths):
        name = streams.STANDARD_INPUT if path == "-" else path
        with reading(name):
            found = list(_in_stream(name, stdin) if path == "-" else _in_path(path))
            if not found:
                raise Fault("it holds no Kubernetes objects; each needs `apiVersion` and `kind`")
        manifests += filter(None, found)
    return manifests


def _in_path(path: str) -> Iterator[Manifest | None]:
    """None stands for an object of another kind."""
    is_folder = Path(path).is_dir()
    for name in map(str, streams.files_under(Path(path), _may_hold_objects)) if is_folder else [path]:
        with reading(name), streams.open_file(Path(name), limits.MANIFEST_BYTES) as file:
            yield from _in_stream(name, file, was_named=not is_folder)


def _may_hold_objects(path: PurePath) -> bool:
    return path.suffix.lower() in OBJECT_SUFFIXES


def _in_stream(name: str, source: streams.Bytes, *, was_named: bool = True) -> Iterator[Manifest | None]:
    stream = streams.unpacked(source, limits.MANIFEST_BYTES)
    if not streams.is_archive(stream):
        yield from _in_file(name, stream, was_named=was_named)
        return
    for path, member in streams.members(stream, limits.MANIFEST_BYTES):
        if _may_hold_objects(path):
            with reading(f"{name}/{path}"):
                yield from _in_file(f"{name}/{path}", member, was_named=False)


def _in_file(name: str, stream: streams.Stream, *, was_named: bool) -> list[Manifest | None]:
    text = "".join(without_chatter(Logs().sift(streams.text_chunks(stream))))
    if was_named and not text.strip():
        raise Fault("it is empty")
    if PurePath(name).stem == "kustomization" and any(map(_names_patch_files, _documents(text))):
        advice = "pipe `kustomize build FOLDER` into `kubectl probedoctor lint -f -`"
        raise Fault(f"it names patches, which are no whole manifests; {advice}")
    if not was_named and not any(key.search(text) for key in _OBJECT_KEYS):
        return []
    try:
        return [found for body in _documents(text) for found in _objects(name, body, header_of(body))]
    except Fault as fault:
        if _HELM_ACTION.search(text) and fault.line and _has_an_action_at(text, fault.line):
            advice = "pipe `helm template CHART` into `kubectl probedoctor lint -f -`"
            raise Fault(f"it is a Helm template; {advice}", fault.line) from fault
        raise


def _has_an_action_at(text: str, line: int) -> bool:
    """A rendered file may quote one anywhere. An action on a line of its own trips the parser on the next."""
    lines = ["", *text.split("\n", line)[:line]]
    return "{{" in lines[-1].partition("#")[0] or lines[-2].lstrip().startswith("{{")


def _names_patch_files(kustomization: Any) -> bool:
    if not isinstance(kustomization, Block):
        return False
    patches = kustomization.get("patches")
    has_paths = isinstance(patches, list) and any(isinstance(each, Block) and "path" in each for each in patches)
    return has_paths or bool(kustomization.get("patchesStrategicMerge"))


def _documents(text: str) -> Iterator[Any]:
    """JSON goes through the YAML parser too, which knows the lines."""
    sources = ((line, _as_yaml(each)) for line, each in json_documents(text)) if is_json(text) else [(1, text)]
    parts = (part for first_line, source in sources for part in yaml_items(streams.slices(source), first_line))
    items = []
    for part in documents_and_items(parts):
        document, item = part.document, part.item
        if item is not None:
            items.append(item)
        elif not (event := watch_event(document)):
            if items:
                document["items"], items = items, []
            yield document
        elif event in ("ADDED", "MODIFIED"):
            yield document["object"]


def _as_yaml(text: str) -> str:
    def respelled(match: re.Match[str]) -> str:
        if match["pair"]:
            return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "replace")
        return f"\\u{ord(match[0]):04x}" if match["raw"] else match[0]

    return _JSON_ONLY.sub(respelled, text).replace("\t", " ")


def _objects(name: str, body: Any, header: TypeMeta) -> Iterator[Manifest | None]:
    if not isinstance(body, Block):
        return
    if header.is_list and isinstance(items := body.get("items") or [], list):
        yield None
        for item in items:
            own = header_of(item)
            yield from _objects(name, item, own if own.kind else header.of_items)
    elif header.kind and (header.api_version or "metadata" in body):
        if meant := header.misspelt:
            raise Fault(f"there is no kind `{header.kind}`; write `{meant.name}`", body.lines.get("kind"))
        model = RolloutManifest if _is_argo_rollout(header, body) else header.model
        yield _manifest(name, body, model) if model else None
    elif "apiVersion" in body and "metadata" in body:
        raise Fault("this object has no `kind`", body.line)


def _is_argo_rollout(header: TypeMeta, body: Block) -> bool:
    """Not one that borrows the template of a Deployment, which is checked in its place."""
    spec = body.get("spec")
    is_own = isinstance(spec, Block) and "workloadRef" not in spec
    return is_own and header == TypeMeta(RolloutManifest.kind.name, RolloutManifest.kind.api_version)


def _manifest(name: str, body: Block, model: type[KubeObject]) -> Manifest:
    lines = {(): body.line, **dict(_lines(body, ()))}
    try:
        return Manifest(convert(body, model), name, lines)
    except msgspec.ValidationError as error:
        path, sentence = mistyped_field(error)
        raise Fault(sentence, Manifest(model(), name, lines).line_of(*path)) from error


def _lines(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, int]]:
    if isinstance(value, Block | Row) and len(path) < _DEEPEST_FIELD:
        entries: Any = value.lines.items() if isinstance(value, Block) else enumerate(value.lines)
        for key, line in entries:
            yield (*path, key), line
            yield from _lines(value[key], (*path, key))
