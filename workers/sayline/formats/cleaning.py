"""What every reader does to a recogniser's words and probabilities."""

import math
import re
from collections.abc import Iterable

from sayline.formats.scores import normalised
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Arc, Column

_NON_WORD = re.compile(
    r"""
      </?s> | <(eps|sil|unk|noise|spoken_noise)>
    | !(null|sent_start|sent_end|enter|exit|sil)    # HTK and Kaldi
    | \*(eps|delete)\* | -pau-                      # Moses and SRILM
    | \[[\w-]+\] | \+\+\w+\+\+                      # noises, such as [laughter] and ++BREATH++
    | %hesitation                                   # Watson
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PRONUNCIATION = re.compile(r"(?<=[^\d)])\(\d+\)$")  # but not the end of 501(c)(3)


def spoken(token: str) -> str:
    """The word that a recogniser's token stands for: `was` for `was(2)`, and none for `<sil>`."""
    word = _PRONUNCIATION.sub("", token.strip())
    return EMPTY if _NON_WORD.fullmatch(word) else word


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
