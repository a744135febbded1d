"""Our settings and the user's, as librdkafka spells them."""

import logging
import ssl
import time
from contextlib import suppress
from typing import Any

from sayline.kafka.config import RECONNECT_MS, Cluster
from sayline.kafka.library import Settings
from sayline.kafka.reader import FETCH_BYTES
from sayline.kafka.security import Sasl, Tls, security_protocol
from sayline.worker.settings import CALL_SECONDS
from sayline_schemas.errors import InputError

TOKEN_SECONDS = 10  # the library asks for the newest token a little more often than this

# Of the user's settings, those that mean the same to both libraries.
_FOR_BOTH = {
    "client_rack",
    "connections_max_idle_ms",
    "metadata_max_age_ms",
    "reconnect_backoff_max_ms",
    "reconnect_backoff_ms",
    "retry_backoff_ms",
}
_FOR_CONSUMERS = _FOR_BOTH | {
    "check_crcs",
    "fetch_max_bytes",
    "fetch_max_wait_ms",
    "fetch_min_bytes",
    "heartbeat_interval_ms",
    "max_partition_fetch_bytes",
    "max_poll_interval_ms",
    "session_timeout_ms",
}
_FOR_PRODUCERS = _FOR_BOTH | {"compression_type", "linger_ms", "transaction_timeout_ms"}

_CONSUMER = {
    "auto.offset.reset": "error",
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "isolation.level": "read_committed",
    "check.crcs": True,
    "group.protocol": "classic",  # these two let it share a group with kafka-python
    "partition.assignment.strategy": "range",
    "fetch.max.bytes": FETCH_BYTES,
    "queued.max.messages.kbytes": FETCH_BYTES // 1024,
    "fetch.queue.backoff.ms": 10,  # or a full queue stops the fetching for a second
    "socket.timeout.ms": CALL_SECONDS * 1000,  # all that bounds a commit
}
_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 0,
    "message.max.bytes": 2**20,  # as in kafka-python
}


def consumer_settings(cluster: Cluster, ours: Settings) -> dict[str, Any]:
    """The result holds passwords: never log it."""
    return _connection(cluster) | _CONSUMER | _respelt(cluster, ours, _FOR_CONSUMERS)


def producer_settings(cluster: Cluster, ours: Settings) -> dict[str, Any]:
    """The result holds passwords: never log it."""
    return _connection(cluster) | _PRODUCER | _respelt(cluster, ours, _FOR_PRODUCERS)


def _respelt(cluster: Cluster, ours: Settings, passed_on: set[str]) -> dict[str, object]:
    users = {name: value for name, value in cluster.client_settings.items() if name in passed_on}
    return {
        name.replace("fetch_max_wait", "fetch_wait_max").replace("_", "."): (
            "none" if value is None else value
        )
        for name, value in {**ours, **users}.items()
    }


def _connection(cluster: Cluster) -> dict[str, Any]:
    return {
        "bootstrap.servers": ",".join(cluster.servers),
        "client.id": "sayline",
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        "logger": logging.getLogger("librdkafka"),
        "reconnect.backoff.max.ms": RECONNECT_MS,
        "socket.nagle.disable": True,
        "security.protocol": security_protocol(cluster.tls, cluster.sasl),
        **(_tls(cluster.tls) if cluster.tls else {}),
        **(_sasl(cluster.sasl) if cluster.sasl else {}),
    }


def _tls(tls: Tls) -> dict[str, str]:
    system = ssl.get_default_verify_paths()  # the wheel's own OpenSSL would look elsewhere
    files = {
        "ssl.ca.location": tls.ca or system.cafile or system.capath,
        "ssl.certificate.location": tls.certificate,
        "ssl.key.location": tls.key or tls.certificate,
    }
    settings = {name: str(file) for name, file in files.items() if file}
    with suppress(InputError):  # a key that needs a password has been refused by now
        settings["ssl.key.password"] = tls.key_password()
    return settings | {"ssl.endpoint.identification.algorithm": "https"}


def _sasl(sasl: Sasl) -> dict[str, object]:
    if tokens := sasl.tokens:
        tokens.renew()

        def newest(_config: str) -> tuple[str, float, str, dict[str, str]]:
            return tokens.token(), time.time() + TOKEN_SECONDS, "sayline", tokens.extensions()

        return {"sasl.mechanism": sasl.mechanism, "oauth_cb": newest}
    return {
        "sasl.mechanism": sasl.mechanism,
        "sasl.username": sasl.username,
        "sasl.password": sasl.password(),
    }
