"""The three questions of Cattoni, Bertoldi and Federico (2007), and what each path costs."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.progress import track

from gains.inputs import (
    Sentence,
    by_document,
    streamed,
    transcript,
    with_one_punctuation,
    without_marks,
)
from gains.scores import table
from sayline import Punctuator
from sayline.formats import Result
from sayline.formats.text import columns_of
from sayline.punctuation.punctuator import Punctuated
from sayline.translation.engine import MAX_BATCH, Target
from sayline.translation.sources import sources_of
from sayline.translation.translator import Candidate, Translated, Translator, Weights, choose
from sayline_training.translation import tune

Candidates = list[list[Candidate]]
"""Of one network: for each of its sentences, the paths and their translations."""

KS = (1, 2, 4, 8)
TIMED_NETWORKS = 40

Systems = Mapping[str, Sequence[Translated]]


class TranslationCache:
    """Translates in large batches, and keeps the results in a file so that no text is redone.

    It gives what `Translator.candidates` does, except that another batch may round differently.
    """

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
        self._translate_new({each.text for network in networks for its in network for each in its})
        return [
            [[Candidate(each, self._known[each.text]) for each in its] for its in network]
            for network in networks
        ]

    def _translate_new(self, texts: set[str]) -> None:
        new = sorted(texts - self._known.keys(), key=lambda text: (len(text), text))
        starts = range(0, len(new), MAX_BATCH)
        with self._path.open("a", encoding="utf-8") as file:
            for start in track(starts, "Translating", console=Console(stderr=True), transient=True):
                batch = new[start : start + MAX_BATCH]
                for text, target in zip(batch, self._engine.translate(batch), strict=True):
                    self._known[text] = target
                    print(json.dumps([text, *astuple(target)]), file=file, flush=True)


@dataclass(frozen=True)
class Study:
    """A method for each question, which yields its Markdown tables.

    Each list of inputs has the development sentences first, and then the test sentences.
    """

    development: Sequence[Sentence]
    test: Sequence[Sentence]
    cache: TranslationCache
    english: Punctuator

    def where_to_punctuate(self, german: Punctuator) -> Iterator[str]:
        ours = [self.english.punctuate(transcript(each.english)).text for each in self.test]
        implicit = self._best_path(list(map(without_marks, ours)))
        systems = {
            "On the source": self._best_path(ours),
            "Implicitly": implicit,
            "On the target": [
                replace(each, text=german.punctuate(without_marks(each.text)).text)
                for each in implicit
            ],
            "Human punctuation": self._best_path([each.english for each in self.test]),
        }
        yield from self._table(systems)
        yield "\nScored by document:\n"
        yield from self._by_document(systems)

    def how_many_punctuations(self) -> Iterator[str]:
        sentences = (*self.development, *self.test)
        merged = self.english.punctuate_all([transcript(each.english) for each in sentences])
        systems = {"One": self._best_path(merged[len(self.development) :])}
        yield from self._table(systems | self._tuned("All", merged, KS[-1]))

    def best_path_or_network(
        self, best: Sequence[Punctuated], networks: Sequence[Punctuated]
    ) -> Iterator[str]:
        one = self._best_path(best[len(self.development) :])
        systems = {"Best path, one punctuation": one}
        systems |= self._tuned("Best path, all", best, KS[-1])
        systems |= self._tuned("Network, one", list(map(with_one_punctuation, networks)), KS[-1])
        yield from self._table(systems | self._tuned("Network, all", networks, KS[-1]))

    def cost_of_paths(
        self, translator: Translator, networks: Sequence[Punctuated]
    ) -> Iterator[str]:
        systems: dict[str, Sequence[Translated]] = {}
        timed = networks[:: len(networks) // TIMED_NETWORKS]
        for k in KS:
            began = time.process_time()
            for network in timed:
                replace(translator, k=k).translate(network)
            seconds = (time.process_time() - began) / len(timed)
            systems |= self._tuned(f"k = {k}, {seconds:.2f} s", networks, k)
        yield from self._table(systems)

    def _best_path(self, speeches: Sequence[str | Result]) -> list[Translated]:
        """Translate only the likeliest path, so that the weights do not matter."""
        return [choose(each, Weights()) for each in self.cache.candidates(speeches)]

    def _tuned(self, name: str, networks: Sequence[Result], k: int) -> dict[str, list[Translated]]:
        """Tune the weights on the development sentences, and translate the test sentences."""
        candidates, count = self.cache.candidates(networks, k), len(self.development)
        weights, score = tune(candidates[:count], [each.german for each in self.development])
        label = f"{name} (weights {weights.path:g}, {weights.length:g}; dev chrF {score:.1f})"
        return {label: [choose(each, weights) for each in candidates[count:]]}

    def _table(self, systems: Systems) -> Iterator[str]:
        return table(systems, [e.english for e in self.test], [e.german for e in self.test])

    def _by_document(self, systems: Systems) -> Iterator[str]:
        names = [each.document for each in self.test]
        english = by_document([each.english for each in self.test], names)
        german = by_document([each.german for each in self.test], names)
        joined = {
            name: _joined(systems[name], names) for name in ("On the source", "Human punctuation")
        }
        found = [streamed(self.english, transcript(text).split()) for text in english]
        numbers = [str(number) for number, its in enumerate(found) for _ in its]
        translated = self._best_path([sentence for its in found for sentence in its])
        joined["A stream, with no boundaries given"] = _joined(translated, numbers)
        return table(joined, english, german)


def _joined(system: Sequence[Translated], documents: Sequence[str]) -> list[Translated]:
    texts = by_document([each.text for each in system], documents)
    sources = by_document([each.source_text for each in system], documents)
    return list(map(Translated, texts, sources))
