"""What can befall a deployment. Each fault is over when its function returns."""

import signal
import subprocess
import time
import uuid

from sayline.worker.settings import MAX_RECORD_BYTES
from sayline_schemas.codec import pack
from tests.brokers import PATIENCE_SECONDS
from tests.faults import kcat
from tests.faults.traps import Moment

PAST_THE_SESSION_TIMEOUT = 8


def kill(deployment, moment=None):
    deployment.kill(deployment.workers[-1], moment)


def terminate(deployment):
    deployment.scale(len(deployment.workers) - 1)


def switch_client(deployment, client):
    """Replace the workers one by one, as a rolling update does."""
    deployment.client, size = client, len(deployment.workers)
    for _ in range(size):
        deployment.scale(size + 1)
        deployment.wait_until_served()
        deployment.workers.pop(0).terminate()
    deployment.wait_for_group()


def freeze(deployment, moment=None):
    """The worker wakes, its batch in hand, when others have already served its partitions."""
    worker = deployment.workers[0]
    worker.send(signal.SIGSTOP, moment)
    time.sleep(PAST_THE_SESSION_TIMEOUT)
    deployment.wait_until_served()
    worker.thaw()
    deployment.wait_for_group()


def fall_quiet(deployment):
    with deployment.load.silenced():
        time.sleep(PAST_THE_SESSION_TIMEOUT)


def poison(deployment):
    """Send seven messages that neither kind of worker can answer, and return that count."""
    load, session = deployment.load, f"poison-{uuid.uuid4().hex[:12]}"
    key = session.encode()
    good = {"session": session, "seq": 5, "text": "so far so good", "turn": 0, "act": "goodbye()"}
    load.send(key, pack(good | {"more": True}))
    bad = [
        pack({"session": session, "seq": 3, "text": "too late", "more": True}),
        pack(good | {"v": 99}),
        pack(good | {"seq": 6, "more": True, "meta": {"padding": "x" * MAX_RECORD_BYTES}}),
        b"\xc1\x00 garbage",
        b"\xc1" * (MAX_RECORD_BYTES + 1),
        None,
    ]
    for value in bad:
        load.send(key, value)
    # kafka-python cannot write a header name that is not UTF-8.
    command = kcat.command(load.servers, load.topic, "-P", "-H", b"\xff\xfe=1")
    subprocess.run(command, input=b"garbage", check=True, timeout=PATIENCE_SECONDS)
    return len(bad) + 1


def restart_broker(node, deployments):
    """A worker of each deployment is held at its commit, and let go once the broker is down.

    The others are held wherever they are. A sole broker that takes a commit while it shuts down
    may write only some of its markers, and then Kafka itself does not keep the guarantee.
    """
    for deployment in deployments:
        deployment.workers[0].send(signal.SIGSTOP, Moment.COMMITTING)
    for deployment in deployments:
        for worker in deployment.workers[1:]:
            worker.send(signal.SIGSTOP)
    held = [worker for deployment in deployments for worker in deployment.workers]
    node.stop()
    for worker in held:
        worker.thaw()
    node.start()
    node.wait_until_ready()
    for deployment in deployments:
        deployment.wait_until_served()
        deployment.wait_for_group()
