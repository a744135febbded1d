"""The method from end to end: consensus, gap posteriors, merge, readable text."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Self

from sayline.formats.nbest import end_of, speaker_of, start_of
from sayline.formats.text import columns_of, same_language
from sayline.models import open_model
from sayline.punctuation import hidden_events, tagger
from sayline.punctuation.arpa import read_arpa
from sayline.punctuation.consensus import (
    Consensus,
    changes_speaker,
    consensus,
    has_sentence_mark,
    is_written_as_sentence,
    tokens_of,
    unpunctuated,
)
from sayline.punctuation.english import NUMBER_CONTEXT, is_inside_number, may_be_in_number
from sayline.punctuation.hidden_events import HiddenEventModel
from sayline.punctuation.limits import MAX_UNMARKED
from sayline.punctuation.model import GapModel, Scores, Token
from sayline.punctuation.spelling import FULL_STOP, MARKS, ends_sentence
from sayline.punctuation.text import AS_GIVEN, Row, Spellings, readable
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder
from sayline_schemas.networks import EMPTY, Column

KINDS: dict[str, Callable[[ModelFolder], GapModel]] = {
    tagger.KIND: tagger.Tagger.from_folder,
    hidden_events.KIND: lambda folder: HiddenEventModel.from_files(folder.files),
}
SPELLINGS = "spellings.txt"
"""The file of a model folder that lists the names with a spelling of their own."""


@dataclass(frozen=True, slots=True)
class Punctuated:
    """The input's columns with punctuation columns between them, and their consensus as text."""

    text: str
    columns: tuple[Column, ...]

    @property
    def speaker(self) -> str | None:
        """Who said it, if the input names one speaker."""
        return speaker_of(self.columns)

    @property
    def start(self) -> float | None:
        return start_of(self.columns)

    @property
    def end(self) -> float | None:
        return end_of(self.columns)


