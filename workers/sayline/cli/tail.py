"""`sayline tail`"""

from contextlib import closing, suppress
from itertools import islice
from typing import Annotated

import typer

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.groups import with_groups
from sayline.terminal import show


@with_groups
def tail(
    brokers: ClusterOptions,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Such as dialogue.responses.")],
    follow: Annotated[bool, typer.Option(help="Wait for new messages, until Ctrl-C.")] = True,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
) -> None:
    """Print a topic from its beginning, one JSON object a line, without joining a group."""
    from sayline.kafka.reader import read_topic
    from sayline.worker.dead_letters_json_lines import json_line

    with (
        suppress(KeyboardInterrupt),
        using_cluster(brokers) as cluster,
        closing(read_topic(cluster, topic, follow=follow)) as messages,
    ):
        for received in islice(messages, count):
            show(json_line(received.record))
