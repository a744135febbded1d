"""Connecting to a cluster."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from kafka.errors import KafkaConfigurationError, KafkaError

from sayline.kafka.patches import mend_the_library
from sayline.kafka.probe import find_broker
from sayline.kafka.security import Sasl, Tls, security_settings
from sayline.worker.transport import TransportError, UnreachableError
from sayline_schemas.errors import InputError

RECONNECT_MS = 1_000  # or a broker that is back goes unnoticed for 30 s

# The broker says which kind of resource it denied, but not which operation.
_NEEDED = {
    "Topic": "Read on the {} to read it, or Write and DescribeConfigs to write it",
    "Group": "Read on the group",
    "TransactionalId": "Write on the transactional ids prefixed with the group's name and a hyphen",
    "Cluster": "Write on a topic or, before Kafka 2.8, IdempotentWrite on the cluster",
}


@dataclass(frozen=True)
class Cluster:
    """Where the brokers are, and the settings that all of our clients share."""

    bootstrap_servers: str
    connect_seconds: float = 10
    tls: Tls | None = None
    sasl: Sasl | None = None
    client_settings: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for server in self.servers:
            address = re.fullmatch(r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[.+\]):(\d+)", server)
            if not address or int(address[1]) >= 2**16:
                raise InputError(
                    f"{server!r} is not a broker's address; write HOST:PORT, with commas between"
                )
        self._check_hosts(server.rpartition(":")[0] for server in self.servers)

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.bootstrap_servers.split(",")]

    def connect(self, client: Any, **settings: object) -> Any:
        """Make a kafka-python consumer, producer or admin client. The user's settings win.

        Raises InputError if the broker refuses us, and UnreachableError if none answers.
        """
        users = {
            name: value
            for name, value in self.client_settings.items()
            if name in client.DEFAULT_CONFIG
        }
        chosen: dict[str, Any] = {
            "bootstrap_timeout_ms": self.connect_seconds * 1000,
            "client_id": "sayline",
            "request_timeout_ms": 10_000,
            "reconnect_backoff_max_ms": RECONNECT_MS,
            **settings,
            **users,
        }
        mend_the_library()
        security = security_settings(self.tls, self.sasl)
        server, hosts = find_broker(self.servers, security, chosen["bootstrap_timeout_ms"] / 1000)
        self._check_hosts(hosts)  # a tunnel on loopback can lead to brokers elsewhere
        try:
            return client(bootstrap_servers=server, **security, **chosen)
        except (KafkaConfigurationError, ValueError, RuntimeError) as error:
            if not users:
                raise
            raise InputError(f"--client-setting: {error}") from None
        except KafkaError as error:
            raise UnreachableError(f"{server}: the broker stopped answering: {error}") from None

    def _check_hosts(self, hosts: Iterable[str]) -> None:
        if self.sasl and not self.tls:
            self.sasl.check_without_tls(hosts)


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Turn kafka-python's errors into ours."""
    try:
        yield
    except KafkaError as error:
        raise failure_to(action, error) from error


def failure_to(action: str, error: Exception) -> InputError | TransportError:
    """What waiting cannot cure is bad input."""
    if fault := _fault_in_setup(str(error)):
        return InputError(f"could not {action}: {fault}")
    return TransportError(f"could not {action}: {error}")


def _fault_in_setup(error: str) -> str | None:
    # By its text, since a producer that has failed raises a plain KafkaError that quotes the cause.
    if denied := re.search(rf"({'|'.join(_NEEDED)})AuthorizationFailedError(.*)", error):
        topic = " ".join(["topic", *re.findall(r"[\w.-]+", denied[2])])
        return f"an ACL is missing; allow {_NEEDED[denied[1]].format(topic)}"
    if re.search("UnsupportedVersionError|IncompatibleBrokerVersion|UnsupportedForMessage", error):
        return f"the broker lacks a request that this needs ({error}); use Kafka 2.5 or later"
    if invalid := re.search(r"Invalid(Session|Transaction)TimeoutError", error):
        name = f"{invalid[1].lower()}_timeout_ms"
        return f"{name} is outside the broker's limits; give --client-setting {name}=N within them"
    return None
