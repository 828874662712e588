import pytest

from tests.support.near_miss import ENDINGS, ZOO, near_miss


@near_miss("image-pull-failed", ZOO, "pod invoice", then="starting")
def test_not_image_pull_failed_where_the_pull_is_only_slow(cluster):
    cluster.status("invoice")["state"] = {"waiting": {"reason": "ContainerCreating"}}
    cluster.remove(cluster.events("invoice", "Failed") + cluster.events("invoice", "BackOff"))


@near_miss("config-missing", ZOO, "pod upload", then="volume-unavailable")
def test_not_config_missing_where_the_mount_fails_for_another_reason(cluster):
    cluster.events("upload", "FailedMount")[0]["message"] = 'MountVolume.SetUp failed for volume "c" : mount timed out'


@near_miss("config-missing", ZOO, "pod upload", then="volume-unavailable")
def test_not_config_missing_where_a_driver_misses_an_object_of_its_own(cluster):
    error = 'rpc error: code = Unknown desc = externalsecret "login" not found'
    cluster.events("upload", "FailedMount")[0]["message"] = f'MountVolume.SetUp failed for volume "c" : {error}'


@near_miss("volume-unavailable", ZOO, "pod export", then="unschedulable")
def test_not_volume_unavailable_where_the_scheduler_misses_memory(cluster):
    cluster.condition("Pod", "export", "PodScheduled")["message"] = "0/3 nodes are available: 3 Insufficient memory."


@near_miss("unschedulable", ZOO, "pod index", then="starting")
def test_not_unschedulable_where_the_scheduler_has_not_tried_yet(cluster):
    cluster.remove(cluster.events("index"))
    cluster.get("Pod", "index")["status"]["conditions"] = []
    cluster.get("Pod", "index")["metadata"]["creationTimestamp"] = cluster.ago(1)


@near_miss("sandbox-failed", ENDINGS, "pod wasm", then="starting")
def test_not_sandbox_failed_where_a_retry_worked(cluster):
    cluster.add_event(cluster.get("Pod", "wasm"), "Pulling", 'Pulling image "busybox:1.35"', 1)


@near_miss("pod-creation-rejected", ZOO, "rollout deployment/docs", then="undetermined")
def test_not_pod_creation_rejected_where_nothing_says_why_it_stalled(cluster):
    cluster.remove(each for each in cluster.all("Event") if each["reason"] == "FailedCreate")
    for kind in ("Deployment", "ReplicaSet"):
        cluster.condition(kind, "docs", "ReplicaFailure")["status"] = "False"


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ('secret "login" not found', "create secret/login in namespace "),
        ('configmap "site" not found', "create configmap/site in namespace "),
        ("couldn't find key url in ConfigMap zoo/site", "add the key `url` to configmap/site, or"),
        ("references non-existent secret key: tls.crt", "add the key `tls.crt` to the Secret or ConfigMap that"),
        (
            '[configmap references non-existent config key: ca.crt, secret "login" not found]',
            "add the key `ca.crt` to the Secret or ConfigMap that",
        ),
    ],
)
def test_the_fix_for_missing_configuration_names_what_is_missing(error, advice, recording):
    cluster = recording(ZOO)
    cluster.events("upload", "FailedMount")[0]["message"] = f'MountVolume.SetUp failed for volume "c" : {error}'

    finding = cluster.ask("pod upload").findings[0]

    assert (finding.cause, finding.confidence) == ("config-missing", "confirmed")
    assert finding.next.startswith(advice)
