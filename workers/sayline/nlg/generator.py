"""Saying a turn: in the owner's words, the networks', in parts, or in a plain sentence."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from sayline.files import read_bytes
from sayline.models import open_model
from sayline.nlg import compose, english
from sayline.nlg.compose import Origin, Part
from sayline.nlg.corpus import Row, read_rows, read_templates
from sayline.nlg.domain import Domain, Templates
from sayline.nlg.examples import Examples
from sayline.nlg.meaning import Meaning, key
from sayline.nlg.model import EXAMPLES, FORWARD, KIND, Model, Verdict, read_domain
from sayline.nlg.plain import Plain
from sayline.nlg.realise import Detokenised, Sentence, detokenise, fill, join, tokenised
from sayline.nlg.speech import Span, speech, ssml
from sayline_schemas.acts import Act, Item, format_acts
from sayline_schemas.errors import InputError, describe
from sayline_schemas.turns import WrittenTurn, read_turn

Source = Literal["model", "template"]

PLAIN = "plain"
"""The name of the model that has no examples at all."""

_UNTRAINED = Domain(subject="name")
_CACHED_MEANINGS = 4_096


@dataclass(frozen=True)
class Utterance:
    """One way to say a turn. `text` is to show, and `raw` is in the corpus's own token form.

    `spans` has each value's place in `text`, and `origins` says who worded each part of it.
    """

    text: str
    source: Source
    raw: str
    spans: tuple[Span, ...] = ()
    origins: tuple[Origin, ...] = ()
    in_english: bool = field(default=True, repr=False)

    @property
    def speech(self) -> str:
        """The text for a synthesiser, with codes spelled out and dates as people say them."""
        return speech(self.text, self.spans, self.in_english)

    @property
    def ssml(self) -> str:
        """The same in SSML."""
        return ssml(self.text, self.spans, self.in_english)


@dataclass(frozen=True)
class Explanation:
    """Who worded a part of a turn, with the networks' candidates or what kept them from trying."""

    act: str
    origin: Origin
    unseen: str | None
    verdicts: list[Verdict]


