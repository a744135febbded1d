"""Finding a broker that accepts our settings, or the reason why none does.

kafka-python reports a wrong password, a wrong CA and an absent broker as the same timeout. So we
first connect by ourselves. Only something that the broker said counts as a refusal: silence or a
closed connection never does.
"""

import socket
import ssl
import struct
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from kafka import errors
from kafka.net.sasl import get_sasl_mechanism
from kafka.protocol.metadata import ApiVersionsRequest, MetadataRequest
from kafka.protocol.parser import KafkaProtocol
from kafka.protocol.sasl import SaslAuthenticateRequest, SaslHandshakeRequest

from sayline.worker.transport import UnreachableError
from sayline_schemas.errors import InputError

_TLS_ALERT = b"\x15\x03"


_STEP_SECONDS = 3
_PAUSE_SECONDS = 0.25
_NO_ANSWER = (OSError, errors.KafkaError, struct.error)
_DROPPED = (ConnectionResetError, BrokenPipeError, ssl.SSLEOFError, ssl.SSLZeroReturnError)
_WRONG_NAME = (62, 64)  # OpenSSL's X509_V_ERR_HOSTNAME_MISMATCH and IP_ADDRESS_MISMATCH
_WRONG_TIME = (9, 10)  # X509_V_ERR_CERT_NOT_YET_VALID and CERT_HAS_EXPIRED
_WRONG_FORM = range(80, 95)  # what only X509_V_FLAG_X509_STRICT finds, such as a missing key id


class _TlsExpectedError(Exception):
    """The broker answered a plaintext request with a TLS alert."""


class _RefusedError(Exception):
    """The broker refused us. The message gives the cause and the remedy."""


def find_broker(
    servers: Sequence[str], security: Mapping[str, Any], seconds: float
) -> tuple[str, list[str]]:
    """Return the first server that accepts these settings, and the hosts of its cluster.

    Raises InputError if a server refuses us, and UnreachableError if none answers in `seconds`.
    """
    deadline = time.monotonic() + seconds
    refused_before: set[str] = set()
    while True:
        refusals: dict[str, str] = {}
        for server in servers:
            try:
                return server, _probe(server, security, min(seconds, _STEP_SECONDS))
            except _RefusedError as refusal:
                refusals[server] = str(refusal)
            except _NO_ANSWER as error:
                hint = getattr(error, "strerror", None) or str(error)
        # Believe a refusal only if it comes twice in a row. A broker that starts in the middle
        # of a probe can seem to need another protocol.
        for server, reason in refusals.items():
            if server in refused_before:
                raise InputError(f"{server}: {reason}")
        if time.monotonic() >= deadline and (refused_before or not refusals):
            raise UnreachableError(
                f"{','.join(servers)}: no Kafka broker answered in {seconds:g} s ({hint});"
                " start one, or give --bootstrap-servers"
            )
        refused_before = set(refusals)
        time.sleep(_PAUSE_SECONDS)


class ProbeConnection:
    """One blocking connection to HOST:PORT. No step waits longer than `seconds`."""

    def __init__(self, server: str, tls: ssl.SSLContext | None, seconds: float) -> None:
        host, _, port = server.rpartition(":")
        host = host.strip("[]")
        self._socket = socket.create_connection((host, int(port)), seconds)
        if tls:
            with self._socket:  # the TLS socket takes it over; this closes it if that fails
                self._socket = tls.wrap_socket(self._socket, server_hostname=host.rstrip("."))
        self._protocol = KafkaProtocol(client_id="sayline")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def request(self, request: Any) -> Any:
        """Send a request and return its response. Socket and TLS errors reach the caller."""
        self._protocol.send_request(request)
        self._socket.sendall(self._protocol.send_bytes())
        data = self._receive()
        if data.startswith(_TLS_ALERT):
            raise _TlsExpectedError
        while not (responses := self._protocol.receive_bytes(data)):
            data = self._receive()
        [(_, response)] = responses
        return response

    def _receive(self) -> bytes:
        if data := self._socket.recv(65_536):
            return data
        raise ConnectionResetError("the connection was closed")


def _probe(server: str, security: Mapping[str, Any], seconds: float) -> list[str]:
    """Connect, log in, and return the hosts of the cluster's brokers."""
    tls = security["ssl_context"]
    try:
        with ProbeConnection(server, tls, seconds) as connection:
            if security["sasl_mechanism"]:
                _log_in(connection, security)
            if not (brokers := connection.request(MetadataRequest(version=4, topics=[])).brokers):
                raise ConnectionError("the cluster has no brokers yet")
            return [broker.host for broker in brokers]
    except _TlsExpectedError:
        raise _RefusedError("this port needs TLS; give --tls, or --tls-ca FILE") from None
    except ssl.SSLCertVerificationError as error:
        raise _RefusedError(_explain_bad_certificate(error)) from None
    except _DROPPED:
        _diagnose_disconnect(server, security, seconds)
        raise
    except ssl.SSLError as error:
        if cause := _explain_tls_alert(error):
            raise _RefusedError(cause) from None
        raise


def _log_in(connection: ProbeConnection, security: Mapping[str, Any]) -> None:
    name = security["sasl_mechanism"]
    _sasl_handshake(connection, name)
    mechanism = get_sasl_mechanism(name)(**security)
    while not mechanism.is_done():
        reply = connection.request(
            SaslAuthenticateRequest(version=0, auth_bytes=mechanism.auth_bytes())
        )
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


def _sasl_handshake(connection: ProbeConnection, mechanism: str) -> None:
    """Propose a SASL mechanism or, with an empty name, find out whether one is needed."""
    reply = connection.request(SaslHandshakeRequest(version=1, mechanism=mechanism))
    if reply.error_code == errors.UnsupportedSaslMechanismError.errno and reply.mechanisms:
        cause = f"does not take {mechanism}" if mechanism else "needs SASL"
        choices = " or ".join(sorted(reply.mechanisms)).lower().replace("_", "-")
        raise _RefusedError(f"this port {cause}; give --sasl-mechanism {choices}")
    if reply.error_code == errors.IllegalSaslStateError.errno and mechanism:
        raise _RefusedError("this port has no SASL; give one that has, or no --sasl-* setting")
    if reply.error_code:
        raise errors.for_code(reply.error_code)


def _diagnose_disconnect(server: str, security: Mapping[str, Any], seconds: float) -> None:
    """Raise a refusal if the broker hung up because we used the wrong protocol.

    A broker also hangs up when it stops. To tell which, try other protocols, sending no secret.
    """
    if tls := security["ssl_context"]:
        with (
            suppress(*_NO_ANSWER, _TlsExpectedError),
            ProbeConnection(server, None, seconds) as connection,
        ):
            connection.request(ApiVersionsRequest(version=0))
            raise _RefusedError("this port has no TLS; give one that has, or no --tls* setting")
    if not security["sasl_mechanism"]:
        with (
            suppress(*_NO_ANSWER, _TlsExpectedError),
            ProbeConnection(server, tls, seconds) as connection,
        ):
            _sasl_handshake(connection, "")


def _explain_bad_certificate(error: ssl.SSLCertVerificationError) -> str:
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


def _explain_tls_alert(error: ssl.SSLError) -> str | None:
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
