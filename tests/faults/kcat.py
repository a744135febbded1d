"""Reading through kcat, so that the verifier shares no Kafka code, or defect, with the workers."""

import shutil
import subprocess
from dataclasses import dataclass
from io import BytesIO

from tests.brokers import PATIENCE_SECONDS
from tests.support import missing


@dataclass(frozen=True, slots=True)
class Stored:
    """A committed record. `headers` is as kcat prints them: name=value, with commas between."""

    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    headers: str


def command(servers, topic, *arguments):
    program = shutil.which("kcat") or missing("kcat")
    return [program, "-q", "-b", servers, "-t", topic, *arguments]


def reading(servers, topic, *arguments):
    settings = [
        "isolation.level=read_committed",
        "fetch.wait.max.ms=100",
        "fetch.error.backoff.ms=100",
        "reconnect.backoff.max.ms=500",
    ]
    flags = [f"-X{setting}" for setting in settings]
    return command(servers, topic, "-C", "-E", "-o", "beginning", *flags, *arguments)


def read_committed(servers, topic):
    """All that a topic holds, each partition in order."""
    arguments = reading(servers, topic, "-e", "-f", "%p %o %K %S %h\x1e\n%k%s")
    dump = subprocess.run(arguments, stdout=subprocess.PIPE, check=True, timeout=PATIENCE_SECONDS)
    return list(_parse(BytesIO(dump.stdout)))


def _parse(dump):
    while line := dump.readline():
        while not line.endswith(b"\x1e\n"):  # a header may hold a line break
            line += next(dump)
        *numbers, headers = line[:-2].split(b" ", 4)
        partition, offset, *sizes = map(int, numbers)
        key, value = (None if size < 0 else dump.read(size) for size in sizes)
        yield Stored(partition, offset, key, value, headers.decode(errors="replace"))