@dataclass(frozen=True)
class Punctuator:
    """Punctuates text and confusion networks. Marks under `min_probability` are left out."""

    model: GapModel
    id: str
    min_probability: float = 0.01
    repunctuate: bool = False
    language: str | None = None
    names: Spellings = field(default_factory=Spellings)
    listed: Spellings = field(default_factory=Spellings)
    leaves_alone: bool = False  # the speech is in a language that the model does not know

    def __post_init__(self) -> None:
        if not 0 <= self.min_probability <= 1:
            raise InputError(f"a minimum probability of {self.min_probability}; give 0 to 1")

    @classmethod
    def load(
        cls,
        model: str | Path = "english",
        min_probability: float = 0.01,
        hypotheses: int | None = None,
        *,
        repunctuate: bool = False,
        spellings: Iterable[str] = (),
    ) -> Self:
        """Load a shipped model by its name, a model folder, or an ARPA file.

        With `hypotheses`, an n-gram model counts marks in that many best paths, not in all.
        `repunctuate` replaces the marks that the input has. `spellings` are words and phrases to
        write as they are listed.
        """
        if isinstance(spellings, str | Path):
            raise InputError("spellings: give a list of words, such as the lines of a file")
        path = Path(model)
        is_bare_name = model == path.stem  # a file called `english` must not hide the model
        gap_model: GapModel
        language, names = None, Spellings()
        if path.is_file() and not is_bare_name:
            gap_model, model_id = HiddenEventModel(read_arpa(path)), _file_id(path)
        else:
            folder = open_model(model, KINDS)
            gap_model, model_id = KINDS[folder.manifest.kind](folder), folder.id
            language = str(folder.manifest.settings.get("language") or "") or None
            names = Spellings(folder.files.get(SPELLINGS, b"").decode().split())
        if not gap_model.marks:
            raise InputError(
                f"{model}: the model knows no mark; train it with {' '.join(MARKS)} as tokens"
            )
        if hypotheses is not None:
            if not isinstance(gap_model, HiddenEventModel):
                raise InputError(f"{model}: it has no hypotheses; give a model like english-ngram")
            gap_model = gap_model.with_hypotheses(hypotheses)
        listed = Spellings(spellings)
        return cls(gap_model, model_id, min_probability, repunctuate, language, names, listed)

    def for_language(self, language: str | None) -> Self:
        """Return this punctuator or, if it is for another language, one that adds nothing."""
        if language and self.language and not same_language(language, self.language):
            return replace(self, leaves_alone=True, repunctuate=False)
        return self

    def punctuate(self, speech: str | Sequence[Column]) -> Punctuated:
        """Punctuate one text or network, as a whole."""
        return self.punctuate_all([speech])[0]

    def punctuate_all(self, batch: Sequence[str | Sequence[Column]]) -> list[Punctuated]:
        """Punctuate several at once: faster than one by one, with the very same results."""
        results = []
        for given, parts in zip(batch, self.in_parts([[each] for each in batch]), strict=True):
            text = " ".join(part.text for _, _, part in parts)
            columns = tuple(chain.from_iterable(part.columns for _, _, part in parts))
            results.append(Punctuated(with_own_spaces(text, given), columns))
        return results

    def in_parts(
        self, batch: Sequence[Sequence[str | Sequence[Column]]]
    ) -> list[list[tuple[int, int, Punctuated]]]:
        """Punctuate speeches that come in segments, each speech as a whole.

        Return a part for each segment, or for each of its speakers, after the index of the
        segment and that of the part's first column in it.
        """
        networks = [list(map(as_network, segments)) for segments in batch]
        joined = (list(chain(*segments)) for segments in networks)
        bare = (unpunctuated(each)[0] if self.repunctuate else each for each in joined)
        speeches = list(map(self.consensus, bare))
        return [
            list(self._parts(speech, rows, list(accumulate(map(len, segments), initial=0))))
            for speech, rows, segments in zip(speeches, self._rows(speeches), networks, strict=True)
        ]

    def consensus(self, columns: Sequence[Column], speaker: str | None = None) -> Consensus:
        """Step 1: find the words."""
        return consensus(columns, speaker, self.model.as_written)

    def _rows(self, speeches: Sequence[Consensus]) -> list[list[Row]]:
        """Steps 2 and 3: score the gaps, except where the text has its marks already."""
        bare = [() if self.leaves_alone else _unpunctuated_runs(each) for each in speeches]
        tokens = [tuple(tokens_of(each.words)) for each in speeches]
        # Many callers say "yes" and "thank you".
        distinct = list({its: None for its, runs in zip(tokens, bare, strict=True) if runs})
        scored = {
            its: self.rows_of(scores, its)
            for its, scores in zip(distinct, self.model.score(distinct), strict=True)
        }
        batch = [[AS_GIVEN] * len(its) for its in tokens]
        for rows, its, runs in zip(batch, tokens, bare, strict=True):
            for run in runs:
                rows[run] = scored[its][run]
        return batch

    def rows_of(self, scores: Scores, tokens: Sequence[Token], first: int = 0) -> list[Row]:
        """Make rows of the scores, which start at token `first`. A number gets no mark inside."""
        events, rows = (EMPTY, *self.model.marks), []
        scored = zip(scores.marks.tolist(), scores.cases.tolist(), strict=True)
        for index, (probabilities, case) in enumerate(scored, first):
            gap = dict(zip(events, probabilities, strict=True))
            if may_be_in_number(tokens[index].text) and _joins_number(tokens, index):
                gap = {EMPTY: 1.0}
            if gap[EMPTY] > 1 - self.min_probability:  # most gaps, so this is worth a short cut
                rows.append(Row(gap, None, EMPTY, case))
                continue
            column = _gap_column(gap, self.min_probability)
            mark = column.arcs[0][0] if column else EMPTY
            if tokens[index].text[-1] == FULL_STOP:  # the dot of `p.m.` serves as a full stop too
                column = _gap_column(gap, self.min_probability, without=FULL_STOP)
            rows.append(Row(gap, column, mark, case))
        return rows

    def _parts(
        self, speech: Consensus, rows: Sequence[Row], borders: Sequence[int]
    ) -> Iterator[tuple[int, int, Punctuated]]:
        words, recases = speech.words, not speech.has_lower_case()
        turns = {i for i in range(1, len(words)) if changes_speaker(words[i - 1], words[i])}
        cuts = sorted(map(speech.border, turns))
        for segment, (begins, ends) in enumerate(pairwise(borders)):
            inner = cuts[bisect_left(cuts, begins + 1) : bisect_left(cuts, ends)]
            for start, end in pairwise([begins, *inner, ends]):
                first, last = (
                    bisect_left(words, at, key=attrgetter("column")) for at in (start, end)
                )
                opens = not first or first in turns
                result = self.assemble(
                    speech.part(start, end, slice(first, last)),
                    rows[first:last],
                    opens=opens or ends_sentence(words[first - 1].mark or rows[first - 1].mark),
                    closes=last == len(words),
                    recases=recases,
                )
                yield segment, start - begins, result

    def assemble(
        self, speech: Consensus, rows: Sequence[Row], *, opens: bool, closes: bool, recases: bool
    ) -> Punctuated:
        """Steps 4 and 5: merge the gaps into the network, and write its text."""
        text = readable(
            speech,
            rows,
            names=self.names,
            listed=self.listed,
            opens=opens,
            closes=closes,
            recases=recases,
        )
        return Punctuated(text, _merged(speech, rows))


