"""A confusion network from a lattice: link posteriors, then clustering into columns.

Each link gets a stretch of the speech, and a column holds links whose stretches share a point.
The links of one path never overlap, so every path of the lattice is a path of the network.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter, itemgetter
from typing import Self

from sayline.formats.reading import column_of
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Column

MAX_LINKS = 200_000

# Less likely links are grouped apart. They could narrow a likely word's stretch and hide a rival.
_UNLIKELY = 0.01
# A link chooses among this many columns at most, which keeps clustering linear.
_REACH = 100
# What a column's words leave of 1 goes to the empty word, unless it is only rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Link:
    """A word, or the empty word, between two nodes. `score` is a natural log."""

    source: int
    target: int
    word: str
    score: float


@dataclass(slots=True)
class _Cluster:
    """A column that is being built. All its links cover the stretch from `low` to `high`."""

    low: float
    high: float
    likeliest: Link
    words: dict[str, float]

    def affinity(self, other: Self) -> tuple[float, float]:
        """Return how much of this cluster's word the other has, and how far the two overlap."""
        shared = other.words.get(self.likeliest.word, 0)
        return shared, min(self.high, other.high) - max(self.low, other.low)


def columns_of_lattice(
    links: Sequence[Link], first: int, last: int, times: Mapping[int, float] | None = None
) -> tuple[Column, ...]:
    """Return the network of the paths from node `first` to node `last`. `times` are the nodes'."""
    posteriors = _posteriors(_in_order(links), first, last)
    live = [link for link, _ in posteriors]
    positions = _positions_by_time(live, times) if times else _positions_by_spelling(live)
    return tuple(_column(cluster, times) for cluster in _clusters(posteriors, positions))


def check_size(links: Sized) -> None:
    """Refuse too many links. A reader calls this after each link, so that it stops early."""
    if len(links) > MAX_LINKS:
        raise InputError(f"a lattice of over {MAX_LINKS:,} links; prune it")


def _in_order(links: Sequence[Link]) -> list[Link]:
    """Sort the links so that each comes after all that lead to it."""
    nodes: TopologicalSorter[int] = TopologicalSorter()
    for link in links:
        nodes.add(link.target, link.source)
    try:
        ranks = {node: rank for rank, node in enumerate(nodes.static_order())}
    except CycleError as error:
        node = error.args[1][0]
        raise InputError(f"a cycle through node {node}; a lattice must have none") from None
    return sorted(links, key=lambda link: ranks[link.source])


def _posteriors(links: Sequence[Link], first: int, last: int) -> list[tuple[Link, float]]:
    """Return each link with its posterior, by forward-backward. Links on no path are left out."""
    forward = defaultdict(lambda: -math.inf, {first: 0.0})
    backward = defaultdict(lambda: -math.inf, {last: 0.0})
    for link in links:
        forward[link.target] = _add(forward[link.target], forward[link.source] + link.score)
    for link in reversed(links):
        backward[link.source] = _add(backward[link.source], link.score + backward[link.target])
    if not math.isfinite(total := forward[last]):
        raise InputError("no path from the first node to the last has a usable score")
    logs = (forward[link.source] + link.score + backward[link.target] - total for link in links)
    posteriors = (math.exp(min(log, 0)) for log in logs)
    return [(link, p) for link, p in zip(links, posteriors, strict=True) if p > 0]


def _add(one: float, other: float) -> float:
    """Add two probabilities that are given as logs."""
    low, high = sorted((one, other))
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


def _positions_by_time(links: Sequence[Link], times: Mapping[int, float]) -> dict[int, float]:
    """Return each node's position: its time, or just later if a link would have no length."""
    positions = dict(times)
    for link in links:
        just_after = math.nextafter(positions[link.source], math.inf)
        positions[link.target] = max(positions[link.target], just_after)
    return positions


def _positions_by_spelling(links: Sequence[Link]) -> dict[int, float]:
    """Return each node's position in letters, midway between its earliest and its latest."""
    before: defaultdict[int, int] = defaultdict(int)
    after: defaultdict[int, int] = defaultdict(int)
    for link in links:
        before[link.target] = max(before[link.target], before[link.source] + len(link.word))
    for link in reversed(links):
        after[link.source] = max(after[link.source], after[link.target] + len(link.word))
    return {node: (before[node] - after[node]) / 2 for node in before}


def _clusters(
    posteriors: Iterable[tuple[Link, float]], positions: Mapping[int, float]
) -> list[_Cluster]:
    """Cluster the links into columns.

    The links of each word are merged first, so that no other word can come between them.
    """
    groups: defaultdict[tuple[str, bool], list[_Cluster]] = defaultdict(list)
    for link, posterior in posteriors:
        if link.word != EMPTY:
            alone = _Cluster(
                positions[link.source], positions[link.target], link, {link.word: posterior}
            )
            groups[link.word, posterior < _UNLIKELY].append(alone)
    return _merged(cluster for alike in groups.values() for cluster in _merged(alike))


def _merged(clusters: Iterable[_Cluster]) -> list[_Cluster]:
    """Merge clusters into a row with no overlaps.

    Likeliest first, each cluster joins the one that it overlaps with the highest `affinity`.
    """
    row: list[_Cluster] = []
    for cluster in sorted(clusters, key=lambda each: sum(each.words.values()), reverse=True):
        index = bisect_right(row, cluster.low, key=attrgetter("high"))
        end = bisect_left(row, cluster.high, key=attrgetter("low"))
        if overlapped := row[index : min(end, index + _REACH)]:
            host = max(overlapped, key=cluster.affinity)
            host.low, host.high = max(host.low, cluster.low), min(host.high, cluster.high)
            for word, posterior in cluster.words.items():
                host.words[word] = host.words.get(word, 0) + posterior
        else:
            row.insert(index, cluster)
    return row


def _column(cluster: _Cluster, times: Mapping[int, float] | None) -> Column:
    arcs = list(cluster.words.items())
    if (rest := 1 - sum(cluster.words.values())) > _ROUNDING:
        arcs.append((EMPTY, rest))
    arcs.sort(key=itemgetter(1), reverse=True)
    if not times:
        return column_of(arcs)
    start, end = times[cluster.likeliest.source], times[cluster.likeliest.target]
    return column_of(arcs, start, max(start, end))
