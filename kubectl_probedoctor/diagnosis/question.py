"""What the user asked."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from msgspec import Struct

CommandName = Literal["why", "pod", "node-skew", "node", "service", "rollout", "scan", "alert", "changes"]


class Alert(NamedTuple):
    name: str
    labels: tuple[tuple[str, str], ...] = ()


class Question(Struct, frozen=True, kw_only=True):
    command: CommandName
    namespace: str | None
    """None is all namespaces."""
    home_namespace: str = "default"
    """Where to look instead if all namespaces are forbidden: the context's own."""
    name: str = ""
    """As typed: `web` or `deploy/web`."""
    labels: str = ""
    container: str = ""
    since: timedelta | datetime = timedelta(hours=1)
    ignored: frozenset[str] = frozenset()
    with_logs: bool = True
    alerts: tuple[Alert, ...] = ()
    is_gate: bool = False
    """`rollout --wait`, which does not fail on what may be on purpose."""

    @property
    def reads_ready_logs(self) -> bool:
        """A whole cluster has too many, and a deploy gate goes by readiness alone."""
        return self.command in ("pod", "service", "why") or (self.command == "scan" and self.namespace is not None)

    def covers(self, moment: datetime, now: datetime) -> bool:
        """Whether `--since` reaches back to this moment."""
        return moment >= self.since if isinstance(self.since, datetime) else now - moment <= self.since
