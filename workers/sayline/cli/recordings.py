"""What the commands that read or write recordings share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.kafka.config import Cluster

Sessions = Annotated[
    list[str] | None, typer.Option("--session", help="Only this session. Repeat it for more.")
]


@dataclass(frozen=True)
class TopicOptions:
    """What a cluster calls the workers' topics."""

    topic_prefix: Annotated[
        str, typer.Option(help="What the cluster's topic names begin with.")
    ] = ""
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="DEFAULT=NAME", help="A topic's name in the cluster. Repeatable."),
    ] = None

    def found_in(self, cluster: "Cluster") -> dict[str, str]:
        from sayline.replay.topics import find_topics

        return find_topics(cluster, self.topic_prefix, self.topic or ())


def refuse_to_overwrite(inputs: list[Path], outputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path}: this command uses that file already; give another name")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}; create it")
        taken.add(path.resolve())
