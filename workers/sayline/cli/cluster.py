"""What the commands that talk to Kafka share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.runtime.kafka.connection.cluster import Cluster
    from sayline.runtime.kafka.connection.security import Sasl, Tls


class Mechanism(StrEnum):
    PLAIN = "plain"
    SCRAM_SHA_256 = "scram-sha-256"
    SCRAM_SHA_512 = "scram-sha-512"


def _kafka(name: str, help: str, *flags: str, **details: Any) -> Any:
    return typer.Option(
        *flags, envvar=f"SAYLINE_{name}", help=help, rich_help_panel="Kafka", **details
    )


def _file(name: str, help: str) -> Any:
    return _kafka(name, help, metavar="FILE")


@dataclass(frozen=True)
class ClusterOptions:
    """How to reach the brokers. No password is a flag, which `ps` would show."""

    bootstrap_servers: Annotated[
        str,
        _kafka("BOOTSTRAP_SERVERS", "Kafka brokers, with commas between.", metavar="HOST:PORT"),
    ] = "127.0.0.1:9092"
    tls: Annotated[bool, _kafka("TLS", "Use TLS. A CA or a certificate implies it.", "--tls")] = (
        False
    )
    tls_ca: Annotated[
        Path | None, _file("TLS_CA", "CAs to trust in place of the system's, as PEM.")
    ] = None
    tls_cert: Annotated[Path | None, _file("TLS_CERT", "A client certificate, as PEM.")] = None
    tls_key: Annotated[Path | None, _file("TLS_KEY", "Its key, if not in the same file.")] = None
    tls_key_password_file: Annotated[
        Path | None,
        _file("TLS_KEY_PASSWORD_FILE", "The key's password. Or set SAYLINE_TLS_KEY_PASSWORD."),
    ] = None
    sasl_mechanism: Annotated[
        Mechanism | None,
        _kafka(
            "SASL_MECHANISM",
            "plain, scram-sha-256 or scram-sha-512.",
            metavar="NAME",
            case_sensitive=False,
        ),
    ] = None
    sasl_username: Annotated[
        str | None, _kafka("SASL_USERNAME", "The SASL user.", metavar="NAME")
    ] = None
    sasl_password_file: Annotated[
        Path | None,
        _file("SASL_PASSWORD_FILE", "The user's password. Or set SAYLINE_SASL_PASSWORD."),
    ] = None
    client_setting: Annotated[
        list[str] | None,
        _kafka(
            "CLIENT_SETTING",
            "Another kafka-python setting. Repeat it for more.",
            metavar="NAME=VALUE",
        ),
    ] = None


class EncodingName(StrEnum):
    MSGPACK = "msgpack"
    JSON = "json"


EncodingOption = Annotated[
    EncodingName,
    typer.Option(envvar="SAYLINE_ENCODING", help="How to write messages. Both are always read."),
]


@contextmanager
def using_cluster(options: ClusterOptions) -> Iterator["Cluster"]:
    """End the command with one line: status 2 if no broker answers, 1 if the cluster fails it."""
    from sayline.runtime.kafka.connection.client_settings import parse_client_settings
    from sayline.runtime.kafka.connection.cluster import Cluster
    from sayline.runtime.transport import TransportError, UnreachableError

    try:
        yield Cluster(
            options.bootstrap_servers,
            tls=_tls(options),
            sasl=_sasl(options),
            client_settings=parse_client_settings(options.client_setting or []),
        )
    except UnreachableError as error:
        raise InputError(str(error)) from None
    except TransportError as error:
        sys.exit(f"sayline: {options.bootstrap_servers}: {error}")


def _tls(options: ClusterOptions) -> "Tls | None":
    from sayline.runtime.kafka.connection.security import Tls

    files = options.tls_ca, options.tls_cert, options.tls_key, options.tls_key_password_file
    return Tls(*files) if options.tls or any(files) else None


def _sasl(options: ClusterOptions) -> "Sasl | None":
    from sayline.runtime.kafka.connection.security import Sasl

    mechanism, username = options.sasl_mechanism, options.sasl_username
    if mechanism and username:
        return Sasl(mechanism.upper(), username, options.sasl_password_file)
    if mechanism or username or options.sasl_password_file:
        raise InputError("SASL needs both --sasl-mechanism and --sasl-username; give the two")
    return None
