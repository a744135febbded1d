"""Which of the ranked candidates are served. Here a wording is wrong if it says so."""

from types import SimpleNamespace

from sayline.nlg.candidates.rerank import Candidate, Costs
from sayline.nlg.model import Decoding
from sayline.nlg.wordings import Wordings

FIVE = ["a", "b", "c", "d", "e"]
COSTS = {"clumsy": {"unseen": 0.5}, "broken": {"unseen": 1}, "unlikely": {"forward": 8}}


def wordings(first, second=(), checked=None):
    def candidates(meaning, count, weights):
        for word in first if count == Decoding().candidates else second:
            yield Candidate((word,), 0, Costs(*[0] * 7)._replace(**COSTS.get(word, {})))

    def faults(words, meaning):
        if checked is not None:
            checked.extend(words)
        return ["it is wrong"] * words.count("wrong")

    model = SimpleNamespace(candidates=candidates, decoding=Decoding())
    return Wordings(None, model, SimpleNamespace(faults=faults))


def served(*searches):
    return [word for (word,) in wordings(*searches)]


def test_spare_wordings_are_checked_when_they_are_needed_and_no_sooner():
    checked = []
    found = wordings(["wrong", *FIVE, "wrong", "f"], checked=checked)
    assert checked == ["wrong", *FIVE]
    assert [word for (word,) in found] == [*FIVE, "f"]


def test_the_best_wording_sets_the_bar_for_fluency():
    assert served(["broken", "clumsy", "a", "unlikely"]) == ["clumsy", "a"]
    assert served([*FIVE, "clumsy", "unlikely", "f"]) == [*FIVE, "f"]


def test_a_harder_search_counts_only_where_few_passed_and_it_finds_more():
    assert served(FIVE, [*"uvwxyz"]) == FIVE
    assert served(["a"], ["x", "y"]) == ["x", "y"]
    assert served(["a"], ["x", "wrong"]) == ["a"]
    assert not wordings(["wrong"], ["broken"])


def test_the_verdicts_are_those_of_the_search_that_is_served():
    found = wordings(["a"], ["x", "wrong", "y", "clumsy", "unlikely"])
    assert [len(verdict.faults) for verdict in found.verdicts()] == [0, 1, 0, 1, 1]
    assert [verdict.words for verdict in found.verdicts() if not verdict.faults] == [*found]
