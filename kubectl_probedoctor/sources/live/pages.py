"""Follows a list from page to page. The server looks up each page while it still writes the one before."""

import re
from collections.abc import Generator
from concurrent.futures import Future, wait
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct, field

from kubectl_probedoctor.common.background import in_background
from kubectl_probedoctor.sources.live.failures import Refused, RequestFailed
from kubectl_probedoctor.sources.live.replies import parsed
from kubectl_probedoctor.sources.live.transport import Connection

PAGE_SIZE = 500
# Each page is a round trip, so those after the first grow to about this size, and to 20 times its objects at most.
_PAGE_BYTES = 6 * 2**20
_MOST_GROWTH = 20
_MOST_RESTARTS = 2
_TOKEN_BEFORE_THE_ITEMS = re.compile(rb'[^\[]*"continue": ?"([\w=+/-]+)"[^\[]*"items"')


class _Cursor(Struct, frozen=True):
    token: str | None = field(default=None, name="continue")


class _Page(Struct):
    kind: str = ""
    metadata: _Cursor | None = None
    items: list[Raw] | None = None

    @property
    def token(self) -> str:
        return (self.metadata and self.metadata.token) or ""


class _Request(NamedTuple):
    connection: Connection
    token: str
    heads: SimpleQueue[bytes]
    body: Future[bytes]

    def announced_token(self) -> str:
        """Waits only for the start of the reply. Most lists end with their second page, so the first gives none."""
        announced = _TOKEN_BEFORE_THE_ITEMS.match(self.heads.get()) if self.token else None
        return announced[1].decode() if announced and announced[1].decode() != self.token else ""


def pages(
    connection: Connection, path: str, query: dict[str, str], accept: str
) -> Generator[tuple[list[Raw], bool], None, None]:
    """Each with whether it is the first, since a list starts again if its place has expired."""
    restarts, limit = 0, PAGE_SIZE

    def start(over: Connection, token: str) -> _Request:
        # A token holds the version, and the server refuses both at once.
        place = {"continue": token, "resourceVersion": ""} if token else {}
        asked = {key: value for key, value in (query | {"limit": limit} | place).items() if value}
        heads = SimpleQueue[bytes]()
        body = in_background(partial(over.get, path, asked, accept=accept, on_head=heads.put))
        body.add_done_callback(lambda _: heads.put(b""))
        return _Request(over, token, heads, body)

    request, ahead = start(connection, ""), None
    try:
        while True:
            ahead = None
            if token := request.announced_token():
                ahead = start(connection.second() if request.connection is connection else connection, token)
            page, size = _page_of(request, may_restart=restarts < _MOST_RESTARTS)
            items, is_first = page.items or [], not request.token
            restarts += not size
            limit = max(PAGE_SIZE, min(len(items) * _PAGE_BYTES // max(size, 1), PAGE_SIZE * _MOST_GROWTH))
            if ahead and ahead.token != page.token:
                wait([ahead.body])
                ahead = None
            if size and not page.token:
                yield items, is_first
                return
            request = ahead or start(request.connection, page.token)
            if size:
                yield items, is_first
    finally:
        # The caller may use the connections again.
        wait([each.body for each in (request, ahead) if each])


def _page_of(request: _Request, *, may_restart: bool) -> tuple[_Page, int]:
    """With its size in bytes, which is 0 if its place has expired."""
    try:
        body = request.body.result()
    except Refused as refusal:
        if refusal.code == 410 and request.token and may_restart:
            return _Page(), 0
        raise
    page = parsed(partial(msgspec.json.decode, body, type=_Page), request.connection)
    if page.items is None and not page.kind.endswith("List"):
        raise RequestFailed("the reply is not a list")
    if request.token and page.token == request.token:
        raise RequestFailed("the server sends the same page over and over")
    return page, len(body)
