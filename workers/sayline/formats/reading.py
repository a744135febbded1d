"""What every reader does to a recogniser's words and probabilities."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Arc, Column

_BLANK = r"""
      </?s> | <(b|blk|blank|eps|pad|sil|unk|noise|spoken_noise)>
    | !(null|sent_start|sent_end|enter|exit|sil)    # HTK and Kaldi
    | \*(eps|delete)\* | -pau-                      # Moses and SRILM
    | %hesitation                                   # Watson
    | \[(blank_audio|unk|_\w+)\]                    # whisper.cpp, as in [_BEG_], and Vosk
"""
# Only these: any other word in brackets may be a redaction tag, which stands for speech.
_FILLER = r"""
      \+\+\w+\+\+
    | \[(breath|cough|laugh|laughter|lipsmack|noise|oov|sil|silence|smack|speech|uh|um
        |(vocali[sz]ed|spoken)[-_]noise)\]
"""
_BLANK_TOKEN = re.compile(_BLANK, re.IGNORECASE | re.VERBOSE)
_NON_WORD = re.compile(f"{_BLANK} | {_FILLER}", re.IGNORECASE | re.VERBOSE)
_PRONUNCIATION = re.compile(r"(?<=[^\d)])\(\d+\)$")  # but not the end of 501(c)(3)


def spoken(token: str) -> str:
    """The word that a decoder's token stands for: `was` for `was(2)`, and none for `<sil>`."""
    word = _PRONUNCIATION.sub("", token.strip())
    return EMPTY if _NON_WORD.fullmatch(word) else word


def unless_blank(token: str) -> str:
    """Return a token of a finished transcript, or the empty word for one that says nothing."""
    return EMPTY if _BLANK_TOKEN.fullmatch(token) else token


def checked(probability: float) -> float:
    """Refuse what cannot be a probability, even after rescaling."""
    if not math.isfinite(probability):
        raise InputError(f"a probability of {probability}; it must be a finite number")
    if probability < 0:
        raise InputError("a negative probability; give probabilities, not their logs")
    return probability


def column_of(arcs: Iterable[Arc], start: float | None = None, end: float | None = None) -> Column:
    """Make a distribution of a recogniser's alternatives: clean them, and rescale to sum to 1."""
    cleaned = [(spoken(token), checked(probability)) for token, probability in arcs]
    if not 0 < sum(probability for _, probability in cleaned) < math.inf:
        raise InputError("a column whose probabilities are all 0, or too large to add up")
    return Column(arcs=normalised(cleaned), start=start, end=end)


def weights_of(log_scores: Sequence[float]) -> list[float]:
    """Weights in the ratios that natural logs give, however large the logs are."""
    best = max(log_scores)
    return [math.exp(score - best) for score in log_scores]


def log_of(probability: float) -> float:
    """The natural log, which for 0 is minus infinity."""
    return math.log(probability) if probability else -math.inf


def normalised(arcs: Iterable[Arc]) -> tuple[Arc, ...]:
    """Add up the weights of each word, and rescale them to sum to 1."""
    weights: defaultdict[str, float] = defaultdict(float)
    for word, weight in arcs:
        weights[word] += weight
    total = sum(weights.values())
    return tuple((word, weight / total) for word, weight in weights.items())
