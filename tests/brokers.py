"""A real broker for tests, started as `make broker` starts it."""

import time
from contextlib import contextmanager

from deploy.broker.launcher import HOST, MissingError, Node, free_ports, new_cluster_id, single_node
from sayline.worker.transport import BatchResult
from tests.support import missing

PATIENCE_SECONDS = 120


@contextmanager
def running_broker(folder):
    """Yield a ready node on free ports, and its address."""
    port, controller_port = free_ports(2)
    try:
        node = Node(folder, single_node(port, controller_port), new_cluster_id())
    except MissingError as error:
        missing(error)
    with node:
        node.wait_until_ready()
        yield node, f"{HOST}:{port}"


def patiently():
    """Yield for as long as it is worth trying, then fail: a guard against hangs, not a timing."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.01)
    raise TimeoutError(f"still waiting after {PATIENCE_SECONDS} s")


def committed(admin, group):
    """How far a group has got in all. A transaction's offsets count a moment after its commit."""
    return sum(each.offset for each in admin.list_group_offsets(group)[group].values())


def receive(transport, count):
    """Receive until there are at least `count` records."""
    received = []
    for _ in patiently():
        received += transport.receive()
        if len(received) >= count:
            break
    return received


def with_states(batch, states, records=()):
    """A result that stores these states, each beside its session's message in the batch."""
    partitions = {each.record.key.decode(): each.partition for each in batch}
    return BatchResult(records, states, partitions)
