"""Random faults, one after another, on three exactly-once punctuation workers under load.

The load has costly messages in it, and a second group with a short `--flush-after` reads it too.
"""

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

from sayline.worker.logs import configure_logs
from tests.brokers import running_broker
from tests.faults import faults
from tests.faults.deployment import Deployment
from tests.faults.traps import Moment
from tests.faults.verifier import Errors

WORKERS = 3
SECONDS_BETWEEN_FAULTS = (2, 8)
FAULTS_A_MINUTE = 50 / 30
SCALE_UP = "scale-up, after a fault"
MAX_BYTES = 300e6
MAX_GROWTH_BYTES = 10e6  # from the run's middle third to its last


def repertoire(node, canary):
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
        "broker restart": lambda deployment: faults.restart_broker(node, [deployment, canary]),
        "quiet spell": faults.fall_quiet,
        "poison": faults.poison,
    }


def shuffled_for_ever(names, random):
    while True:
        yield from random.sample(names, len(names))


def torment(deployment, choices, minutes, random):
    """Go on until the time is up and there have been enough faults.

    Return the oldest worker's memory after each.
    """
    start, oldest, memory = time.monotonic(), deployment.workers[0], []
    for count, name in enumerate(shuffled_for_ever([*choices], random), start=1):
        time.sleep(random.uniform(*SECONDS_BETWEEN_FAULTS))
        with deployment.measuring(name):
            choices[name](deployment)
        if len(deployment.workers) < WORKERS:
            with deployment.measuring(SCALE_UP):
                deployment.scale(WORKERS)
        elapsed, pause = (time.monotonic() - start) / 60, deployment.pauses[name][-1]
        memory.append(oldest.resident_bytes())
        progress = f"{elapsed:4.1f} min: {name}, a pause of {pause:.1f} s"
        print(f"{progress}, {memory[-1] / 1e6:.0f} MB", file=sys.stderr)
        if elapsed >= minutes and count >= round(minutes * FAULTS_A_MINUTE):
            break
    return memory


def levels_off(memory):
    """Print the median of each third of the run, and say whether memory has stopped growing."""
    size = max(1, len(memory) // 3)
    thirds = [*map(statistics.median, (memory[:size], memory[-2 * size :][:size], memory[-size:]))]
    figures = ", ".join(f"{each / 1e6:.0f}" for each in thirds)
    print(f"memory, by thirds of the run: {figures} MB; at most {max(memory) / 1e6:.0f} MB")
    return thirds[2] - thirds[1] <= MAX_GROWTH_BYTES and max(memory) <= MAX_BYTES


def soak(folder, minutes, seed):
    with (
        running_broker(folder) as (node, servers),
        Deployment(servers, folder, "punctuation", "exactly-once", seed=seed) as deployment,
    ):
        deployment.start(WORKERS, costly=True)
        canary = deployment.start_canary()
        memory = torment(deployment, repertoire(node, canary), minutes, Random(seed))
        verdicts = {"main group": deployment.finish(), "second group": canary.finish()}
    print(f"{'':30} {'times':>5} {'median pause':>13} {'longest':>9}")
    for name, pauses in sorted(deployment.pauses.items()):
        print(f"{name:30} {len(pauses):5} {statistics.median(pauses):11.1f} s {max(pauses):7.1f} s")
    print(f"faults: {len(memory)} (seed {seed})")
    for group, its in verdicts.items():
        errors = (f"{n} {name.replace('_', ' ')}" for name, n in asdict(its.errors).items())
        print(f"{group}: {its.inputs:,} in, {its.answers:,} out, {its.dead_letters} dead")
        print(f"  {', '.join(errors)}")
    return levels_off(memory) and all(its.errors == Errors() for its in verdicts.values())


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
    if not soak(folder, options.minutes, options.seed):
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
