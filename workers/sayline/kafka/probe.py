"""Finding a broker that lets us in, or the reason why none does.

To kafka-python a wrong password, a wrong CA and an absent broker are all the same timeout. Here
a refusal takes something that the broker said. Silence, or a closed connection, is never one.
"""

import socket
import ssl
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from kafka import errors
from kafka.net.sasl import get_sasl_mechanism
from kafka.protocol.metadata import ApiVersionsRequest, MetadataRequest
from kafka.protocol.parser import KafkaProtocol
from kafka.protocol.sasl import SaslAuthenticateRequest, SaslHandshakeRequest

from sayline.worker.transport import UnreachableError
from sayline_schemas.errors import InputError

# One blocking connection to one broker, whose errors reach the caller as they happened.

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


STEP_SECONDS = 3
PAUSE_SECONDS = 0.25

_NO_ANSWER = (OSError, errors.KafkaError, struct.error)
_DROPPED = (ConnectionResetError, BrokenPipeError, ssl.SSLEOFError, ssl.SSLZeroReturnError)
_WRONG_NAME = (62, 64)  # OpenSSL's X509_V_ERR_HOSTNAME_MISMATCH and IP_ADDRESS_MISMATCH
_WRONG_TIME = (9, 10)  # X509_V_ERR_CERT_NOT_YET_VALID and CERT_HAS_EXPIRED
_WRONG_FORM = range(80, 95)  # what only X509_V_FLAG_X509_STRICT finds, such as a missing key id


class _RefusedError(Exception):
    """The cause and the remedy."""


def find_broker(
    servers: Sequence[str], security: Mapping[str, Any], seconds: float
) -> tuple[str, list[str]]:
    """Return the first server to admit these settings within `seconds`, and its brokers' hosts."""
    deadline = time.monotonic() + seconds
    refused_before: set[str] = set()
    while True:
        refusals: dict[str, str] = {}
        for server in servers:
            try:
                return server, _probe(server, security, min(seconds, STEP_SECONDS))
            except _RefusedError as refusal:
                refusals[server] = str(refusal)
            except _NO_ANSWER as error:
                hint = getattr(error, "strerror", None) or str(error)
        # Twice running, since a broker that started in mid-probe can look like another kind.
        for server, reason in refusals.items():
            if server in refused_before:
                raise InputError(f"{server}: {reason}")
        if time.monotonic() >= deadline and (refused_before or not refusals):
            raise UnreachableError(
                f"{','.join(servers)}: no Kafka broker answered in {seconds:g} s ({hint});"
                " start one, or give --bootstrap-servers"
            )
        refused_before = set(refusals)
        time.sleep(PAUSE_SECONDS)


def _probe(server: str, security: Mapping[str, Any], seconds: float) -> list[str]:
    tls = security["ssl_context"]
    try:
        with dial(server, tls, seconds) as line:
            if security["sasl_mechanism"]:
                _log_in(line, security)
            if not (brokers := line.ask(MetadataRequest(version=4, topics=[])).brokers):
                raise ConnectionError("the cluster has no brokers yet")
            return [broker.host for broker in brokers]
    except SpeaksTlsError:
        raise _RefusedError("this port needs TLS; give --tls, or --tls-ca FILE") from None
    except ssl.SSLCertVerificationError as error:
        raise _RefusedError(_why_distrusted(error)) from None
    except _DROPPED:
        _ask_why_dropped(server, security, seconds)
        raise
    except ssl.SSLError as error:
        if cause := _why_turned_away(error):
            raise _RefusedError(cause) from None
        raise


def _log_in(line: Line, security: Mapping[str, Any]) -> None:
    name = security["sasl_mechanism"]
    _offer(line, name)
    mechanism = get_sasl_mechanism(name)(**security)
    while not mechanism.is_done():
        reply = line.ask(SaslAuthenticateRequest(version=0, auth_bytes=mechanism.auth_bytes()))
        if reply.error_code == errors.SaslAuthenticationFailedError.errno:
            if security["sasl_oauth_token_provider"]:
                raise _RefusedError(
                    "the broker refused the token; check its expiry, audience and scope or, for "
                    "aws-msk-iam, the region and the role's kafka-cluster:Connect"
                )
            raise _RefusedError(
                f"the broker refused the {name} password of {security['sasl_plain_username']!r};"
                " check --sasl-username, and --sasl-password-file or SAYLINE_SASL_PASSWORD"
            )
        if reply.error_code:
            raise errors.for_code(reply.error_code)
        try:
            mechanism.receive(reply.auth_bytes)
        except ValueError as error:  # in SCRAM the broker must prove itself too
            raise ConnectionError(error) from None


def _offer(line: Line, mechanism: str) -> None:
    """Propose a SASL mechanism or, with an empty name, find out whether one is needed."""
    reply = line.ask(SaslHandshakeRequest(version=1, mechanism=mechanism))
    if reply.error_code == errors.UnsupportedSaslMechanismError.errno and reply.mechanisms:
        cause = f"does not take {mechanism}" if mechanism else "needs SASL"
        choices = " or ".join(sorted(reply.mechanisms)).lower().replace("_", "-")
        raise _RefusedError(f"this port {cause}; give --sasl-mechanism {choices}")
    if reply.error_code == errors.IllegalSaslStateError.errno and mechanism:
        raise _RefusedError("this port has no SASL; give one that has, or no --sasl-* setting")
    if reply.error_code:
        raise errors.for_code(reply.error_code)


def _ask_why_dropped(server: str, security: Mapping[str, Any], seconds: float) -> None:
    """A broker hangs up on the wrong protocol, and when it stops. Ask again, sending no secret."""
    if tls := security["ssl_context"]:
        with suppress(*_NO_ANSWER, SpeaksTlsError), dial(server, None, seconds) as line:
            line.ask(ApiVersionsRequest(version=0))
            raise _RefusedError("this port has no TLS; give one that has, or no --tls* setting")
    if not security["sasl_mechanism"]:
        with suppress(*_NO_ANSWER, SpeaksTlsError), dial(server, tls, seconds) as line:
            _offer(line, "")


def _why_distrusted(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in _WRONG_NAME:
        return "the broker's certificate is for another host name; use a name that it lists"
    if error.verify_code in _WRONG_FORM:
        return (
            f"a certificate of the broker or its CA fails Python's strict checks"
            f" ({error.verify_message}); have it issued anew, or give --tls-lenient"
        )
    if error.verify_code in _WRONG_TIME:
        remedy = "renew it, or set this machine's clock"
    else:
        remedy = "give the CA that signed it as --tls-ca"
    return f"the broker's certificate is not trusted ({error.verify_message}); {remedy}"


def _why_turned_away(error: ssl.SSLError) -> str | None:
    alert = (error.reason or "").partition("_ALERT_")[2].lower().replace("_", " ")
    if "certificate" in alert or alert == "unknown ca":
        return (
            f"the broker wants a client certificate that it trusts ({alert});"
            " give a valid one as --tls-cert and --tls-key"
        )
    if alert in ("handshake failure", "protocol version"):
        return (
            f"the broker refused the TLS handshake ({alert});"
            " check --tls-cert, and that the broker takes TLS 1.2 or later"
        )
    return None
