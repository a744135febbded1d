import pytest

from sayline_training.punctuation.train_ngram import tokenise


@pytest.mark.parametrize(
    ("lines", "tokens"),
    [
        (['"Well, Mr. Li," she said.'], "well , mr li , she said ."),
        (["It's 3.5% in the U.S. -- isn't it?!"], "it's 3.5 in the u.s. , isn't it ?"),
        (["wait--no\N{EM DASH}yes...go"], "wait , no , yes . go"),
        ([". Already , split ."], "already , split ."),
        (["a wrapped", "", "line."], "a wrapped line ."),
    ],
)
def test_text_becomes_a_recognisers_words_with_at_most_one_mark_after_each(lines, tokens):
    assert list(tokenise(lines)) == tokens.split()
