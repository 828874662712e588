"""Which object an alert is about: by its name for those of kubernetes-mixin, else by its labels."""

from collections.abc import Mapping

from msgspec import Struct

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.diagnosis.question import Alert, CommandName


class AlertRoute(Struct, frozen=True):
    command: CommandName | None
    """None where nothing that we read bears on it."""
    label: str = ""
    """The one that holds the object's name."""
    type: str = ""
    unseen: str = ""
    """What it measures, if we cannot see that. With no finding the answer is then `unknown`, never `healthy`."""
    causes: tuple[str, ...] = ()
    """Of a scan, the only causes that bear on it."""


def _why(label: str, type: str = "", unseen: str = "") -> AlertRoute:
    return AlertRoute("why", label, type or label, unseen)


def _rollout(label: str, unseen: str = "") -> AlertRoute:
    return AlertRoute("rollout", label, label, unseen)


_SHORTAGE = (
    "unschedulable",
    "preempted",
    "evicted-node-pressure",
    "oom-node",
    "node-cpu-overpacked",
    "quota-exhausted",
)
_ROUTES = {
    "KubePodCrashLooping KubePodNotReady KubeContainerWaiting": _why("pod"),
    "CPUThrottlingHigh": _why("pod", unseen="how often it is throttled"),
    "KubeDeploymentGenerationMismatch KubeDeploymentReplicasMismatch KubeDeploymentRolloutStuck": _rollout(
        "deployment"
    ),
    "KubeStatefulSetGenerationMismatch KubeStatefulSetReplicasMismatch KubeStatefulSetUpdateNotRolledOut": _rollout(
        "statefulset"
    ),
    "KubeDaemonSetRolloutStuck KubeDaemonSetNotScheduled": _rollout("daemonset"),
    "KubeDaemonSetMisScheduled": _rollout("daemonset", "which of its pods are on nodes that it should not use"),
    "KubeJobFailed": _why("job_name", "job"),
    "KubeJobNotCompleted KubeJobCompletion": _why("job_name", "job", "whether its work makes progress"),
    "KubeCronJobRunning": _why("cronjob", unseen="whether its work makes progress"),
    "KubeHpaMaxedOut KubeHpaReplicasMismatch": _why("horizontalpodautoscaler", "hpa"),
    "KubePdbNotEnoughHealthyPods": _why("poddisruptionbudget", "pdb"),
    "KubeQuotaAlmostFull KubeQuotaFullyUsed KubeQuotaExceeded": _why("resourcequota"),
    "KubeCPUOvercommit KubeMemoryOvercommit KubeMemOvercommit "
    "KubeCPUQuotaOvercommit KubeMemoryQuotaOvercommit": AlertRoute(
        "scan", unseen="whether the cluster could lose a node", causes=_SHORTAGE
    ),
    "KubePersistentVolumeFillingUp KubePersistentVolumeInodesFillingUp": _why(
        "persistentvolumeclaim", "pvc", "how full the volume is"
    ),
    "KubePersistentVolumeErrors": _why("persistentvolume", "pv"),
    "KubeNodeNotReady KubeNodeUnreachable KubeNodeReadinessFlapping": _why("node"),
    "KubeNodePressure KubeNodeEviction": _why("node", unseen="what uses up the node's memory or disk"),
    "KubeletTooManyPods": _why("node", unseen="whether more pods will need the node"),
    "KubeletPlegDurationHigh KubeletPodStartUpLatencyHigh KubeletInstanceUnreachable": _why(
        "node", unseen="how quickly the kubelet answers"
    ),
    "KubeletClientCertificateExpiration KubeletClientCertificateRenewalErrors KubeletServerCertificateExpiration "
    "KubeletServerCertificateRenewalErrors": _why("node", unseen="the kubelet's certificates"),
    "KubeletDown": AlertRoute("scan", unseen="whether Prometheus reaches the kubelets", causes=("node-down",)),
    "KubeAggregatedAPIDown AggregatedAPIDown": _why("name", "apiservice"),
    "KubeAggregatedAPIErrors AggregatedAPIErrors": _why("name", "apiservice", "how often it fails"),
    "KubeAPIDown KubeAPIErrorBudgetBurn KubeAPIErrorsHigh KubeAPILatencyHigh KubeAPITerminatedRequests "
    "KubeClientErrors KubeClientCertificateExpiration": AlertRoute(
        None, unseen="the API server's latency, errors and clients"
    ),
    "KubeSchedulerDown KubeControllerManagerDown KubeProxyDown KubeVersionMismatch": AlertRoute(
        None, unseen="the cluster's own components"
    ),
}
ROUTES = {name: route for names, route in _ROUTES.items() for name in names.split()}
ALWAYS_FIRING = ("Watchdog", "InfoInhibitor")

# A metric about any other kind may bear its exporter's `pod`, `service` and `node` too, so those come last.
LABELS = {
    "ingress": "ingress",
    "horizontalpodautoscaler": "hpa",
    "poddisruptionbudget": "pdb",
    "persistentvolumeclaim": "pvc",
    "persistentvolume": "pv",
    "resourcequota": "resourcequota",
    "job_name": "job",
    "cronjob": "cronjob",
    "rollout": "rollouts.argoproj.io",
    "deployment": "deployment",
    "statefulset": "statefulset",
    "daemonset": "daemonset",
    "replicaset": "replicaset",
    "pod": "pod",
    "service": "service",
    "node": "node",
}
_OLDER_LABELS = {
    "hpa": "horizontalpodautoscaler",
    "pod_name": "pod",
    "kubernetes_pod_name": "pod",
    "kubernetes_namespace": "namespace",
    "nodename": "node",
}
_EXPORTERS = regex(r"kube-state-metrics|node-exporter|blackbox-exporter|kubelet$")
_ITS_MEASURE = "what the alert measures"


def route_of(alert: Alert) -> tuple[AlertRoute, Mapping[str, str]]:
    """With the labels that are about the object, and not about the exporter."""
    given = {_OLDER_LABELS.get(key, key): value for key, value in alert.labels} | dict(alert.labels)
    exported = {key.removeprefix("exported_"): value for key, value in given.items() if key.startswith("exported_")}
    # Prometheus renames a metric's label where the exporter has one of that name.
    own = ("pod", "service") if exported.keys() & {"namespace", "pod", "service"} else ()
    labels = {key: value for key, value in given.items() if key not in own} | exported
    known = ROUTES.get(alert.name)
    if known and (not known.label or labels.get(known.label)):
        return known, labels
    unseen = known.unseen if known else _ITS_MEASURE
    if "Endpoint" in alert.name and "endpoint" in labels:
        labels["service"] = labels["endpoint"]
    for label, type in sorted(LABELS.items(), key=lambda each: each[1] not in alert.name.lower()):
        if labels.get(label) and not (label in ("pod", "service") and _EXPORTERS.search(labels[label])):
            return _why(label, type, unseen), labels
    return AlertRoute("scan" if labels.get("namespace") or known else None, unseen=unseen or _ITS_MEASURE), labels
