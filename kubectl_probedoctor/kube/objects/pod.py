"""Pods, their containers and their probes."""

from typing import Literal

from msgspec import field

from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.objects.base import (
    BulkMetadata,
    Conditions,
    Fields,
    Int32,
    Int64,
    KubeObject,
    Named,
    Port,
    Quantity,
    Time,
)
from kubectl_probedoctor.kube.objects.placement import Affinity, Spread, Toleration

ProbeKind = Literal["startup", "liveness", "readiness"]
PROBE_KINDS: tuple[ProbeKind, ...] = ("startup", "liveness", "readiness")


class HttpHeader(Fields, frozen=True):
    name: str = ""
    value: str = ""


class HttpGet(Fields, frozen=True, omit_defaults=True):
    port: Port = 0
    path: str = "/"
    scheme: str = "HTTP"
    host: str = ""
    http_headers: tuple[HttpHeader, ...] = ()
    protocol: str | None = None


class TcpSocket(Fields, frozen=True, omit_defaults=True):
    port: Port = 0
    host: str = ""


class Grpc(Fields, frozen=True, omit_defaults=True):
    port: Int32 = 0
    service: str | None = None
    mode: str | None = None


class Exec(Fields, frozen=True):
    command: tuple[str, ...] = ()


class Handler(Fields, frozen=True, omit_defaults=True):
    http_get: HttpGet | None = None
    tcp_socket: TcpSocket | None = None
    grpc: Grpc | None = None
    exec: Exec | None = None

    @property
    def port(self) -> Port | None:
        network = self.http_get or self.tcp_socket or self.grpc
        return network.port if network else None

    @property
    def host(self) -> str:
        """Empty for the pod's own address."""
        network = self.http_get or self.tcp_socket
        return network.host if network else ""


class Probe(Handler, frozen=True):
    initial_delay_seconds: Int32 = 0
    period_seconds: Int32 = 10
    timeout_seconds: Int32 = 1
    success_threshold: Int32 = 1
    failure_threshold: Int32 = 3
    termination_grace_period_seconds: Int64 | None = None


class Lifecycle(Fields, frozen=True):
    post_start: Handler | None = None


class ContainerPort(Fields, frozen=True):
    container_port: Int32 = 0
    name: str = ""
    protocol: str = "TCP"
    host_port: Int32 = 0


class KeySelector(Fields, frozen=True):
    name: str = ""
    key: str = ""


class EnvSource(Fields, frozen=True):
    config_map_key_ref: KeySelector | None = None
    secret_key_ref: KeySelector | None = None


class EnvVar(Fields, frozen=True):
    name: str = ""
    value: str = ""
    value_from: EnvSource | None = None


class EnvFrom(Fields, frozen=True):
    prefix: str = ""
    config_map_ref: Named | None = None
    secret_ref: Named | None = None


class VolumeMount(Fields, frozen=True):
    name: str = ""
    mount_path: str = ""
    sub_path: str = ""
    read_only: bool = False


class Capabilities(Fields, frozen=True):
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


class SecurityContext(Fields, frozen=True):
    """A pod's, or a container's."""

    run_as_user: int | None = None
    run_as_non_root: bool | None = None
    fs_group: int | None = None
    read_only_root_filesystem: bool = False
    capabilities: Capabilities | None = None
    sysctls: tuple[Named, ...] = ()


class Resources(Fields, frozen=True):
    requests: dict[str, Quantity] = {}
    limits: dict[str, Quantity] = {}


class ExitCodes(Fields, frozen=True):
    operator: str = "In"
    values: tuple[Int32, ...] = ()


class RestartRule(Fields, frozen=True):
    action: str = ""
    exit_codes: ExitCodes = ExitCodes()


class Container(Fields, frozen=True):
    name: str = ""
    image: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    ports: tuple[ContainerPort, ...] = ()
    env: tuple[EnvVar, ...] = ()
    env_from: tuple[EnvFrom, ...] = ()
    volume_mounts: tuple[VolumeMount, ...] = ()
    working_dir: str = ""
    security_context: SecurityContext = SecurityContext()
    resources: Resources = Resources()
    restart_policy: str = ""
    restart_policy_rules: tuple[RestartRule, ...] = ()
    lifecycle: Lifecycle | None = None
    startup_probe: Probe | None = None
    liveness_probe: Probe | None = None
    readiness_probe: Probe | None = None

    def probe(self, kind: ProbeKind) -> Probe | None:
        if kind == "startup":
            return self.startup_probe
        return self.liveness_probe if kind == "liveness" else self.readiness_probe

    def port_number(self, port: Port | None) -> int | None:
        """Resolves a port as the kubelet does: a name counts only among this container's own ports."""
        if not isinstance(port, str):
            return port
        for declared in self.ports:
            if declared.name == port:
                return declared.container_port
        return int(port) if port.isascii() and port.isdigit() and len(port) <= 5 else None


