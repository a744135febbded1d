"""A commit that is put off is still made in time, and never gets ahead of a write."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from sayline.kafka import at_least_once
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.reader import read_topic
from sayline.worker.transport import BatchResult, NotCommittedError, Record
from tests.brokers import committed, patiently, receive


@pytest.fixture
def member(route, join, send, monkeypatch):
    """It has received a message, and its next commit is not due for an hour."""
    member = join(AtLeastOnce)
    member.commit(BatchResult())
    monkeypatch.setattr(at_least_once, "COMMIT_SECONDS", 3_600)
    send([Record(route.input, b"a", b"")])
    receive(member, 1)
    return member


@pytest.fixture
def refused(admin, unique):
    topic = unique("small")
    admin.create_topics({topic: {"configs": {"max.message.bytes": "100"}}}, wait_for_metadata=True)
    return Record(topic, None, b"x" * 1_000)


def test_closing_commits_what_was_put_off(admin, route, member):
    member.commit(BatchResult())
    assert committed(admin, route.group) == 0
    member.close()
    assert committed(admin, route.group) == 1


def test_a_rebalance_repeats_nothing(admin, route, join, member):
    member.commit(BatchResult())
    before, newcomer = member._consumer.membership, join(AtLeastOnce)
    with ThreadPoolExecutor() as pool:
        for _ in patiently():
            assert not any(pool.map(AtLeastOnce.receive, [member, newcomer]))
            if newcomer._consumer.is_positioned and member._consumer.membership not in (
                None,
                before,
            ):
                break
    assert committed(admin, route.group) == 1


def test_closing_commits_nothing_after_a_write_that_failed(admin, route, member, refused):
    member.commit(BatchResult([refused]))
    member.close()
    assert committed(admin, route.group) == 0


def test_a_write_that_failed_brings_its_batch_back(member, refused, monkeypatch):
    member.commit(BatchResult([refused]))
    assert not member._last_offsets()  # which must not use the failure up
    monkeypatch.setattr(at_least_once, "COMMIT_SECONDS", 0)
    with pytest.raises(NotCommittedError):
        member.commit(BatchResult())
    assert [each.record.key for each in receive(member, 1)] == [b"a"]


@pytest.mark.parametrize("batches", [1, 2])
def test_no_answer_passes_one_that_was_refused(cluster, member, refused, batches, monkeypatch):
    first, second = replace(refused, key=b"a"), replace(refused, key=b"a", value=b"")

    def answer():
        for batch in [[first, second]] if batches == 1 else [[first], [second]]:
            member.commit(BatchResult(batch))
            time.sleep(0.3)  # for the broker to refuse the first by itself
        monkeypatch.setattr(at_least_once, "COMMIT_SECONDS", 0)
        member.commit(BatchResult())

    with pytest.raises(NotCommittedError):
        answer()
    assert list(read_topic(cluster, refused.topic, follow=False)) == []
