import pytest

from sayline import Generator

ACT = "inform(name='Blue Door';food=thai;pricerange=cheap)"


@pytest.fixture(scope="module")
def generator():
    return Generator.load("restaurant")


def test_every_wording_is_a_sentence_with_each_value_once(generator):
    for utterance in generator.alternatives(ACT):
        assert [utterance.text.count(v) for v in ("Blue Door", "thai", "cheap")] == [1, 1, 1]
        assert utterance.text[0].isupper()
        assert utterance.text.endswith(".")


@pytest.mark.parametrize("name", ["O'Reilly's", "Café Zoë", "a;b", "{x}", "007", "<food>", "eBay"])
def test_values_come_through_exactly(generator, name):
    assert name in generator.generate(f'inform(name="{name}";food=thai)').text


def test_seeds_pick_among_the_alternatives_and_zero_picks_the_best(generator):
    alternatives = generator.alternatives(ACT)
    assert generator.generate(ACT) == alternatives[0]
    assert {generator.generate(ACT, seed=seed) for seed in range(20)} == set(alternatives)


def test_the_result_does_not_depend_on_what_was_said_before(generator):
    generator.generate("inform(pricerange=high;food=greek;name=Other)")
    assert generator.alternatives(ACT) == Generator.load("restaurant").alternatives(ACT)
