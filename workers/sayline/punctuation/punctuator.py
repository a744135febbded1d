"""Punctuating a confusion network, after Cattoni, Bertoldi and Federico (2007).

A confusion network is a row of columns. Each column lists the words that the recogniser may have
heard there, with their probabilities. One of them may be the empty word, which means "nothing".
A plain text is a network with one certain word in each column.

1. Take the consensus: the likeliest word of each column.
2. Score the gap after each of those words. A model reads the words, the pauses and the changes of
   speaker. It gives the posterior of each mark and of no mark, and each word's letter case.
3. Merge. Each gap in which a mark is likely enough becomes a new column of the network. The
   input's columns do not change, so a translator can choose among both words and marks.
4. Write the consensus as readable text, with the likeliest marks and with capitals.

    network     [ready .7, reading .3] [yes 1]
    consensus   ready yes
    merged      [ready .7, reading .3] ["?" .8, empty .2] [yes 1] ["." .9, empty .1]
    text        Ready? Yes.

`Punctuator.in_parts` runs the steps. Text that already has its sentence marks is left as it is,
except for long runs of words that have none.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Self

from sayline.formats.requests import end_of, same_language, speaker_of, start_of
from sayline.formats.text import columns_of
from sayline.models import open_model
from sayline.punctuation import hidden_events, tagger
from sayline.punctuation.arpa import read_arpa
from sayline.punctuation.consensus import (
    Consensus,
    changes_speaker,
    consensus,
    tokens_of,
    unpunctuated,
    unpunctuated_runs,
)
from sayline.punctuation.english import NUMBER_CONTEXT, is_inside_number, may_be_in_number
from sayline.punctuation.hidden_events import HiddenEventModel
from sayline.punctuation.model import GapModel, Scores, Token
from sayline.punctuation.spelling import FULL_STOP, MARKS, ends_sentence
from sayline.punctuation.text import AS_GIVEN, Prediction, Spellings, readable
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder
from sayline_schemas.networks import EMPTY, Column

KINDS: dict[str, Callable[[ModelFolder], GapModel]] = {
    tagger.KIND: tagger.Tagger.from_folder,
    hidden_events.KIND: lambda folder: HiddenEventModel.from_files(folder.files),
}
SPELLINGS = "spellings.txt"
"""The file in a model folder that lists names with a special spelling, such as `iPhone`."""


@dataclass(frozen=True, slots=True)
class Punctuated:
    """The input's columns with punctuation columns between them, and the readable text."""

    text: str
    columns: tuple[Column, ...]

    @property
    def speaker(self) -> str | None:
        """The speaker, if the input names exactly one."""
        return speaker_of(self.columns)

    @property
    def start(self) -> float | None:
        return start_of(self.columns)

    @property
    def end(self) -> float | None:
        return end_of(self.columns)


class Part(NamedTuple):
    """A part of a punctuated speech, and the segment and the column in it where it begins."""

    segment: int
    first_column: int
    result: Punctuated


