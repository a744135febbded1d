import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.formats.lattice import Link, columns_of_lattice
from sayline_schemas.errors import InputError
from tests.formats.test_nbest import is_a_path

LAST = 5
words, scores = st.sampled_from(["", "a", "b", "three"]), st.floats(-3, 3)
spine = st.tuples(
    *(st.builds(Link, st.just(n), st.just(n + 1), words, scores) for n in range(LAST))
)
ends = st.lists(st.integers(0, LAST + 1), min_size=2, max_size=2, unique=True).map(sorted)
detours = st.lists(st.builds(lambda pair, *rest: Link(*pair, *rest), ends, words, scores))
any_times = st.fixed_dictionaries({node: st.sampled_from([0.0, 1.0, 2.5]) for node in range(7)})


def paths(links, node=0):
    if node == LAST:
        yield [], 1.0
    for link in links:
        if link.source == node:
            for said, weight in paths(links, link.target):
                yield [link.word] * bool(link.word) + said, weight * math.exp(link.score)


def network(*links, times=None):
    scored = [Link(source, target, word, math.log(p)) for source, target, word, p in links]
    return columns_of_lattice(scored, 0, max(link.target for link in scored), times)


@given(spine, detours, st.none() | any_times)
def test_every_path_survives_and_every_word_keeps_its_expected_count(spine, detours, times):
    links = [*detours[:6], *spine]
    columns = columns_of_lattice(links, 0, LAST, times)
    total = sum(weight for _, weight in paths(links))
    expected, found = Counter(), Counter()
    for said, weight in paths(links):
        assert is_a_path(said, columns)
        for word in said:
            expected[word] += weight / total
    for column in columns:
        found.update({word: p for word, p in column.arcs if word})
    assert dict(found) == pytest.approx(dict(expected))


def test_a_word_gathers_its_mass_from_branches_of_different_lengths():
    columns = network(
        (0, 1, "we", 0.6), (1, 4, "left", 1), (0, 2, "so", 0.4), (2, 3, "we", 1), (3, 4, "left", 1)
    )
    assert [dict(column.arcs) for column in columns] == [
        pytest.approx({"": 0.6, "so": 0.4}),
        {"we": 1},
        {"left": 1},
    ]


@pytest.mark.parametrize(("middle", "rival"), [(0.2, "cream"), (0.8, "ice")])
def test_times_decide_which_words_are_rivals(middle, rival):
    links = (0, 1, "ice", 0.7), (1, 2, "cream", 1), (0, 2, "scream", 0.3)
    columns = network(*links, times={0: 0.0, 1: middle, 2: 1.0})
    assert {rival, "scream"} in [dict(column.arcs).keys() for column in columns]
    assert [(column.start, column.end) for column in columns] == [(0, middle), (middle, 1)]


def test_scores_may_be_logs_of_any_size():
    links = [Link(0, 1, "yes", -90_000 + math.log(3)), Link(0, 1, "yeah", -90_000)]
    [column] = columns_of_lattice(links, 0, 1)
    assert dict(column.arcs) == pytest.approx({"yes": 0.75, "yeah": 0.25})


def test_a_cycle_is_refused_by_one_of_its_nodes():
    with pytest.raises(InputError, match=r"a cycle through node [12]"):
        network((0, 1, "a", 1), (1, 2, "b", 1), (2, 1, "c", 1), (2, 3, "d", 1))