class Generator:
    """Says dialogue acts. The result depends on the model, the act and the seed alone."""

    def __init__(
        self,
        model_id: str,
        domain: Domain = _UNTRAINED,
        *,
        model: Model | None = None,
        rows: Sequence[Row] = (),
        templates: Path | None = None,
    ) -> None:
        self.id = model_id
        self.domain = model_id.rpartition("@")[0]
        self._domain = domain
        self._model = model
        own_rows, own_templates = _read_own(templates) if templates else ([], {})
        self._plain = Plain(domain, own_templates)
        self._own = Examples(own_rows, "owner", domain)
        self._examples = Examples(rows, "examples", domain)
        self._wordings = lru_cache(_CACHED_MEANINGS)(self._find_wordings)

    @classmethod
    def load(cls, model: str | Path, *, templates: str | Path | None = None) -> "Generator":
        """Open a shipped model by name, a model folder or a file of examples.

        `templates` is a file of your own wordings, which win over the model's.
        """
        own = Path(templates) if templates else None
        if model == PLAIN:
            return cls(_id(PLAIN, b""), templates=own)
        if is_examples(model):
            path = Path(model)
            name = path.name.partition(".")[0]
            return cls(_id(name, read_bytes(path)), rows=read_rows(path), templates=own)
        folder = open_model(model, [KIND])
        domain = read_domain(folder)
        return cls(
            folder.id,
            domain,
            model=Model(folder, domain) if FORWARD in folder.files else None,
            rows=read_rows(folder.path / EXAMPLES) if EXAMPLES in folder.files else (),
            templates=own,
        )

    def generate(self, act: WrittenTurn, *, seed: int = 0) -> Utterance:
        """Say a turn in one of its best wordings. Seed 0 gives the best, and seed 1 the next."""
        return self.say(read_turn(act), seed)

    def say(self, turn: Sequence[Act], seed: int) -> Utterance:
        """As `generate`, for a turn that has been read already."""
        parts = [_Filled(part) for part in self.parts(turn)]
        return _utterance(parts, seed % _variety(parts))

    def alternatives(self, act: WrittenTurn) -> list[Utterance]:
        """Everything that `generate` could answer, best first."""
        parts = [_Filled(part) for part in self.parts(read_turn(act))]
        return [_utterance(parts, rank) for rank in range(_variety(parts))]

    def explain(self, act: WrittenTurn) -> list[Explanation]:
        """How the wordings of a turn were chosen."""
        explanations = []
        for part in self.parts(read_turn(act)):
            unseen, verdicts = None, []
            if self._model and part.origin in ("networks", "plain"):
                meaning, _ = self._domain.delexicalise(part.acts)
                unseen = self._model.unseen(meaning)
                verdicts = [] if unseen else list(self._model.verdicts(meaning))
            explanations.append(Explanation(format_acts(part.acts), part.origin, unseen, verdicts))
        return explanations

    def warm_up(self) -> None:
        """Run the networks, so that no caller waits for their first run."""
        if self._model:
            for name, known in list(self._domain.acts.items())[:1]:
                meaning = Meaning(tuple(name.split("|")), (), "?" if known.asks else ".")
                self._model.wordings(meaning)

    def parts(self, turn: Sequence[Act]) -> list[Part]:
        """The four ways. A part of the owner's that says a whole act wins over the networks."""
        turn = self._domain.resolve(turn, self._is_yes_no)
        acts = compose.merge(turn)
        if whole := self._own.exactly(acts):
            return [whole]
        things = [thing for act in acts for thing in compose.things(act, self._domain)]
        parts, rest = self._own.cover(things)
        is_untouched = not parts and not any(map(self._plain.is_owned, acts))
        if is_untouched and (whole := self._examples.exactly(acts) or self._by_networks(turn)):
            return [whole]
        owned = [act for act in rest if self._plain.is_owned(act)]
        more, rest = self._examples.cover([act for act in rest if act not in owned])
        parts += more
        for unit in compose.units([*rest, *owned]):
            together = self._by_networks(unit) if len(unit) > 1 else None
            is_remainder = unit[-1] not in things
            parts += [together] if together else self._in_parts(unit[-1], goes_on=is_remainder)
        return compose.arrange(parts, things, self._domain)

    def _in_parts(self, act: Act, goes_on: bool) -> list[Part]:
        """Halve an act until the networks can say its pieces, and say the rest plainly.

        If it `goes_on` about a thing that an earlier part brought up, it must not bring up another.
        """
        whole = self._by_networks([act])
        if not whole and (request := compose.as_request(act)):
            whole = self._by_networks([request])
        if whole := compose.referring_back(whole) if whole and goes_on else whole:
            return [compose.tersest(whole)]
        if len(pieces := self._pieces(act)) == 1:
            return [self._plainly(act)]
        first, second = pieces
        parts = [*self._in_parts(first, goes_on), *self._in_parts(second, goes_on=True)]
        joined = []
        for is_plain, run in groupby(parts, lambda part: part.origin in ("plain", "owner")):
            if is_plain:
                items = [item for part in run for item in part.acts[0].items]
                joined.append(self._plainly(compose.with_items(act, items)))
            else:
                joined += run
        return [self._plainly(act)] if compose.confirms_twice(joined) else joined

    def _pieces(self, act: Act) -> list[Act]:
        """What the networks know of an act and what they do not, or else its halves."""
        if not self._model or not compose.is_separable(act, self._domain):
            return [act]
        known = [item for item in act.items if self._is_known(act, item)]
        others = [item for item in act.items if item not in known]
        if known and others:
            return [compose.with_items(act, known), compose.with_items(act, others)]
        return compose.halves(act, self._domain) if len(known) > 1 else [act]

    def _by_networks(self, acts: Sequence[Act]) -> Part | None:
        if not self._model or any(map(self._plain.is_owned, acts)):
            return None
        meaning, copied = self._domain.delexicalise(acts)
        counts = copied.get(f"<{self._domain.counter}>", ())
        if any(english.is_one(item.value or "") for item in counts):
            return None  # the whole sentence would be in the plural
        if self._model.unseen(meaning) or not (frames := self._wordings(meaning)):
            return None
        spoken, raw = zip(*(each.drafts(copied) for each in frames), strict=True)
        return Part(tuple(acts), spoken, "networks", raw=raw)

    def _plainly(self, act: Act) -> Part:
        origin: Origin = "owner" if self._plain.is_wholly_owned(act) else "plain"
        return Part((act,), [self._plain.say(act)], origin)

    def _find_wordings(self, meaning: Meaning) -> list[Detokenised]:
        assert self._model
        vocabulary = self._model.vocabulary
        return [
            detokenise(words, meaning.mark, vocabulary) for words in self._model.wordings(meaning)
        ]

    def _is_known(self, act: Act, item: Item) -> bool:
        """Whether the networks were trained on an item in this type of act, and may word it."""
        assert self._model
        alone = compose.with_items(act, [item])
        meaning, _ = self._domain.delexicalise([alone])
        known = self._domain.acts.get(meaning.type)
        is_trained = known and key(item.slot) in known.most and item.op == "="
        has_features = all(f in self._model.vocabulary.feature_ids for f in meaning.features)
        return bool(is_trained and has_features) and not self._plain.is_owned(alone)

    def _is_yes_no(self, slot: str) -> bool:
        in_rows = key(slot) in self._own.yes_no_slots or key(slot) in self._examples.yes_no_slots
        return in_rows or self._domain.is_yes_no(slot) or self._plain.is_yes_no(slot)


class _Filled:
    """A part's texts. Two wordings can come out alike once their values are in, and one is kept."""

    def __init__(self, part: Part) -> None:
        self.part = part
        distinct: dict[str, tuple[int, Sentence]] = {}
        for number, draft in enumerate(part.drafts):
            sentence = fill(draft, part.in_english)
            distinct.setdefault(sentence.text, (number, sentence))
        self.texts = list(distinct.values())

    def pick(self, rank: int) -> tuple[Sentence, str]:
        """A text, and its raw form."""
        number, sentence = self.texts[rank % len(self.texts)]
        raw = self.part.raw[number] if self.part.raw else tokenised(self.part.drafts[number])
        return sentence, fill(raw, self.part.in_english).text


def _variety(parts: Sequence[_Filled]) -> int:
    return max(len(part.texts) for part in parts)


def _utterance(parts: Sequence[_Filled], rank: int) -> Utterance:
    sentences, raws = zip(*(part.pick(rank) for part in parts), strict=True)
    text, spans = join(sentences)
    origins = tuple(each.part.origin for each in parts)
    source: Source = "template" if "plain" in origins or "owner" in origins else "model"
    in_english = all(each.part.in_english for each in parts)
    return Utterance(text, source, " . ".join(raws), spans, origins, in_english)


def is_examples(model: str | Path) -> bool:
    """Whether a model is a file of examples. A bare word names a shipped model or a folder."""
    path = Path(model)
    return path.is_file() and (bool(path.suffix) or path.name != str(model))


def _id(name: str, content: bytes) -> str:
    return f"{name}@{hashlib.sha256(content).hexdigest()[:6]}"


def _read_own(path: Path) -> tuple[list[Row], Templates]:
    """Read the owner's file, which has either rows or templates."""
    own = read_templates(path)
    if isinstance(own, list):
        return own, {}
    try:
        return [], TypeAdapter(Templates).validate_python(own)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