@dataclass(frozen=True)
class Punctuator:
    """Punctuates texts and confusion networks, by the four steps of this module."""

    model: GapModel
    id: str
    min_probability: float = 0.01  # a less likely mark gets no arc
    repunctuate: bool = False  # remove the input's own marks first
    language: str | None = None  # the model's
    model_spellings: Spellings = field(default_factory=Spellings)
    user_spellings: Spellings = field(default_factory=Spellings)
    leaves_alone: bool = False  # add nothing, since the speech is in another language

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

        With `hypotheses`, an n-gram model counts the marks in only that many best paths. With
        `repunctuate`, the model's marks replace the input's. `spellings` are words and phrases to
        write exactly as they are listed.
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
                raise InputError(
                    f"{model}: only an n-gram model takes hypotheses; try english-ngram"
                )
            gap_model = gap_model.with_hypotheses(hypotheses)
        listed = Spellings(spellings)
        return cls(gap_model, model_id, min_probability, repunctuate, language, names, listed)

    def for_language(self, language: str | None) -> Self:
        """Return this punctuator, or one that adds nothing if the model is for another language."""
        if language and self.language and not same_language(language, self.language):
            return replace(self, leaves_alone=True, repunctuate=False)
        return self

    def punctuate(self, speech: str | Sequence[Column]) -> Punctuated:
        """Punctuate one text or network, as a whole."""
        return self.punctuate_all([speech])[0]

    def punctuate_all(self, batch: Sequence[str | Sequence[Column]]) -> list[Punctuated]:
        """Punctuate several at once. It is faster than one by one, and gives the same results."""
        results = []
        for given, parts in zip(batch, self.in_parts([[each] for each in batch]), strict=True):
            text = " ".join(part.result.text for part in parts)
            columns = tuple(chain.from_iterable(part.result.columns for part in parts))
            results.append(Punctuated(with_own_spaces(text, given), columns))
        return results

    def in_parts(self, batch: Sequence[Sequence[str | Sequence[Column]]]) -> list[list[Part]]:
        """Punctuate a batch of speeches, each given as a list of segments.

        A speech is scored as a whole, because a segment's end is not a sentence's end. Its result
        is then cut into parts, at each new segment and each change of speaker.
        """
        networks = [list(map(as_network, segments)) for segments in batch]
        wholes = [list(chain(*segments)) for segments in networks]
        if self.repunctuate:
            wholes = [without_marks for without_marks, _ in map(unpunctuated, wholes)]
        consensuses = [self.consensus(columns) for columns in wholes]  # step 1
        predicted = self._predict(consensuses)  # step 2
        return [
            list(self._assemble_parts(speech, predictions, segments))  # steps 3 and 4
            for speech, predictions, segments in zip(consensuses, predicted, networks, strict=True)
        ]

    def consensus(self, columns: Sequence[Column], speaker: str | None = None) -> Consensus:
        """Step 1: find the words. They are `speaker`'s until a column names another."""
        return consensus(columns, speaker, self.model.as_written)

    def _predict(self, speeches: Sequence[Consensus]) -> list[list[Prediction]]:
        """Step 2: return a prediction for each word of each speech.

        Where the text has its own marks already, a word gets `AS_GIVEN`. Speeches with the same
        tokens are scored once, because many callers say just "yes" or "thank you".
        """
        tokenised = [tuple(tokens_of(speech.words)) for speech in speeches]
        unmarked = [[] if self.leaves_alone else unpunctuated_runs(each) for each in speeches]
        needed = (tokens for tokens, runs in zip(tokenised, unmarked, strict=True) if runs)
        distinct = list(dict.fromkeys(needed))
        predicted = {
            tokens: self.predictions_of(scores, tokens)
            for tokens, scores in zip(distinct, self.model.score(distinct), strict=True)
        }
        by_speech = [[AS_GIVEN] * len(tokens) for tokens in tokenised]
        for predictions, tokens, runs in zip(by_speech, tokenised, unmarked, strict=True):
            for run in runs:
                predictions[run] = predicted[tokens][run]
        return by_speech

    def predictions_of(
        self, scores: Scores, tokens: Sequence[Token], first: int = 0
    ) -> list[Prediction]:
        """Turn scores, which begin at token `first`, into predictions with punctuation columns."""
        events, predictions = (EMPTY, *self.model.marks), []
        scored = zip(scores.marks.tolist(), scores.cases.tolist(), strict=True)
        for index, (probabilities, case) in enumerate(scored, first):
            posteriors = dict(zip(events, probabilities, strict=True))
            if may_be_in_number(tokens[index].text) and _joins_number(tokens, index):
                posteriors = {EMPTY: 1.0}  # no mark goes inside a number
            if posteriors[EMPTY] > 1 - self.min_probability:  # a short cut for most gaps
                predictions.append(Prediction(posteriors, None, EMPTY, case))
                continue
            column = _punctuation_column(posteriors, self.min_probability)
            mark = column.arcs[0][0] if column else EMPTY
            # The dot of `p.m.` serves as a full stop too. The sentence still ends here, as `mark`
            # says, but the column must not add a second dot.
            if tokens[index].text[-1] == FULL_STOP:
                column = _punctuation_column(posteriors, self.min_probability, without=FULL_STOP)
            predictions.append(Prediction(posteriors, column, mark, case))
        return predictions

    def _assemble_parts(
        self, speech: Consensus, predictions: Sequence[Prediction], segments: Sequence[Sized]
    ) -> Iterator[Part]:
        """Cut a speech at each segment and each change of speaker, and assemble each part."""
        words, recases = speech.words, not speech.has_lower_case()
        word_columns = [word.column for word in words]
        turns = {i for i in range(1, len(words)) if changes_speaker(words[i - 1], words[i])}
        turn_columns = sorted(map(speech.cut_before, turns))
        borders = accumulate(map(len, segments), initial=0)
        for segment, (segment_start, segment_end) in enumerate(pairwise(borders)):
            inside = slice(
                bisect_left(turn_columns, segment_start + 1), bisect_left(turn_columns, segment_end)
            )
            for start, end in pairwise([segment_start, *turn_columns[inside], segment_end]):
                # `start` and `end` count columns. `first` and `last` count words.
                first, last = bisect_left(word_columns, start), bisect_left(word_columns, end)
                opens = (
                    first == 0
                    or first in turns
                    or ends_sentence(words[first - 1].mark or predictions[first - 1].mark)
                )
                result = self.assemble(
                    speech.part(start, end, slice(first, last)),
                    predictions[first:last],
                    opens=opens,
                    closes=last == len(words),
                    recases=recases,
                )
                yield Part(segment, start - segment_start, result)

    def assemble(
        self,
        speech: Consensus,
        predictions: Sequence[Prediction],
        *,
        opens: bool,
        closes: bool,
        recases: bool,
    ) -> Punctuated:
        """Steps 3 and 4: merge the punctuation columns into the network, and write its text.

        `opens` says that a sentence begins here, so the first word gets a capital. `closes` says
        that the speech ends here, so the text gets a final mark. `recases` says that the input has
        no lower case, so its capitals are replaced.
        """
        text = readable(
            speech,
            predictions,
            names=self.model_spellings,
            listed=self.user_spellings,
            opens=opens,
            closes=closes,
            recases=recases,
        )
        return Punctuated(text, _merge(speech, predictions))