def as_network(speech: str | Sequence[Column]) -> Sequence[Column]:
    return columns_of(speech) if isinstance(speech, str) else speech


def with_own_spaces(text: str, given: object) -> str:
    """Return the given text if only its spaces would change. French has special ones."""
    return given.strip() if isinstance(given, str) and text.split() == given.split() else text


def _unpunctuated_runs(speech: Consensus) -> list[slice]:
    """Return the words to punctuate: all, unless the text has a sentence mark.

    If it has, they are the long runs with no mark at all, as when Whisper stops writing marks.
    """
    marked = [index for index, word in enumerate(speech.words) if word.mark]
    has_marks = any(has_sentence_mark(speech, index) for index in marked)
    if not speech.words or not (has_marks or is_written_as_sentence(speech)):
        return [slice(None)]
    runs = pairwise([-1, *marked, len(speech.words)])
    return [slice(start + 1, end + 1) for start, end in runs if end - start > MAX_UNMARKED]


def _joins_number(tokens: Sequence[Token], index: int) -> bool:
    after = tokens[index + 1 : index + 1 + NUMBER_CONTEXT]
    return is_inside_number(tokens[max(0, index + 1 - NUMBER_CONTEXT) : index + 1], after)


def _gap_column(
    gap: Mapping[str, float], min_probability: float, without: str = EMPTY
) -> Column | None:
    """The likeliest first, with the unlikely marks folded into the empty word. None if all are."""
    empty, marks = 0.0, []
    for event, probability in gap.items():
        if probability < min_probability or event in (EMPTY, without):
            empty += probability
        else:
            marks.append((event, probability))
    if not marks:
        return None
    arcs = sorted([(EMPTY, empty), *marks], key=itemgetter(1), reverse=True)
    return Column(arcs=tuple(arcs), punctuation=True)


def _merged(speech: Consensus, rows: Sequence[Row]) -> tuple[Column, ...]:
    """Insert each gap's column into the network. Nothing is altered."""
    network, words = speech.columns, speech.words
    merged: list[Column] = []
    copied = 0
    for index, (word, row) in enumerate(zip(words, rows, strict=True)):
        if row.column and not word.mark:
            end = speech.gap(index)
            merged += (*network[copied:end], row.column)
            copied = end
    return (*merged, *network[copied:])


def _file_id(path: Path) -> str:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.name.partition('.')[0]}@{checksum[:6]}"
