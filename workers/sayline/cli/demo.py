"""`sayline demo`: the bundled call and speech, drawn in the terminal."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from sayline_schemas.networks import Column


def demo() -> None:
    """Show a call and a speech going through both workers, with no broker."""
    from sayline.replay.demo import Said, play
    from sayline.worker.logs import configure_logs
    from sayline_schemas.acts import format_acts

    configure_logs("warning")
    console = Console(highlight=False)
    models: set[str] = set()
    for session, its_turns in groupby(play(), key=lambda turn: turn.request.session):
        console.rule(session, align="left", style="dim")
        table = Table.grid(padding=(0, 2))
        streaming = False
        for turn in its_turns:
            if isinstance(turn, Said):
                table.add_row("[dim]act", Text(format_acts(turn.request.act), "dim"))
                table.add_row("[green]says", Text(turn.answer.text or "", "bold green"))
                models.add(str(turn.answer.model))
            else:
                streaming |= turn.request.more
                if streaming:
                    table.add_row("[dim]chunk", _draw_network(turn.request.columns or ()))
                for answer in turn.answers:
                    table.add_row("[dim]network", _draw_network(answer.columns))
                    table.add_row("[cyan]hears", Text(answer.text, "bold cyan"))
                    models.add(answer.model)
            table.add_row()
        console.print(table)
    console.print(
        Text.assemble(
            ("(word:70|other:30)", "dim"),
            " the recogniser's doubts, in percent; _ is nothing\n",
            ("[?60|.10]", "yellow"),
            " a column that the punctuation worker added\n",
            ("chunk", "dim"),
            " a piece of a stream; a sentence leaves once a few more words confirm its end\n",
            f"Models: {', '.join(sorted(models))}\n",
            'Next: sayline generate "inform(name=Zuni;pricerange=cheap)"',
        )
    )


def _draw_network(columns: Sequence["Column"]) -> Text:
    return Text(" ").join(map(_draw_column, columns))


def _draw_column(column: "Column") -> Text:
    """Draw a column without spaces, so that line wrapping never splits it."""
    if column.punctuation:
        marks = [f"{mark}{share * 100:.0f}" for mark, share in column.arcs if mark]
        return Text(f"[{'|'.join(marks)}]", "yellow")
    arcs = [f"{word or '_'}:{share * 100:.0f}" for word, share in column.arcs]
    return Text(f"({'|'.join(arcs)})" if len(arcs) > 1 else column.arcs[0][0], "dim")
