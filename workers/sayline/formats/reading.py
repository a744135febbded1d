"""What the readers share: locating errors, parsing JSON and fields, and cleaning up columns."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from sayline.files import STDIN, json_values, name_of, read_lines
from sayline_schemas.errors import InputError, describe
from sayline_schemas.networks import EMPTY, Arc, Column

MAX_DOCUMENT_LENGTH = 100_000_000

_REMEDY = "check --from, and that the file is not cut short"
_NO_DECIMAL_COMMAS = "its numbers have decimal commas, so run the recogniser with LC_NUMERIC=C"
_DECIMAL_COMMA = re.compile(r'" ?: ?\d+,\d')
_ALL_BUT_BRACKETS = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"?)++')

_BLANK = r"""
      </?s> | <(b|blk|blank|eps|pad|sil|unk|noise|spoken_noise)>
    | !(null|sent_start|sent_end|enter|exit|sil)    # HTK and Kaldi
    | \*(eps|delete)\* | -pau-                      # Moses and SRILM
    | %hesitation                                   # Watson
    | \[(blank_audio|unk|_\w+)\]                    # whisper.cpp, as in [_BEG_], and Vosk
"""
# Only these are fillers. Any other word in brackets may be a redaction tag, for real words.
_FILLER = r"""
      \+\+\w+\+\+
    | \[(breath|cough|laugh|laughter|lipsmack|noise|oov|sil|silence|smack|speech|uh|um
        |(vocali[sz]ed|spoken)[-_]noise)\]
"""
_BLANK_TOKEN = re.compile(_BLANK, re.IGNORECASE | re.VERBOSE)
_NON_WORD = re.compile(f"{_BLANK} | {_FILLER}", re.IGNORECASE | re.VERBOSE)
_PRONUNCIATION = re.compile(r"(?<=[^\d)])\(\d+\)$")  # but not the end of 501(c)(3)


def session_of(path: Path) -> str:
    """Return the session for a file that names none."""
    return "stdin" if path == STDIN else path.name


def recording_of(session: str) -> str:
    """Return a session without its channel. Channels may interleave, but recordings may not."""
    return session.rsplit("/", 1)[0]


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Return a file's lines that are not blank, each with its location, such as `line 3`."""
    return numbered(read_lines(path))


def numbered(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Return the lines that are not blank, each with its location, such as `line 3`."""
    return ((f"line {number}", line) for number, line in enumerate(lines, 1) if line.strip())


@contextmanager
def located(path: Path, location: str) -> Iterator[None]:
    """Put the file and the location, such as `line 3`, before any input error from the block."""
    try:
        yield
    except (InputError, ValidationError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{name_of(path)}, {location}: {cause}") from None


def read_documents(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, object]]:
    """Yield each JSON document with its location, as soon as its last line has come.

    The file may hold one document, a list of them, or one after another.
    """
    for first_line, text in _balanced_runs(path, lines):
        remedy = _NO_DECIMAL_COMMAS if _DECIMAL_COMMA.search(text) else _REMEDY
        for line, value in json_values(path, text, remedy, first_line):
            if isinstance(value, list):
                yield from ((f"line {line}, item {n}", each) for n, each in enumerate(value, 1))
            else:
                yield f"line {line}", value


def _balanced_runs(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each run of lines that closes all its brackets, so that no line is parsed twice."""
    run: list[str] = []
    first_line, depth, length = 1, 0, 0
    for number, line in enumerate(lines, 1):
        run.append(line)
        length += len(line) + 1
        if length > MAX_DOCUMENT_LENGTH:
            raise InputError(
                f"{name_of(path)}, line {first_line}: a document of over "
                f"{MAX_DOCUMENT_LENGTH:,} characters; split the recording"
            )
        signs = _ALL_BUT_BRACKETS.sub("", line)
        depth += sum(map(signs.count, "[{")) - sum(map(signs.count, "]}"))
        if depth <= 0:
            yield first_line, "\n".join(run)
            run, first_line, depth, length = [], number + 1, 0, 0
    yield first_line, "\n".join(run)


def number(field: str, what: str) -> float:
    """Parse a finite number. An error names `what`, and not the field, which may be speech."""
    try:
        value = float(field)
    except ValueError:
        raise InputError(f"{what} is not a number; check the file and its format") from None
    if not math.isfinite(value):
        raise InputError(f"{what} is {value}; it must be a finite number")
    return value


def index(field: str, what: str) -> int:
    """Parse a count, or the number of a node or a column."""
    if not (field.isdecimal() and len(field) < 19):
        raise InputError(f"{what} is missing or not a whole number; check the file and its format")
    return int(field)


def arcs_of(fields: Sequence[str]) -> list[Arc]:
    """Parse fields that alternate between a word and its probability."""
    if not fields or len(fields) % 2:
        raise InputError("not pairs of a word and its probability; check the file and its format")
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return [(word, number(field, "a probability")) for word, field in pairs]


def field_of(word: str) -> str:
    """Return a word as one field: `New York` becomes `New_York`."""
    return "_".join(word.split())


def spoken(token: str) -> str:
    """Return the word for a decoder's token: `was` for `was(2)`, and the empty word for `<sil>`."""
    word = _PRONUNCIATION.sub("", token.strip())
    return EMPTY if _NON_WORD.fullmatch(word) else word


def unless_blank(token: str) -> str:
    """Return a transcript's token, or the empty word for a blank one such as `[BLANK_AUDIO]`."""
    return EMPTY if _BLANK_TOKEN.fullmatch(token) else token


def checked(probability: float) -> float:
    """Return a probability, and refuse one that is negative or not finite."""
    if not math.isfinite(probability):
        raise InputError(f"a probability of {probability}; it must be a finite number")
    if probability < 0:
        raise InputError("a negative probability; give probabilities, not their logs")
    return probability


def column_of(arcs: Iterable[Arc], start: float | None = None, end: float | None = None) -> Column:
    """Make a column of a recogniser's alternatives: clean the words, and rescale to sum to 1."""
    cleaned = [(spoken(token), checked(probability)) for token, probability in arcs]
    if not 0 < sum(probability for _, probability in cleaned) < math.inf:
        raise InputError("a column whose probabilities are all 0, or too large to add up")
    return Column(arcs=normalised(cleaned), start=start, end=end)


def weights_of(log_scores: Sequence[float]) -> list[float]:
    """Turn natural logs into weights of which the largest is 1, so that none overflows."""
    best = max(log_scores)
    return [math.exp(score - best) for score in log_scores]


def log_of(probability: float) -> float:
    """Return the natural log, or minus infinity for 0."""
    return math.log(probability) if probability else -math.inf


def normalised(arcs: Iterable[Arc]) -> tuple[Arc, ...]:
    """Add up the weights of each word, and rescale them to sum to 1."""
    weights: defaultdict[str, float] = defaultdict(float)
    for word, weight in arcs:
        weights[word] += weight
    total = sum(weights.values())
    return tuple((word, weight / total) for word, weight in weights.items())
