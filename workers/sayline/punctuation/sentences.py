"""Where the sentences of a stream end, decided as each word arrives.

Every decision is made at a word, from the words up to it, or at a pause that the recogniser
reports. None is made at the border of a message, which is why the cuts change nothing.

A short window around each gap tells when a sentence seems to end. The model then reads the whole
sentence again, so that its commas have the lookahead that they have in a whole text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sayline.punctuation.consensus import (
    Consensus,
    Word,
    changes_speaker,
    has_sentence_mark,
    is_written_as_sentence,
    tokens_of,
)
from sayline.punctuation.english import NUMBER_CONTEXT, number_may_go_on
from sayline.punctuation.limits import MAX_OPENING, MAX_UNMARKED
from sayline.punctuation.model import LONG_PAUSES, Token
from sayline.punctuation.punctuator import Punctuator
from sayline.punctuation.spelling import FULL_STOP, ends_sentence
from sayline.punctuation.text import AS_GIVEN, Row
from sayline_schemas.networks import EMPTY

SURE_AT_A_PAUSE = 0.6
"""How likely the end of a sentence must be for it to leave without its whole lookahead."""


class Cut(NamedTuple):
    """The rows of the words that leave together. Unless `is_whole`, their sentence goes on."""

    rows: Sequence[Row]
    is_whole: bool = True


class Search:
    """Goes through the held words in order, and collects the `cuts` among them.

    `said` are the last words that left. `trust` is for how many more words the input is left to
    place its own marks.
    """

    def __init__(
        self,
        punctuator: Punctuator,
        lookahead: int,
        max_words: int,
        said: Sequence[Word],
        speech: Consensus,
        trust: int,
    ) -> None:
        self.cuts: list[Cut] = []
        self.trust = MAX_UNMARKED if punctuator.leaves_alone else trust
        self._punctuator, self._lookahead, self._max_words = punctuator, lookahead, max_words
        self._speech, self._words, self._said = speech, speech.words, len(said)
        self._tokens = tokens_of([*said, *speech.words])
        self._first = 0  # the first word that has not left
        self._endings: dict[int, bool] = {}  # by gap, as its window has it
        self._patience = self._opening()

    def hear_words(self, seen: int) -> None:
        """Take each word but the first `seen`, which were searched earlier."""
        for index in range(max(1, seen), len(self._words)):
            last = self._words[index - 1]
            if self._ends_own_sentence(index - 1):
                self._leave_as_given(index, trusted=True)
            elif self.trust:
                self._wait_for_own_mark(index)
            elif index > self._patience:
                self._ask_model(index)
            elif changes_speaker(last, self._words[index]):
                self._catch_up(index)
            elif index == self._patience:
                if any(word.mark for word in self._words[:index]):
                    self._leave_as_given(index, trusted=True, is_whole=False)
                else:
                    self._catch_up(index)

    def hear_pause(self, before: float, seconds: float) -> None:
        """The silence after the last word has grown. Let the sentence go if it is complete."""
        end = len(self._words)
        if end == self._first or seconds < LONG_PAUSES[0]:
            return
        if self._ends_own_sentence(end - 1):
            self._leave_as_given(end, trusted=True)
            return
        for level in LONG_PAUSES if not self.trust else ():
            if before < level <= seconds and self._first < end:
                heard = self._heard(end - 1, level)
                if end <= self._patience and self._is_sure(heard, end - 1, self._read(heard)[-1]):
                    self._catch_up(end - 1)
                if end > self._patience:
                    self._leave_early(heard, end)

    def hear_end(self) -> None:
        """The speech has ended: all that is held leaves."""
        end = len(self._words)
        if end == self._first:
            return
        is_written = end <= self._patience and is_written_as_sentence(self._speech)
        if self.trust or is_written or self._ends_own_sentence(end - 1):
            self._leave_as_given(end)
            return
        if end <= self._patience:
            self._catch_up(end - 1)
        self._leave(self._read(self._heard(end - 1), closes=True), is_whole=True)

    def guess(self) -> list[Row]:
        """Return the rows of all the words as they read so far."""
        gaps = range(len(self._words))
        if self.trust or any(has_sentence_mark(self._speech, index) for index in gaps):
            return [AS_GIVEN] * len(gaps)
        return self._read(self._heard(len(gaps) - 1)) if gaps else []

    def _opening(self) -> int:
        """Return for how many words the model holds back, in case the input brings its own marks.

        Until the first mark, the only hint is a speech that does not start in lower case.
        """
        if self._said or not self._words or self._punctuator.repunctuate:
            return 0
        if self._speech.entries[self._words[0].column].islower():
            return 0
        has_signs = any(word.mark for word in self._words[:MAX_OPENING])
        return self._max_words if has_signs else min(self._max_words, MAX_OPENING)

    def _ends_own_sentence(self, index: int) -> bool:
        """Where sentences begin with capitals, a dot before lower case is an abbreviation's."""
        if not has_sentence_mark(self._speech, index, self._first):
            return False
        words = [self._words[self._first], *self._words[index : index + 2]]
        first, last, *following = (self._speech.entries[word.column] for word in words)
        is_lower = bool(following) and following[0].islower()
        return not (self.trust and is_lower and first[0].isupper() and last.endswith(FULL_STOP))

    def _wait_for_own_mark(self, index: int) -> None:
        last = self._words[index - 1]
        self.trust = MAX_UNMARKED if last.mark or self._punctuator.leaves_alone else self.trust - 1
        if not self.trust:
            self._catch_up(index)
        elif index > self._first and changes_speaker(last, self._words[index]):
            self._leave_as_given(index)
        elif index - self._first >= self._max_words:
            self._leave_as_given(index, is_whole=False)

    def _catch_up(self, index: int) -> None:
        """The input has brought no marks after all, so the model goes over what is held."""
        self._patience = 0
        for each in range(self._first + 1, index + 1):
            self._ask_model(each)

    def _ask_model(self, index: int) -> None:
        """A word has arrived. It ends a gap's lookahead, and may show a pause or a new speaker."""
        if index <= self._first:
            return
        last = self._tokens[self._said + index - 1]
        if last.ends_turn:
            self._leave(self._read(self._heard(index))[:-1], is_whole=True)
            return
        gap = index - max(1, self._lookahead)  # even with no lookahead, a word fixes a gap's place
        is_full = gap + 1 - self._first >= self._max_words
        if is_full or (gap >= self._first and self._seems_last(gap)):
            rows = self._read(self._heard(index))[: gap + 1 - self._first]
            ends = [n for n, row in enumerate(rows, 1) if self._is_last(self._first + n - 1, row)]
            self._leave(rows[: max(ends, default=len(rows) if is_full else 0)], is_whole=False)
        if (last.pause or 0) >= LONG_PAUSES[0]:
            self._leave_early(self._heard(index), index)

    def _leave_early(self, heard: Sequence[Token], end: int) -> None:
        """Cut at the last gap before word `end` that surely ends a sentence, if there is one."""
        rows = self._read(heard)[: end - self._first]
        for gap, row in reversed([*enumerate(rows, self._first)]):
            if self._is_sure(heard, gap, row):
                self._leave(rows[: gap + 1 - self._first], is_whole=True)
                return

    def _leave(self, rows: Sequence[Row], is_whole: bool) -> None:
        """Cut after the rows, and after each sentence that ends among them."""
        pending: list[Row] = []
        last = self._first + len(rows) - 1
        for index, row in enumerate(rows, self._first):
            pending.append(row)
            ends = self._is_last(index, row) or (is_whole and index == last)
            if ends or len(pending) == self._max_words or index == last:
                self.cuts.append(Cut(pending, ends))
                pending = []
        self._first = last + 1

    def _leave_as_given(self, end: int, trusted: bool = False, is_whole: bool = True) -> None:
        self._leave([AS_GIVEN] * (end - self._first), is_whole)
        self._patience = 0
        self.trust = MAX_UNMARKED if trusted else self.trust

    def _is_last(self, index: int, row: Row) -> bool:
        return not self._words[index].mark and ends_sentence(row.mark)

    def _is_sure(self, heard: Sequence[Token], gap: int, row: Row) -> bool:
        """Tell whether a sentence may end at a gap that lacks some of its lookahead."""
        if not self._is_last(gap, row):
            return False
        ending = sum(probability for mark, probability in row.gap.items() if ends_sentence(mark))
        before = heard[: self._said + gap + 1][-NUMBER_CONTEXT:]
        return ending >= SURE_AT_A_PAUSE and not number_may_go_on(before)

    def _seems_last(self, gap: int) -> bool:
        if gap not in self._endings:  # the later ones will be wanted too, and a batch is faster
            model, ahead = self._punctuator.model, self._lookahead
            gaps = range(self._said + gap, len(self._tokens) - max(1, ahead))
            scores = model.score_stream(self._tokens, gaps, ahead, self._said < model.context)
            marks = (EMPTY, *model.marks)
            endings = (ends_sentence(marks[event]) for event in scores.marks.argmax(axis=1))
            self._endings.update(enumerate(endings, gap))
        return self._endings[gap]

    def _heard(self, index: int, pause: float | None = None) -> list[Token]:
        """Return the tokens as they were when a word had just come, or a pause had followed it."""
        last = Token(self._words[index].text, pause, pause_goes_on=pause is not None)
        return [*self._tokens[: self._said + index], last]

    def _read(self, heard: Sequence[Token], closes: bool = False) -> list[Row]:
        """Score the words that have not left, after the model's context of those that have."""
        model, first = self._punctuator.model, self._said + self._first
        before = min(first, model.context - 1)
        tokens = heard[first - before :]
        scores = model.score_stretch(tokens, before, first < model.context, closes)
        return self._punctuator.rows_of(scores, tokens, before)
