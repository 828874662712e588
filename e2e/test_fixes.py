"""The patch that the plugin prints, applied with kubectl, cures the fault."""

from functools import cache

import pytest

from e2e.cluster import eventually
from e2e.reports import apply_first_patches, ask, await_cause
from e2e.scenarios import BY_NAME
from e2e.scenarios.scenario import stage

NAMES = ["stations", "alerts", "tiles", "timetable", "planner", "turnstile", "kiosk", "loyalty", "isochrone"]
CURABLE = [BY_NAME[name] for name in NAMES]

for_each_curable = pytest.mark.parametrize("scenario", CURABLE, ids=str)


@pytest.fixture(scope="module")
def namespace(cluster):
    with cluster.namespace("cures") as name:
        stage(cluster, name, CURABLE)
        yield name


@pytest.fixture(scope="module")
def treat(cluster, namespace):
    """Patches a fault once. The first test treats them all, so that they heal side by side for the second."""

    @cache
    def treat(name):
        finding = await_cause(cluster, namespace, BY_NAME[name])["findings"][0]
        return apply_first_patches(cluster, finding)

    return treat


def test_the_text_prints_the_command_that_the_json_holds(cluster, namespace):
    scenario = BY_NAME["stations"]
    fixes = await_cause(cluster, namespace, scenario)["findings"][0]["fixes"]
    commands = [patch["command"] for fix in fixes for patch in fix["patches"]]

    text = cluster.probedoctor(*scenario.command, "-n", namespace, "--fixes").stdout

    assert commands
    assert set(commands) <= {line.strip() for line in text.splitlines()}


@for_each_curable
def test_the_patch_is_for_the_owner_and_applies(namespace, treat, scenario):
    (patch,) = treat(scenario.name)
    assert patch["target"]["kind"] in {manifest["kind"] for manifest in scenario.manifests}
    assert (patch["target"]["namespace"], patch["target"]["name"]) == (namespace, scenario.name)


@for_each_curable
def test_the_patch_cures_the_fault(cluster, namespace, treat, scenario):
    treat(scenario.name)

    cluster.kubectl("rollout", "status", "-n", namespace, f"deployment/{scenario.name}", "--timeout=150s")

    if scenario.ask == "service":
        eventually(lambda: has_usable_endpoint(cluster, namespace, scenario.name), what="a usable endpoint")
    eventually(
        lambda: ask(cluster, *scenario.command, "-n", namespace),
        lambda report: report["verdict"] in {"healthy", "recovered"},
        what="the finding to go",
    )


def has_usable_endpoint(cluster, namespace, service):
    slices = cluster.get("endpointslices", "-n", namespace, "-l", f"kubernetes.io/service-name={service}")["items"]
    return any(each["ports"] and end["conditions"]["ready"] for each in slices for end in each["endpoints"] or [])
