"""What the commands that talk to Kafka share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.settings import setting
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.runtime.kafka.cluster import Cluster


@dataclass(frozen=True)
class ClusterOptions:
    """How to reach the brokers."""

    bootstrap_servers: Annotated[
        str,
        setting("BOOTSTRAP_SERVERS", "Kafka brokers, with commas between.", metavar="HOST:PORT"),
    ] = "127.0.0.1:9092"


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
    from sayline.runtime.kafka.cluster import Cluster
    from sayline.runtime.transport import TransportError, UnreachableError

    try:
        yield Cluster(options.bootstrap_servers)
    except UnreachableError as error:
        raise InputError(str(error)) from None
    except TransportError as error:
        sys.exit(f"sayline: {options.bootstrap_servers}: {error}")
