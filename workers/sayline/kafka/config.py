"""Connecting to a cluster: its address, the user's client settings, and what its errors mean."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaConfigurationError, KafkaError

from sayline.kafka.patches import patch_kafka_python
from sayline.kafka.probe import find_broker
from sayline.kafka.security import MECHANISMS, MSK_IAM, Login, Sasl, Tls, security_settings
from sayline.worker.transport import TransportError, UnreachableError
from sayline_schemas.errors import InputError

RECONNECT_MS = 1_000  # with the default, a restarted broker can go unnoticed for 30 s

# The ACL to suggest for each kind of resource. The broker does not name the operation it denied.
_ACL_NEEDED = {
    "Topic": "Read on the {} to read it, or Write and DescribeConfigs to write it",
    "Group": "Read on the group",
    "TransactionalId": "Write on the transactional ids prefixed with the group's name and a hyphen",
    "Cluster": "Write on a topic or, before Kafka 2.8, IdempotentWrite on the cluster",
}


_DEFAULTS = (
    KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
)
_SETTING_TYPES = {name: type(default) for name, default in _DEFAULTS.items()} | {
    "compression_type": str
}


# Client settings that a user may not change: the reason, and the prefixes of their names.
_REFUSED_SETTINGS = {
    "an offset must be committed only with its answer": ("enable_auto_commit", "auto_commit_"),
    "a new group must skip no message": ("auto_offset_reset",),
    "aborted messages must stay unread": ("isolation_level",),
    "a write must be neither lost nor repeated": ("acks", "enable_idempotence", "retries"),
    "workers find and fence a dead one by it": ("transactional_id", "client_id"),
    "a static member that stops leaves its sessions waiting": ("group_instance_id",),
    "a session's messages and state must stay with one worker": ("partition",),
    "what is written must fit the topic's own limit": ("max_request_size", "batch_size"),
    "a misspelt topic must be an error": ("allow_auto_create_topics",),
    "fencing needs the newest requests that the broker knows": ("api_version",),
    "the check of credentials would bypass the proxy": ("proxy_url", "socks5_proxy"),
    "use --encoding": ("key_", "value_"),
    "use --group": ("group_id",),
    "use --max-batch": ("max_poll_records",),
    "use --bootstrap-servers": ("bootstrap_servers",),
    "use the --tls and --sasl flags": ("security_protocol", "ssl_", "sasl_"),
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
        self._refuse_cleartext_login(server.rpartition(":")[0] for server in self.servers)

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.bootstrap_servers.split(",")]

    def connect(self, client: Any, **settings: object) -> Any:
        """Make a kafka-python consumer, producer or admin client. The user's settings win.

        Raises InputError if the broker refuses us, and UnreachableError if none answers.
        """
        overrides = {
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
            **overrides,
        }
        patch_kafka_python()
        security = security_settings(self.tls, self.sasl)
        server, hosts = find_broker(self.servers, security, chosen["bootstrap_timeout_ms"] / 1000)
        self._refuse_cleartext_login(hosts)  # a tunnel on loopback can lead to brokers elsewhere
        try:
            return client(bootstrap_servers=server, **security, **chosen)
        except (KafkaConfigurationError, ValueError, RuntimeError) as error:
            if not overrides:
                raise
            raise InputError(f"--client-setting: {error}") from None
        except KafkaError as error:
            raise UnreachableError(f"{server}: the broker stopped answering: {error}") from None

    def _refuse_cleartext_login(self, hosts: Iterable[str]) -> None:
        if self.sasl and not self.tls:
            self.sasl.check_without_tls(hosts)


def cluster_of(
    bootstrap_servers: str,
    *,
    tls: bool = False,
    tls_ca: str | Path | None = None,
    tls_cert: str | Path | None = None,
    tls_key: str | Path | None = None,
    tls_key_password_file: str | Path | None = None,
    tls_lenient: bool = False,
    sasl_mechanism: str | None = None,
    sasl_username: str | None = None,
    sasl_password_file: str | Path | None = None,
    oauth_token_url: str | None = None,
    oauth_scope: str | None = None,
    oauth_token_file: str | Path | None = None,
    oauth_extension: Sequence[str] | None = None,
    aws_region: str | None = None,
    allow_cleartext_login: bool = False,
    client_setting: Sequence[str] | None = None,
) -> Cluster:
    """Return the cluster that the commands' Kafka flags describe. Each is an argument here."""
    mechanism = sasl_mechanism.upper() if sasl_mechanism else None
    if mechanism and mechanism not in MECHANISMS:
        raise InputError(f"--sasl-mechanism: choose one of {', '.join(MECHANISMS).lower()}")
    files = tls_ca, tls_cert, tls_key, tls_key_password_file
    encryption = None
    if tls or any(files) or tls_lenient or mechanism == MSK_IAM:
        ca, certificate, key, key_password_file = map(_path, files)
        encryption = Tls(ca, certificate, key, key_password_file, tls_lenient)
    login = Login(
        mechanism,
        sasl_username,
        _path(sasl_password_file),
        _path(oauth_token_file),
        oauth_token_url,
        oauth_scope,
        oauth_extension or (),
        aws_region,
        allow_cleartext_login,
    )
    return Cluster(
        bootstrap_servers,
        tls=encryption,
        sasl=login.sasl(bootstrap_servers, encryption),
        client_settings=parse_client_settings(client_setting or ()),
    )


