"""Random faults, one after another, on three exactly-once punctuation workers under load."""

import argparse
import logging
import shutil
import signal
import statistics
import sys
import tempfile
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random

from sayline.runtime.monitoring.logs import configure_logs
from tests.brokers import running_broker
from tests.faults import faults
from tests.faults.deployment import Deployment
from tests.faults.traps import Moment
from tests.faults.verifier import Errors

WORKERS = 3
SECONDS_BETWEEN_FAULTS = (2, 8)
FAULTS_A_MINUTE = 50 / 30
SCALE_UP = "scale-up, after a fault"


def repertoire(node):
    """No fault ends the oldest worker, so that its memory is that of the whole run."""
    return {
        "SIGKILL": faults.kill,
        "SIGKILL, records written": partial(faults.kill, moment=Moment.WRITTEN),
        "SIGKILL, offsets sent": partial(faults.kill, moment=Moment.COMMITTING),
        "SIGTERM": faults.terminate,
        "scale-down to one": partial(Deployment.scale, size=1),
        "SIGSTOP": faults.freeze,
        "SIGSTOP, before a transaction": partial(faults.freeze, moment=Moment.HANDLED),
        "SIGSTOP, records written": partial(faults.freeze, moment=Moment.WRITTEN),
        "SIGSTOP, offsets sent": partial(faults.freeze, moment=Moment.COMMITTING),
        "broker restart": lambda deployment: faults.restart_broker(node, [deployment]),
        "quiet spell": faults.fall_quiet,
        "poison": faults.poison,
    }


def shuffled_for_ever(names, random):
    while True:
        yield from random.sample(names, len(names))


def torment(deployment, node, minutes, random):
    """Go on until the time is up and there have been enough faults. Return their count."""
    choices, start = repertoire(node), time.monotonic()
    for count, name in enumerate(shuffled_for_ever([*choices], random), start=1):
        time.sleep(random.uniform(*SECONDS_BETWEEN_FAULTS))
        with deployment.measuring(name):
            choices[name](deployment)
        if len(deployment.workers) < WORKERS:
            with deployment.measuring(SCALE_UP):
                deployment.scale(WORKERS)
        elapsed, pause = (time.monotonic() - start) / 60, deployment.pauses[name][-1]
        print(f"{elapsed:4.1f} min: {name}, a pause of {pause:.1f} s", file=sys.stderr)
        if elapsed >= minutes and count >= round(minutes * FAULTS_A_MINUTE):
            break
    return count


def soak(folder, minutes, seed):
    with (
        running_broker(folder) as (node, servers),
        Deployment(servers, folder, "punctuation", "exactly-once", seed=seed) as deployment,
    ):
        deployment.start(WORKERS)
        oldest = deployment.workers[0]
        memory_at_start = oldest.resident_bytes()
        count = torment(deployment, node, minutes, Random(seed))
        memory_at_end = oldest.resident_bytes()
        verdict = deployment.finish()
    print(f"{'':30} {'times':>5} {'median pause':>13} {'longest':>9}")
    for name, pauses in sorted(deployment.pauses.items()):
        print(f"{name:30} {len(pauses):5} {statistics.median(pauses):11.1f} s {max(pauses):7.1f} s")
    print(f"faults: {count} (seed {seed})")
    print(f"messages: {verdict.inputs:,} in, {verdict.answers:,} out, {verdict.dead_letters} dead")
    for name, errors in asdict(verdict.errors).items():
        print(f"{name.replace('_', ' ')}: {errors}")
    print(f"memory: {memory_at_start / 1e6:.0f} MB at start, {memory_at_end / 1e6:.0f} MB at end")
    return verdict.errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the children stop too
    configure_logs("error")  # or the verifier logs each dead letter once more
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # the load notices each restart
    folder = Path(tempfile.mkdtemp(prefix="sayline-soak-"))
    print(f"Logs and topics are in {folder}, which is kept if the run fails", file=sys.stderr)
    if soak(folder, options.minutes, options.seed) != Errors():
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
