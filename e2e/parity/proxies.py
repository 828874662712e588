"""An HTTP and a SOCKS5 proxy. Each notes the host and login that it was given, and leads only to loopback."""

import base64
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler


class HttpProxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        host, _, port = self.path.rpartition(":")
        login = base64.b64decode(self.headers.get("Proxy-Authorization", "").removeprefix("Basic ")).decode()
        self.server.seen.append(("http", host, login))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        _relay(self.connection, int(port))


class SocksProxy(StreamRequestHandler):
    def handle(self):
        read, login = self.rfile.read, ""
        offers_login = 2 in read(read(2)[1])
        self.wfile.write(b"\5\2" if offers_login else b"\5\0")
        if offers_login:
            login = f"{read(read(2)[1]).decode()}:{read(read(1)[0]).decode()}"
            self.wfile.write(b"\1\0")
        host = read(read(1)[0]).decode() if read(4)[3] == 3 else socket.inet_ntoa(read(4))
        port = int.from_bytes(read(2))
        self.server.seen.append(("socks", host, login))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        _relay(self.connection, port)


def _relay(client, port):
    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", port)) as server:
        threading.Thread(target=pump, args=(client, server), daemon=True).start()
        pump(server, client)
