import numpy as np
import pytest

from sayline.nlg.gate import Gate
from sayline.nlg.vocabulary import RESERVED, Vocabulary

VOCABULARY = Vocabulary(
    words=(*RESERVED, "<food>", "or"), features=("select", "food=<value>"), written={}, raw={}
)


def gated(text, foods, decay):
    words = np.array(VOCABULARY.encode(text.split()))[:, None]
    return Gate.on_placeholders(VOCABULARY, decay).along(np.float32([[1, foods]]), words)[:, 0]


@pytest.mark.parametrize("decay", [0, 0.7, 1])
def test_a_slot_fades_once_it_is_said_and_the_act_type_stays(decay):
    expected = [[1, 1], [1, decay], [1, decay**2]]
    np.testing.assert_allclose(gated("or <food> or", 1, decay), expected, rtol=1e-6)


def test_a_repeated_slot_is_counted_down():
    assert gated("<food> or <food> <food>", 2, 0)[:, 1].tolist() == [1, 1, 0, 0]