def _joins_number(tokens: Sequence[Token], index: int) -> bool:
    """Tell whether the gap after a token is inside a spoken number, such as `twenty five`."""
    after = tokens[index + 1 : index + 1 + NUMBER_CONTEXT]
    return is_inside_number(tokens[max(0, index + 1 - NUMBER_CONTEXT) : index + 1], after)


def _punctuation_column(
    posteriors: Mapping[str, float], min_probability: float, without: str = EMPTY
) -> Column | None:
    """Return a gap's punctuation column, likeliest arc first, or None if it would have no mark.

    The probability of each unlikely mark, and of the mark `without`, goes to the empty word.
    """
    empty, marks = 0.0, []
    for event, probability in posteriors.items():
        if probability < min_probability or event in (EMPTY, without):
            empty += probability
        else:
            marks.append((event, probability))
    if not marks:
        return None
    arcs = sorted([(EMPTY, empty), *marks], key=itemgetter(1), reverse=True)
    return Column(arcs=tuple(arcs), punctuation=True)


def _merge(speech: Consensus, predictions: Sequence[Prediction]) -> tuple[Column, ...]:
    """Step 3: insert each punctuation column after its word, unless the word has its own mark."""
    network, words = speech.columns, speech.words
    merged: list[Column] = []
    copied = 0
    for index, (word, prediction) in enumerate(zip(words, predictions, strict=True)):
        if prediction.column and not word.mark:
            end = speech.mark_column(index)
            merged += (*network[copied:end], prediction.column)
            copied = end
    return (*merged, *network[copied:])


def as_network(speech: str | Sequence[Column]) -> Sequence[Column]:
    """Return a network as it is, and a text as one column for each word."""
    return columns_of(speech) if isinstance(speech, str) else speech


def with_own_spaces(text: str, given: object) -> str:
    """Return the `given` text if `text` differs from it only in spaces, and otherwise `text`.

    This keeps special spaces, such as those that French puts before a mark.
    """
    return given.strip() if isinstance(given, str) and text.split() == given.split() else text


def _file_id(path: Path) -> str:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.name.partition('.')[0]}@{checksum[:6]}"
