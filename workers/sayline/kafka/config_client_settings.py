"""The kafka-python settings that a user may change, read from NAME=VALUE."""

from collections.abc import Iterable
from difflib import get_close_matches

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from sayline_schemas.errors import InputError

_DEFAULTS = (
    KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
)
_KINDS = {name: type(default) for name, default in _DEFAULTS.items()} | {"compression_type": str}

# Each reason, and how the names that it refuses begin.
_REFUSED = {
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
    "the check of credentials would go round the proxy": ("proxy_url", "socks5_proxy"),
    "use --encoding": ("key_", "value_"),
    "use --group": ("group_id",),
    "use --max-batch": ("max_poll_records",),
    "use --bootstrap-servers": ("bootstrap_servers",),
    "use the --tls and --sasl flags": ("security_protocol", "ssl_", "sasl_"),
}


def parse_client_settings(assignments: Iterable[str]) -> dict[str, object]:
    """Names may have dots, as in Java. No error shows a value, which may be a misplaced secret."""
    settings = {}
    for assignment in assignments:
        spelling, equals, text = assignment.partition("=")
        if not equals:
            raise InputError("--client-setting: write NAME=VALUE, such as linger_ms=5")
        name = spelling.strip().replace(".", "_")
        try:
            _check(name)
            settings[name] = _value(_KINDS[name], text.strip())
        except InputError as error:
            raise InputError(f"--client-setting {spelling!r}: {error}") from None
    return settings


def _check(name: str) -> None:
    for reason, beginnings in _REFUSED.items():
        if name.startswith(beginnings):
            raise InputError(f"it cannot be set: {reason}")
    if name not in _KINDS:
        close = " or ".join(get_close_matches(name, _KINDS))
        remedy = f"did you mean {close}?" if close else "see its KafkaConsumer and KafkaProducer"
        raise InputError(f"kafka-python has no such setting; {remedy}")


def _value(kind: type, text: str) -> object:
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
