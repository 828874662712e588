"""Work that may never end, such as a read from a pipe or a socket."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Returned = TypeVar("Returned")


def in_background(work: Callable[[], Returned]) -> Future[Returned]:
    """No ThreadPoolExecutor, since Python waits for its threads at exit, even after Ctrl-C."""
    future = Future[Returned]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
