"""A loopback server that records what it is asked, and answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        seen = Seen(self, url.path, dict(parse_qsl(url.query)))
        self.server.seen.append(seen)
        self.server.respond(seen)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


class Seen:
    """One request, and the ways to answer it."""

    def __init__(self, handler, path, query):
        self.method, self.path, self.query, self.headers = handler.command, path, query, handler.headers
        self.client_port = handler.client_address[1]
        self.certificate = handler.connection.getpeercert() if hasattr(handler.connection, "getpeercert") else None
        self._handler = handler

    def read_body(self):
        return self._handler.rfile.read(int(self.headers.get("Content-Length", 0)))

    def send(self, body, code=200, headers=None, before_the_end=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._start(code, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})})
        if before_the_end:
            self._handler.wfile.write(data[:-1])
            before_the_end()
        self._handler.wfile.write(data[-1:] if before_the_end else data)

    def refuse(self, code, message="", reason="", headers=None):
        self.send({"kind": "Status", "code": code, "reason": reason, "message": message}, code, headers)

    def hang(self):
        """Returns when the client hangs up."""
        self._handler.rfile.read(1)
        self._handler.close_connection = True

    def trickle(self, start=b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n"):
        self._handler.wfile.write(start)
        while not self._handler.server.is_closing.wait(0.01):
            self._handler.wfile.write(b" ")

    def send_and_close(self, data):
        self._handler.wfile.write(data)
        self._handler.close_connection = True

    def _start(self, code, headers):
        self._handler.send_response_only(code)
        for name, value in headers.items():
            self._handler.send_header(name, str(value))
        self._handler.end_headers()


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, respond, tls=None, handler=Request):
        super().__init__(("127.0.0.1", 0), handler)
        self.respond, self.tls, self.seen, self.is_closing = respond, tls, [], threading.Event()
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def finish_request(self, request, client_address):
        # Clients hang up and reject certificates here on purpose.
        with suppress(OSError), self.tls.wrap_socket(request, server_side=True) if self.tls else request as connection:
            super().finish_request(connection, client_address)


@contextmanager
def serving(respond, **options):
    with Server(respond, **options) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.is_closing.set()
            server.shutdown()


def page(*names, token=""):
    return {"kind": "List", "metadata": {"continue": token}, "items": [{"metadata": {"name": name}} for name in names]}
