"""Say a turn: one or more dialogue acts, such as `inform(name=Zuni;food=thai)|request(area)`.

`Generator.parts` words a turn in the first of four ways that can say it:

1. The owner's wording: a row of the `templates` file that has exactly these facts.
2. The model's wording: one of its example rows, or else a candidate from its neural networks.
   They see placeholders instead of values, as in "<name> serves <food> food". They propose and
   rank candidates, and a check rejects each one that adds a fact or leaves one out.
3. In parts: the turn is split into smaller acts that rows or the networks can say.
4. A plain sentence for whatever is left, built from the slot's name: "The food is thai."
   The `templates` file may also hold the owner's own template for a slot, which is used instead.

Each part has one or more drafts, best first. A draft is a wording with blanks for the values.
`Generator.say` picks one draft of each part by the seed, fills in the values, and joins the
sentences into an `Utterance`.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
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
from sayline.nlg.model import (
    CACHED_MEANINGS,
    EXAMPLES,
    FORWARD,
    KIND,
    Candidate,
    Model,
    read_domain,
)
from sayline.nlg.plain import Plain
from sayline.nlg.realise import Detokenised, Draft, Sentence, detokenise, fill, fill_raw, join
from sayline.nlg.speech import Span, speech, ssml
from sayline_schemas.acts import Act, Item, format_acts
from sayline_schemas.errors import InputError, describe
from sayline_schemas.turns import WrittenTurn, read_turn

Source = Literal["model", "template"]

PLAIN = "plain"
"""The name of the model that has no examples, and says only plain sentences."""

_UNTRAINED = Domain(subject="name")


@dataclass(frozen=True)
class Utterance:
    """One way to say a turn, with its values filled in.

    `text` is the sentence to show, and `raw` is the same in the corpus's token form. `spans` says
    where each value stands in `text`, and `origins` says who worded each part. `source` is
    "template" if any part is the owner's or plain, and "model" otherwise.
    """

    text: str
    source: Source
    raw: str
    spans: tuple[Span, ...] = ()
    origins: tuple[Origin, ...] = ()
    in_english: bool = field(default=True, repr=False)

    @cached_property
    def speech(self) -> str:
        """The text for a synthesiser, with codes spelled out and dates as people say them."""
        return speech(self.text, self.spans, self.in_english)

    @cached_property
    def ssml(self) -> str:
        """The text for a synthesiser, as SSML."""
        return ssml(self.text, self.spans, self.in_english)


@dataclass(frozen=True)
class Explanation:
    """How one part of a turn was worded.

    `verdicts` has the networks' candidates, each with its faults. If the networks did not try,
    `unseen` names what the act has that training never saw.
    """

    act: str
    origin: Origin
    unseen: str | None
    verdicts: list[Candidate]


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
        self.domain = model_id.rpartition("@")[0]  # its name, by which a request asks for it
        self._domain = domain
        self._model = model
        own_rows, own_templates = _read_own(templates) if templates else ([], {})
        self._plain = Plain(domain, own_templates)
        self._own_rows = Examples(own_rows, "owner", domain)
        self._model_rows = Examples(rows, "examples", domain)
        self._cached_wordings = lru_cache(CACHED_MEANINGS)(self._run_networks)

    @classmethod
    def load(cls, model: str | Path, *, templates: str | Path | None = None) -> "Generator":
        """Open a shipped model by name, a model folder or a file of examples.

        `templates` is a file of your own wordings, which win over the model's.
        """
        own = Path(templates) if templates else None
        if model == PLAIN:
            return cls(_model_id(PLAIN, b""), templates=own)
        if is_examples(model):
            path = Path(model)
            name = path.name.partition(".")[0]
            return cls(_model_id(name, read_bytes(path)), rows=read_rows(path), templates=own)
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

    def alternatives(self, act: WrittenTurn) -> list[Utterance]:
        """Return every utterance that `generate` could give for a turn, best first."""
        choices = self.choices(read_turn(act))
        return [choices.pick(rank) for rank in range(choices.count)]

    def say(self, turn: Sequence[Act], seed: int) -> Utterance:
        """Do as `generate` does, for a turn that is already parsed."""
        return self.choices(turn).pick(seed)

    def choices(self, turn: Sequence[Act]) -> "Choices":
        """Word a turn, and leave it to a seed to pick among the utterances."""
        return Choices([_FilledPart(part) for part in self.parts(turn)])

    def parts(self, turn: Sequence[Act]) -> list[Part]:
        """Word a turn, and return its parts in the order in which they are said."""
        # Decide where "yes", "no" and "none" are meant as such, and are not values to copy.
        turn = self._domain.resolve(turn, self._is_yes_no)
        merged = compose.merge(turn)  # select(a=x)|select(a=y) becomes select(a=x;a=y)

        # 1. The owner's wording for the whole turn.
        if whole := self._own_rows.exactly(merged):
            return [whole]

        # 2. The model's wording for the whole turn, unless the owner has worded some of it.
        acts = [each for act in merged for each in compose.split_by_name(act, self._domain)]
        parts, rest = self._own_rows.cover(acts)
        owner_has_a_part = bool(parts) or any(map(self._plain.has_own_template, merged))
        if not owner_has_a_part:
            # Rows are matched by their facts. The networks get the acts as written, as in training.
            whole = self._model_rows.exactly(merged) or self._by_networks(turn)
            if whole:
                return [whole]

        # 3. In parts. The owner's rows have said what they can. The model's rows come next, but
        # they leave alone the acts for which the owner has a template.
        templated = [act for act in rest if self._plain.has_own_template(act)]
        row_parts, rest = self._model_rows.cover([act for act in rest if act not in templated])
        parts += row_parts
        for group in compose.pair_requests_with_options([*rest, *templated]):
            if len(group) > 1 and (together := self._by_networks(group)):
                parts.append(together)
            else:
                # A group is one act, or a request and its options. The options imply the request.
                act = group[-1]
                is_remainder = act not in acts  # a row has said some of its items
                parts += self._in_parts(act, continues=is_remainder)

        # A failure is said first, and a question last.
        return compose.arrange(parts, acts, self._domain)

    def _in_parts(self, act: Act, continues: bool) -> list[Part]:
        """Split an act until the networks can say its pieces, and say the rest plainly.

        `continues` means that another part has said some of the act already. The wording must
        then refer back ("It is cheap"), and not bring up a new thing ("There is a cheap one").
        """
        whole = self._by_networks([act])
        if not whole and (request := compose.as_request(act)):  # inform(food) only asks
            whole = self._by_networks([request])
        if whole and continues:
            whole = compose.keep_referring_back(whole)
        if whole:
            return [compose.keep_fewest_sentences(whole)]

        pieces = self._split(act)
        if len(pieces) == 1:
            return [self._plainly(act)]  # 4. A plain sentence.
        first, second = pieces
        parts = [*self._in_parts(first, continues), *self._in_parts(second, continues=True)]
        parts = self._join_plain_parts(act, parts)
        return [self._plainly(act)] if compose.confirms_twice(parts) else parts

    def _split(self, act: Act) -> list[Act]:
        """Split an act into the items that the networks know and the others, or else in half.

        An act stays whole if its facts depend on each other: "No buses to York on Sunday" does
        not mean "No buses to York. No buses on Sunday."
        """
        if not self._model or not compose.is_separable(act, self._domain):
            return [act]
        known = [item for item in act.items if self._networks_know(act, item)]
        others = [item for item in act.items if item not in known]
        if known and others:
            return [compose.with_items(act, known), compose.with_items(act, others)]
        return compose.halves(act, self._domain) if len(known) > 1 else [act]

    def _join_plain_parts(self, act: Act, parts: Sequence[Part]) -> list[Part]:
        """Make one plain part of each run of pieces that the networks could not say."""
        joined: list[Part] = []
        for is_by_networks, run in groupby(parts, lambda part: part.origin == "networks"):
            if is_by_networks:
                joined += run
            else:
                items = [item for part in run for item in part.acts[0].items]
                joined.append(self._plainly(compose.with_items(act, items)))
        return joined

    def _by_networks(self, acts: Sequence[Act]) -> Part | None:
        """Return the networks' wordings of some acts, or None if they have none to trust."""
        if not self._model or any(map(self._plain.has_own_template, acts)):
            return None
        meaning, by_placeholder = self._domain.delexicalise(acts)
        counts = by_placeholder.get(f"<{self._domain.counter}>", ())
        if counts and any(english.is_one(item.value or "") for item in counts):
            return None  # the networks would say "there are 1 hotels"
        if not self._model.knows(meaning) or not (wordings := self._cached_wordings(meaning)):
            return None  # training saw no such act, or no candidate passes the check
        return Part(
            tuple(acts), [wording.draft(by_placeholder) for wording in wordings], "networks"
        )

    def _run_networks(self, meaning: Meaning) -> list[Detokenised]:
        """Return the best candidates that pass the check. They suit any values, so are cached."""
        assert self._model
        vocabulary, wordings = self._model.vocabulary, self._model.wordings(meaning)
        return [detokenise(words, meaning.mark, vocabulary) for words in wordings]

    def _plainly(self, act: Act) -> Part:
        """Say an act by templates: the owner's, the domain's, or ones made of the slots' names."""
        origin: Origin = "owner" if self._plain.uses_only_own_templates(act) else "plain"
        return Part((act,), [self._plain.say(act)], origin)

    def _networks_know(self, act: Act, item: Item) -> bool:
        """Whether training saw an item in this type of act, and the owner has not worded it."""
        assert self._model
        alone = compose.with_items(act, [item])
        meaning, _ = self._domain.delexicalise([alone])
        act_type = self._domain.acts.get(meaning.type)
        # `most` has each slot that training saw in this type of act, with its highest count.
        is_trained = act_type and key(item.slot) in act_type.most and item.op == "="
        has_features = all(f in self._model.vocabulary.feature_ids for f in meaning.features)
        return bool(is_trained and has_features) and not self._plain.has_own_template(alone)

    def _is_yes_no(self, slot: str) -> bool:
        in_rows = any(key(slot) in rows.yes_no_slots for rows in (self._own_rows, self._model_rows))
        return in_rows or self._domain.is_yes_no(slot) or self._plain.is_yes_no(slot)

    def explain(self, act: WrittenTurn) -> list[Explanation]:
        """Return how each part of a turn was worded."""
        explanations = []
        for part in self.parts(read_turn(act)):
            unseen, checked = None, []
            if self._model and part.origin in ("networks", "plain"):
                meaning, _ = self._domain.delexicalise(part.acts)
                unseen = self._model.unseen(meaning)
                checked = [] if unseen else list(self._model.checked_candidates(meaning))
            explanations.append(Explanation(format_acts(part.acts), part.origin, unseen, checked))
        return explanations

    def warm_up(self) -> None:
        """Run the networks once, so that no caller waits for their slow first run."""
        if self._model and self._domain.acts:
            first_type = next(iter(self._domain.acts))
            self._model.wordings(self._domain.meaning(set(first_type.split("|")), ()))


