"""Counts a command's requests, and the bytes that it reads, in a run that is not timed."""

import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from socketserver import BaseRequestHandler, ThreadingTCPServer

from benchmarks.running import Shell

# kubectl and the plugin both log one such line for each request at -v=6.
_REQUEST = re.compile(r'^GET /|verb="GET"|\] GET https:', re.M)


@dataclass(frozen=True)
class Traffic:
    requests: int
    megabytes: float
    """As sent: compressed, and with TLS."""


def traffic_of(shell: Shell, commands: Sequence[str], port: int) -> Traffic:
    received: list[int] = []

    class Relay(BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(target=_copy, args=(self.request, server, []), daemon=True).start()
                _copy(server, self.request, received)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        flags = ("-v=6", f"--server=https://127.0.0.1:{relay.server_address[1]}")
        # kubectl keeps a discovery cache for each address, and a user's is warm.
        shell.run("kubectl api-resources", *flags)
        received.clear()
        logs = [shell.run(command, *flags).err for command in commands]
        relay.shutdown()
    return Traffic(sum(len(_REQUEST.findall(log)) for log in logs), sum(received) / 1e6)


def _copy(source: socket.socket, sink: socket.socket, sizes: list[int]) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            sizes.append(len(data))
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
