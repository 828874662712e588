"""What a kind says of itself. Each kind has one subclass, in `subjects`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from kubectl_probedoctor.common.times import format_duration
from kubectl_probedoctor.diagnosis.engine.answers import Edge, Remedy, Supported
from kubectl_probedoctor.diagnosis.engine.diagnosis import Diagnosis
from kubectl_probedoctor.facts.needs import Need
from kubectl_probedoctor.kube.kind import Ref
from kubectl_probedoctor.kube.objects.base import KubeObject
from kubectl_probedoctor.kube.selectors import matches, parse_selector
from kubectl_probedoctor.report.contract import Affected, Link, Moment, Note, Table
from kubectl_probedoctor.state.cluster import ClusterState

if TYPE_CHECKING:
    from kubectl_probedoctor.diagnosis.engine.walk import Walk


class HasRef(Protocol):
    @property
    def ref(self) -> Ref: ...


Found = TypeVar("Found", bound=HasRef)


class Overview(Struct, frozen=True, kw_only=True):
    """What to say of the object that was asked about, beside its findings."""

    all_well: str = ""
    """It says what was checked."""
    starting: str = ""
    """Set if it is too early to tell."""
    unknown: str = ""
    """Set if the facts that decide could not be read."""
    notes: tuple[Note, ...] = ()
    tables: tuple[Table, ...] = ()


class ScanScope(Struct, frozen=True):
    namespace: str | None
    labels: str = ""

    @property
    def is_whole_cluster(self) -> bool:
        return self.namespace is None and not self.labels

    def holds(self, found: KubeObject) -> bool:
        if not found.kind.namespaced:
            return self.is_whole_cluster
        is_labelled = not self.labels or matches(parse_selector(self.labels), found.metadata.labels)
        return self.namespace in (None, found.metadata.namespace) and is_labelled


class Subject(ABC, Generic[Found]):
    made_from: ClassVar[tuple[type, ...]]
    """The types of object, or of state, that it stands for."""
    part: str = ""
    """Set for a part of an object that fails by itself, such as a container."""

    def __init__(self, walk: "Walk", found: Found) -> None:
        self.walk, self.cluster, self.facts = walk, walk.cluster, walk.cluster.facts
        self.object = found
        self.ref = found.ref

    # Every kind must say these.

    @abstractmethod
    def symptom(self, diagnosis: Diagnosis) -> str:
        """The root of the tree: `service/web sends traffic nowhere`."""

    @abstractmethod
    def overview(self, found: Sequence[Diagnosis]) -> Overview: ...

    # What the walk asks.

    @property
    def state(self) -> object:
        """What its rules are given."""
        return self

    @classmethod
    def scanned(cls, cluster: ClusterState, scope: ScanScope) -> Iterable[object]:
        """The objects that a scan starts from."""
        shapes = (each for each in cls.made_from if issubclass(each, KubeObject))
        in_reach = [shape for shape in shapes if shape.kind.namespaced or scope.is_whole_cluster]
        return [
            each for shape in in_reach for each in cluster.facts.select(shape, scope.namespace) if scope.holds(each)
        ]

    @classmethod
    def prefetch(cls, ref: Ref) -> Iterable[Need]:
        """Read beside the object itself. It only saves a round, and is never needed for the answer."""
        return ()

    @property
    def is_exempt(self) -> bool:
        """Its rules are not run, since it is meant to be coming or going."""
        return False

    def is_active(self, answer: Supported) -> bool:
        return not answer.is_past

    def members(self) -> Iterable[Edge]:
        """The objects that it is made of. A scan comes across those by itself, and so does not follow these edges."""
        return ()

    def depends_on(self) -> Iterable[Edge]:
        """Over an edge with no links, a diagnosis stays that of the other object."""
        return ()

    def shared_cause(self, diagnosis: Diagnosis) -> Diagnosis | None:
        """The diagnosis under a deeper cause that shows only when many objects are compared."""
        return None

    def why_it_is_down(self, found: Sequence[Diagnosis]) -> Diagnosis | None:
        """Of its diagnoses, the one that would make its callers fail."""
        return next((each for each in found if each.active), None)

    # What a finding asks.

    @property
    def owner(self) -> Ref:
        """The object that people edit."""
        return self.ref

    @property
    def is_outage(self) -> bool:
        return True

    @property
    def is_superseded(self) -> bool:
        """It has left, or is about to be replaced."""
        return False

    @property
    def may_clear(self) -> bool:
        """Whatever its cause, a change that is under way may end it."""
        return False

    @property
    def command(self) -> str:
        return self.facts.origin.probedoctor("why", self.ref, namespace=self.ref.namespace)

    def last_seen(self) -> datetime | None:
        """When it last failed."""
        return None

    def is_news(self, diagnosis: Diagnosis) -> bool:
        """Whether it falls within `--since`."""
        last_seen = None if diagnosis.active else self.last_seen()
        return last_seen is None or self.cluster.is_recent(last_seen)

    def affected(self) -> Affected:
        return Affected(self.ref.kind.name, self.ref.namespace or None, self.ref.name)

    def impact(self, group: Sequence[Diagnosis]) -> str:
        """Of the whole finding, whose first diagnosis is this subject's."""
        last_seen = None if group[0].active else self.last_seen()
        if last_seen is None:
            return self.symptom(group[0])
        return f"none now; it hit {self.ref}, last {format_duration((self.facts.now - last_seen).total_seconds())} ago"

    def links_onward(self, diagnosis: Diagnosis) -> Iterable[Link]:
        """What the failure of one of its members means for it, on the way up to whoever depends on it."""
        return ()

    def last_links(self, diagnosis: Diagnosis) -> Iterable[Link]:
        """What follows from its failure, where it ends the chain."""
        return ()

    def mitigations(self, roots: Sequence[Diagnosis]) -> Iterable[Remedy]:
        """Ways to stop the harm that suit any cause, given the active roots of the finding."""
        return ()

    def why_it_is_over(self, diagnosis: Diagnosis) -> str | None:
        return None

    def notes(self, diagnosis: Diagnosis) -> Iterable[Note]:
        return ()

    def timeline(self) -> Iterable[Moment]:
        return ()


AnySubject = Subject[Any]