class _FilledPart:
    """A part's drafts with the values filled in. Of drafts that give one text, the first stays."""

    def __init__(self, part: Part) -> None:
        self.part = part
        distinct: dict[str, tuple[Draft, Sentence]] = {}
        for draft in part.drafts:
            sentence = fill(draft, part.in_english)
            distinct.setdefault(sentence.text, (draft, sentence))
        self.ranked = list(distinct.values())


class Choices:
    """A turn's utterances, best first. Each is put together when it is first picked."""

    def __init__(self, parts: Sequence[_FilledPart]) -> None:
        self.count = max([len(part.ranked) for part in parts])
        self._parts = parts
        self._picked: dict[int, Utterance] = {}

    def pick(self, seed: int) -> Utterance:
        if (rank := seed % self.count) not in self._picked:
            self._picked[rank] = _utterance(self._parts, rank)
        return self._picked[rank]


def _utterance(parts: Sequence[_FilledPart], rank: int) -> Utterance:
    """Join each part's sentence at this rank into one utterance. Past its last, start again."""
    sentences, raws, origins, in_english = [], [], [], True
    for each in parts:
        draft, sentence = each.ranked[rank % len(each.ranked)]
        sentences.append(sentence)
        raws.append(fill_raw(draft, each.part.in_english))
        origins.append(each.part.origin)
        in_english &= each.part.in_english
    text, spans = join(sentences)
    source: Source = "template" if "plain" in origins or "owner" in origins else "model"
    return Utterance(text, source, " . ".join(raws), spans, tuple(origins), in_english)


def is_examples(model: str | Path) -> bool:
    """Whether a model is a file of examples. A bare word names a shipped model or a folder."""
    path = Path(model)
    return path.is_file() and (bool(path.suffix) or path.name != str(model))


def _model_id(name: str, content: bytes) -> str:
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
