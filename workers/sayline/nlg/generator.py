"""Saying a turn: in checked wordings where there are any, and else by template."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from sayline.models import open_model
from sayline.nlg import english
from sayline.nlg.blanks import Blanks, blank_out
from sayline.nlg.check import Check
from sayline.nlg.coverage import beyond_training
from sayline.nlg.meaning import ASKED, Meaning, Words, key
from sayline.nlg.model import KIND, Model
from sayline.nlg.phrasebook import read_phrasebook
from sayline.nlg.realise import Frame, frame, spoken_text, tokenised
from sayline.nlg.templates import Templates
from sayline.nlg.wordings import VARIETY, Verdict, all_verdicts, best_wordings
from sayline_schemas.acts import Act, format_acts
from sayline_schemas.manifest import ModelFolder
from sayline_schemas.turns import WrittenTurn, read_turn

_CACHED_MEANINGS = 4_096
_CACHED_FRAMES = 8_192
_CACHED_COVERAGE = 512
"""Few, since a meaning that training has not seen can be of any size."""


@dataclass(frozen=True)
class Utterance:
    """One way to say a turn: `text` to speak, and `raw` in the corpus's own token form."""

    text: str
    source: Literal["model", "template"]
    raw: str


@dataclass(frozen=True)
class Explanation:
    """The candidates for a part of a turn, or else what kept the networks from trying."""

    act: str
    unseen: str | None
    verdicts: list[Verdict]


class Generator:
    """Says dialogue acts. The result depends on the model, the act and the seed alone."""

    def __init__(self, folder: ModelFolder, templates: Path | None = None) -> None:
        self.id = folder.id
        self.domain = folder.manifest.name
        self._model = Model.open(folder)
        self._check = Check(self._model.domain)
        own = read_phrasebook(templates) if templates else {}
        self._templates = Templates(self._model.domain, own)
        self._wordings = lru_cache(_CACHED_MEANINGS)(self._find_wordings)
        self._frame = lru_cache(_CACHED_FRAMES)(self._make_frame)
        self._untrained = lru_cache(_CACHED_COVERAGE)(self._find_untrained)

    @classmethod
    def load(cls, model: str | Path, *, templates: str | Path | None = None) -> "Generator":
        """Open a shipped model by name, or a model folder, with a file of your own templates."""
        return cls(open_model(model, [KIND]), Path(templates) if templates else None)

    def generate(self, act: WrittenTurn, *, seed: int = 0) -> Utterance:
        """Say a turn in one of its best wordings. Seed 0 gives the very best."""
        utterances = self.alternatives(act)
        return utterances[seed % len(utterances)]

    def alternatives(self, act: WrittenTurn) -> list[Utterance]:
        """Everything that `generate` could answer, best first."""
        parts = [self._say(part) for part in self._parts(act)]
        if len(parts) == 1:
            return parts[0]
        count = max(map(len, parts))
        return [_join([part[rank % len(part)] for part in parts]) for rank in range(count)]

    def explain(self, act: WrittenTurn) -> list[Explanation]:
        """How the wordings of a turn were chosen."""
        explanations = []
        for part in self._parts(act):
            meaning, values = self._model.domain.delexicalise(part)
            unseen = self._unseen(meaning, values)
            verdicts = [] if unseen else all_verdicts(meaning, self._model, self._check)
            explanations.append(Explanation(format_acts(part), unseen, verdicts))
        return explanations

    def warm_up(self) -> None:
        """Run the networks, so that no caller waits for their first run."""
        for act_type in list(self._model.domain.acts)[:1]:
            self._wordings(self._model.domain.delexicalise([Act(type=act_type)])[0])

    def _parts(self, act: WrittenTurn) -> list[tuple[Act, ...]]:
        """A turn is said as a whole if the model can, and else an act at a time."""
        acts = tuple(part for act in read_turn(act) for part in self._questions(act))
        if len(acts) == 1:
            return [acts]
        meaning, values = self._model.domain.delexicalise(acts)
        if not self._unseen(meaning, values) and self._wordings(meaning):
            return [acts]
        return [(act,) for act in self._templates.merge(acts)]

    def _questions(self, act: Act) -> list[Act]:
        """A request for several slots asks for one at a time."""
        asks = ASKED in self._model.domain.act(key(act.type)).kinds
        if asks and len(act.items) > 1 and all(item.value is None for item in act.items):
            return [act.model_copy(update={"items": (item,)}) for item in act.items]
        return [act]

    def _say(self, acts: tuple[Act, ...]) -> list[Utterance]:
        domain, vocabulary = self._model.domain, self._model.vocabulary
        meaning, values = domain.delexicalise(acts)
        if self._unseen(meaning, values) or not (wordings := self._wordings(meaning)):
            text = " ".join(map(self._templates.say, acts))
            return [Utterance(text, "template", tokenised(text, values))]
        needs = domain.acts[meaning.type].needs
        # A question mark makes a question of "you want thai food", but not of a comparison.
        compares = "choice" not in needs and any(fact.entity for fact in meaning.facts)
        asks = "question" in needs and not compares
        utterances: dict[str, Utterance] = {}
        blanks, given = blank_out(values, vocabulary)
        for words in wordings:
            spoken, raw = self._frame(words, blanks, asks)
            text = spoken.format(*given)
            utterances.setdefault(text.lower(), Utterance(text, "model", raw.format(*given)))
            if len(utterances) == VARIETY:
                break
        return list(utterances.values())

    def _unseen(self, meaning: Meaning, values: dict[str, list[str]]) -> str | None:
        if any(map(english.is_one, values.get(self._model.domain.counter or "", ()))):
            return "a count of one"  # the networks see no values, and would use the plural
        return self._untrained(meaning)

    def _find_untrained(self, meaning: Meaning) -> str | None:
        unseen = beyond_training(meaning, self._model.domain, self._model.vocabulary)
        if not unseen and not meaning.facts and not self._recalls_usual_text(meaning):
            return f"enough of {meaning.type} to learn it"
        return unseen

    def _recalls_usual_text(self, meaning: Meaning) -> bool:
        """With no facts to check, the one sign of a learned act is that its usual text is found."""
        usual = self._model.domain.templates.get(f"{meaning.type}()")
        vocabulary = self._model.vocabulary
        found = (spoken_text(words, {}, vocabulary, False) for words in self._wordings(meaning))
        return usual is None or key(usual) in map(key, found)

    def _find_wordings(self, meaning: Meaning) -> list[Words]:
        return best_wordings(meaning, self._model, self._check)

    def _make_frame(self, words: Words, blanks: Blanks, asks: bool) -> Frame:
        return frame(words, blanks, self._model.vocabulary, asks)


def _join(parts: Sequence[Utterance]) -> Utterance:
    by_model = all(part.source == "model" for part in parts)
    return Utterance(
        " ".join(part.text for part in parts),
        "model" if by_model else "template",
        " . ".join(part.raw for part in parts),
    )