def _path(file: str | Path | None) -> Path | None:
    return Path(file) if file else None


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Raise kafka-python's errors as ours, with the message "could not ACTION: ..."."""
    try:
        yield
    except KafkaError as error:
        raise failure_to(action, error) from error


def failure_to(action: str, error: Exception) -> InputError | TransportError:
    """Return an InputError if the setup must change, or a TransportError if a retry may work."""
    if problem := _setup_problem(str(error)):
        return InputError(f"could not {action}: {problem}")
    return TransportError(f"could not {action}: {error}")


def _setup_problem(error: str) -> str | None:
    """Return what the user must change, if the error comes from an ACL, a version or a limit."""
    # Match the text, since a failed producer raises a plain KafkaError that quotes the cause.
    if denied := re.search(rf"({'|'.join(_ACL_NEEDED)})AuthorizationFailedError(.*)", error):
        topic = " ".join(["topic", *re.findall(r"[\w.-]+", denied[2])])
        return f"an ACL is missing; allow {_ACL_NEEDED[denied[1]].format(topic)}"
    if re.search("UnsupportedVersionError|IncompatibleBrokerVersion|UnsupportedForMessage", error):
        return f"the broker lacks a request that this needs ({error}); use Kafka 2.5 or later"
    if invalid := re.search(r"Invalid(Session|Transaction)TimeoutError", error):
        name = f"{invalid[1].lower()}_timeout_ms"
        return f"{name} is outside the broker's limits; give --client-setting {name}=N within them"
    return None


def parse_client_settings(assignments: Iterable[str]) -> dict[str, object]:
    """Read kafka-python settings from NAME=VALUE. Names may have dots, as in Java.

    No error shows a value, since it may be a secret that was given by mistake.
    """
    settings = {}
    for assignment in assignments:
        spelling, equals, text = assignment.partition("=")
        if not equals:
            raise InputError("--client-setting: write NAME=VALUE, such as linger_ms=5")
        name = spelling.strip().replace(".", "_")
        try:
            _check_name(name)
            settings[name] = _parse_value(_SETTING_TYPES[name], text.strip())
        except InputError as error:
            raise InputError(f"--client-setting {spelling!r}: {error}") from None
    return settings


def _check_name(name: str) -> None:
    for reason, prefixes in _REFUSED_SETTINGS.items():
        if name.startswith(prefixes):
            raise InputError(f"it cannot be set: {reason}")
    if name not in _SETTING_TYPES:
        close = " or ".join(get_close_matches(name, _SETTING_TYPES))
        remedy = f"did you mean {close}?" if close else "see its KafkaConsumer and KafkaProducer"
        raise InputError(f"kafka-python has no such setting; {remedy}")


def _parse_value(kind: type, text: str) -> object:
    if kind is str:
        return None if text.lower() == "none" else text
    if kind is bool:
        if text.lower() not in ("true", "false"):
            raise InputError("give true or false")
        return text.lower() == "true"
    if kind in (int, float):
        if not text.isdecimal() or len(text) > 10 or int(text) >= 2**31:
            raise InputError(f"give a whole number from 0 to {2**31 - 1}")
        return int(text)
    raise InputError("it cannot be set: only numbers, text, true and false pass through")
