"""Making a network from a transcript and its timed words, which may be spelled differently."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sayline.formats.nbest import align
from sayline.formats.reading import unless_blank
from sayline.formats.text import TRANSCRIPT_TOKEN, words_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import MAX_HYPOTHESES, Hypothesis
from sayline_schemas.networks import Arc, Column

IDEOGRAPHS = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
"""Chinese and Japanese with their marks, as the ranges of a character class."""
UNSPACED = IDEOGRAPHS + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Those, and Thai, Lao, Burmese and Khmer: the scripts that put no space between words."""
OPENING_SIGN = re.compile(r"[-\u2010-\u2015>¿¡«“„(\[<≤≥~$£€¥#]+")
"""A sign that belongs to the word after it. Any other belongs to the word before."""

_NO_SPACE = re.compile(f"(?![\u3002\uff01\uff1f])[{UNSPACED}]{{2}}")
_LONGEST_JOINED = 100
_REACH = 30  # how many words to look ahead for one that both lists share
_LONGEST_UNTIMED = 1.0  # seconds, for a word that has no time of its own


@dataclass(frozen=True, slots=True)
class Word:
    """A word, or a stretch of speech. A piece that `attaches` has no space before it."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    attaches: bool = False


def network(
    texts: Sequence[str],
    timed: Sequence[Word],
    log_scores: Sequence[float] | None = None,
    clean: Callable[[str], str] = unless_blank,
) -> tuple[Column, ...]:
    """Return the network of n-best `texts`, best first, with the best one's times and speakers.

    Without scores, each text weighs half as much as the one before, so the first outweighs all the
    others. `clean` returns the word for a token. If the only text is empty, the timed words are
    used.
    """
    if len(texts) > MAX_HYPOTHESES:
        raise InputError(f"over {MAX_HYPOTHESES:,} alternatives; ask the recogniser for fewer")
    if len(texts) == 1:
        whole = texts[0].strip() or text_of(timed)
        words = with_times(words_of(whole, TRANSCRIPT_TOKEN), timed)
        return tuple(_at(((text, 1.0),), word) for word in words if (text := clean(word.text)))
    said = [" ".join(filter(None, map(clean, words_of(text)))) for text in texts]
    hypotheses = (
        [Hypothesis(text=text, probability=0.5**rank) for rank, text in enumerate(said)]
        if log_scores is None
        else [Hypothesis(text=t, log_score=s) for t, s in zip(said, log_scores, strict=True)]
    )
    best = iter(with_times(words_of(said[0]), timed))
    # `align` begins with the best hypothesis, so each column's first arc is on its path.
    return tuple(
        _at(column.arcs, next(best)) if column.arcs[0][0] else column
        for column in align(hypotheses)
    )


def network_of_words(*alternatives: Iterable[Word]) -> tuple[Column, ...]:
    """Return the network of a recogniser that lists words or pieces, and gives no text."""
    worded = list(map(joined, alternatives)) or [[]]
    return network(list(map(text_of, worded)), worded[0])


def joined(pieces: Iterable[Word]) -> list[Word]:
    """Join what is written without a space: pieces that attach, and Chinese or Thai words."""
    words: list[Word] = []
    for piece in (each for each in pieces if each.text):
        if words and (piece.attaches or _runs_on(words[-1], piece)):
            last = words.pop()
            # A mark's own time and speaker, if it has any, say nothing of the speech.
            first = last if letters(last.text) else piece
            end = piece.end if letters(piece.text) else last.end
            piece = Word(last.text + piece.text, first.start, end, first.speaker)
        words.append(piece)
    return words


def with_times(words: Sequence[str], timed: Sequence[Word]) -> list[Word]:
    """Give a text's words the times and speakers of the `timed` words.

    The timed words may lack a word, spell `$20` out, or be one stretch for the whole text. A lone
    sign takes no time, unless the text has nothing else.
    """
    said = [word for word in words if letters(word)]
    if not (said and timed):
        return _in_place_of(words, timed) if timed else list(map(Word, words))
    placed = list(_matched(said, [word for word in timed if letters(word.text)] or timed))
    result, count = [], 0
    for word in words:
        if letters(word):
            result.append(placed[count])
            count += 1
        elif not count or (count < len(placed) and OPENING_SIGN.fullmatch(word)):
            result.append(replace(placed[count], text=word, end=placed[count].start))
        else:
            result.append(replace(placed[count - 1], text=word, start=placed[count - 1].end))
    return result


def text_of(words: Iterable[Word]) -> str:
    return " ".join(word.text for word in words)


def letters(word: str) -> str:
    """Return a word's letters and digits in lower case, to compare spellings: `yes` for `Yes,`."""
    folded = word.casefold()
    return folded if folded.isalnum() else "".join(filter(str.isalnum, folded))


def _at(arcs: tuple[Arc, ...], word: Word) -> Column:
    return Column(arcs=arcs, start=word.start, end=word.end, speaker=word.speaker)


def _runs_on(word: Word, following: Word) -> bool:
    """Tell whether two words are joined, because their script has no spaces."""
    return (
        _NO_SPACE.match(word.text[-1] + following.text[0]) is not None
        and word.speaker == following.speaker
        and len(word.text) < _LONGEST_JOINED
    )


def _matched(words: Sequence[str], timed: Sequence[Word]) -> Iterator[Word]:
    """Yield the words with their times. Where the lists differ, skip to the next shared word."""
    ours, theirs = list(map(letters, words)), [letters(word.text) for word in timed]
    i = j = 0
    while i < len(ours):
        if j < len(theirs) and ours[i] == theirs[j]:
            skipped = 1, 1
        else:
            skipped = _to_agreement(ours[i : i + _REACH], theirs[j : j + _REACH]) or (
                (1, 1)
                if min(len(ours) - i, len(theirs) - j) > _REACH
                else (len(ours) - i, len(theirs) - j)
            )
        here, there = words[i : i + skipped[0]], timed[j : j + skipped[1]]
        yield from _in_place_of(here, there or [_pause(timed, j, len(here))])
        i, j = i + skipped[0], j + skipped[1]


def _to_agreement(ours: Sequence[str], theirs: Sequence[str]) -> tuple[int, int] | None:
    """Return how many words to skip in each list to reach the nearest word that they share."""
    firsts = {word: index for index, word in reversed(list(enumerate(theirs)))}
    shared = ((index, firsts[word]) for index, word in enumerate(ours) if word in firsts)
    return min(shared, key=sum, default=None)


def _pause(timed: Sequence[Word], index: int, count: int) -> Word:
    """Return the pause before `timed[index]`, as the time for `count` words that have none."""
    start = timed[index - 1].end if index else timed[0].start
    end = timed[index].start if index < len(timed) else start
    if start is not None and end is not None:
        end = min(max(start, end), start + count * _LONGEST_UNTIMED)
    return Word("", start, end, timed[max(0, index - 1)].speaker)


def _in_place_of(words: Sequence[str], timed: Sequence[Word]) -> list[Word]:
    """Give the words the times of `timed`: one to one if the counts match, or else evenly."""
    if len(words) == len(timed):
        pairs = zip(words, timed, strict=True)
        return [Word(word, each.start, each.end, each.speaker) for word, each in pairs]
    start, end, speaker = timed[0].start, timed[-1].end, timed[0].speaker
    if start is None or end is None or not words:
        return [Word(word, speaker=speaker) for word in words]
    step = max(0, end - start) / len(words)
    return [
        Word(word, round(start + step * index, 3), round(start + step * (index + 1), 3), speaker)
        for index, word in enumerate(words)
    ]
