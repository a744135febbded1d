"""`sayline send`"""

from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.cluster import ClusterOptions, EncodingName, EncodingOption, using_cluster
from sayline.cli.flags import refuse
from sayline.cli.groups import with_groups
from sayline.cli.options import WordTable
from sayline.files import STDIN
from sayline.terminal import tell


@with_groups
def send(
    context: typer.Context,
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
    separate: Annotated[
        bool,
        typer.Option(
            "--separate", help="Send a recogniser's segments as whole texts, not a stream."
        ),
    ] = False,
    encoding: EncodingOption = EncodingName.MSGPACK,
) -> None:
    """Write messages to a topic, each keyed by its session."""
    from sayline.replay.sending import message_records, send_records, speech_records

    if source_format is None:
        refuse(context, ["words"], "it needs --from kaldi")
        refuse(context, ["separate"], "it needs --from")
        records = message_records(file, topic, encoding.value)
    else:
        records = speech_records(file, source_format, words, topic, encoding.value, separate)
    with using_cluster(brokers) as cluster:
        count = send_records(cluster, topic, records, file)
    tell(f"{topic}: sent {count:,}")
