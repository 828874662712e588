"""What a diagnosis can ask a source for, and what can come back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

from msgspec import Struct

from kubectl_probedoctor.facts.past import History
from kubectl_probedoctor.kube.kind import Kind
from kubectl_probedoctor.kube.objects.base import KubeObject


@dataclass(frozen=True)
class Need(ABC):
    essential: bool = field(default=False, compare=False, kw_only=True)
    """There is no verdict without it. All else is optional evidence."""
    most_in_a_run: ClassVar[int | None] = None
    goes_last: ClassVar[bool] = False
    """It is read only when nothing else is asked for, so that waiting for it costs no other evidence."""

    @property
    @abstractmethod
    def what(self) -> str:
        """Completes "could not read …"."""

    @property
    @abstractmethod
    def permission(self) -> str:
        """The RBAC rule that allows it."""

    def merged_with(self, equal: Self) -> Self:
        """Equal needs are one request, which must serve both."""
        return self if self.essential or not equal.essential else equal


@dataclass(frozen=True)
class Listing(Need):
    """The objects of one kind that pass every filter that is set. With no namespace, those of all namespaces."""

    kind: Kind
    namespace: str | None = None
    name: str = ""
    labels: str = ""
    node: str = ""
    """Pods only: `spec.nodeName`."""
    about_kind: str = ""
    about_name: str = ""
    """Events only: the kind and name of `involvedObject`."""

    @property
    def what(self) -> str:
        if self.about_kind == "Node":
            return "node events"
        return "the node's other pods" if self.node else self.kind.plural

    @property
    def permission(self) -> str:
        place = f"in namespace {self.namespace}" if self.namespace else "cluster-wide"
        return f"{'get' if self.name else 'list'} {self.kind.resource} {place}"

    def includes(self, other: "Listing") -> bool:
        """Whether having read this listing means having read the other."""
        return (
            self.namespace in (None, other.namespace)
            and self.name in ("", other.name)
            and self.labels in ("", other.labels)
            and self.node in ("", other.node)
            and self.about_kind in ("", other.about_kind)
            and self.about_name in ("", other.about_name)
            and self.kind == other.kind
        )

    def may_overlap(self, other: "Listing") -> bool:
        """Whether one object could be in both."""
        places = ((self.namespace, other.namespace), (self.name, other.name))
        return self.kind == other.kind and all(mine == theirs for mine, theirs in places if mine and theirs)


@dataclass(frozen=True)
class LogTail(Need):
    """The end of a container's log; with `previous`, that of the instance in `lastState`."""

    namespace: str
    pod: str
    container: str
    previous: bool
    # Each is a request through a kubelet. Pods that fail alike share one log, so this covers as many workloads.
    most_in_a_run = 100

    @property
    def what(self) -> str:
        return "logs"

    @property
    def permission(self) -> str:
        return f"get pods/log in namespace {self.namespace}"


@dataclass(frozen=True)
class NodeUsage(Need):
    """What a node uses now, and what its pods in these namespaces use."""

    node: str
    namespaces: frozenset[str] = field(compare=False)
    # A kubelet's summary is large, and an incident on more nodes than this is no single node's.
    most_in_a_run = 16

    @property
    def what(self) -> str:
        return "usage"

    @property
    def permission(self) -> str:
        return "get nodes.metrics.k8s.io and list pods.metrics.k8s.io"

    def merged_with(self, equal: Self) -> Self:
        return replace(self, namespaces=self.namespaces | equal.namespaces)


@dataclass(frozen=True)
class Discovery(Need):
    """The kinds that the cluster serves."""

    @property
    def what(self) -> str:
        return "the list of kinds"

    @property
    def permission(self) -> str:
        return "get /api and /apis"


Topic = Literal["memory", "peaks", "cpu", "probes", "node", "volume", "rising memory", "rising volumes"]


@dataclass(frozen=True)
class Past(Need):
    """The series of one pod. For `peaks` the name is a workload's, for `volume` a claim's, and for `node` the label
    `instance`. What is `rising` has no name: it is a short list for a namespace, or with none, for the cluster."""

    topic: Topic
    namespace: str
    name: str
    start: float = field(default=0, compare=False)
    end: float = field(default=math.inf, compare=False)
    # A day of one pod's samples is some 200 kB.
    most_in_a_run = 120
    goes_last = True

    @property
    def what(self) -> str:
        return "history from Prometheus"

    @property
    def permission(self) -> str:
        return "get services/proxy in the namespace of Prometheus"

    def merged_with(self, equal: Self) -> Self:
        return replace(self, start=min(self.start, equal.start), end=max(self.end, equal.end))


class Use(Struct, frozen=True):
    millicores: float | None = None
    memory_bytes: float | None = None


class Usage(Struct, frozen=True):
    """One recent sample. It says nothing about the moment of an earlier crash."""

    source: str
    node: Use
    containers: Mapping[tuple[str, str, str], Use]
    """By namespace, pod and container."""


class ServedKinds(Struct, frozen=True):
    kinds: tuple[Kind, ...]


Why = Literal["forbidden", "unauthorized", "timeout", "unavailable", "malformed", "not in the file", "left out"]


class Unread(Struct, frozen=True):
    """A need that could not be met, which is never the same as an empty answer."""

    why: Why
    detail: str = ""
    partial: Sequence[KubeObject] = ()
    """The objects that are known though the listing as a whole is not."""
    what: str = ""
    """What is lacking, if that is less than was asked for."""


Reading = Sequence[KubeObject] | str | Usage | ServedKinds | History | Unread
"""A `Listing` gives objects, and none for a kind that the cluster does not serve. A `LogTail` gives text, which is
empty if there is no such instance."""
