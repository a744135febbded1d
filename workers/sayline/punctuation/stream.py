"""Punctuating continuous speech: chunks go in, and whole sentences come out.

`Stream` is for a program that keeps its state in memory. `SentenceFinder` does the work, as pure
functions of what is held and what arrives, so that a worker can store the state.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sayline.formats.requests import spoken_by
from sayline.punctuation.consensus import Consensus, best_entry, changes_speaker, unpunctuated
from sayline.punctuation.limits import (
    DEFAULT_LOOKAHEAD,
    DEFAULT_MAX_WORDS,
    LAST_WORDS,
    MAX_LOOKAHEAD,
    MAX_SILENCE,
)
from sayline.punctuation.punctuator import Punctuated, Punctuator, as_network
from sayline.punctuation.sentences import Cut, SentenceSearch
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column
from sayline_schemas.streams import Held


@dataclass(frozen=True, slots=True)
class Sentence(Punctuated):
    """An output of a stream. It starts in the chunk numbered `seq`, at its `column`."""

    seq: int
    column: int


class Stream:
    """Takes speech in chunks, numbered from 0, and gives it back in sentences."""

    def __init__(
        self,
        punctuator: Punctuator,
        lookahead: int = DEFAULT_LOOKAHEAD,
        max_words: int = DEFAULT_MAX_WORDS,
    ) -> None:
        self._finder = SentenceFinder(punctuator, lookahead, max_words)
        self._held = Held()
        self._seq = 0

    def feed(
        self,
        speech: str | Sequence[Column],
        *,
        speaker: str | None = None,
        pause: float | None = None,
    ) -> list[Sentence]:
        """Add a chunk, and return the sentences that it confirms. They will never change.

        `pause` is the seconds of silence so far after the last word, which may be in an earlier
        chunk.
        """
        if pause is not None and not 0 <= pause < math.inf:
            raise InputError(f"a pause of {pause} seconds; give 0 or more")
        columns = spoken_by(speaker, as_network(speech))
        sentences, self._held = self._finder.advance(self._held, self._seq, columns, pause)
        self._seq += 1
        return sentences

    def preview(self, speech: str | Sequence[Column] = "") -> Sentence:
        """Return how the held words and a guess at the next chunk read so far. Nothing changes."""
        parts = self._finder.preview(self._held, self._seq, as_network(speech))
        columns = tuple(column for part in parts for column in part.columns)
        return replace(parts[0], text=" ".join(part.text for part in parts), columns=columns)

    def flush(self) -> list[Sentence]:
        """End the speech, and return all that was held. The next chunk begins a new speech."""
        sentences, self._held = self._finder.finish(self._held), Held()
        return sentences


@dataclass(frozen=True)
class SentenceFinder:
    """Publishes a sentence at a pause or a new speaker, or once `lookahead` words follow its end.

    A sentence that reaches `max_words` is published unfinished.
    """

    punctuator: Punctuator
    lookahead: int = DEFAULT_LOOKAHEAD
    max_words: int = DEFAULT_MAX_WORDS

    def __post_init__(self) -> None:
        if not 0 <= self.lookahead <= MAX_LOOKAHEAD:
            raise InputError(f"a lookahead of {self.lookahead} words; give 0 to {MAX_LOOKAHEAD}")
        if self.max_words < 1:
            raise InputError(f"a maximum length of {self.max_words} words; give 1 or more")

    def advance(
        self, held: Held, seq: int, columns: Sequence[Column], pause: float | None = None
    ) -> tuple[list[Sentence], Held]:
        """Take a chunk. Return the sentences that it confirms, and what is held after it."""
        return self.conclude(self.begin(held, seq, columns), pause)

    def begin(self, held: Held, seq: int, columns: Sequence[Column]) -> list[SentenceSearch]:
        """Do the first half of `advance`: return a search for each speech, and ask no model.

        Before the second half, `SentenceSearch.prepare` can serve many streams at once.
        """
        first, *later = self._split_at_silences(self._extend(held, seq, columns))
        return [self._search(first, len(held.columns)), *(self._search(it, 0) for it in later)]

    def conclude(
        self, searches: Sequence[SentenceSearch], pause: float | None
    ) -> tuple[list[Sentence], Held]:
        """Do the second half of `advance`. Every speech but the last has ended."""
        *ended, search = searches
        earlier = [sentence for each in ended for sentence in self._end(each)]
        search.take_words()
        if pause and (words := search.speech.words or search.published):
            before = words[-1].pause or 0
            words[-1] = words[-1]._replace(pause=max(before, pause))
            search.take_pause(before, pause)
        sentences, column = self._write(search.held, search.speech, search.cuts, closes=False)
        return earlier + sentences, self._still_held(search, column)

    def finish(self, held: Held) -> list[Sentence]:
        """Return all that is held, because the speech has ended."""
        return self._end(self._search(held, len(held.columns)))

    def preview(self, held: Held, seq: int, columns: Sequence[Column]) -> list[Sentence]:
        """Return how the held words and a hypothesis read so far, in a part for each speaker."""
        held = self._extend(held, seq, columns)
        if not held.columns:
            return [Sentence("", (), seq, 0)]
        search = self._search(held, len(held.columns))
        speech = search.speech
        predictions, pairs = search.guess(), enumerate(pairwise(speech.words), 1)
        turns = [0, *(index for index, pair in pairs if changes_speaker(*pair)), len(predictions)]
        cuts = [Cut(predictions[start:end]) for start, end in pairwise(turns)]
        return self._write(held, speech, cuts, closes=False)[0]

    def _extend(self, held: Held, seq: int, columns: Sequence[Column]) -> Held:
        """Add a chunk's columns. Marks that are to be replaced are dropped as they arrive."""
        begins = not held.input_mid_sentence
        if self.punctuator.repunctuate:
            columns, begins = unpunctuated(columns, begins)
        update = {
            "columns": (*held.columns, *columns),
            "origins": (*held.origins, *((seq, index) for index in range(len(columns)))),
            "input_mid_sentence": not begins,
        }
        return held.model_copy(update=update)

    def _search(self, held: Held, seen: int) -> SentenceSearch:
        return SentenceSearch(self.punctuator, self.lookahead, self.max_words, held, seen)

    def _end(self, search: SentenceSearch) -> list[Sentence]:
        """Return all the sentences of a speech that has ended."""
        search.take_words()
        search.take_end()
        cuts = search.cuts or ([Cut([])] if search.held.columns else [])
        return self._write(search.held, search.speech, cuts, closes=True)[0]

    def _still_held(self, search: SentenceSearch, column: int) -> Held:
        """Return what is held without the search's cuts, which end before `column`."""
        held, speech, cuts = search.held, search.speech, search.cuts
        count = sum(len(cut.predictions) for cut in cuts)
        pauses = ((i, word.pause) for i, word in enumerate(speech.words[count:]) if word.pause)
        update = {"pauses": tuple(pauses), "trust": search.trust, "may_end": search.pending_gaps()}
        if not cuts and speech.words:  # the usual case, in which the published words are the same
            return held.model_copy(update=update)
        new = speech._replace(words=speech.words[:count])
        # This keeps the word before the model's context too, as its times affect the next pause.
        kept = max(LAST_WORDS, self.punctuator.model.context)
        published = [*search.published, *new.words][-kept:]
        cues = tuple((word.start, word.end, word.speaker, word.pause) for word in published)
        update |= {
            "columns": held.columns[column:],
            "origins": held.origins[column:],
            "last_words": tuple(word.text for word in published),
            "last_cues": cues if any(each != (None,) * 4 for each in cues) else (),
            "mid_sentence": not cuts[-1].is_whole if cuts else held.mid_sentence,
            "capitals_only": bool(published) and _capitals_only(held) and not new.has_lower_case(),
            "position": held.position + count,
        }
        return held.model_copy(update=update)

    def _write(
        self, held: Held, speech: Consensus, cuts: Sequence[Cut], closes: bool
    ) -> tuple[list[Sentence], int]:
        """Return a sentence for each cut, and the first column that none of them has."""
        sentences, first, start, opens = [], 0, 0, not held.mid_sentence
        recases = _capitals_only(held)
        for predictions, is_whole in cuts:
            last = first + len(predictions)
            is_end = last == len(speech.words)
            end = len(held.columns) if is_end else speech.cut_before(last)
            part = speech.part(start, end, slice(first, last))
            recases = recases and not part.has_lower_case()
            result = self.punctuator.assemble(
                part, predictions, opens=opens, closes=closes and is_end, recases=recases
            )
            sentences.append(Sentence(result.text, result.columns, *held.origins[start]))
            first, start, opens = last, end, is_whole
        return sentences, start

    def _split_at_silences(self, held: Held) -> Iterator[Held]:
        """Yield each speech in the held columns. The last one goes on.

        A long run of columns with no word ends a speech. Otherwise they could pile up for ever.
        """
        if len(held.columns) < MAX_SILENCE:
            yield held
            return
        ends: list[int] = []
        words = self.punctuator.consensus(held.columns).words
        for before, after in pairwise([-1, *(it.column for it in words), len(held.columns)]):
            ends += range(before + 1 + MAX_SILENCE, after + 1, MAX_SILENCE)
        for start, end in zip([0, *ends], [*ends, None], strict=True):
            part = {"columns": held.columns[start:end], "origins": held.origins[start:end]}
            earlier = Held(input_mid_sentence=held.input_mid_sentence) if start else held
            yield earlier.model_copy(update=part)


def may_catch_up(held: Held) -> bool:
    """Tell whether the model may yet have to go over all the held words, which can be slow.

    It skips them while the input brings its own marks, or begins as if it might.
    """
    if held.trust or held.last_words:
        return held.trust > 0
    opening = next(filter(None, map(best_entry, held.columns)), "")
    return bool(opening) and not (opening.islower() and opening[0].isalpha())


def _capitals_only(held: Held) -> bool:
    """Tell whether no word that was published so far came with lower case."""
    return held.capitals_only or not held.last_words
