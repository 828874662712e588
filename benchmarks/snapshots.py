"""Writes a shape as a snapshot, with what an API server adds to each object: uid, defaults and managedFields."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO
from uuid import NAMESPACE_OID, uuid5

import msgspec

from benchmarks import objects
from benchmarks.filling import add_workload
from benchmarks.objects import Json
from benchmarks.shapes import Shape

NOW = datetime(2026, 1, 31, 9, 30, tzinfo=UTC)
_CONTAINER_DEFAULTS = {
    "imagePullPolicy": "IfNotPresent",
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_POD_DEFAULTS = {
    "dnsPolicy": "ClusterFirst",
    "enableServiceLinks": True,
    "preemptionPolicy": "PreemptLowerPriority",
    "priority": 0,
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "serviceAccount": "default",
    "serviceAccountName": "default",
    "terminationGracePeriodSeconds": 30,
    "tolerations": [
        {"key": f"node.kubernetes.io/{taint}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
        for taint in ("not-ready", "unreachable")
    ],
}
_TOKEN_SOURCES = [
    {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
    {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
]


def write_snapshot(shape: Shape, folder: Path) -> int:
    """Returns the size of its `cluster.json`."""
    (folder / "captured-at").write_text(objects.ago(NOW, 0))
    with (folder / "cluster.json").open("wb") as file:
        file.write(b'{"apiVersion":"v1","kind":"List","items":[')
        store = _File(file)
        for index in range(shape.nodes):
            store.create(objects.node(index, NOW))
        for index in range(shape.workloads):
            add_workload(store, shape, index, NOW)
        file.write(b"]}\n")
        return file.tell()


class _File:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._count = 0
        self._managed_fields: dict[str, msgspec.Raw] = {}

    def create(self, new: Json, status: Json | None = None) -> Json:
        uid = str(uuid5(NAMESPACE_OID, str(self._count)))
        stored = new | ({"spec": _admitted(new["spec"], uid), "status": status} if status else {})
        if new["kind"] not in self._managed_fields:
            self._managed_fields[new["kind"]] = _managed_fields(stored)
        stored["metadata"] = new["metadata"] | {
            "uid": uid,
            "resourceVersion": str(self._count),
            "creationTimestamp": (status or {}).get("startTime") or objects.ago(NOW, 86400),
            "managedFields": self._managed_fields[new["kind"]],
        }
        self._file.write((b",\n" if self._count else b"\n") + msgspec.json.encode(stored))
        self._count += 1
        return stored


def _admitted(spec: Json, uid: str) -> Json:
    """The token's volume has another name in each pod, so no two specs are equal."""
    volume = f"kube-api-access-{uid[:5]}"
    mounts = [{"name": volume, "readOnly": True, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}]
    containers = [each | _CONTAINER_DEFAULTS | {"volumeMounts": mounts} for each in spec["containers"]]
    volumes = [{"name": volume, "projected": {"defaultMode": 420, "sources": _TOKEN_SOURCES}}]
    return spec | _POD_DEFAULTS | {"containers": containers, "volumes": volumes}


def _managed_fields(stored: Json) -> msgspec.Raw:
    entry = {"manager": "benchmark", "operation": "Update", "time": objects.ago(NOW, 400), "fieldsType": "FieldsV1"}
    return msgspec.Raw(msgspec.json.encode([entry | {"fieldsV1": _field_set(stored)}]))


def _field_set(value: Any) -> Json:
    if isinstance(value, dict):
        return {f"f:{key}": _field_set(part) for key, part in value.items()}
    items = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
    return {
        f'k:{{"{key}":"{item[key]}"}}': {".": {}} | _field_set(item)
        for item in items
        for key in ("name", "type")
        if key in item
    }
