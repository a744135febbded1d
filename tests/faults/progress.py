"""What the broker says of a group of workers. While it cannot say, the answer is no."""

from contextlib import suppress
from dataclasses import astuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError

from sayline.worker.transport import IDLE
from sayline_schemas.streams import is_open
from tests.faults.kcat import read_committed
from tests.faults.load import PARTITIONS


def open_admin(servers):
    return KafkaAdminClient(
        bootstrap_servers=servers.split(","), request_timeout_ms=5_000, bootstrap_timeout_ms=5_000
    )


def has_members(servers, group, count):
    with suppress(KafkaError), open_admin(servers) as admin:
        described = admin.describe_groups([group])[group]
        return described["group_state"] == "Stable" and len(described["members"]) == count
    return False


def has_finished(servers, group, topics):
    with suppress(KafkaError), open_admin(servers) as admin:
        return (
            _all_input_is_committed(admin, servers, group, topics.input)
            and _no_stream_is_open(servers, topics.states)
            and _no_transaction_is_open(admin, topics)
        )
    return False


def _all_input_is_committed(admin, servers, group, topic):
    """Workers' flushes aside: they go on for minutes, and matter only while a stream is open."""
    done = {at.partition: to.offset for at, to in admin.list_group_offsets(group)[group].items()}
    sent = (each for each in read_committed(servers, topic) if IDLE not in each.headers)
    return all(each.offset < done.get(each.partition, 0) for each in sent)


def _no_stream_is_open(servers, topic):
    states = {each.key: each.value for each in read_committed(servers, topic)}
    return not any(is_open(state) for state in states.values() if state)


def _no_transaction_is_open(admin, topics):
    """An open one would hide from the verifier all that was written after it."""
    ends = {
        TopicPartition(topic, partition): OffsetSpec.LATEST
        for topic in astuple(topics)
        for partition in range(PARTITIONS)
    }
    stable = admin.list_partition_offsets(ends, isolation_level="read_committed")
    written = admin.list_partition_offsets(ends, isolation_level="read_uncommitted")
    return all(stable[each].offset == written[each].offset for each in ends)
