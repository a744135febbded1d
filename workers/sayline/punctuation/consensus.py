"""Step 1: the consensus of a network, which is the likeliest word of each column.

Each word also gets what a model may read beside it: its times, its speaker, and any mark that the
input gave it.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from typing import NamedTuple

from sayline.formats.text import is_sound_label
from sayline.formats.transcripts import OPENING_SIGN
from sayline.punctuation.english import BEFORE_NUMBERS
from sayline.punctuation.limits import MAX_TURNS_A_MARK, MAX_UNMARKED
from sayline.punctuation.model import Token
from sayline.punctuation.spelling import (
    COMMA,
    FULL_STOP,
    is_plain,
    own_mark,
    split_mark,
    without_marks,
)
from sayline_schemas.networks import Column

_ROUNDING = 0.0025  # of times that are given to the millisecond
_NOT_OF_A_LABEL = r"[^\w\])\N{EIGHTH NOTE}-\N{BEAMED EIGHTH NOTES}\U0001F3B5\U0001F3B6]"
# It matches only from the start of a run of signs, so a long run does not take quadratic time.
_AFTER_A_LABEL = re.compile(rf"(?<!{_NOT_OF_A_LABEL}){_NOT_OF_A_LABEL}*+$")


class Word(NamedTuple):
    """A word of the consensus. `text` is the spelling that a model reads."""

    column: int
    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None  # the last one named, here or earlier
    pause: float | None = None  # the silence after it that the recogniser reported
    mark: str = ""  # from the input: a full stop if it ends a sentence, or else a comma


class Consensus(NamedTuple):
    """A network, the likeliest entry of each column, and those entries that are words.

    The other entries are empty, or are signs or sound labels.
    """

    columns: Sequence[Column]
    entries: list[str]
    words: list[Word]

    def part(self, start: int, end: int, words: slice) -> "Consensus":
        """Return the part from column `start` to column `end`, which holds these `words`."""
        moved = self.words[words]
        if start:
            moved = [Word(word.column - start, *word[1:]) for word in moved]
        return Consensus(self.columns[start:end], self.entries[start:end], moved)

    def has_lower_case(self) -> bool:
        return any(
            self.entries[word.column] != self.entries[word.column].upper() for word in self.words
        )

    def mark_column(self, word: int) -> int:
        """Return the column before which a word's mark goes: the next word's or sound label's."""
        end = self._first_column(word + 1) if word + 1 < len(self.words) else len(self.columns)
        for column in range(self.words[word].column + 1, end):
            if is_sound_label(self.entries[column]):
                return column
        return end

    def cut_before(self, word: int) -> int:
        """Return the column at which to cut the network before a word.

        That is where the word begins or, after a change of speaker, the new speaker's first column.
        """
        last, following = self.words[word - 1 : word + 1]
        if changes_speaker(last, following):
            for column in range(last.column + 1, following.column):
                if self.columns[column].speaker not in (None, last.speaker):
                    return min(column, self._first_column(word))
        return self._first_column(word)

    def _first_column(self, word: int) -> int:
        """Return a word's column, or that of the signs that lead up to it, such as a dash."""
        beginning = self.words[word].column
        for column in range(beginning - 1, self.words[word - 1].column, -1):
            if OPENING_SIGN.fullmatch(self.entries[column]):
                beginning = column
            elif self.entries[column]:
                break
        return beginning


def consensus(
    columns: Sequence[Column], speaker: str | None = None, as_written: Collection[str] = ()
) -> Consensus:
    """Find the words of a network. They are `speaker`'s until a column names another.

    The words in `as_written` keep their signs, because the model knows them so, like `mr.`.
    """
    entries = list(map(best_entry, columns))
    words: list[Word] = []
    for index, (entry, column) in enumerate(zip(entries, columns, strict=True)):
        if not entry:
            continue
        text, mark = entry.lower(), ""
        if not is_plain(entry) and text not in as_written:
            text, mark = _word_and_mark(entry)
        if text:
            speaker = column.speaker or speaker
            words.append(Word(index, text, column.start, column.end, speaker, None, mark))
        elif words and mark and words[-1].mark != FULL_STOP:  # a mark in a column of its own
            words[-1] = words[-1]._replace(mark=mark)
    return Consensus(columns, entries, words)


def _word_and_mark(entry: str) -> tuple[str, str]:
    """Split an entry into its word and its mark.

    A sound label has no word, and only a mark outside its brackets counts.
    """
    if is_sound_label(entry):
        return "", own_mark(_split_label(entry)[1])
    return split_mark(entry)[0], own_mark(entry)


def _split_label(entry: str) -> tuple[str, str]:
    """Split a sound label from the signs that follow it."""
    label = _AFTER_A_LABEL.sub("", entry)
    return label, entry.removeprefix(label)


def best_entry(column: Column) -> str:
    """Return a column's likeliest entry, without stray spaces. Ties go to the first arc."""
    best, highest = column.arcs[0]
    for word, probability in column.arcs:  # twice as fast as `max` with a key
        if probability > highest:
            best, highest = word, probability
    return best and " ".join(best.split())


