"""Work that is put off until its result is first used."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

Item = TypeVar("Item")


class _Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A run uses few of the patterns, and compiling all of them would take a seventh of `pod`'s time."""
    return cast(re.Pattern[str], _Pattern(pattern, flags))


class Later(Sequence[Item]):
    """Items that are made when they are first used. Given their `count`, it can be asked for without making them."""

    __slots__ = ("_count", "_items", "_make")

    def __init__(self, make: Callable[[], Iterable[Item]], count: int | None = None) -> None:
        self._make, self._count = make, count
        self._items: tuple[Item, ...] | None = None

    def __iter__(self) -> Iterator[Item]:
        return iter(self._made())

    def __getitem__(self, index: Any) -> Any:
        return self._made()[index]

    def __len__(self) -> int:
        return len(self._made()) if self._count is None else self._count

    def _made(self) -> tuple[Item, ...]:
        if self._items is None:
            self._items = tuple(self._make())
        return self._items


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """As in Python 3.12. That of 3.11 takes a lock, which costs more than most of our properties do."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self._name = compute, compute.__name__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            found = instance.__dict__[self._name] = self._compute(instance)
            return found
