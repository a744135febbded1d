"""Finding where the sentences of a stream end, as each word arrives.

Every decision is made when a word arrives, from the words up to it, or when the recogniser reports
a pause. None is made at the end of a message, so it does not matter how the speech was cut into
messages.

A short window shows whether a sentence may end at a gap. If so, the model reads the whole sentence,
so that its commas get as much lookahead as they would in a whole text. That reading alone decides.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

from sayline.punctuation.consensus import (
    Word,
    changes_speaker,
    has_sentence_mark,
    is_written_as_sentence,
    token_of,
    tokens_of,
)
from sayline.punctuation.english import NUMBER_CONTEXT, number_may_go_on
from sayline.punctuation.limits import MAX_OPENING, MAX_UNMARKED
from sayline.punctuation.model import LONG_PAUSES, Token
from sayline.punctuation.punctuator import Punctuator
from sayline.punctuation.spelling import FULL_STOP, ends_sentence
from sayline.punctuation.text import AS_GIVEN, Prediction
from sayline.punctuation.windows import Windows, read_windows
from sayline_schemas.streams import Held

_SURE_AT_A_PAUSE = 0.6
"""How likely a sentence's end must be for it to be published without its full lookahead."""


class Cut(NamedTuple):
    """The predictions for words that are published together.

    Unless `is_whole`, their sentence goes on.
    """

    predictions: Sequence[Prediction]
    is_whole: bool = True


