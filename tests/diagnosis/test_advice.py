"""The right cause can still come with advice that does harm, or cannot be followed."""

import pytest

from tests.diagnosis.asking import ask, cases_of, evidence, recorded


def first_finding(name):
    folder = f"constructed/{name}"
    return ask(recorded(folder), cases_of(folder)[0]["command"]).findings[0]


@pytest.mark.parametrize(
    ("name", "wanted", "unwanted"),
    [
        ("antiaffinity-surge", "maxUnavailable", "preference"),
        ("argo-zero", "scale rollout/pay", "scale replicaset"),
        ("django-allowed-hosts", "`Host` in httpHeaders", "HTTPS"),
        ("ds-scc", "security context constraint", "create the service account"),
        ("evict-pids", "relieve the pressure", "request the"),
        ("exec-curl-wrong-port", "port 8000", "patch"),
        ("fsgroup-chown", "OnRootMismatch", "end the pod"),
        ("gone-with-node", "more than one replica", "bring"),
        ("gpu-reboot", "create the pod again", "template"),
        ("liveness-checks-db", "out of the liveness check", "failureThreshold to"),
        ("multi-attach-rolling", "Recreate", "end the pod"),
        ("probe-host-localhost", '"host":null', "startupProbe"),
        ("pull-disk-full", "free disk space", "name"),
        ("sts-forced-rollback", "delete pod/es-1", "undo"),
        ("zone-node-full", "where its volume is", "StorageClass"),
    ],
)
def test_the_fix_suits_the_fault(name, wanted, unwanted):
    fixes = first_finding(name).fixes
    said = "\n".join(
        text for fix in fixes for text in (fix.summary, *fix.commands, *(patch.command for patch in fix.patches))
    )

    assert wanted in said
    assert unwanted not in said


@pytest.mark.parametrize("name", ["ro-service", "per-pod-service"])
def test_a_role_is_never_patched_out_of_a_selector(name):
    finding = first_finding(name)

    assert finding.confidence == "possible"
    assert [patch for fix in finding.fixes for patch in fix.patches] == []


@pytest.mark.parametrize(
    ("name", "deciding"),
    [
        ("flush-noise-after-fatal", "smtp.from is required"),
        ("gated", "scheduling gates"),
        ("pvc-wffc-no-driver", "ebs.csi.aws.com"),
        ("sidecar-is-root", "`sql-proxy` declares port 5432"),
        ("tomcat-404-deploy-failed", "UnknownHostException"),
        ("vpa-evicted", "evicted by VPA"),
    ],
)
def test_what_decides_is_quoted(name, deciding):
    assert deciding in evidence(first_finding(name))


def test_a_node_without_a_network_points_to_its_failing_plugin():
    folder = "constructed/cni-pod-oom"
    (finding,) = ask(recorded(folder), "node w1").findings

    assert finding.cause == "node-down"
    assert "pod flannel-6krgp" in finding.fixes[0].commands[0]
