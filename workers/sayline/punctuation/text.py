"""Step 4: writing the consensus as readable text, with its marks and capitals."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sayline.formats.text import REDACTION_TAG
from sayline.punctuation.consensus import Consensus
from sayline.punctuation.english import FILLERS, ORDINAL_ENDINGS, UNITS
from sayline.punctuation.model import Case
from sayline.punctuation.spelling import (
    FULL_STOP,
    INITIALS,
    KNOWN_MARKS,
    POSSESSIVE,
    ends_sentence,
    is_plain,
    split_mark,
)
from sayline_schemas.networks import EMPTY, Column

_MARKS_ALONE = re.compile(f"[{''.join(KNOWN_MARKS)}]+")
_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"
_FIRST_LETTER = re.compile(r"\w")
_CODE = re.compile(r"[\d@#/\\_=]|\w[.:+]+\w")  # or an address, or a file's name
_ORDINAL = re.compile(rf"\d+(?:{'|'.join(ORDINAL_ENDINGS)})")


class Prediction(NamedTuple):
    """What is predicted for one word and the gap after it."""

    posteriors: Mapping[str, float]  # of each mark in the gap, and of the empty word
    column: Column | None  # the punctuation column, if any mark is likely enough
    mark: str  # the likeliest entry of the gap
    case: int  # the word's `Case`


AS_GIVEN = Prediction({}, None, EMPTY, Case.AS_GIVEN)
"""The prediction for a word that stays just as it came."""


class Spellings:
    """Words and phrases that are written one way wherever they stand, such as `iPhone`."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        forms = ([as_written(word) for word in entry.split()] for entry in entries)
        self._forms = {tuple(map(str.lower, form)): form for form in forms if any(form)}
        self._first_words = {spoken[0] for spoken in self._forms}
        self._longest = max(map(len, self._forms), default=0)

    def find(self, words: Sequence[str]) -> dict[int, str]:
        """Return the listed form of each word that has one, by index. The longest phrase wins."""
        found: dict[int, str] = {}
        stems = [word.removesuffix("'s") for word in words] if self._forms else []
        for index, stem in enumerate(stems):
            if index in found or self._first_words.isdisjoint((stem, words[index])):
                continue
            for end in range(min(len(words), index + self._longest), index, -1):
                whole, stemmed = words[index:end], [*words[index : end - 1], stems[end - 1]]
                if form := self._forms.get(tuple(whole)) or self._forms.get(tuple(stemmed)):
                    found.update(enumerate(form, index))
                    break
        return found


def readable(
    speech: Consensus,
    predictions: Sequence[Prediction],
    *,
    names: Spellings,
    listed: Spellings,
    opens: bool,
    closes: bool,
    recases: bool,
) -> str:
    """Return the text, with each mark attached to its word and the words capitalised.

    `names` are the model's spellings. `listed` are the user's, and they overrule everything else.
    `opens` says that a sentence begins here, and `closes` that the speech ends here. `recases` says
    that the input has no lower case, so its capitals mean nothing.
    """
    words, entries = speech.words, speech.entries
    texts = [word.text for word in words]
    known, wanted = names.find(texts), listed.find(texts)
    bounds = [*(word.column for word in words), len(entries)]
    pieces = [entry for entry in entries[: bounds[0]] if entry]
    for index, (word, prediction) in enumerate(zip(words, predictions, strict=True)):
        entry, following = entries[word.column], bounds[index + 1]
        mark = _closing_mark(prediction) if closes and index == len(words) - 1 else prediction.mark
        if prediction is not AS_GIVEN and not _is_code(word.text):
            entry = entry.lower() if recases and not _keeps_capitals(entry, word.text) else entry
            entry = _cased(entry, word.text, prediction.case, known.get(index), opens)
        if index in wanted:
            entry = _respelled(entry, wanted[index])
            entry = _capitalised(entry) if opens and not _is_code(word.text) else entry
        pieces.append(entry)
        gap = speech.mark_column(index) if word.column + 1 < following else following
        for sign in entries[word.column + 1 : gap]:
            if prediction is not AS_GIVEN and _MARKS_ALONE.fullmatch(sign):
                pieces[-1] += sign
            elif sign:
                pieces.append(sign)
        if mark and not word.mark and not (mark == FULL_STOP and pieces[-1].endswith(FULL_STOP)):
            pieces[-1] += mark
        if gap < following:
            pieces += filter(None, entries[gap:following])
        opens = ends_sentence(word.mark or mark)
    return " ".join(pieces)


def _closing_mark(prediction: Prediction) -> str:
    """Return the likeliest of the marks that end a sentence."""
    if prediction is AS_GIVEN:
        return EMPTY
    return max(
        filter(ends_sentence, prediction.posteriors),
        key=prediction.posteriors.__getitem__,
        default=FULL_STOP,
    )


def _is_code(spoken: str) -> bool:
    """Tell whether a change of case could change a word's meaning, as in a code or an address."""
    if is_plain(spoken) or INITIALS.fullmatch(spoken) or _ORDINAL.fullmatch(spoken):
        return False
    return _CODE.search(spoken) is not None


def _keeps_capitals(entry: str, spoken: str) -> bool:
    return bool(REDACTION_TAG.match(entry) or INITIALS.fullmatch(spoken))


def _cased(entry: str, spoken: str, case: int, name: str | None, opens: bool) -> str:
    """Return an entry in its predicted case. One with capitals, like `iPhone`, is unchanged."""
    if not entry.islower() or spoken[0].isdigit():
        return entry
    if name:
        return _respelled(entry, name)
    if spoken[-1] == FULL_STOP and INITIALS.fullmatch(spoken):
        return entry.upper() if opens else entry
    if spoken in FILLERS or spoken in UNITS:
        case = Case.AS_GIVEN
    if case == Case.UPPER:
        stem = POSSESSIVE.split(entry)[0]
        return stem.upper() + entry.removeprefix(stem)
    return _capitalised(entry) if opens or case == Case.CAPITALISED else entry


def _capitalised(entry: str) -> str:
    if not entry.islower():
        return entry
    return _FIRST_LETTER.sub(lambda first: first[0].title(), entry, count=1)


def _respelled(entry: str, form: str) -> str:
    """Give an entry the capitals of `form`, and keep its own signs."""
    match = _search(form, entry)
    if not match:
        return entry
    pairs = zip(match[0], form, strict=True)
    cased = "".join(theirs if theirs.isalpha() else ours for ours, theirs in pairs)
    return entry[: match.start()] + cased + entry[match.end() :]


def as_written(word: str) -> str:
    """Return a word as a model reads it, but with its capitals."""
    if is_plain(word):
        return word
    spoken = split_mark(word)[0]
    match = _search(spoken, word)
    return match[0].replace(_APOSTROPHE, "'") if match else spoken


def _search(word: str, text: str) -> re.Match[str] | None:
    """Find a word in a text, in any case and with either apostrophe."""
    return re.search(re.escape(word).replace("'", f"['{_APOSTROPHE}]"), text, re.IGNORECASE)
