"""Kubernetes objects of realistic size, as a client would send them."""

from datetime import datetime, timedelta
from typing import Any

from benchmarks.shapes import Fault, Replica

Json = dict[str, Any]

_ADDRESS = "198.51.100.7"
_REFUSED = f'Get "http://{_ADDRESS}:8080/healthz": dial tcp {_ADDRESS}:8080: connect: connection refused'
_STARTED = ("Normal", "Started", "Started container app")
_BACK_OFF = ("Warning", "BackOff", "Back-off restarting failed container app")
_KILLED = (
    ("Normal", "Killing", "Container app failed liveness probe, will be restarted"),
    ("Warning", "Unhealthy", f"Liveness probe failed: {_REFUSED}"),
)
# Exit code, reason, and the seconds that the run lasted.
_ENDINGS = {Fault.LIVENESS: (143, "Error", 74), Fault.OOM: (137, "OOMKilled", 12)}
_CRASH = (1, "Error", 3)
_CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")


def ago(now: datetime, seconds: int) -> str:
    return (now - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def new(api_version: str, kind: str, metadata: Json, **parts: Any) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **parts}


def node(index: int, now: datetime) -> Json:
    size = {"cpu": "8", "memory": "32Gi", "pods": "110"}
    times = {"lastHeartbeatTime": ago(now, 5), "lastTransitionTime": ago(now, 86400)}
    status = {
        "capacity": size,
        "allocatable": size,
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady", **times}],
        "images": [
            {"names": [f"registry.example.com/team/app-{image}@sha256:{image:064x}"], "sizeBytes": 10**8}
            for image in range(40)
        ],
    }
    return new("v1", "Node", {"name": f"node-{index}"}, status=status)


def deployment(index: int, replicas: list[Replica]) -> Json:
    name = f"app-{index}"
    labels = {"app": name, "tier": "backend"}
    check = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 5}
    container = {
        "name": "app",
        "image": f"registry.example.com/team/{name}:1.4.2",
        "ports": [{"name": "http", "containerPort": 8080}],
        "env": [{"name": f"SETTING_{setting}", "value": f"value-{index}-{setting}"} for setting in range(15)],
        "resources": {"requests": {"cpu": "100m", "memory": "512Mi"}, "limits": {"memory": "512Mi"}},
        "livenessProbe": check | {"initialDelaySeconds": 40},
        "readinessProbe": check | {"initialDelaySeconds": 20},
    }
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    annotations = {"deployment.kubernetes.io/revision": "1"}
    metadata = {"name": name, "namespace": replicas[0].namespace, "labels": labels, "annotations": annotations}
    spec = {"replicas": len(replicas), "selector": {"matchLabels": labels}, "template": template}
    return new("apps/v1", "Deployment", metadata, spec=spec)


def replica_set(owner: Json) -> Json:
    metadata = _child_of(owner, owner["metadata"]["name"]) | {"annotations": owner["metadata"]["annotations"]}
    return new("apps/v1", "ReplicaSet", metadata, spec=owner["spec"])


def service(workload: Json) -> Json:
    spec = {"selector": workload["metadata"]["labels"], "ports": [{"port": 80, "targetPort": "http"}]}
    return new("v1", "Service", _name_of(workload), spec=spec)


def pod(replica: Replica, owner: Json) -> Json:
    spec = owner["spec"]["template"]["spec"] | {"nodeName": replica.node}
    return new("v1", "Pod", _child_of(owner, replica.name), spec=spec)


def pod_status(created: Json, replica: Replica, now: datetime) -> Json:
    fault, image = replica.fault, created["spec"]["containers"][0]["image"]
    container: Json = {
        "name": "app",
        "image": image,
        "imageID": image,
        "containerID": f"containerd://{0:064x}",
        "ready": not fault,
        "started": True,
        "restartCount": replica.restarts,
        "state": {"running": {"startedAt": ago(now, 20 if fault else 7200)}},
    }
    if fault:
        code, reason, lasted = _ENDINGS.get(fault, _CRASH)
        times = {"startedAt": ago(now, 21 + lasted), "finishedAt": ago(now, 21)}
        container["lastState"] = {"terminated": {"exitCode": code, "reason": reason, **times}}
    if fault and fault is not Fault.LIVENESS:
        container |= {"started": False, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    since = ago(now, 400 if fault else 7150)
    return {
        "phase": "Running",
        "podIP": _ADDRESS,
        "startTime": ago(now, 400 if fault else 7201),
        "conditions": [
            {"type": kind, "status": str(not (fault and kind.endswith("Ready"))), "lastTransitionTime": since}
            for kind in _CONDITIONS
        ],
        "containerStatuses": [container],
    }


def events(created: Json, replica: Replica, now: datetime) -> list[Json]:
    failures = _KILLED if replica.fault is Fault.LIVENESS else (_BACK_OFF,) if replica.fault else ()
    return [_event(created, wording, max(replica.restarts, 1), now) for wording in (_STARTED, *failures)]


def endpoint_slice(workload: Json, pods: list[Json], replicas: list[Replica]) -> Json:
    endpoints = [
        {
            "addresses": [f"198.51.100.{index % 250 + 1}"],
            "conditions": {"ready": not replica.fault},
            "targetRef": _reference_to(created),
        }
        for index, (created, replica) in enumerate(zip(pods, replicas, strict=True))
    ]
    metadata = _name_of(workload) | {"labels": {"kubernetes.io/service-name": workload["metadata"]["name"]}}
    parts = {"addressType": "IPv4", "endpoints": endpoints, "ports": [{"port": 8080}]}
    return new("discovery.k8s.io/v1", "EndpointSlice", metadata, **parts)


def _event(about: Json, wording: tuple[str, str, str], count: int, now: datetime) -> Json:
    severity, reason, message = wording
    return new(
        "v1",
        "Event",
        _name_of(about) | {"name": f"{about['metadata']['name']}.{reason.lower()}"},
        involvedObject=_reference_to(about) | {"fieldPath": "spec.containers{app}"},
        type=severity,
        reason=reason,
        message=message,
        count=count,
        firstTimestamp=ago(now, 340),
        lastTimestamp=ago(now, 40),
        source={"component": "kubelet"},
    )


def _name_of(found: Json) -> Json:
    return {key: found["metadata"][key] for key in ("name", "namespace")}


def _reference_to(found: Json) -> Json:
    return {"kind": found["kind"], **_name_of(found), "uid": found["metadata"]["uid"]}


def _child_of(owner: Json, name: str) -> Json:
    above = owner["metadata"]
    reference = {"apiVersion": "apps/v1", "kind": owner["kind"], "name": above["name"], "uid": above["uid"]}
    owners = [reference | {"controller": True}]
    return {"name": name, "namespace": above["namespace"], "labels": above["labels"], "ownerReferences": owners}
