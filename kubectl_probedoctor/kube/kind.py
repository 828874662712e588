"""What names an object: its kind, with the API group, and its place."""

from dataclasses import dataclass, field
from typing import Literal, Self

from msgspec import Struct


@dataclass(frozen=True, eq=False)
class Kind(tuple[str, str]):
    """Two kinds are equal if their name and group are: Longhorn's `Node` is not the core one.

    It is the tuple of those two, since it is part of most keys, and a tuple is hashed and compared without a call.
    """

    name: str
    group: str = ""
    plural: str = field(kw_only=True)
    version: str = "v1"
    namespaced: bool = True
    short_names: tuple[str, ...] = ()
    saved: Literal["masked", "modelled fields"] = "modelled fields"
    """What a snapshot keeps: the whole object with its secrets masked, or only the fields of its struct."""
    is_custom: bool = False
    """A cluster may not serve it, or may serve another version. Discovery tells."""
    by_name_only: bool = False
    """Its objects may be private, so a few requests are never merged into a list of them all."""
    has_status: bool = True
    outlines: "Kind | None" = None
    """Its objects are the metadata of this kind's, and are read from the same place."""

    def __new__(cls, name: str, group: str = "", **_: object) -> Self:
        return super().__new__(cls, (name, group))

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def resource(self) -> str:
        """As RBAC and kubectl write it: `deployments.apps`."""
        return f"{self.plural}.{self.group}" if self.group and not self.outlines else self.plural

    def answers_to(self, typed: str) -> bool:
        """As kubectl reads `deploy`, `Deployments`, `deployment.apps` and `deployments.v1.apps`."""
        word, _, group = typed.lower().partition(".")
        is_in_group = self.group.startswith(group) or f"{self.version}.{self.group}" == group
        return is_in_group and not self.outlines and word in (self.name.lower(), self.plural, *self.short_names)


class Ref(Struct, frozen=True, order=True, gc=False):
    kind: Kind
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind.name.lower()}/{self.name}"

    def place_seen_from(self, home: str) -> str:
        """What follows its name in a sentence: ` in data`, or nothing if the reader looks at that namespace."""
        return f" in {self.namespace}" if self.namespace not in ("", home) else ""

    @property
    def typed(self) -> str:
        """For a command line, where two custom kinds may have one name."""
        return f"{self.kind.resource}/{self.name}" if self.kind.is_custom else str(self)
