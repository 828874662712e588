"""A link names its object once, and notes say which pod they are about."""

import pytest

from kubectl_probedoctor.render.phrases import claims
from kubectl_probedoctor.report.contract import Link, Target
from tests.render.reports import finding
from tests.support.recordings import snapshot_path
from tests.support.running import plugin


@pytest.mark.parametrize(
    ("namespace", "claim", "shown"),
    [
        ("data", "service/db has no pod", "service/db in data has no pod"),
        ("data", "service/db in data has no pod", "service/db in data has no pod"),
        ("data", "it has no pod", "[service/db in data] it has no pod"),
        ("data", "it is an alias of service/db-2", "[service/db in data] it is an alias of service/db-2"),
        ("backend", "service/db has no pod", "service/db has no pod"),
        ("backend", "it has no pod", "[service/db] it has no pod"),
    ],
)
def test_a_link_names_its_object_once(namespace, claim, shown):
    link = Link(claim, (), subject=Target("Service", namespace, "db"))

    assert list(claims(finding(chain=(link, link)))) == [shown, claim]


@pytest.mark.parametrize(
    ("name", "namespace", "is_said"), [("portal", "app-bank", True), ("maindb", "app-data", False)]
)
def test_notes_on_another_pod_say_so(name, namespace, is_said):
    shown = plugin("pod", name, "-n", namespace, "--from", snapshot_path("apps/database-down")).out

    assert ("pod/maindb-0, which these notes are about" in shown) == is_said


@pytest.mark.parametrize(
    ("name", "namespace", "named"), [("statements", "app-bank", "maindb in app-data"), ("maindb", "app-data", "maindb")]
)
def test_the_lead_says_when_the_fault_is_in_another_namespace(name, namespace, named):
    shown = plugin("pod", name, "-n", namespace, "--from", snapshot_path("apps/database-down")).out

    assert f"statefulset/{named} is OOM-killed" in shown
    assert f"next    undo the rollout of statefulset/{named}, back to" in shown
