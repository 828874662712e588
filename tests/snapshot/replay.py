"""A cluster that serves a recording, whole objects and all."""

import json

from msgspec.structs import replace

from kubectl_probedoctor.facts.needs import Listing, Unread
from kubectl_probedoctor.facts.origin import Origin
from kubectl_probedoctor.snapshot.writer import save_snapshot
from tests.sources.files.inputs import ask, files_of, listed, opened, packed


class Replay:
    origin = Origin(context="shop-prod")
    default_namespace = "default"

    def __init__(self, items, others=None, *, forbidden=lambda need: False):
        self.asked = []
        self._forbidden = forbidden
        self._whole = {(it["kind"], it["metadata"].get("namespace", ""), it["metadata"]["name"]): it for it in items}
        self._source = opened(packed((others or {}) | {"cluster.json": listed(*items)}))
        self.now = self._source.now

    @classmethod
    def of(cls, archive, **options):
        files = {name.removeprefix("snapshot/"): data for name, data in files_of(archive).items()}
        files.pop("probedoctor.json", None)
        return cls(json.loads(files["cluster.json"])["items"], files, **options)

    def read(self, needs):
        self.asked += needs
        return {need: self._answer(need) for need in needs}

    def read_raw(self, listings):
        return {
            listing: reading if isinstance(reading, Unread) else [self._raw(each) for each in reading]
            for listing, reading in self.read(listings).items()
        }

    def _answer(self, need):
        if self._forbidden(need):
            return Unread("forbidden", "the role does not allow it")
        reading = ask(self._source, need)
        if isinstance(reading, Unread):
            return reading.partial if isinstance(need, Listing) else replace(reading, why="unavailable")
        return reading

    def _raw(self, found):
        whole = self._whole[found.kind.name, found.namespace, found.name]
        return json.dumps({key: value for key, value in whole.items() if key not in ("kind", "apiVersion")}).encode()


def save(cluster, path, **options):
    return save_snapshot(
        cluster, str(path), **{"namespace": None, "labels": "", "with_logs": True, "overwrite": False} | options
    )
