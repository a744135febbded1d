"""The searches and the scoring of whole texts, on a shipped model."""

import numpy as np
import pytest

from sayline.models import open_model
from sayline.nlg.candidates import texts
from sayline.nlg.candidates.search import beam_search, sample
from sayline.nlg.model import KIND, Model
from sayline_schemas.acts import parse_acts

MODEL = Model.open(open_model("restaurant", [KIND]))
ACTS = ["inform(name=A;area=B;phone=C;kidsallowed=no)", "?select(food=a;food=b)", "goodbye()"]


@pytest.fixture(params=ACTS)
def meaning(request):
    return MODEL.domain.delexicalise(parse_acts(request.param))[0]


@pytest.fixture
def features(meaning):
    return MODEL.vocabulary.count_features(meaning)


def by_beam(meaning, features, width=30, max_length=80):
    prefixes = MODEL.forward.start(features)
    return beam_search(prefixes, MODEL.constraints.on(meaning), width, max_length)


def by_sampling(meaning, features, max_length=80):
    prefixes, random = MODEL.forward.start(features), np.random.default_rng(0)
    return sample(prefixes, MODEL.constraints.unspeakable, 30, max_length, random)


@pytest.mark.parametrize("search", [by_beam, by_sampling])
def test_a_search_gives_each_text_the_cost_that_scoring_it_does(search, meaning, features):
    found = search(meaning, features)
    scored = MODEL.forward.cost(texts.pad([*found]), features)
    np.testing.assert_allclose(scored, [*found.values()], atol=1e-4)


@pytest.mark.parametrize("search", [by_beam, by_sampling])
def test_a_text_that_runs_on_is_left_out(search, meaning, features):
    assert all(0 < len(text) <= 6 for text in search(meaning, features, max_length=6))


def test_sharing_beginnings_changes_no_cost(features):
    """Of three words, so that texts repeat, and hold one another."""
    random = np.random.default_rng(0)
    some = [random.integers(5, 8, random.integers(1, 6)).tolist() for _ in range(60)]
    alone = [MODEL.backward.cost(texts.pad([text]), features)[0] for text in some]
    np.testing.assert_allclose(MODEL.backward.cost(texts.pad(some), features), alone, rtol=1e-5)


@pytest.mark.parametrize("width", [1, 30, 1_000])
def test_a_beam_says_each_value_once_and_where_training_did(meaning, features, width):
    wanted = sorted(f"<{fact.slot}>" for fact in meaning.facts if fact.value == "<value>")
    wordings = [MODEL.vocabulary.decode(text) for text in by_beam(meaning, features, width)]
    assert len(wordings) >= width
    for words in wordings:
        placed = [pair for pair in zip(words, (".", *words), strict=False) if pair[0][0] == "<"]
        assert sorted(word for word, _ in placed) == wanted
        assert all(before in MODEL.domain.slot(word[1:-1]).follows for word, before in placed)
