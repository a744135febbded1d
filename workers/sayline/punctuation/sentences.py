"""Where the sentences of a stream end, decided as each word arrives.

Every decision is made at a word, from the words up to it, or at a pause that the recogniser
reports. None is made at the border of a message, which is why the cuts change nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sayline.punctuation.consensus import (
    Consensus,
    Word,
    changes_speaker,
    has_sentence_mark,
    tokens_of,
)
from sayline.punctuation.limits import MAX_OPENING, MAX_UNMARKED
from sayline.punctuation.model import LONG_PAUSES, Token
from sayline.punctuation.punctuator import Punctuator
from sayline.punctuation.spelling import FULL_STOP, ends_sentence
from sayline.punctuation.text import AS_GIVEN, Row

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
        self._settled: dict[int, Row] = {}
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
                last = Token(self._words[-1].text, level, pause_goes_on=True)
                rows = self._unsettled(end, last)
                if end <= self._patience and self._is_sure(rows[-1]):
                    self._catch_up(end - 1)
                if end > self._patience:
                    self._leave_early(end, rows)

    def hear_end(self) -> None:
        """The speech has ended: all that is held leaves."""
        end = len(self._words)
        if end == self._first:
            return
        if self.trust or self._ends_own_sentence(end - 1):
            self._leave_as_given(end)
            return
        if end <= self._patience:
            self._catch_up(end - 1)
        self._leave(self._rows(range(self._first, end), self._tokens, closes=True), is_whole=True)

    def guess(self) -> list[Row]:
        """Return the rows of all the words as they read so far."""
        gaps = range(len(self._words))
        if self.trust or any(has_sentence_mark(self._speech, index) for index in gaps):
            return [AS_GIVEN] * len(gaps)
        return self._rows(gaps, self._tokens)

    def _opening(self) -> int:
        """Return for how many words the model holds back, in case the input brings its own marks.

        Until the first mark, only a capital at the start of the speech hints at that.
        """
        if self._said or not self._words or self._punctuator.repunctuate:
            return 0
        first = self._speech.entries[self._words[0].column]
        if first == first.lower():
            return 0
        has_signs = any(word.mark for word in self._words[:MAX_OPENING])
        return self._max_words if has_signs else min(self._max_words, MAX_OPENING)

    def _ends_own_sentence(self, index: int) -> bool:
        """Where sentences begin with capitals, a dot before lower case is an abbreviation's."""
        if not has_sentence_mark(self._speech, index):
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
        """A word has arrived. It settles one gap, and may show a pause or a new speaker."""
        if index <= self._first:
            return
        gap = index - max(1, self._lookahead)  # even with no lookahead, a word fixes a gap's place
        if gap >= self._first:
            is_last = self._is_last(gap, self._settled_row(gap))
            if is_last or gap + 1 - self._first >= self._max_words:
                self._leave(self._settled_rows(gap + 1), is_whole=is_last)
        last = self._tokens[self._said + index - 1]
        if index > self._first and (last.ends_turn or (last.pause or 0) >= LONG_PAUSES[0]):
            rows = self._unsettled(index + 1, Token(self._words[index].text))[:-1]
            if last.ends_turn:
                self._leave(self._settled_rows(index - len(rows)) + rows, is_whole=True)
            else:
                self._leave_early(index, rows)

    def _leave_early(self, end: int, rows: list[Row]) -> None:
        """`rows` are those of the unsettled gaps before word `end`. Cut at the last sure one."""
        start = end - len(rows)
        for gap in reversed(range(start, end)):
            if (
                self._is_sure(rows[gap - start])
                and not self._words[gap].mark
                and gap >= self._first
            ):
                wanted = rows[max(0, self._first - start) : gap + 1 - start]
                self._leave(self._settled_rows(start) + wanted, is_whole=True)
                return

    def _leave(self, rows: Sequence[Row], is_whole: bool) -> None:
        """Cut after the rows, and after each sentence that ends among them."""
        pending: list[Row] = []
        for index, row in enumerate(rows, self._first):
            pending.append(row)
            is_last = self._is_last(index, row) or (
                is_whole and index == self._first + len(rows) - 1
            )
            if is_last or len(pending) == self._max_words or index == self._first + len(rows) - 1:
                self.cuts.append(Cut(pending, is_last))
                pending = []
        self._first += len(rows)

    def _leave_as_given(self, end: int, trusted: bool = False, is_whole: bool = True) -> None:
        if end > self._first:
            self.cuts.append(Cut([AS_GIVEN] * (end - self._first), is_whole))
        self._first, self._patience = end, 0
        self.trust = MAX_UNMARKED if trusted else self.trust

    def _is_last(self, index: int, row: Row) -> bool:
        return not self._words[index].mark and ends_sentence(row.mark)

    def _is_sure(self, row: Row) -> bool:
        ending = sum(probability for mark, probability in row.gap.items() if ends_sentence(mark))
        return ends_sentence(row.mark) and ending >= SURE_AT_A_PAUSE

    def _unsettled(self, end: int, last: Token) -> list[Row]:
        """Score the gaps that lack their lookahead, as they read when word `end - 1` is `last`."""
        start = max(self._first, end - max(1, self._lookahead))
        known = self._said + end - 1
        skipped = max(0, self._said + start - self._punctuator.model.context)
        return self._rows(range(start, end), [*self._tokens[skipped:known], last], skipped)

    def _settled_rows(self, end: int) -> list[Row]:
        """Return the rows of the held words before word `end`, which all have their lookahead."""
        missing = [gap for gap in range(self._first, end) if gap not in self._settled]
        if missing:
            self._settle(range(missing[0], missing[-1] + 1))
        return [self._settled[gap] for gap in range(self._first, end)]

    def _settled_row(self, gap: int) -> Row:
        if gap not in self._settled:  # the later ones will be wanted too, and a batch is faster
            self._settle(range(gap, len(self._words) - max(1, self._lookahead)))
        return self._settled[gap]

    def _settle(self, gaps: range) -> None:
        self._settled.update(zip(gaps, self._rows(gaps, self._tokens), strict=True))

    def _rows(
        self, gaps: range, tokens: Sequence[Token], skipped: int = 0, closes: bool = False
    ) -> list[Row]:
        """Score gaps. `tokens` lacks the first `skipped` of the words said and held."""
        if not gaps:
            return []
        model, shift = self._punctuator.model, self._said - skipped
        gaps = range(shift + gaps.start, shift + gaps.stop)
        opens = not skipped and self._said < model.context
        scores = model.score_stream(tokens, gaps, self._lookahead, opens, closes)
        return self._punctuator.rows_of(scores, tokens, gaps, self._lookahead)