def changes_speaker(word: Word, following: Word) -> bool:
    return word.speaker is not None and following.speaker != word.speaker


def has_sentence_mark(speech: Consensus, index: int, first: int = 0) -> bool:
    """Tell whether the input itself ends a sentence at a word.

    A dot after a number is no full stop if lower case follows, as in the German `am 3. und 4. Mai`.
    If no word follows, the case of the sentence's `first` word decides.
    """
    word, following = [*speech.words[index : index + 2], speech.words[first]][:2]
    if word.mark != FULL_STOP or not speech.entries[word.column].endswith(FULL_STOP):
        return word.mark == FULL_STOP
    if word.text in BEFORE_NUMBERS and following.column > word.column:
        return not following.text[0].isdigit()
    return not (word.text.isdigit() and speech.entries[following.column].islower())


def is_written_as_sentence(speech: Consensus) -> bool:
    """Tell whether the speech begins with a capital and ends with a dot, even that of `etc.`."""
    opening, closing = (speech.entries[speech.words[at].column] for at in (0, -1))
    return opening[:1].isupper() and opening[1:].islower() and closing.endswith(FULL_STOP)


def tokens_of(words: Sequence[Word]) -> list[Token]:
    """Return the words as a model reads them, each with its pause and any change of speaker."""
    tokens = [token_of(words, index) for index in range(len(words) - 1)]
    return tokens + [Token(word.text) for word in words[-1:]]


def token_of(words: Sequence[Word], index: int) -> Token:
    """Return a word that is not the last. Its token depends on the words on both sides of it."""
    word = words[index]
    ends_turn = None if word.speaker is None else words[index + 1].speaker != word.speaker
    pause = None if word.end is None else _timed_pause(words, index)
    if pause is None and word.pause:
        return Token(word.text, word.pause, ends_turn, pause_goes_on=True)
    return Token(word.text, pause, ends_turn)


def _timed_pause(words: Sequence[Word], index: int) -> float | None:
    """Return the silence after a word, or None if the times do not show it.

    A reader may have spread a segment's time evenly over its words. Their pauses are then unknown,
    not zero: a model would take zero as evidence that the sentence goes on.
    """
    word, following = words[index : index + 2]
    if word.end is None or following.start is None or following.start < (word.start or 0):
        return None
    pause = max(0.0, round(following.start - word.end, 3))
    if not pause and (
        _share_time_evenly(word, following)
        or (index and _share_time_evenly(words[index - 1], word))
    ):
        return None
    return pause


def _share_time_evenly(first: Word, second: Word) -> bool:
    """Tell whether two words touch and last equally long."""
    if first.start is None or first.end is None or second.end is None or second.start != first.end:
        return False
    return abs(second.end - first.end - (first.end - first.start)) < _ROUNDING


def unpunctuated(columns: Sequence[Column], begins: bool = True) -> tuple[list[Column], bool]:
    """Return the network without its marks, and without the capitals that began its sentences.

    `begins` says whether a sentence begins at the first column. The second result says whether one
    begins after the last column.
    """
    bare = []
    for column in columns:
        arcs: dict[str, float] = {}
        for written, probability in column.arcs:
            word = _bare(written.rstrip(), begins)
            arcs[word] = min(1.0, arcs.get(word, 0.0) + probability)
        bare.append(replace(column, arcs=tuple(arcs.items())))
        text, mark = _word_and_mark(best_entry(column))
        begins = mark == FULL_STOP or (begins and mark != COMMA and not text)
    return bare, begins


def _bare(written: str, begins: bool) -> str:
    """Return an entry without its marks, and in lower case if it only `begins` a sentence."""
    if is_sound_label(written):
        label, signs = _split_label(written)
        return label + without_marks(signs)
    word = without_marks(written)
    return word.lower() if begins and word.lstrip().capitalize() == word.lstrip() else word


def unpunctuated_runs(speech: Consensus) -> list[slice]:
    """Return the runs of words that the model should punctuate.

    In a text with no sentence mark, that is all the words. In any other, it is only the long runs
    with no mark at all, as when Whisper stops writing marks. In a dialogue with far fewer marks
    than turns, it is every run that spans a turn, as when Watson adds one full stop to a result.
    """
    marked = [index for index, word in enumerate(speech.words) if word.mark]
    has_marks = any(has_sentence_mark(speech, index) for index in marked)
    if not speech.words or not (has_marks or is_written_as_sentence(speech)):
        return [slice(None)]
    is_sparse = _count_turns(speech.words) > MAX_TURNS_A_MARK * max(1, len(marked))
    return [
        slice(start + 1, end + 1)
        for start, end in pairwise([-1, *marked, len(speech.words)])
        if end - start > MAX_UNMARKED
        or (is_sparse and _count_turns(speech.words[start + 1 : end + 1]))
    ]


def _count_turns(words: Sequence[Word]) -> int:
    """Count the changes of speaker."""
    return sum(starmap(changes_speaker, pairwise(words)))
