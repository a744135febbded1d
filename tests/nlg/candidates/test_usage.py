import pytest

from sayline.nlg.candidates import texts
from sayline.nlg.candidates.usage import Usage
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.train import study
from sayline_training.nlg.usage import count_usage
from tests.training.nlg import cafes


@pytest.fixture(scope="module")
def costs():
    studied = study(cafes.corpus())
    usage = Usage.from_bytes(count_usage(studied.training, studied.vocabulary).to_bytes())
    meaning, _ = studied.domain.delexicalise(parse_acts("inform(name=A;street=B)"))

    def costs(*wordings):
        words = texts.pad([studied.vocabulary.encode(wording.split()) for wording in wordings])
        return usage.costs(words, meaning, studied.vocabulary)

    return costs


def test_unseen_junctions_are_counted_and_those_at_a_joint_by_half(costs):
    _, unseen = costs(
        "<name> is on <street>", "<name> is on on <street>", "<name> and is on <street>"
    )
    assert unseen.tolist() == [0, 2, 1]


def test_phrases_that_belong_to_other_acts_are_unusual_whatever_the_padding(costs):
    (own, foreign), _ = costs("<name> is on <street>", "sorry , there are no cafés on <street>")
    assert own < foreign
    assert costs("<name> is on <street>")[0][0] == pytest.approx(own)
