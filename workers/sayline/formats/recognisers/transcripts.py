"""From a recogniser's transcripts, and the times of its words, to columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from sayline.formats.cleaning import spoken
from sayline.formats.nbest import align
from sayline.formats.text import words_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import MAX_HYPOTHESES, Hypothesis
from sayline_schemas.networks import Arc, Column

MAX_MATCHED_WORDS = 2_000
"""Where a transcript and its timed words differ, matching them takes more than linear time."""


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


def network(
    texts: Sequence[str], timed: Sequence[Word], log_scores: Sequence[float] | None = None
) -> tuple[Column, ...]:
    """The network of an n-best list, best first, with the best one's times and speakers.

    With no scores each text weighs half of the one before, so that the first outvotes them all.
    """
    if len(texts) > MAX_HYPOTHESES:
        raise InputError(f"over {MAX_HYPOTHESES:,} alternatives; ask the recogniser for fewer")
    cleaned = (replace(word, text=spoken(word.text)) for word in _timed(words_of(texts[0]), timed))
    best = (word for word in cleaned if word.text)
    if len(texts) == 1:
        return tuple(_at(((word.text, 1.0),), word) for word in best)
    said = [" ".join(filter(None, map(spoken, words_of(text)))) for text in texts]
    hypotheses = (
        [Hypothesis(text=text, probability=0.5**rank) for rank, text in enumerate(said)]
        if log_scores is None
        else [Hypothesis(text=t, log_score=s) for t, s in zip(said, log_scores, strict=True)]
    )
    # `align` begins with the best hypothesis, so each column's first arc is on its path.
    return tuple(
        _at(column.arcs, next(best)) if column.arcs[0][0] else column
        for column in align(hypotheses)
    )


def letters(word: str) -> str:
    """What two spellings of a word share: `Yes,` and `yes`."""
    return "".join(filter(str.isalnum, word.casefold()))


def _at(arcs: tuple[Arc, ...], word: Word) -> Column:
    return Column(arcs=arcs, start=word.start, end=word.end, speaker=word.speaker)


def _timed(words: Sequence[str], timed: Sequence[Word]) -> Iterator[Word]:
    """The transcript decides the words: the timed list may lack some, or spell `$20` out."""
    ours, theirs = list(map(letters, words)), [letters(word.text) for word in timed]
    if not (ours and theirs):
        yield from map(Word, words)
    elif ours == theirs:
        yield from _in_place_of(words, timed)
    elif max(len(ours), len(theirs)) > MAX_MATCHED_WORDS:
        raise InputError(
            f"a transcript of over {MAX_MATCHED_WORDS:,} words that differs from its timed words; "
            "ask the recogniser for segments"
        )
    else:
        for _, first, last, start, stop in SequenceMatcher(None, ours, theirs).get_opcodes():
            yield from _in_place_of(words[first:last], timed[start:stop] or [_pause(timed, start)])


def _pause(timed: Sequence[Word], place: int) -> Word:
    """The time between two words, for a word that has none of its own."""
    start = timed[place - 1].end if place else timed[0].start
    end = timed[place].start if place < len(timed) else start
    return Word("", start, end, timed[max(0, place - 1)].speaker)


def _in_place_of(words: Sequence[str], timed: Sequence[Word]) -> list[Word]:
    """Pair them off if they are as many. Otherwise the words share the time evenly."""
    if len(words) == len(timed):
        return [replace(each, text=word) for word, each in zip(words, timed, strict=True)]
    start, end, speaker = timed[0].start, timed[-1].end, timed[0].speaker
    if start is None or end is None or not words:
        return [Word(word, speaker=speaker) for word in words]
    step = (end - start) / len(words)
    return [
        Word(word, round(start + step * place, 3), round(start + step * (place + 1), 3), speaker)
        for place, word in enumerate(words)
    ]
