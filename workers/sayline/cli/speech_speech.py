"""What `punctuate` and `translate` share: a flag, their warnings, and printing their answers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from sayline.cli.options import setting
from sayline.terminal import show, tell
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline_schemas.messages import PunctuatedNetwork

FlushAfter = Annotated[
    float,
    setting(
        "FLUSH_AFTER", "On a live pipe, end a stream that is idle for so many seconds.", min=0.1
    ),
]


def warn(warning: str) -> None:
    tell(f"sayline: {warning}")


def show_answers(
    answers: Iterable["PunctuatedNetwork"], target: str, *, live: bool, k: int | None = None
) -> None:
    """Print answers as they come. Captions that are not `live` wait, to be fitted together."""
    from sayline.formats import FORMATS, write

    def show_all(networks: Iterable["PunctuatedNetwork"]) -> None:
        for line in write(networks, target, k=k):
            show(line)

    if live or target not in FORMATS or not FORMATS[target].is_captions:
        show_all(answers)
        return
    whole: list[PunctuatedNetwork] = []
    try:
        whole += answers
    except (InputError, KeyboardInterrupt):
        show_all(whole)  # what came before the fault
        raise
    show_all(whole)
