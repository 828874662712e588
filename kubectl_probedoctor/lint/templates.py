"""The pod template of a workload or of a bare pod, and where each of its parts was written."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from kubectl_probedoctor.kube.manifest import FieldPath, Manifest
from kubectl_probedoctor.kube.objects.autoscaler import HorizontalPodAutoscaler
from kubectl_probedoctor.kube.objects.base import KubeObject, Metadata
from kubectl_probedoctor.kube.objects.pod import Container, Pod, PodSpec, Probe, ProbeKind
from kubectl_probedoctor.kube.objects.workload import ReplicaSet, Workload
from kubectl_probedoctor.kube.probes import KillWindow, kill_window


class Template(Struct, frozen=True):
    manifest: Manifest
    metadata: Metadata
    """That of the pods."""
    spec: PodSpec
    path: FieldPath
    """From the object to `spec`."""

    @property
    def owner(self) -> KubeObject:
        return self.manifest.object

    @property
    def containers(self) -> Iterator[tuple[Container, FieldPath]]:
        for key, containers in (("containers", self.spec.containers), ("initContainers", self.spec.init_containers)):
            for index, container in enumerate(containers):
                yield container, (*self.path, key, index)

    @property
    def running(self) -> Iterator[tuple[Container, FieldPath]]:
        """The containers that run side by side, and may have probes: the main ones and the sidecars."""
        for container, path in self.containers:
            if path[-2] == "containers" or container.restart_policy == "Always":
                yield container, path


def templates_of(manifests: Iterable[Manifest]) -> list[Template]:
    """One for each thing that a person wrote: a pod or a ReplicaSet counts only where its owner is not at hand."""
    found = [template for manifest in manifests if (template := _template(manifest))]
    at_hand = {(each.owner.namespace, each.owner.kind.name, each.owner.name) for each in found}
    seen = set()
    written = []
    for template in found:
        made = template.owner
        if controller := made.controller:
            maker = (made.namespace, controller.kind, controller.name)
            # Static pods all belong to their node, and differ in their containers.
            sibling = (maker, tuple(container.name for container in template.spec.containers))
            if maker in at_hand or sibling in seen or (isinstance(made, ReplicaSet) and not made.wanted_pods):
                continue
            seen.add(sibling)
        written.append(template)
    return written


def is_scaled_by(template: Template, scaler: HorizontalPodAutoscaler) -> bool:
    target = scaler.spec.scale_target_ref
    return (target.kind, target.name) == (template.owner.kind.name, template.owner.name)


def boot_guard(container: Container) -> tuple[ProbeKind, Probe] | None:
    """The probe that kills a boot that takes too long."""
    if container.startup_probe:
        return "startup", container.startup_probe
    return ("liveness", container.liveness_probe) if container.liveness_probe else None


def boot_budget(container: Container, spec: PodSpec) -> KillWindow | None:
    guard = boot_guard(container)
    return kill_window(guard[1], spec) if guard else None


def _template(manifest: Manifest) -> Template | None:
    declared = manifest.object
    if isinstance(declared, Pod):
        return Template(manifest, declared.metadata, declared.spec, ("spec",))
    if not isinstance(declared, Workload):
        return None
    job = ("spec", "jobTemplate") if declared.spec.job_template else ()
    return Template(manifest, declared.template.metadata, declared.template.spec, (*job, "spec", "template", "spec"))
