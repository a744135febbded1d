"""The flags of the commands that use Kafka, and the connection that they describe."""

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
    from sayline.kafka.config import Cluster


class Mechanism(StrEnum):
    PLAIN = "plain"
    SCRAM_SHA_256 = "scram-sha-256"
    SCRAM_SHA_512 = "scram-sha-512"
    OAUTHBEARER = "oauthbearer"
    AWS_MSK_IAM = "aws-msk-iam"


def _kafka(name: str, help: str, *flags: str, **details: Any) -> Any:
    return typer.Option(
        *flags, envvar=f"SAYLINE_{name}", help=help, rich_help_panel="Kafka", **details
    )


def _file(name: str, help: str) -> Any:
    return _kafka(name, help, metavar="FILE")


@dataclass(frozen=True)
class ClusterOptions:
    """How to reach the brokers. Passwords have no flags, since `ps` would show them."""

    bootstrap_servers: Annotated[
        str,
        _kafka("BOOTSTRAP_SERVERS", "Kafka brokers, with commas between.", metavar="HOST:PORT"),
    ] = "127.0.0.1:9092"
    tls: Annotated[bool, _kafka("TLS", "Use TLS. A CA or a certificate implies it.", "--tls")] = (
        False
    )
    tls_ca: Annotated[
        Path | None, _file("TLS_CA", "CAs to trust instead of the system's, as PEM.")
    ] = None
    tls_cert: Annotated[Path | None, _file("TLS_CERT", "A client certificate, as PEM.")] = None
    tls_key: Annotated[Path | None, _file("TLS_KEY", "Its key, if not in the same file.")] = None
    tls_key_password_file: Annotated[
        Path | None,
        _file("TLS_KEY_PASSWORD_FILE", "The key's password. Or set SAYLINE_TLS_KEY_PASSWORD."),
    ] = None
    tls_lenient: Annotated[
        bool,
        _kafka(
            "TLS_LENIENT",
            "Take a certificate that lacks a key identifier, as Python did before 3.13.",
            "--tls-lenient",
        ),
    ] = False
    sasl_mechanism: Annotated[
        Mechanism | None,
        _kafka(
            "SASL_MECHANISM",
            "plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam.",
            metavar="NAME",
            case_sensitive=False,
        ),
    ] = None
    sasl_username: Annotated[
        str | None,
        _kafka("SASL_USERNAME", "The SASL user, or the OAuth client's id.", metavar="NAME"),
    ] = None
    sasl_password_file: Annotated[
        Path | None,
        _file("SASL_PASSWORD_FILE", "The user's password. Or set SAYLINE_SASL_PASSWORD."),
    ] = None
    oauth_token_url: Annotated[
        str | None,
        _kafka("OAUTH_TOKEN_URL", "Where the user and password get a token.", metavar="URL"),
    ] = None
    oauth_scope: Annotated[
        str | None, _kafka("OAUTH_SCOPE", "The scope to ask for there.", metavar="SCOPE")
    ] = None
    oauth_token_file: Annotated[
        Path | None, _file("OAUTH_TOKEN_FILE", "A ready token. Or set SAYLINE_OAUTH_TOKEN.")
    ] = None
    oauth_extension: Annotated[
        list[str] | None,
        _kafka("OAUTH_EXTENSION", "Sent with the token. Repeat it for more.", metavar="NAME=VALUE"),
    ] = None
    aws_region: Annotated[
        str | None,
        _kafka("AWS_REGION", "For aws-msk-iam, if the brokers' names lack it.", metavar="NAME"),
    ] = None
    allow_cleartext_login: Annotated[
        bool,
        _kafka(
            "ALLOW_CLEARTEXT_LOGIN",
            "Send a password or a token to another machine without TLS.",
            "--allow-cleartext-login",
        ),
    ] = False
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


@dataclass(frozen=True)
class TopicOptions:
    """What a cluster calls the workers' topics."""

    topic_prefix: Annotated[
        str, typer.Option(help="What the cluster's topic names begin with.")
    ] = ""
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="DEFAULT=NAME", help="A topic's name in the cluster. Repeatable."),
    ] = None

    def found_in(self, cluster: "Cluster") -> dict[str, str]:
        from sayline.replay.record import find_topics

        return find_topics(cluster, self.topic_prefix, self.topic or ())


@contextmanager
def using_cluster(options: ClusterOptions) -> Iterator["Cluster"]:
    """Yield the cluster, and turn its errors into one line and an exit status.

    The status is 2 if no broker answers, and 1 if the cluster fails later.
    """
    from sayline.kafka.config import cluster_of
    from sayline.worker.transport import TransportError, UnreachableError

    try:
        yield cluster_of(**vars(options))
    except UnreachableError as error:
        raise InputError(str(error)) from None
    except TransportError as error:
        sys.exit(f"sayline: {options.bootstrap_servers}: {error}")
