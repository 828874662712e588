"""GET requests over kept connections, with bounded time, size and retries. Nothing else can be sent."""

import socket
import ssl
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from threading import Event, Timer
from typing import Any
from urllib.parse import unquote, urlencode

import urllib3
from urllib3.exceptions import HTTPError, InsecureRequestWarning

from kubectl_probedoctor import __version__
from kubectl_probedoctor.sources.live.access import Access, as_sent
from kubectl_probedoctor.sources.live.failures import (
    Dropped,
    Refused,
    RequestFailed,
    TimedOut,
    failure_of_error,
    failure_of_status,
    web_page,
)

USER_AGENT = f"kubectl-probedoctor/{__version__} ({sys.platform})"
MOST_TRIES = 11
"""As kubectl: ten more after the first."""
MOST_TRIES_IF_DROPPED = 2
LARGEST_REPLY = 256 * 2**20
_JSON = "application/json, */*"
_CONNECT_SECONDS = 10
_CHUNK = 2**20
_HEAD = 2048


class ServerClock:
    """The API server's time, from its Date headers, since a laptop's clock may be off."""

    def __init__(self) -> None:
        self._anchor = datetime.now(UTC), time.monotonic()

    def set(self, date_header: str) -> None:
        with suppress(ValueError, OverflowError):
            moment = parsedate_to_datetime(date_header)
            if moment.year < datetime.max.year:  # noqa: DTZ901
                self._anchor = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC), time.monotonic()

    def now(self) -> datetime:
        moment, noted = self._anchor
        return (moment + timedelta(seconds=time.monotonic() - noted)).replace(microsecond=0)


