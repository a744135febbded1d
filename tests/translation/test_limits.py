import pytest

from sayline.punctuation.punctuator import Punctuated
from sayline.translation.engine import Target
from sayline.translation.limits import MAX_STEPS
from sayline.translation.translator import Translator, Weights
from sayline_schemas.codec import pack
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column
from tests.limits.meter import metered
from tests.limits.test_search import search


class CountingEngine:
    """Reads a token to each part of a word, and writes `steps` tokens whatever it reads."""

    def __init__(self, steps):
        self.steps, self.calls = steps, []

    def can_read(self, word):
        return True

    def tokens_of(self, text):
        return text.replace("-", " ").split()

    def translate(self, texts, max_steps):
        steps = min(self.steps, max_steps + 1)
        self.calls.append((len(texts), steps))
        return [Target(text, -1, steps=steps) for text in texts]


def translate(engine, speech):
    return Translator(engine, "counting", Weights()).translate(speech)


@pytest.mark.parametrize(
    ("speech", "complaint"),
    [
        pytest.param(f"{'a-' * 450}done! " * 12, "over 2,000 tokens", id="hyphenated words"),
        pytest.param(f"Yes! {'a-' * 300}b {'a-' * 300}b!", "limit is 500", id="a late sentence"),
        pytest.param(
            Punctuated("So.", (Column(arcs=(("so", 0.6), ("a " * 500, 0.4))),) * 100),
            "over 50,000 arcs",
            id="long rivals",
        ),
    ],
)
def test_too_much_is_refused_before_any_of_it_is_translated(speech, complaint):
    engine = CountingEngine(1)
    with pytest.raises(InputError, match=complaint):
        translate(engine, speech)
    assert not engine.calls


def test_a_model_that_runs_on_is_stopped_and_the_next_network_starts_afresh():
    engine = CountingEngine(500)
    with pytest.raises(InputError, match="steps of the decoder"):
        translate(engine, "Yes! " * 100)
    assert sum(steps for _, steps in engine.calls) <= MAX_STEPS
    assert translate(engine, "Yes!").text == "Yes!"


@pytest.mark.parametrize(("parts", "batches"), [(10, [2]), (300, [1, 1])])
def test_the_paths_of_a_long_sentence_go_one_at_a_time(parts, batches):
    engine, word = CountingEngine(1), "a-" * parts
    translate(
        engine, Punctuated(word + "b", (Column(arcs=((word + "b", 0.6), (word + "c", 0.4))),))
    )
    assert [size for size, _ in engine.calls] == batches


@pytest.mark.slow
def test_no_network_costs_too_much_and_a_thousand_words_of_news_are_translated(t5, data):
    words = (data / "ntrex/newstest2019-src.eng.txt").read_text("utf-8").split()[:1_000]
    news = {"session": "s", "seq": 0, "column": 0, "model": "", "text": " ".join(words)}
    with metered("translation", t5) as cost_of:
        assert cost_of(pack({**news, "columns": []})).outcome == "answered"
        search("translation", cost_of, 30)
