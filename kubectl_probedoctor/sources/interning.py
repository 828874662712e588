"""Keeps a large cluster in a third of the memory: most of an object is the same as in one before it.

Parts are swapped for equal ones, so no value changes. Trying every field would take longer than decoding it.
"""

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from kubectl_probedoctor.kube.objects.base import KubeObject, Write
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import Container, Pod, PodSpec, PodStatus
from kubectl_probedoctor.kube.objects.workload import Workload


class Interning:
    def __init__(self) -> None:
        self._spec, self._event = PodSpec(), Event()
        self._writes: dict[type[KubeObject], tuple[Write, ...]] = {}
        self._pods_by_owner: dict[tuple[str, str], Pod] = {}
        self._events_by_reason: dict[str, Event] = {}

    def shrink(self, fresh: KubeObject) -> None:
        if type(fresh) is Event:
            _share_event(fresh, self._events_by_reason.get(fresh.reason, fresh))
            _share(fresh, self._event, ("involved_object",))
            self._events_by_reason[fresh.reason] = self._event = fresh
        elif type(fresh) is Pod:
            owners = fresh.metadata.owner_references
            owner = fresh.metadata.namespace, owners[0].name if owners else ""
            replica = self._pods_by_owner.get(owner)
            force_setattr(fresh, "spec", _shared_spec(fresh.spec, replica.spec if replica else self._spec))
            if replica:
                _share(fresh.metadata, replica.metadata, ("namespace", "labels", "annotations", "owner_references"))
                _share_status(fresh.status, replica.status)
            self._pods_by_owner[owner], self._spec = fresh, fresh.spec
        else:
            earlier, self._writes[type(fresh)] = self._writes.get(type(fresh), ()), fresh.metadata.managed_fields
            for write, other in zip(fresh.metadata.managed_fields, earlier, strict=False):
                _share(write, other, ("manager", "operation", "fields_v1"))
            if isinstance(fresh, Workload):
                self._spec = _shared_spec(fresh.template.spec, self._spec)
                force_setattr(fresh.template, "spec", self._spec)


def _shared_spec(fresh: PodSpec, earlier: PodSpec) -> PodSpec:
    """Each pod has its own node, and its own name for the volume of its token."""
    for volume, other in zip(fresh.volumes, earlier.volumes, strict=False):
        _share(volume, other, ("projected",))
    twin = replace(
        earlier,
        containers=_shared_containers(fresh.containers, earlier.containers),
        init_containers=fresh.init_containers and _shared_containers(fresh.init_containers, earlier.init_containers),
        volumes=fresh.volumes,
        node_name=fresh.node_name,
    )
    force_setattr(fresh, "containers", twin.containers)
    force_setattr(fresh, "init_containers", twin.init_containers)
    return twin if twin == fresh else fresh


def _shared_containers(fresh: tuple[Container, ...], earlier: tuple[Container, ...]) -> tuple[Container, ...]:
    shared = list(fresh)
    for index, other in enumerate(earlier[: len(fresh)]):
        if (twin := replace(other, volume_mounts=fresh[index].volume_mounts)) == fresh[index]:
            shared[index] = twin
    return tuple(shared)


def _share_status(fresh: PodStatus, earlier: PodStatus) -> None:
    _share(fresh, earlier, ("phase", "qos_class", "conditions", "container_statuses"))
    if fresh.conditions is not earlier.conditions:
        for condition, other in zip(fresh.conditions, earlier.conditions, strict=False):
            _share(condition, other, ("type", "status"))


def _share_event(fresh: Event, earlier: Event) -> None:
    _share(fresh, earlier, ("type", "reason", "message", "source"))
    _share(fresh.metadata, earlier.metadata, ("namespace", "labels"))
    _share(fresh.involved_object, earlier.involved_object, ("kind", "namespace", "field_path"))


def _share(fresh: Struct, earlier: Struct, names: tuple[str, ...]) -> None:
    for name in names:
        if getattr(fresh, name) == (theirs := getattr(earlier, name)):
            force_setattr(fresh, name, theirs)
