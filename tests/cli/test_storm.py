import pytest

from benchmarks.shapes import Shape
from benchmarks.snapshots import write_snapshot
from kubectl_probedoctor.render.formats import MOST_FINDINGS
from tests.support.running import plugin


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("storm")
    write_snapshot(Shape(180, replicas=2, storm=True, one_failing_in=1), folder)
    return folder


@pytest.mark.parametrize("format", list(MOST_FINDINGS))
def test_findings_that_get_only_a_line_read_as_if_they_were_built_in_full(storm, format, monkeypatch):
    words = ("scan", "-A", "--fixes", "--from", storm, "-o", format)
    outlined = plugin(*words)
    monkeypatch.setattr("kubectl_probedoctor.cli.run_diagnosis.MOST_FINDINGS", {})
    assert outlined.code == 1
    assert outlined == plugin(*words)


def test_json_has_every_finding_in_full(storm):
    findings = plugin("scan", "-A", "--from", storm, "-o", "json").json["findings"]
    assert len(findings) > 2 * max(MOST_FINDINGS.values())
    assert all(each["chain"] and each["fixes"] for each in findings)
