"""One blocking connection to one broker, whose errors reach the caller as they happened."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kafka.protocol.parser import KafkaProtocol

_TLS_ALERT = b"\x15\x03"


class SpeaksTlsError(Exception):
    """A request in the clear was answered in TLS."""


class Line:
    """Requests and their responses, one at a time."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._protocol = KafkaProtocol(client_id="sayline")

    def ask(self, request: Any) -> Any:
        self._protocol.send_request(request)
        self._connection.sendall(self._protocol.send_bytes())
        data = self._receive()
        if data.startswith(_TLS_ALERT):
            raise SpeaksTlsError
        while not (responses := self._protocol.receive_bytes(data)):
            data = self._receive()
        [(_, response)] = responses
        return response

    def _receive(self) -> bytes:
        if data := self._connection.recv(65_536):
            return data
        raise ConnectionResetError("the connection was closed")


@contextmanager
def dial(server: str, tls: ssl.SSLContext | None, seconds: float) -> Iterator[Line]:
    """Connect to HOST:PORT. No step waits longer than `seconds`."""
    host, _, port = server.rpartition(":")
    host = host.strip("[]")
    with ExitStack() as stack:
        connection = stack.enter_context(socket.create_connection((host, int(port)), seconds))
        if tls:
            secured = tls.wrap_socket(connection, server_hostname=host.rstrip("."))
            connection = stack.enter_context(secured)
        yield Line(connection)
