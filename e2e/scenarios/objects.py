"""Pods that cannot start or are taken away, and Services that lead nowhere."""

from e2e.manifests import deployment, pod, server, service
from e2e.scenarios.scenario import HEALTHY, Scenario, wait_until_ready

FINALIZER = "backup.example.org/flush"


def delete_once_ready(cluster, namespace, name):
    wait_until_ready(cluster, namespace, name)
    cluster.kubectl("delete", "pod", name, "-n", namespace, "--wait=false")


def with_finalizer(manifest):
    return {**manifest, "metadata": {**manifest["metadata"], "finalizers": [FINALIZER]}}


def release_finalizers(cluster, namespace):
    for held in cluster.get("pods", "-n", namespace)["items"]:
        if FINALIZER in held["metadata"].get("finalizers", []):
            patch = '{"metadata": {"finalizers": null}}'
            cluster.kubectl("patch", "pod", held["metadata"]["name"], "-n", namespace, "-p", patch)


SCENARIOS = [
    Scenario(
        "image-pull-failed",
        "the registry does not answer",
        [pod("ferry", server(image="localhost:1/transit/ferry:3.1"))],
    ),
    Scenario(
        "config-missing",
        "its variables come from a ConfigMap that does not exist",
        [pod("tariffs", server(envFrom=[{"configMapRef": {"name": "tariff-settings"}}]))],
    ),
    Scenario(
        "volume-unavailable",
        "a host path that it needs is not there",
        [
            pod(
                "archive",
                server(volumeMounts=[{"name": "scans", "mountPath": "/scans"}]),
                volumes=[{"name": "scans", "hostPath": {"path": "/mnt/no-such-disk", "type": "Directory"}}],
            )
        ],
    ),
    Scenario(
        "unschedulable",
        "no node has the label that it asks for",
        [pod("forecast", server(), nodeSelector={"example.org/accelerator": "large"})],
    ),
    Scenario(
        "sandbox-failed",
        "the runtime cannot apply its sysctl",
        [
            pod(
                "uplink",
                server(),
                securityContext={"sysctls": [{"name": "net.ipv4.ip_local_port_range", "value": "wide"}]},
            )
        ],
    ),
    Scenario(
        "pod-creation-rejected",
        "admission refuses its pods",
        [deployment("lostfound", server(), priorityClassName="no-such-class")],
        ask="rollout",
    ),
    Scenario("pod-removed", "deleted, and nothing replaces it", [pod("sweeper", server())], then=delete_once_ready),
    Scenario(
        HEALTHY, "has ready backends", [service("maps"), deployment("maps", server())], ask="service", active=False
    ),
    Scenario(
        "service-selector-mismatch",
        "the selector has a typing error",
        [service("stations", selector={"app": "station"}), deployment("stations", server())],
        ask="service",
    ),
    Scenario(
        "service-port-mismatch",
        "the targetPort is a name that no pod declares",
        [service("alerts", targetPort="rest"), deployment("alerts", server())],
        ask="service",
    ),
    Scenario(
        "scaled-to-zero",
        "its Deployment has no replicas",
        [service("nightbus"), deployment("nightbus", server(), replicas=0)],
        ask="service",
        active=None,
    ),
    Scenario(
        "stuck-terminating",
        "a finalizer holds it",
        [with_finalizer(pod("logbook", server()))],
        then=delete_once_ready,
        nearer=("pod-removed",),
    ),
]
