"""`sayline send`"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.cluster import (
    ClusterOptions,
    EncodingName,
    EncodingOption,
    using_cluster,
)
from sayline.cli.groups import with_groups
from sayline.cli.punctuate import WordTable
from sayline.files import STDIN, name_of
from sayline.runtime.limits import MAX_RECORD_BYTES
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.runtime.transport import Record


@with_groups
def send(
    brokers: ClusterOptions,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Such as dialogue.acts.")],
    file: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="One JSON object a line; - is standard input.")
    ] = STDIN,
    source_format: Annotated[
        str | None,
        typer.Option("--from", metavar="FORMAT", help="Read speech as `sayline punctuate` does."),
    ] = None,
    words: WordTable = None,
    encoding: EncodingOption = EncodingName.MSGPACK,
) -> None:
    """Write messages to a topic, each keyed by its session."""
    from sayline.formats import read
    from sayline.runtime.json_lines import read_records
    from sayline.runtime.kafka.topics import count_partitions
    from sayline.runtime.kafka.writer import Writer
    from sayline.runtime.transport import record_of

    if source_format is None:
        records = read_records(file, topic, encoding.value)
    else:
        requests = read(file, source_format, words=words)
        if source_format != "json":  # a partial belongs to a stream, and its final follows it
            requests = (request for request in requests if not request.partial)
        records = (record_of(request, topic, encoding.value) for request in requests)

    with using_cluster(brokers) as cluster:
        count_partitions(cluster, [topic])
        with closing(Writer(cluster)) as writer:
            count = writer.write(_fitting(records, file))
    print(f"{topic}: sent {count:,}", file=sys.stderr)


def _fitting(records: Iterable["Record"], file: Path) -> Iterator["Record"]:
    for number, record in enumerate(records, start=1):
        if record.size > MAX_RECORD_BYTES:
            raise InputError(f"{name_of(file)}, message {number}: too large for Kafka; split it")
        yield record
