"""The likeliest distinct wordings of a network."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from heapq import nlargest
from operator import itemgetter

from sayline.formats.reading import normalised
from sayline_schemas.errors import InputError
from sayline_schemas.messages import PunctuatedNetwork
from sayline_schemas.networks import EMPTY, Arc, Column

MAX_PATHS = 100

# The beam is this much wider than `k`, because a prefix may still gain on the others.
_SPARE = 25

_Prefix = tuple[int, str]
"""The beginning of a wording: the number of the prefix before its last word, and that word."""

_NOTHING: _Prefix = (-1, EMPTY)


@dataclass(frozen=True, slots=True)
class Wording:
    """Words and marks, with the summed probability of the paths that spell them."""

    tokens: tuple[str, ...]
    log_probability: float


def best_paths(columns: Sequence[Column], k: int) -> list[Wording]:
    """Return up to `k` wordings, likeliest first, by a beam search that merges equal prefixes."""
    check_path_count(k)
    numbers = {_NOTHING: 0}
    beam, log_scale = [(_NOTHING, 1.0)], 0.0
    for column in columns:
        arcs = nlargest(k + _SPARE, _distribution(column), key=itemgetter(1))
        grown: defaultdict[_Prefix, float] = defaultdict(float)
        for prefix, weight in beam:
            number = numbers.setdefault(prefix, len(numbers))
            for word, probability in arcs:
                grown[(number, word) if word else prefix] += weight * probability
        kept = nlargest(k + _SPARE, grown.items(), key=itemgetter(1))
        best = kept[0][1]  # weights are relative to the best, so that they cannot underflow
        beam = [(prefix, weight / best) for prefix, weight in kept if weight]
        log_scale += math.log(best)
    prefixes = list(numbers)
    return [Wording(_spelled(each, prefixes), log_scale + math.log(p)) for each, p in beam[:k]]


def check_path_count(k: int) -> None:
    if not 1 <= k <= MAX_PATHS:
        raise InputError(f"--k {k}: give a number of paths from 1 to {MAX_PATHS}")


def write_paths(networks: Iterable[PunctuatedNetwork], k: int = 5) -> Iterator[str]:
    """Write a line for each wording: its network's number from 0, its probability and its tokens.

    Tabs separate the three fields.
    """
    for number, network in enumerate(networks):
        for wording in best_paths(network.columns, k):
            probability = Decimal(wording.log_probability).exp()  # may be too small for a float
            yield f"{number}\t{probability:.6g}\t{' '.join(wording.tokens)}"


def _distribution(column: Column) -> tuple[Arc, ...]:
    """Return a column's arcs, rescaled to sum to 1. If all are 0, the first arc gets 1."""
    arcs = [arc for arc in column.arcs if arc[1]] or [(column.arcs[0][0], 1.0)]
    return normalised((" ".join(word.split()), probability) for word, probability in arcs)


def _spelled(prefix: _Prefix, prefixes: Sequence[_Prefix]) -> tuple[str, ...]:
    tokens = []
    while prefix != _NOTHING:
        number, word = prefix
        tokens.append(word)
        prefix = prefixes[number]
    return tuple(reversed(tokens))
