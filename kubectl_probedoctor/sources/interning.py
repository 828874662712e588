"""Keeps a large cluster in a third of the memory: most of an object is the same as in one before it.

Parts are swapped for equal ones, so no value changes. Trying every field would take longer than decoding it.
"""

from msgspec import Struct
from msgspec.structs import force_setattr

from kubectl_probedoctor.kube.objects.base import KubeObject, Write
from kubectl_probedoctor.kube.objects.event import Event
from kubectl_probedoctor.kube.objects.pod import PROBE_KINDS, Pod, PodSpec
from kubectl_probedoctor.kube.objects.workload import Workload

_OF_A_SPEC = ("tolerations", "affinity", "node_selector", "overhead", "security_context")
_WORDS_OF_A_SPEC = ("restart_policy", "dns_policy", "service_account_name", "scheduler_name")
_OF_A_CONTAINER = ("name", "image", "command", "args", "env", "env_from", "ports", "resources", "security_context")
_PROBES = tuple(f"{kind}_probe" for kind in PROBE_KINDS)


class Interning:
    def __init__(self) -> None:
        self._spec = PodSpec()
        self._writes: dict[type[KubeObject], tuple[Write, ...]] = {}
        self._pods_by_owner: dict[tuple[str, str], Pod] = {}
        self._events_by_reason: dict[str, Event] = {}

    def shrink(self, fresh: KubeObject) -> None:
        if type(fresh) is Event:
            _share_event(fresh, self._events_by_reason.get(fresh.reason, fresh))
            self._events_by_reason[fresh.reason] = fresh
        elif type(fresh) is Pod:
            owners = fresh.metadata.owner_references
            owner = fresh.metadata.namespace, owners[0].name if owners else ""
            replica = self._pods_by_owner.get(owner)
            _share_spec(fresh.spec, replica.spec if replica else self._spec)
            _share_pod(fresh, replica or fresh)
            self._pods_by_owner[owner], self._spec = fresh, fresh.spec
        else:
            earlier, self._writes[type(fresh)] = self._writes.get(type(fresh), ()), fresh.metadata.managed_fields
            for write, other in zip(fresh.metadata.managed_fields, earlier, strict=False):
                _share(write, other, ("manager", "operation", "fields_v1"))
            if isinstance(fresh, Workload):
                _share_spec(fresh.template.spec, self._spec)
                self._spec = fresh.template.spec


def _share_spec(fresh: PodSpec, earlier: PodSpec) -> None:
    """Each pod has its own name for the volume of its token, so no container is equal as a whole."""
    _share(fresh, earlier, _OF_A_SPEC + _WORDS_OF_A_SPEC)
    ours, theirs = fresh.containers + fresh.init_containers, earlier.containers + earlier.init_containers
    for container, other in zip(ours, theirs, strict=False):
        _share(container, other, _OF_A_CONTAINER + _PROBES)
    for volume, other_volume in zip(fresh.volumes, earlier.volumes, strict=False):
        _share(volume, other_volume, ("projected",))


def _share_pod(fresh: Pod, earlier: Pod) -> None:
    _share(fresh.metadata, earlier.metadata, ("namespace", "labels", "annotations", "owner_references"))
    _share(fresh.status, earlier.status, ("phase", "qos_class", "conditions", "container_statuses"))
    if fresh.status.conditions is not earlier.status.conditions:
        for condition, other in zip(fresh.status.conditions, earlier.status.conditions, strict=False):
            _share(condition, other, ("type", "status"))


def _share_event(fresh: Event, earlier: Event) -> None:
    _share(fresh, earlier, ("type", "reason", "message", "source"))
    _share(fresh.metadata, earlier.metadata, ("namespace", "labels"))
    _share(fresh.involved_object, earlier.involved_object, ("kind", "namespace", "field_path"))


def _share(fresh: Struct, earlier: Struct, names: tuple[str, ...]) -> None:
    for name in names:
        if (mine := getattr(fresh, name)) is not (theirs := getattr(earlier, name)) and mine == theirs:
            force_setattr(fresh, name, theirs)
