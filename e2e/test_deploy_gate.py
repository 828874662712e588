"""Before and during a deploy: `lint` on live workloads, and `rollout --wait`."""

import pytest

from e2e.manifests import HANDLER, deployment, http, pause, server, service
from e2e.reports import ask, causes

ROOMY_STARTUP = http(failureThreshold=300)


@pytest.fixture(scope="module")
def namespace(cluster):
    with cluster.namespace("gate") as name:
        yield name


def wait_for_rollout(cluster, namespace, name, timeout):
    return ask(cluster, "rollout", f"deployment/{name}", "-n", namespace, "--wait", "--timeout", timeout)


def status(cluster, namespace, name):
    return cluster.get("deployment", name, "-n", namespace)["status"]


def test_a_slow_but_sound_start_passes(cluster, namespace):
    cluster.apply(namespace, [deployment("steady", server(pause(10), startupProbe=ROOMY_STARTUP))])

    report = wait_for_rollout(cluster, namespace, "steady", "150s")

    assert report["verdict"] == "healthy"
    assert status(cluster, namespace, "steady")["availableReplicas"] == 1


def test_a_doomed_rollout_fails_before_its_progress_deadline(cluster, namespace):
    cluster.apply(namespace, [deployment("doomed", server())])
    cluster.kubectl("rollout", "status", "-n", namespace, "deployment/doomed", "--timeout=150s")
    cluster.apply(namespace, [deployment("doomed", server(envFrom=[{"secretRef": {"name": "absent"}}]))])

    report = wait_for_rollout(cluster, namespace, "doomed", "150s")

    assert (report["verdict"], causes(report)) == ("failing", ["config-missing"])
    assert all(condition["status"] == "True" for condition in status(cluster, namespace, "doomed")["conditions"])


def test_a_start_that_outlasts_the_timeout_is_not_judged(cluster, namespace):
    cluster.apply(namespace, [deployment("glacial", server(pause(500), startupProbe=ROOMY_STARTUP))])

    report = wait_for_rollout(cluster, namespace, "glacial", "6s")

    assert (report["verdict"], causes(report)) == ("starting", [])


def test_lint_finds_the_error_in_a_live_workload(cluster, namespace):
    cluster.apply(namespace, [deployment("misnamed", server(livenessProbe=http(port="admin")), replicas=0)])

    report = ask(cluster, "lint", "-n", namespace, "-l", "app=misnamed")

    errors = [(risk["id"], risk["subject"]["name"]) for risk in report["risks"] if risk["severity"] == "error"]
    assert (report["verdict"], errors) == ("failing", [("probe-port-undeclared", "misnamed")])


def test_lint_is_silent_on_a_sound_live_workload(cluster, namespace):
    app = server(
        startupProbe=ROOMY_STARTUP,
        livenessProbe=http(periodSeconds=10),
        readinessProbe=http(HANDLER),
        resources={"requests": {"cpu": "250m", "memory": "64Mi"}, "limits": {"memory": "64Mi"}},
    )
    cluster.apply(namespace, [deployment("sound", app, replicas=0), service("sound")])

    report = ask(cluster, "lint", "-n", namespace, "-l", "app=sound", "--strict")

    assert (report["verdict"], report["risks"]) == ("healthy", [])
