"""Translating many networks in large batches, and no text twice."""

import json
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

from rich.console import Console
from rich.progress import track

from sayline.formats import Result
from sayline.formats.text import columns_of
from sayline.translation.engine import MAX_BATCH, Target
from sayline.translation.sources import sources_of
from sayline.translation.translator import Candidate, Translator

Candidates = list[list[Candidate]]
"""Of one network: for each of its sentences, the paths and their translations."""


class TranslationMemory:
    """Gives what `Translator.candidates` does, but for the rounding of another batch."""

    def __init__(self, translator: Translator, folder: Path) -> None:
        self._engine, self._path = translator.engine, folder / f"{translator.id}.jsonl"
        self._path.touch()
        rows = map(json.loads, self._path.read_text("utf-8").splitlines())
        self._known = {source: Target(*target) for source, *target in rows}

    def candidates(self, speeches: Sequence[str | Result], k: int = 1) -> list[Candidates]:
        networks = [
            sources_of(columns_of(each), each, k)
            if isinstance(each, str)
            else sources_of(each.columns, each.text, k)
            for each in speeches
        ]
        self._learn({each.text for network in networks for its in network for each in its})
        return [
            [[Candidate(each, self._known[each.text]) for each in its] for its in network]
            for network in networks
        ]

    def _learn(self, texts: set[str]) -> None:
        new = sorted(texts - self._known.keys(), key=lambda text: (len(text), text))
        starts = range(0, len(new), MAX_BATCH)
        with self._path.open("a", encoding="utf-8") as file:
            for start in track(starts, "Translating", console=Console(stderr=True), transient=True):
                batch = new[start : start + MAX_BATCH]
                for text, target in zip(batch, self._engine.translate(batch), strict=True):
                    self._known[text] = target
                    print(json.dumps([text, *astuple(target)]), file=file, flush=True)
