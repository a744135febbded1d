"""`sayline topics`"""

from typing import Annotated

import typer

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.groups import with_groups
from sayline.terminal import printable
from sayline_schemas.errors import InputError

topics = typer.Typer(no_args_is_help=True, help="Set up the workers' topics, and unblock them.")


@topics.command()
@with_groups
def create(
    brokers: ClusterOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TOPIC]...", help="By default, all that the workers use."),
    ] = None,
    partitions: Annotated[
        int, typer.Option(min=1, max=10_000, help="The most workers that can share a topic.")
    ] = 12,
    compact: Annotated[
        bool, typer.Option("--compact", help="The named topics are for the state of streams.")
    ] = False,
) -> None:
    """Create the topics that are missing, with the broker's replication factor."""
    from sayline.kafka.admin import count_partitions, create_topic
    from sayline.worker.handlers_kinds import STATE_TOPIC, default_topics

    if compact and not names:
        raise InputError(f"--compact: name the topics that it is for; {STATE_TOPIC} needs no flag")
    with using_cluster(brokers) as cluster:
        for name in names or default_topics():
            created = create_topic(
                cluster, name, partitions, compact=compact or name == STATE_TOPIC
            )
            outcome = "created" if created else "already there"
            print(f"{name}: {outcome}, partitions: {count_partitions(cluster, [name])[name]}")


@topics.command()
@with_groups
def unblock(
    brokers: ClusterOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TOPIC]...", help="By default, every topic of the cluster."),
    ] = None,
) -> None:
    """End the hanging transactions that stall readers: workers', and any in a named topic."""
    from sayline.kafka.groups import unblock_topics

    with using_cluster(brokers) as cluster:
        found = False
        for hanging, outcome in unblock_topics(cluster, names or []):
            topic, partition = hanging.place
            whose = printable(hanging.name) or f"producer {hanging.producer.producer_id}"
            print(f"{topic}, partition {partition}: {outcome} the transaction of {whose}")
            found = True
    if not found:
        print("no transaction is hanging")
