"""What the bans cost in BLEU: a model as it is served, and the same model with no bans."""

from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.running import run
from sayline.models import open_model
from sayline.nlg.corpus import read_rows
from sayline.nlg.generator import Generator
from sayline.nlg.model import KIND, Model, read_domain
from sayline_training.nlg.corpus import find_part
from sayline_training.nlg.rnnlg_scores import TOP, Benchmark

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def cost_of_truth(
    corpus: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="An RNNLG folder.")],
    name: Annotated[str, typer.Option("--model", help="The model of that corpus.")],
    split: Annotated[str, typer.Option(help="Which of the folder's files to score.")] = "test",
) -> None:
    folder, rows = open_model(name, [KIND]), read_rows(find_part(corpus, split))
    served = read_domain(folder)
    lifted = served.model_copy(update={"bans": {}})
    for kind, domain in (("as served", served), ("bans lifted", lifted)):
        generator = Generator(folder.id, domain, model=Model(folder, domain))
        outputs = [[each.raw for each in generator.alternatives(row.acts)[:TOP]] for row in rows]
        report = Benchmark(rows).score(outputs)
        print(f"{kind}: top-1 {report.top1.bleu:.4f}, top-5 {report.top5.bleu:.4f}")


if __name__ == "__main__":
    run(app, "cost_of_truth.py")
