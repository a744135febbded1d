"""Saying a turn: in checked wordings where there are any, and else by template."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from sayline.models import open_model
from sayline.nlg.check.faults import Check
from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.coverage import beyond_training
from sayline.nlg.knowledge.phrasebook import read_phrasebook
from sayline.nlg.meaning import ASKED, Meaning, key
from sayline.nlg.model import KIND, Model
from sayline.nlg.surface.blanks import Blanks, blank_out
from sayline.nlg.surface.realise import Frame, distinct_frames, spoken_text, tokenised
from sayline.nlg.surface.templates import Templates
from sayline.nlg.wordings import VARIETY, Verdict, Wordings
from sayline_schemas.acts import Act, format_acts
from sayline_schemas.manifest import ModelFolder
from sayline_schemas.turns import WrittenTurn, read_turn

Source = Literal["model", "template"]

_RECALLED_AMONG = 10
_CACHED_MEANINGS = 4_096
_CACHED_FRAMES = 2_048
_CACHED_COVERAGE = 512
"""Few, since a meaning that training has not seen can be of any size."""


@dataclass(frozen=True)
class Utterance:
    """One way to say a turn: `text` to speak, and `raw` in the corpus's own token form."""

    text: str
    source: Source
    raw: str


@dataclass(frozen=True)
class Explanation:
    """The candidates for a part of a turn, or else what kept the networks from trying."""

    act: str
    unseen: str | None
    verdicts: list[Verdict]


class _Ways(NamedTuple):
    """The ways to say a part of a turn, best first, and the values that go into any of them."""

    frames: Sequence[Frame]
    values: Sequence[str]
    source: Source

    def pick(self, rank: int) -> Utterance:
        spoken, raw = self.frames[rank % len(self.frames)]
        return Utterance(spoken.format(*self.values), self.source, raw.format(*self.values))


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
        self._frames = lru_cache(_CACHED_FRAMES)(self._make_frames)
        self._untrained = lru_cache(_CACHED_COVERAGE)(self._find_untrained)

    @classmethod
    def load(cls, model: str | Path, *, templates: str | Path | None = None) -> "Generator":
        """Open a shipped model by name, or a model folder, with a file of your own templates."""
        return cls(open_model(model, [KIND]), Path(templates) if templates else None)

    def generate(self, act: WrittenTurn, *, seed: int = 0) -> Utterance:
        """Say a turn in one of its best wordings. Seed 0 gives the very best."""
        return self.say(read_turn(act), seed)

    def say(self, turn: Sequence[Act], seed: int) -> Utterance:
        """As `generate`, for a turn that has been read already."""
        parts = [self._ways(part) for part in self._parts(turn)]
        return _utterance(parts, seed % _variety(parts))

    def alternatives(self, act: WrittenTurn) -> list[Utterance]:
        """Everything that `generate` could answer, best first."""
        parts = [self._ways(part) for part in self._parts(read_turn(act))]
        return [_utterance(parts, rank) for rank in range(_variety(parts))]

    def explain(self, act: WrittenTurn) -> list[Explanation]:
        """How the wordings of a turn were chosen."""
        explanations = []
        for part in self._parts(read_turn(act)):
            meaning, values = self._model.domain.delexicalise(part)
            unseen = self._unseen(meaning, values)
            verdicts = [] if unseen else list(self._wordings(meaning).verdicts())
            explanations.append(Explanation(format_acts(part), unseen, verdicts))
        return explanations

    def warm_up(self) -> None:
        """Run the networks, so that no caller waits for their first run."""
        for act_type in list(self._model.domain.acts)[:1]:
            self._wordings(self._model.domain.delexicalise([Act(type=act_type)])[0])

    def _parts(self, turn: Sequence[Act]) -> list[tuple[Act, ...]]:
        """A turn is said as a whole if the model can, and else an act at a time."""
        acts = tuple(part for act in turn for part in self._questions(act))
        if len(acts) == 1:
            return [acts]
        meaning, values = self._model.domain.delexicalise(acts)
        if not self._unseen(meaning, values) and self._wordings(meaning):
            return [acts]
        return [(act,) for act in self._templates.merge(acts)]

    def _questions(self, act: Act) -> list[Act]:
        """A request for several slots asks for one at a time."""
        bare = len(act.items) > 1 and all(item.value is None for item in act.items)
        if bare and ASKED in self._model.domain.act(key(act.type)).kinds:
            return [act.model_copy(update={"items": (item,)}) for item in act.items]
        return [act]

    def _ways(self, acts: tuple[Act, ...]) -> _Ways:
        meaning, values = self._model.domain.delexicalise(acts)
        if not self._unseen(meaning, values):
            blanks, given = blank_out(values, self._model.vocabulary)
            if frames := self._frames(meaning, blanks):
                return _Ways(frames, given, "model")
        text = " ".join(map(self._templates.say, acts))
        return _Ways([Frame("{0}", "{1}")], [text, tokenised(text, values)], "template")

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
        best = islice(self._wordings(meaning), _RECALLED_AMONG)
        found = (spoken_text(words, {}, self._model.vocabulary, False) for words in best)
        return usual is None or key(usual) in map(key, found)

    def _find_wordings(self, meaning: Meaning) -> Wordings:
        return Wordings(meaning, self._model, self._check)

    def _make_frames(self, meaning: Meaning, blanks: Blanks) -> list[Frame]:
        needs = self._model.domain.acts[meaning.type].needs
        # A question mark makes a question of "you want thai food", but not of a comparison.
        compares = "choice" not in needs and any(fact.entity for fact in meaning.facts)
        asks = "question" in needs and not compares
        frames = distinct_frames(self._wordings(meaning), blanks, self._model.vocabulary, asks)
        return list(islice(frames, VARIETY))


def _variety(parts: Sequence[_Ways]) -> int:
    return max(len(part.frames) for part in parts)


def _utterance(parts: Sequence[_Ways], rank: int) -> Utterance:
    if len(parts) == 1:
        return parts[0].pick(rank)
    picked = [part.pick(rank) for part in parts]
    return Utterance(
        " ".join(each.text for each in picked),
        "model" if all(each.source == "model" for each in picked) else "template",
        " . ".join(each.raw for each in picked),
    )
