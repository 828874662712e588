"""What every Kubernetes object has."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, TypeVar

from msgspec import Meta, Struct, field

from kubectl_probedoctor.kube.kind import Kind, Ref

Time = Annotated[datetime, Meta(tz=True)]
Int32 = Annotated[int, Meta(ge=-(2**31), le=2**32)]
Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Quantity = str | int | float
Port = Int32 | str


class Fields(Struct, frozen=True, gc=False, rename="camel"):
    """A part of an object, with the API's camelCase names."""


class Annotations(Fields, frozen=True):
    revision: str = field(default="", name="deployment.kubernetes.io/revision")
    static_pod_uid: str = field(default="", name="kubernetes.io/config.mirror")
    helm_release: str = field(default="", name="meta.helm.sh/release-name")
    helm_namespace: str = field(default="", name="meta.helm.sh/release-namespace")
    argo_tracking_id: str = field(default="", name="argocd.argoproj.io/tracking-id")
    ingress_class: str = field(default="", name="kubernetes.io/ingress.class")
    is_default_ingress_class: str = field(default="", name="ingressclass.kubernetes.io/is-default-class")
    limit_ranger: str = field(default="", name="kubernetes.io/limit-ranger")
    vpa_updates: str = field(default="", name="vpaUpdates")
    muted_checks: str = field(default="", name="probedoctor/ignore")


class OwnerReference(Fields, frozen=True):
    kind: str = ""
    name: str = ""
    uid: str = ""
    api_version: str = ""
    controller: bool = False


class Owned(Fields, frozen=True, omit_defaults=True):
    """A field that a writer holds. Of what lies inside it, only one annotation matters."""

    last_applied: dict[str, Any] | None = field(default=None, name="f:kubectl.kubernetes.io/last-applied-configuration")


class Write(Fields, frozen=True, omit_defaults=True):
    """An entry of `managedFields`: a writer's latest write, and the fields that it holds, two levels deep."""

    manager: str = ""
    operation: str = ""
    subresource: str = ""
    time: Time | None = None
    fields_v1: dict[str, dict[str, Owned]] = field(default={}, name="fieldsV1")

    def parts(self, *, with_labels: bool) -> list[tuple[str, str]]:
        """Such as `("spec", "selector")` and `("data", "nginx.conf")`."""
        found = []
        for part, inside in self.fields_v1.items():
            names = [key[2:] for key in inside if key.startswith("f:")]
            if part == "f:metadata":
                found += [("metadata", "labels")] if with_labels and "labels" in names else []
            elif part != "f:status" and (names or part not in ("f:data", "f:spec")):
                found += [(part[2:], name) for name in names or [part[2:]]]
        return found

    @property
    def holds_last_applied(self) -> bool:
        annotations = self.fields_v1.get("f:metadata", {}).get("f:annotations")
        return annotations is not None and annotations.last_applied is not None


class Metadata(Fields, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    generation: int = 0
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None
    labels: dict[str, str] = {}
    annotations: Annotations = Annotations()
    owner_references: tuple[OwnerReference, ...] = ()
    finalizers: tuple[str, ...] = ()
    managed_fields: tuple[Write, ...] = ()


class BulkMetadata(Metadata, frozen=True):
    """For the kinds that controllers make by the thousand. No object has this key, so their writes are not decoded."""

    managed_fields: tuple[Write, ...] = field(default=(), name="-")


class Condition(Fields, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: Time | None = None
    last_heartbeat_time: Time | None = None
    observed_generation: int = 0

    @property
    def holds(self) -> bool:
        return self.status == "True"


class Conditions(Fields, frozen=True):
    """The base of every status that has conditions."""

    conditions: tuple[Condition, ...] = ()

    def condition(self, wanted: str) -> Condition | None:
        for condition in self.conditions:
            if condition.type == wanted:
                return condition
        return None

    def holds(self, wanted: str) -> bool:
        condition = self.condition(wanted)
        return condition is not None and condition.holds


class Named(Fields, frozen=True):
    name: str = ""


class ObjectReference(Fields, frozen=True):
    kind: str = ""
    namespace: str = ""
    name: str = ""
    uid: str = ""
    field_path: str = ""


class KubeObject(Fields, frozen=True):
    kind: ClassVar[Kind]

    metadata: Metadata = Metadata()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.metadata.namespace, self.metadata.name)

    @property
    def controller(self) -> OwnerReference | None:
        owners = self.metadata.owner_references
        for owner in owners:
            if owner.controller:
                return owner
        return owners[0] if owners else None


Object = TypeVar("Object", bound=KubeObject)