class HostPath(Fields, frozen=True):
    path: str = ""


class ClaimSource(Fields, frozen=True):
    claim_name: str = ""


class KeyToPath(Fields, frozen=True):
    key: str = ""
    path: str = ""


class KeyFiles(Fields, frozen=True):
    """The keys of a ConfigMap or a Secret, as files."""

    name: str = ""
    secret_name: str = ""
    items: tuple[KeyToPath, ...] = ()
    default_mode: Int32 | None = None


class Projection(Fields, frozen=True):
    config_map: KeyFiles | None = None
    secret: KeyFiles | None = None


class Projected(Fields, frozen=True):
    sources: tuple[Projection, ...] = ()


class EmptyDir(Fields, frozen=True):
    medium: str = ""
    size_limit: Quantity | None = None


class ImageSource(Fields, frozen=True):
    reference: str = ""


class Volume(Projection, frozen=True):
    image: ImageSource | None = None
    name: str = ""
    projected: Projected | None = None
    empty_dir: EmptyDir | None = None
    host_path: HostPath | None = None
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: "Present | None" = None


class ReadinessGate(Fields, frozen=True):
    condition_type: str = ""


class SchedulingGate(Fields, frozen=True):
    name: str = ""


class Present(Fields, frozen=True):
    """A part of which only the presence matters."""


class DnsConfig(Fields, frozen=True):
    nameservers: tuple[str, ...] = ()


class PodSpec(Fields, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    node_name: str = ""
    node_selector: dict[str, str] = {}
    restart_policy: str = "Always"
    termination_grace_period_seconds: Int64 = 30
    active_deadline_seconds: Int64 | None = None
    priority: Int32 = 0
    host_network: bool = False
    dns_policy: str = "ClusterFirst"
    dns_config: DnsConfig | None = None
    service_account_name: str = ""
    automount_service_account_token: bool | None = None
    security_context: SecurityContext = SecurityContext()
    resources: Resources | None = None
    overhead: dict[str, Quantity] = {}
    volumes: tuple[Volume, ...] = ()
    readiness_gates: tuple[ReadinessGate, ...] = ()
    topology_spread_constraints: tuple[Spread, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    affinity: Affinity | None = None
    scheduler_name: str = "default-scheduler"
    scheduling_gates: tuple[SchedulingGate, ...] = ()

    @property
    def claim_names(self) -> list[str]:
        return [each.persistent_volume_claim.claim_name for each in self.volumes if each.persistent_volume_claim]

    @property
    def sidecars(self) -> tuple[Container, ...]:
        return self.init_containers and tuple(each for each in self.init_containers if each.restart_policy == "Always")

    @property
    def is_spread(self) -> bool:
        return bool(self.topology_spread_constraints or (self.affinity and self.affinity.pod_anti_affinity))


class Waiting(Fields, frozen=True):
    reason: str = ""
    message: str = ""


class Running(Fields, frozen=True):
    started_at: Time | None = None


class Terminated(Fields, frozen=True):
    exit_code: Int32 = 0
    reason: str = ""
    message: str = ""
    started_at: Time | None = None
    finished_at: Time | None = None


class RunState(Fields, frozen=True):
    waiting: Waiting | None = None
    running: Running | None = None
    terminated: Terminated | None = None


class ContainerStatus(Fields, frozen=True):
    name: str = ""
    image_id: str = field(default="", name="imageID")
    ready: bool = False
    started: bool | None = None
    restart_count: Int32 = 0
    state: RunState = RunState()
    last_state: RunState = RunState()
    resources: Resources | None = None


class PodStatus(Conditions, frozen=True):
    phase: str = ""
    reason: str = ""
    message: str = ""
    qos_class: str = ""
    nominated_node_name: str = ""
    pod_ip: str = field(default="", name="podIP")
    start_time: Time | None = None
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(KubeObject, frozen=True):
    kind = Kind("Pod", plural="pods", short_names=("po",), saved="masked")

    metadata: BulkMetadata = BulkMetadata()
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def is_ready(self) -> bool:
        return self.status.holds("Ready")

    @property
    def is_finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def is_deleted(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def is_live(self) -> bool:
        return not self.is_finished and not self.is_deleted

    @property
    def statuses(self) -> tuple[ContainerStatus, ...]:
        return self.status.init_container_statuses + self.status.container_statuses

    @property
    def claim_names(self) -> list[str]:
        """With those that are made for it alone."""
        return self.spec.claim_names + [f"{self.name}-{each.name}" for each in self.spec.volumes if each.ephemeral]

    @property
    def restarts(self) -> int:
        return sum(status.restart_count for status in self.statuses)

    @property
    def main_containers_are_done(self) -> bool:
        statuses = self.status.container_statuses
        all_ended = bool(statuses) and all(status.state.terminated for status in statuses)
        return self.is_finished or (all_ended and self.spec.restart_policy != "Always")
