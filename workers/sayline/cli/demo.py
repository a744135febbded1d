"""`sayline demo`"""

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
    from sayline.runtime.logs import configure_logs
    from sayline_schemas.acts import format_acts

    configure_logs("warning")
    console = Console(highlight=False)
    turns = play()
    for session, its_turns in groupby(turns, key=lambda turn: turn.request.session):
        console.rule(session, align="left", style="dim")
        table = Table.grid(padding=(0, 2))
        for turn in its_turns:
            if isinstance(turn, Said):
                table.add_row("[dim]act", Text(format_acts(turn.request.act), "dim"))
                table.add_row("[green]says", Text(turn.answer.text or "", "bold green"))
            else:
                table.add_row("[dim]network", Text(" ").join(map(_drawn, turn.answer.columns)))
                table.add_row("[cyan]hears", Text(turn.answer.text, "bold cyan"))
            table.add_row()
        console.print(table)
    models = dict.fromkeys(str(turn.answer.model) for turn in turns)
    console.print(
        Text.assemble(
            ("(word:70|other:30)", "dim"),
            " the recogniser's doubts, in percent; _ is nothing\n",
            ("[?60|.10]", "yellow"),
            " a column that the punctuation worker added\n",
            f"Models: {', '.join(models)}\n",
            'Next: sayline generate "inform(name=Zuni;pricerange=cheap)"',
        )
    )


def _drawn(column: "Column") -> Text:
    """A column without spaces, so that wrapping leaves it whole."""
    if column.punctuation:
        marks = [f"{mark}{share * 100:.0f}" for mark, share in column.arcs if mark]
        return Text(f"[{'|'.join(marks)}]", "yellow")
    arcs = [f"{word or '_'}:{share * 100:.0f}" for word, share in column.arcs]
    return Text(f"({'|'.join(arcs)})" if len(arcs) > 1 else column.arcs[0][0], "dim")
