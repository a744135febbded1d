"""The three questions of Cattoni, Bertoldi and Federico (2007), and what each path costs."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gains.conditions import by_document, streamed, transcript, with_one_punctuation, without_marks
from gains.memory import TranslationMemory
from gains.ntrex import Sentence
from gains.scores import table
from sayline import Punctuator
from sayline.formats import Result
from sayline.punctuation.punctuator import Punctuated
from sayline.translation.translator import Translated, Translator, Weights, choose
from sayline_training.translation import tune

KS = (1, 2, 4, 8)
TIMED_NETWORKS = 40

Systems = Mapping[str, Sequence[Translated]]


@dataclass(frozen=True)
class Study:
    """Each list of inputs has the development sentences and then the test ones."""

    development: Sequence[Sentence]
    test: Sequence[Sentence]
    memory: TranslationMemory
    english: Punctuator

    def where_to_punctuate(self, german: Punctuator) -> Iterator[str]:
        ours = [self.english.punctuate(transcript(each.english)).text for each in self.test]
        implicit = self._plainly(list(map(without_marks, ours)))
        systems = {
            "On the source": self._plainly(ours),
            "Implicitly": implicit,
            "On the target": [
                replace(each, text=german.punctuate(without_marks(each.text)).text)
                for each in implicit
            ],
            "Human punctuation": self._plainly([each.english for each in self.test]),
        }
        yield from self._table(systems)
        yield "\nScored by document:\n"
        yield from self._by_document(systems)

    def how_many_punctuations(self) -> Iterator[str]:
        sentences = (*self.development, *self.test)
        merged = self.english.punctuate_all([transcript(each.english) for each in sentences])
        systems = {"One": self._plainly(merged[len(self.development) :])}
        yield from self._table(systems | self._tuned("All", merged, KS[-1]))

    def best_path_or_network(
        self, best: Sequence[Punctuated], networks: Sequence[Punctuated]
    ) -> Iterator[str]:
        one = self._plainly(best[len(self.development) :])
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

    def _plainly(self, speeches: Sequence[str | Result]) -> list[Translated]:
        """The likeliest path alone, so that no weight matters."""
        return [choose(each, Weights()) for each in self.memory.candidates(speeches)]

    def _tuned(self, name: str, networks: Sequence[Result], k: int) -> dict[str, list[Translated]]:
        candidates, count = self.memory.candidates(networks, k), len(self.development)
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
        translated = self._plainly([sentence for its in found for sentence in its])
        joined["A stream, with no boundaries given"] = _joined(translated, numbers)
        return table(joined, english, german)


def _joined(system: Sequence[Translated], documents: Sequence[str]) -> list[Translated]:
    texts = by_document([each.text for each in system], documents)
    sources = by_document([each.source_text for each in system], documents)
    return list(map(Translated, texts, sources))
