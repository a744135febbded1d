"""The searches and the scoring of whole texts, on a shipped model."""

from types import SimpleNamespace

import numpy as np
import pytest

from sayline.models import open_model
from sayline.nlg.check import placeholder_faults
from sayline.nlg.model import KIND, Model, read_domain, unusualness
from sayline.nlg.networks import pad
from sayline.nlg.phrases import phrases_in
from sayline.nlg.search import beam_search
from sayline_schemas.acts import parse_acts

ACTS = ["inform(name=A;area=B;phone=C;kidsallowed=no)", "?request(food)", "goodbye()"]


def load(**decoding):
    folder = open_model("restaurant", [KIND])
    model = Model(folder, read_domain(folder))
    model.decoding = model.decoding.model_copy(update=decoding)
    return model


@pytest.fixture(scope="module")
def model():
    return load()


@pytest.fixture(params=ACTS)
def meaning(request, model):
    return model.domain.delexicalise(parse_acts(request.param))[0]


def candidates(model, meaning, count=30):
    found = list(model.candidates(meaning, count, model.decoding.weights))
    assert found
    return found


@pytest.mark.parametrize("search", ["beam", "sample"])
def test_a_search_gives_each_text_the_cost_that_scoring_it_does(search, meaning):
    model = load(search=search)
    found = candidates(model, meaning)
    words = pad([model.vocabulary.encode(each.words) for each in found])
    scored = model._forward.cost(words, model.vocabulary.count_features(meaning))
    np.testing.assert_allclose(scored, [each.costs["forward"] for each in found], atol=1e-3)


@pytest.mark.parametrize("search", ["beam", "sample"])
def test_a_text_that_runs_on_is_left_out(search, model):
    meaning, _ = model.domain.delexicalise(parse_acts("goodbye()"))
    assert all(len(c.words) <= 3 for c in candidates(load(search=search, max_length=3), meaning))


def test_sharing_beginnings_changes_no_cost(model, meaning):
    """Of three words, so that texts repeat, and hold one another."""
    random, features = np.random.default_rng(0), model.vocabulary.count_features(meaning)
    some = [random.integers(5, 8, random.integers(1, 6)).tolist() for _ in range(60)]
    alone = [model._backward.cost(pad([text]), features)[0] for text in some]
    np.testing.assert_allclose(model._backward.cost(pad(some), features), alone, rtol=1e-5)


@pytest.mark.parametrize("width", [30, 300])
def test_a_beam_says_each_value_once_and_only_in_listed_phrases(model, meaning, width):
    for words in (each.words for each in candidates(model, meaning, width)):
        found = [phrase for _, phrase in phrases_in(words, meaning.mark)]
        assert placeholder_faults(words, meaning) == []
        assert set(found) <= model.check.phrases.keys()
        assert not any(model.check.bans.short_in(found, meaning))


def test_the_generator_reads_no_prefix_that_has_no_way_on(model, meaning):
    """After each step, every prefix that was read must be a parent of some option."""
    graph, read, scored = model._graph, [], []

    class Scores:
        def __getitem__(self, options):
            scored.append(len(set(options[0].tolist())))
            return prefixes.scores[options]

    def grow(parents, words):
        read.append(len(words))
        prefixes.grow(parents, words)

    prefixes = model._forward.start(model.vocabulary.count_features(meaning))
    watched = SimpleNamespace(scores=Scores(), grow=grow)
    assert beam_search(watched, graph, graph.goal(meaning, ()), 30, 80).texts
    assert scored == [1, *read]


def test_a_meaning_has_no_goal_if_no_open_arc_proves_a_required_topic(model):
    meaning, _ = model.domain.delexicalise(parse_acts("inform(name=A;kidsallowed=no)"))
    assert model._graph.goal(meaning, {"kidsallowed=no"})
    assert model._graph.goal(meaning, {"goodbye()"}) is None
    assert model._graph.goal(meaning, {"parking"}) is None


def test_a_model_remembers_only_a_few_meanings_and_only_those_that_training_saw(monkeypatch):
    monkeypatch.setattr("sayline.nlg.model.CACHED_MEANINGS", 2)
    model = load()
    for act in [*ACTS, "inform(name=A;parking=yes)", *ACTS]:
        meaning, _ = model.domain.delexicalise(parse_acts(act))
        assert model.knows(meaning) == (act in ACTS) == (meaning in model._known)
        assert len(model._known) <= 2


def test_a_rare_phrase_is_unusual_and_saying_a_common_one_twice_earns_nothing():
    usage = np.float32([0, 0.9, 0.8, 0.1])
    common, rare, repeated = unusualness(usage, pad([[1, 2], [1, 3], [1, 1]])[..., None])
    assert common < rare < repeated
