"""Continuous speech in, whole sentences out: pure functions of what is held and what arrives.

Every decision depends on places among the columns and words, and none on the borders of
messages. That is why the cuts make no difference to what is published.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from sayline.punctuation.consensus import Word, consensus
from sayline.punctuation.punctuated import Punctuated, Row, assemble, rows_of
from sayline.punctuation.punctuator import Punctuator
from sayline.punctuation.spelling import ends_sentence
from sayline.punctuation.streaming.limits import (
    DEFAULT_LOOKAHEAD,
    DEFAULT_MAX_WORDS,
    LAST_WORDS,
    MAX_LOOKAHEAD,
    MAX_SILENCE,
)
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column
from sayline_schemas.streams import Held


@dataclass(frozen=True, slots=True)
class Sentence(Punctuated):
    """An output of a stream. It starts in the chunk numbered `seq`, at its `column`."""

    seq: int
    column: int


@dataclass(frozen=True)
class SentenceFinder:
    """Publishes a sentence once `lookahead` words follow its end, or at `max_words` words."""

    punctuator: Punctuator
    lookahead: int = DEFAULT_LOOKAHEAD
    max_words: int = DEFAULT_MAX_WORDS

    def __post_init__(self) -> None:
        if not 0 <= self.lookahead <= MAX_LOOKAHEAD:
            raise InputError(f"a lookahead of {self.lookahead} words; give 0 to {MAX_LOOKAHEAD}")
        if self.max_words < 1:
            raise InputError(f"a maximum length of {self.max_words} words; give 1 or more")

    def advance(
        self, held: Held, seq: int, columns: Sequence[Column]
    ) -> tuple[list[Sentence], Held]:
        """Take a chunk. Give the sentences that it confirms, and what is held after it."""
        *ended, speech = _split_at_silences(_extended(held, seq, columns))
        confirmed, rest = self._confirmed(speech, seen=0 if ended else len(held.columns))
        return [*(sentence for each in ended for sentence in self.finish(each)), *confirmed], rest

    def finish(self, held: Held) -> list[Sentence]:
        """The speech has ended: give all that is held."""
        words = consensus(held.columns).words
        rows = self._rows(held, words, range(len(words)), closes=True)
        sentences, rest = self._cut(held, words, rows[:-1])
        if rest.columns:
            published = len(words) - len(consensus(rest.columns).words)
            sentences.append(_sentence(rest, rows[published:], closes=True))
        return sentences

    def preview(self, held: Held, seq: int, columns: Sequence[Column]) -> Sentence:
        """How the held words and a hypothesis of the next chunk read so far."""
        speech = _extended(held, seq, columns)
        if not speech.columns:
            return Sentence("", (), seq, 0)
        words = consensus(speech.columns).words
        return _sentence(speech, self._rows(speech, words, range(len(words))))

    def _settled(self, words: int) -> int:
        """How many gaps are final. Even with no lookahead, the next word fixes a gap's place."""
        return max(0, words - max(1, self.lookahead))

    def _confirmed(self, held: Held, seen: int) -> tuple[list[Sentence], Held]:
        """The first `seen` columns held no sentence. Their gaps are scored again only to leave."""
        words = consensus(held.columns).words
        searched = self._settled(bisect_left(words, seen, key=attrgetter("column")))
        settled = self._settled(len(words))
        rows = self._rows(held, words, range(searched, settled))
        if settled < self.max_words and not any(map(_is_last, words[searched:], rows)):
            return [], held
        return self._cut(held, words, self._rows(held, words, range(searched)) + rows)

    def _cut(
        self, held: Held, words: Sequence[Word], rows: Sequence[Row]
    ) -> tuple[list[Sentence], Held]:
        """Publish each sentence that ends within the rows, and give the rest back."""
        sentences: list[Sentence] = []
        first_word, first_column, mid_sentence = 0, 0, held.mid_sentence
        for next_word, (word, row) in enumerate(zip(words, rows, strict=False), 1):
            is_last = _is_last(word, row)
            if is_last or next_word - first_word == self.max_words:
                next_column = words[next_word].column
                part = _part(held, slice(first_column, next_column), mid_sentence=mid_sentence)
                sentences.append(_sentence(part, rows[first_word:next_word]))
                first_word, first_column, mid_sentence = next_word, next_column, not is_last
        said = (*held.last_words, *(word.text for word in words[:first_word]))
        last_words = said[-max(LAST_WORDS, self.punctuator.model.context) :]
        return sentences, _part(held, slice(first_column, None), last_words, mid_sentence)

    def _rows(
        self, held: Held, words: Sequence[Word], gaps: range, closes: bool = False
    ) -> list[Row]:
        if not gaps:
            return []
        model, before = self.punctuator.model, len(held.last_words)
        scores = model.score_stream(
            [*held.last_words, *(word.text for word in words)],
            range(before + gaps.start, before + gaps.stop),
            self.lookahead,
            opens=before < model.context,
            closes=closes,
        )
        return rows_of(scores, model.marks, self.punctuator.min_probability)


def _is_last(word: Word, row: Row) -> bool:
    return word.ends_sentence if word.marked else ends_sentence(row.mark)


def _sentence(part: Held, rows: Sequence[Row], closes: bool = False) -> Sentence:
    result = assemble(consensus(part.columns), rows, opens=not part.mid_sentence, closes=closes)
    return Sentence(result.text, result.columns, *part.origins[0])


def _extended(held: Held, seq: int, columns: Sequence[Column]) -> Held:
    origins = (*held.origins, *((seq, place) for place in range(len(columns))))
    return held.model_copy(update={"columns": (*held.columns, *columns), "origins": origins})


def _split_at_silences(held: Held) -> Iterator[Held]:
    """A long run of columns with no word ends the speech, or they could pile up for ever."""
    if len(held.columns) < MAX_SILENCE:
        yield held
        return
    places = [-1, *(word.column for word in consensus(held.columns).words), len(held.columns)]
    ends = [
        end
        for before, after in pairwise(places)
        for end in range(before + 1 + MAX_SILENCE, after + 1, MAX_SILENCE)
    ]
    first, *others = map(slice, [0, *ends], [*ends, None])
    yield _part(held, first, held.last_words, held.mid_sentence)
    yield from (_part(held, span) for span in others)


def _part(
    held: Held, span: slice, last_words: tuple[str, ...] = (), mid_sentence: bool = False
) -> Held:
    return Held(
        columns=held.columns[span],
        origins=held.origins[span],
        last_words=last_words,
        mid_sentence=mid_sentence,
    )
