"""Connecting to a cluster."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from kafka.errors import KafkaError, KafkaTimeoutError

from sayline.runtime.transport import TransportError, UnreachableError
from sayline_schemas.errors import InputError


@dataclass(frozen=True)
class Cluster:
    """Where the brokers are, and the settings that all of our clients share."""

    bootstrap_servers: str
    connect_seconds: float = 10

    def __post_init__(self) -> None:
        for server in self._servers:
            address = re.fullmatch(r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[.+\]):(\d+)", server)
            if not address or int(address[1]) >= 2**16:
                raise InputError(
                    f"{server!r} is not a broker's address; write HOST:PORT, with commas between"
                )

    @property
    def _servers(self) -> list[str]:
        return [server.strip() for server in self.bootstrap_servers.split(",")]

    def connect(self, client: Any, **settings: object) -> Any:
        """Make a kafka-python consumer, producer or admin client."""
        shared = {
            "bootstrap_servers": self._servers,
            "bootstrap_timeout_ms": self.connect_seconds * 1000,
            "client_id": "sayline",
            "request_timeout_ms": 10_000,
            "reconnect_backoff_max_ms": 1000,  # or a broker that is back goes unnoticed for 30 s
        }
        try:
            return client(**shared | settings)
        except KafkaTimeoutError:
            raise UnreachableError(
                f"{self.bootstrap_servers}: no Kafka broker answered in {self.connect_seconds:g} s;"
                " start one, or give --bootstrap-servers"
            ) from None


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Turn the client's errors into ours."""
    try:
        yield
    except KafkaError as error:
        raise TransportError(f"could not {action}: {error}") from error