class Connection:
    """One kept connection, for one thread at a time. Another thread may hang it up, for good."""

    def __init__(self, access: Access, clock: ServerClock, request_timeout: float) -> None:
        self.deadline = 0.0
        self.log: Callable[[str], None] = lambda _: None
        self.place = describe(access)
        self._access, self._clock, self._request_timeout = access, clock, request_timeout
        self._headers = urllib3.HTTPHeaderDict([("User-Agent", USER_AGENT), *access.headers])
        self._hung_up = Event()
        self._in_flight: tuple[str, float] | None = None
        self._on_head: Callable[[bytes], None] = lambda _: None
        self._second: Connection | None = None
        self._connection: Any = None
        pool: Any = _manager(access).connection_from_url(access.server.url)
        # urllib3 has no way to break off a request that waits for its headers, so we keep hold of the connection.
        self._connection_class, pool.ConnectionCls = pool.ConnectionCls, self._new_connection
        self._pool = pool

    def get(
        self,
        path: str,
        query: Mapping[str, str | int] | None = None,
        *,
        keep_last: int = 0,
        accept: str = "",
        on_head: Callable[[bytes], None] = lambda _: None,
    ) -> bytes:
        """The body of the reply, or with `keep_last` that many bytes of its end. Raises `RequestFailed`.

        `on_head` is given the start of a long body while the rest is still on its way.
        """
        self._headers["Accept"], self._on_head = accept or _JSON, on_head
        target = f"{path}?{urlencode(query, errors='replace')}" if query else path
        for tries in range(1, MOST_TRIES):
            try:
                return self._try(target, keep_last)
            except Dropped:
                if tries >= MOST_TRIES_IF_DROPPED:
                    raise
            except Refused as refusal:
                if refusal.retry_after is None or time.monotonic() + refusal.retry_after >= self.deadline:
                    raise
                self._hung_up.wait(refusal.retry_after)
        return self._try(target, keep_last)

    def stream(self, path: str, query: Mapping[str, str]) -> Iterator[bytes]:
        """Returns once the server has agreed. The lines of its reply come as it sends them."""
        self._headers["Accept"], self._headers["Accept-Encoding"] = _JSON, "identity"
        target, started = f"{path}?{urlencode(query)}", time.monotonic()
        try:
            reply = self._open(target, self._seconds_until(self.deadline))
            self.log(_log_line(target, started, str(reply.status)))
            if reply.status != 200:
                raise failure_of_status(reply.status, self._body(reply, self.deadline, 0), "", self.place)
        except (HTTPError, OSError) as error:
            raise failure_of_error(error, self.place) from error
        return self._lines(reply)

    def second(self) -> "Connection":
        """For a request beside this one's. It has the same deadline, and is hung up and closed with this one."""
        second = self._second = self._second or Connection(self._access, self._clock, self._request_timeout)
        second.deadline, second.log, second._hung_up = self.deadline, self.log, self._hung_up
        return second

    def hang_up(self) -> str | None:
        """Returns the log line of the request that this broke off, if there was one."""
        in_flight = self._in_flight
        self._hung_up.set()
        self._break_off()
        beside = self._second.hang_up() if self._second else None
        return _log_line(*in_flight, "given up") if in_flight else beside

    def close(self) -> None:
        self._pool.close()
        if self._second:
            self._second.close()

    def _lines(self, reply: urllib3.HTTPResponse) -> Iterator[bytes]:
        rest = b""
        try:
            while len(rest) < LARGEST_REPLY and (chunk := reply.read1(_CHUNK // 16, decode_content=True)):
                *lines, rest = (rest + chunk).split(b"\n")
                yield from filter(bytes.strip, lines)
        except (HTTPError, OSError) as error:
            raise failure_of_error(error, self.place) from error
        finally:
            reply.close()

    def _break_off(self) -> None:
        if self._connection and (sock := self._connection.sock):
            with suppress(OSError):
                # Not SSLSocket's own shutdown, which would drop TLS under the thread that is using it.
                socket.socket.shutdown(getattr(sock, "socket", sock), socket.SHUT_RDWR)

    def _new_connection(self, **options: Any) -> Any:
        self._connection = self._connection_class(**options)
        return self._connection

    def _try(self, target: str, keep_last: int) -> bytes:
        started = time.monotonic()
        deadline = min(self.deadline, started + self._request_timeout)
        seconds = self._seconds_until(deadline)
        self._in_flight, outcome = (target, started), "failed"
        # A socket's timeout never fires on a trickle. At the run's own deadline, the round hangs up.
        watchdog = Timer(seconds, self._break_off)
        if deadline < self.deadline:
            watchdog.start()
        try:
            reply = self._open(target, seconds)
            self._clock.set(reply.headers.get("Date", ""))
            body = self._body(reply, deadline, keep_last)
            self._seconds_until(deadline)
            outcome = f"{reply.status}, {len(body):,} bytes"
        except (HTTPError, OSError) as error:
            self._seconds_until(deadline)
            raise failure_of_error(error, self.place) from error
        finally:
            watchdog.cancel()
            self._in_flight = None
            self.log(_log_line(target, started, outcome))
        if not 200 <= reply.status < 300:
            raise failure_of_status(reply.status, body, reply.headers.get("Retry-After", ""), self.place)
        if reply.headers.get("Content-Type", "").lower().startswith("text/html"):
            raise web_page(self.place)
        return body

    def _open(self, target: str, seconds: float) -> Any:
        return self._pool.urlopen(
            "GET",
            self._prefix + target,
            headers=self._headers,
            timeout=urllib3.Timeout(connect=min(seconds, _CONNECT_SECONDS), read=seconds),
            retries=False,
            redirect=False,
            assert_same_host=False,
            preload_content=False,
        )

    def _body(self, reply: urllib3.HTTPResponse, deadline: float, keep_last: int) -> bytes:
        chunks, size = [], 0
        try:
            while chunk := reply.read1(_CHUNK, decode_content=True):
                chunks.append(chunk)
                size += len(chunk)
                if size - len(chunk) < _HEAD <= size:
                    self._on_head(b"".join(chunks)[:_HEAD])
                if 0 < keep_last < size:
                    chunks, size = [b"".join(chunks)[-keep_last:]], keep_last
                self._seconds_until(deadline)
                if size > LARGEST_REPLY:
                    raise RequestFailed(f"the reply is larger than {LARGEST_REPLY // 2**20} MiB")
        except BaseException:
            reply.close()
            raise
        finally:
            reply.release_conn()
        return b"".join(chunks)

    def _seconds_until(self, deadline: float) -> float:
        seconds = deadline - time.monotonic()
        if seconds <= 0 or self._hung_up.is_set():
            raise TimedOut(f"{self.place} did not answer in time")
        return seconds

    @property
    def _prefix(self) -> str:
        """A server may live under a path, and a plain HTTP proxy wants the whole URL."""
        server, proxy = self._access.server, self._access.proxy
        is_forwarded = server.scheme == "http" and proxy is not None and proxy.scheme in ("http", "https")
        return (f"http://{server.netloc}" if is_forwarded else "") + (server.path or "").rstrip("/")


def describe(access: Access) -> str:
    through = f" (through the proxy {access.proxy.netloc})" if access.proxy else ""
    return f"{access.server.scheme}://{access.server.netloc}{through}"


def _log_line(target: str, started: float, outcome: str) -> str:
    return f"GET {target} {outcome} in {(time.monotonic() - started) * 1000:.0f} ms"


def _manager(access: Access) -> urllib3.PoolManager:
    options: dict[str, Any] = {}
    if tls := access.tls:
        options = {"ssl_context": tls, "cert_reqs": tls.verify_mode, "server_hostname": access.tls_server_name or None}
        if tls.verify_mode == ssl.CERT_NONE:
            urllib3.disable_warnings(InsecureRequestWarning)
    proxy = access.proxy
    if proxy is None:
        return urllib3.PoolManager(**options)
    username, _, password = map(unquote, (proxy.auth or "").partition(":"))
    if proxy.scheme in ("socks5", "socks5h"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # As with kubectl, it is the proxy that resolves the server's name.
        return SOCKSProxyManager(f"socks5h://{proxy.netloc}", username or None, password or None, **options)
    login = urllib3.make_headers(proxy_basic_auth=as_sent(f"{username}:{password}"))
    return urllib3.ProxyManager(
        f"{proxy.scheme}://{proxy.netloc}", proxy_headers=login if proxy.auth else {}, proxy_ssl_context=tls, **options
    )
