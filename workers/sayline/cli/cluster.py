"""What the commands that talk to Kafka share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sayline.runtime.kafka.cluster import Cluster

LOCAL_BROKER = "127.0.0.1:9092"

BootstrapServers = Annotated[
    str,
    typer.Option(
        envvar="SAYLINE_BOOTSTRAP_SERVERS",
        metavar="HOST:PORT",
        help="Kafka brokers, with commas between.",
    ),
]


class EncodingName(StrEnum):
    MSGPACK = "msgpack"
    JSON = "json"


EncodingOption = Annotated[
    EncodingName,
    typer.Option(envvar="SAYLINE_ENCODING", help="How to write messages. Both are always read."),
]


@contextmanager
def using_cluster(bootstrap_servers: str) -> Iterator["Cluster"]:
    """End the command with one line and status 1 if the cluster fails it."""
    from sayline.runtime.kafka.cluster import Cluster
    from sayline.runtime.transport import TransportError

    try:
        yield Cluster(bootstrap_servers)
    except TransportError as error:
        sys.exit(f"sayline: {bootstrap_servers}: {error}")