class SentenceSearch:
    """Goes through the held words in order, and collects the `cuts` among them.

    The first `seen` of the held columns were searched earlier. `speech` is the consensus of them
    all, and `published` are the last words before it. While the input brings its own marks, the
    model is not asked: `trust` counts down the words until the model takes over again.
    """

    def __init__(
        self, punctuator: Punctuator, lookahead: int, max_words: int, held: Held, seen: int
    ) -> None:
        self.held, self.published = held, _last_published(held)
        speaker = self.published[-1].speaker if self.published else None
        self.speech = punctuator.consensus(held.columns, speaker)
        self._words = words = self.speech.words
        for index, pause in held.pauses:
            words[index] = words[index]._replace(pause=pause)
        self.cuts: list[Cut] = []
        self.trust = MAX_UNMARKED if punctuator.leaves_alone else held.trust
        self._punctuator, self._max_words = punctuator, max_words
        self._lookahead = max(1, lookahead)  # a gap always waits for the word after it
        self._published_count, self._all_words = len(self.published), [*self.published, *words]
        self._first_new = max(1, bisect_left(words, seen, key=attrgetter("column")))
        self._first = 0  # the first word that no cut has yet
        self._opening_length = self._words_to_wait()
        self._windows = Windows(
            punctuator.model, self._lookahead, self._all_words, self._published_count, held
        )

    @staticmethod
    def prepare(searches: Iterable["SentenceSearch"]) -> None:
        """Read the windows that these searches will need, in one batch. No result changes."""
        asking = (each for each in searches if not (each.trust or each._opening_length))
        read_windows([(it._windows, max(0, it._first_new - it._lookahead)) for it in asking])

    def take_words(self) -> None:
        """Decide what to publish at each new word."""
        for index in range(self._first_new, len(self._words)):
            last = self._words[index - 1]
            if self._input_ends_sentence(index - 1):
                self._cut_as_given(index, trusted=True)
            elif self.trust:
                self._wait_for_input_mark(index)
            elif index > self._opening_length:
                self._ask_model(index)
            elif changes_speaker(last, self._words[index]):
                self._catch_up(index)
            elif index == self._opening_length:
                if any(word.mark for word in self._words[:index]):
                    self._cut_as_given(index, trusted=True, is_whole=False)
                else:
                    self._catch_up(index)

    def take_pause(self, before: float, seconds: float) -> None:
        """Publish a complete sentence, now that the last pause has grown from `before` seconds."""
        end = len(self._words)
        if end == self._first or seconds < LONG_PAUSES[0]:
            return
        if self._input_ends_sentence(end - 1):
            self._cut_as_given(end, trusted=True)
            return
        for level in LONG_PAUSES if not self.trust else ():
            if before < level <= seconds and self._first < end:
                heard = self._tokens_at(end - 1, level)
                is_opening = end <= self._opening_length
                if is_opening and self._is_sure(heard, end - 1, self._predict(heard)[-1]):
                    self._catch_up(end - 1)
                if end > self._opening_length:
                    self._cut_early(heard, end)

    def take_end(self) -> None:
        """Publish all that is held, because the speech has ended."""
        end = len(self._words)
        if end == self._first:
            return
        is_written = end <= self._opening_length and is_written_as_sentence(self.speech)
        if self.trust or is_written or self._input_ends_sentence(end - 1):
            self._cut_as_given(end)
            return
        if end <= self._opening_length:
            self._catch_up(end - 1)
        self._cut(self._predict(self._tokens_at(end - 1), closes=True), is_whole=True)

    def guess(self) -> list[Prediction]:
        """Return the predictions for all the words as they read so far."""
        gaps = range(len(self._words))
        if self.trust or any(has_sentence_mark(self.speech, index) for index in gaps):
            return [AS_GIVEN] * len(gaps)
        return self._predict(self._tokens_at(len(gaps) - 1)) if gaps else []

    def pending_gaps(self) -> tuple[tuple[int, bool], ...]:
        """Return what windows said of the gaps that still lack their lookahead, for `Held`."""
        start, known = max(self._first, len(self._words) - self._lookahead), self._windows.known
        return tuple((gap - self._first, may) for gap, may in known.items() if gap >= start)

    def _words_to_wait(self) -> int:
        """Return how many words the model waits at the start, in case the input has its own marks.

        Before the first mark, the only hint of that is a first word that is not in lower case.
        """
        if self._published_count or not self._words or self._punctuator.repunctuate:
            return 0
        if self.speech.entries[self._words[0].column].islower():
            return 0
        has_signs = any(word.mark for word in self._words[:MAX_OPENING])
        return self._max_words if has_signs else min(self._max_words, MAX_OPENING)

    def _input_ends_sentence(self, index: int) -> bool:
        """Tell whether a mark of the input ends a sentence at a word.

        If the input's sentences begin with capitals, a dot before lower case is an abbreviation's.
        """
        if not has_sentence_mark(self.speech, index, self._first):
            return False
        words = [self._words[self._first], *self._words[index : index + 2]]
        first, last, *following = (self.speech.entries[word.column] for word in words)
        is_lower = bool(following) and following[0].islower()
        return not (self.trust and is_lower and first[0].isupper() and last.endswith(FULL_STOP))

    def _wait_for_input_mark(self, index: int) -> None:
        """Take a word while the input is trusted. Cut only at a new speaker or at `max_words`."""
        last = self._words[index - 1]
        self.trust = MAX_UNMARKED if last.mark or self._punctuator.leaves_alone else self.trust - 1
        if not self.trust:
            self._catch_up(index)
        elif index > self._first and changes_speaker(last, self._words[index]):
            self._cut_as_given(index)
        elif index - self._first >= self._max_words:
            self._cut_as_given(index, is_whole=False)

    def _catch_up(self, index: int) -> None:
        """Let the model go over the held words, because the input has brought no marks."""
        self._opening_length = 0
        for each in range(self._first + 1, index + 1):
            self._ask_model(each)

    def _ask_model(self, index: int) -> None:
        """Take a word, and publish the sentences that the model now finds complete.

        The word may show a change of speaker, complete an earlier gap's lookahead, or end a long
        pause.
        """
        if index <= self._first:
            return
        last = token_of(self._all_words, self._published_count + index - 1)
        if last.ends_turn:
            self._cut(self._predict(self._tokens_at(index))[:-1], is_whole=True)
            return
        gap = index - self._lookahead
        is_full = gap + 1 - self._first >= self._max_words
        if is_full or (gap >= self._first and self._windows.may_end(gap)):
            predictions = self._predict(self._tokens_at(index))[: gap + 1 - self._first]
            ends = [
                count
                for count, prediction in enumerate(predictions, 1)
                if self._model_ends_sentence(self._first + count - 1, prediction)
            ]
            length = max(ends, default=len(predictions) if is_full else 0)
            self._cut(predictions[:length], is_whole=False)
        if (last.pause or 0) >= LONG_PAUSES[0]:
            self._cut_early(self._tokens_at(index), index)

    def _cut_early(self, heard: Sequence[Token], end: int) -> None:
        """Cut at the last gap before word `end` that surely ends a sentence, if there is one."""
        predictions = self._predict(heard)[: end - self._first]
        for gap, prediction in reversed([*enumerate(predictions, self._first)]):
            if self._is_sure(heard, gap, prediction):
                self._cut(predictions[: gap + 1 - self._first], is_whole=True)
                return

    def _cut(self, predictions: Sequence[Prediction], is_whole: bool) -> None:
        """Cut after the predicted words, and after each sentence that ends among them."""
        pending: list[Prediction] = []
        last = self._first + len(predictions) - 1
        for index, prediction in enumerate(predictions, self._first):
            pending.append(prediction)
            ends = self._model_ends_sentence(index, prediction) or (is_whole and index == last)
            if ends or len(pending) == self._max_words or index == last:
                self.cuts.append(Cut(pending, ends))
                pending = []
        self._first = last + 1

    def _cut_as_given(self, end: int, trusted: bool = False, is_whole: bool = True) -> None:
        """Cut before word `end`, and add no marks. `trusted` renews the trust in the input."""
        self._cut([AS_GIVEN] * (end - self._first), is_whole)
        self._opening_length = 0
        self.trust = MAX_UNMARKED if trusted else self.trust

    def _model_ends_sentence(self, index: int, prediction: Prediction) -> bool:
        """Tell whether the predicted mark ends a sentence. A word's own mark overrules it."""
        return not self._words[index].mark and ends_sentence(prediction.mark)

    def _is_sure(self, heard: Sequence[Token], gap: int, prediction: Prediction) -> bool:
        """Tell whether a sentence may end at a gap that lacks some of its lookahead."""
        if not self._model_ends_sentence(gap, prediction):
            return False
        ending = sum(
            probability
            for mark, probability in prediction.posteriors.items()
            if ends_sentence(mark)
        )
        before = heard[: self._published_count + gap + 1][-NUMBER_CONTEXT:]
        return ending >= _SURE_AT_A_PAUSE and not number_may_go_on(before)

    @cached_property
    def _tokens(self) -> list[Token]:
        """The tokens of the published and the held words. Most chunks never need them."""
        return tokens_of(self._all_words)

    def _tokens_at(self, index: int, pause: float | None = None) -> list[Token]:
        """Return the tokens as they were just after word `index` came, or after its `pause`."""
        last = Token(self._words[index].text, pause, pause_goes_on=pause is not None)
        return [*self._tokens[: self._published_count + index], last]

    def _predict(self, heard: Sequence[Token], closes: bool = False) -> list[Prediction]:
        """Predict for the unpublished words, with the last published ones as context."""
        model, first = self._punctuator.model, self._published_count + self._first
        before = min(first, model.context - 1)
        tokens = heard[first - before :]
        scores = model.score_stretch(tokens, before, first < model.context, closes)
        return self._punctuator.predictions_of(scores, tokens, before)


def _last_published(held: Held) -> list[Word]:
    words = zip_longest(held.last_words, held.last_cues[: len(held.last_words)])
    return [Word(0, text, *cues or ()) for text, cues in words]
