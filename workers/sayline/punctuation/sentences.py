"""Finding where the sentences of a stream end, as each word arrives.

Every decision is made when a word arrives, from the words up to it, or when the recogniser reports
a pause. None is made at the end of a message, so it does not matter how the speech was cut into
messages.

A short window around each gap shows when a sentence seems to end. The model then reads the whole
sentence again, so that its commas get as much lookahead as they would in a whole text.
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
from sayline.punctuation.text import AS_GIVEN, Prediction
from sayline_schemas.networks import EMPTY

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

    `published` are the last words before the held ones. While the input brings its own marks, the
    model is not asked: `trust` counts down the words until the model takes over again.
    """

    def __init__(
        self,
        punctuator: Punctuator,
        lookahead: int,
        max_words: int,
        published: Sequence[Word],
        speech: Consensus,
        trust: int,
    ) -> None:
        self.cuts: list[Cut] = []
        self.trust = MAX_UNMARKED if punctuator.leaves_alone else trust
        self._punctuator, self._lookahead, self._max_words = punctuator, lookahead, max_words
        self._speech, self._words, self._published_count = speech, speech.words, len(published)
        self._tokens = tokens_of([*published, *speech.words])
        self._first = 0  # the first word that no cut has yet
        self._endings: dict[int, bool] = {}  # for each gap, what its window says
        self._opening_length = self._words_to_wait()

    def take_words(self, seen: int) -> None:
        """Decide what to publish at each word after the first `seen`, which came earlier."""
        for index in range(max(1, seen), len(self._words)):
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
        is_written = end <= self._opening_length and is_written_as_sentence(self._speech)
        if self.trust or is_written or self._input_ends_sentence(end - 1):
            self._cut_as_given(end)
            return
        if end <= self._opening_length:
            self._catch_up(end - 1)
        self._cut(self._predict(self._tokens_at(end - 1), closes=True), is_whole=True)

    def guess(self) -> list[Prediction]:
        """Return the predictions for all the words as they read so far."""
        gaps = range(len(self._words))
        if self.trust or any(has_sentence_mark(self._speech, index) for index in gaps):
            return [AS_GIVEN] * len(gaps)
        return self._predict(self._tokens_at(len(gaps) - 1)) if gaps else []

    def _words_to_wait(self) -> int:
        """Return how many words the model waits at the start, in case the input has its own marks.

        Before the first mark, the only hint of that is a first word that is not in lower case.
        """
        if self._published_count or not self._words or self._punctuator.repunctuate:
            return 0
        if self._speech.entries[self._words[0].column].islower():
            return 0
        has_signs = any(word.mark for word in self._words[:MAX_OPENING])
        return self._max_words if has_signs else min(self._max_words, MAX_OPENING)

    def _input_ends_sentence(self, index: int) -> bool:
        """Tell whether a mark of the input ends a sentence at a word.

        If the input's sentences begin with capitals, a dot before lower case is an abbreviation's.
        """
        if not has_sentence_mark(self._speech, index, self._first):
            return False
        words = [self._words[self._first], *self._words[index : index + 2]]
        first, last, *following = (self._speech.entries[word.column] for word in words)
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
        last = self._tokens[self._published_count + index - 1]
        if last.ends_turn:
            self._cut(self._predict(self._tokens_at(index))[:-1], is_whole=True)
            return
        gap = index - max(1, self._lookahead)  # a gap always waits for the word after it
        is_full = gap + 1 - self._first >= self._max_words
        if is_full or (gap >= self._first and self._window_ends_sentence(gap)):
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

    def _window_ends_sentence(self, gap: int) -> bool:
        """Tell whether a sentence seems to end at a gap, judging by the gap's window alone."""
        if gap not in self._endings:  # score the later gaps too, since a batch is faster
            model, ahead = self._punctuator.model, self._lookahead
            gaps = range(self._published_count + gap, len(self._tokens) - max(1, ahead))
            scores = model.score_stream(
                self._tokens, gaps, ahead, self._published_count < model.context
            )
            marks = (EMPTY, *model.marks)
            endings = (ends_sentence(marks[event]) for event in scores.marks.argmax(axis=1))
            self._endings.update(enumerate(endings, gap))
        return self._endings[gap]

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
