import pytest

from sayline_training.nlg.rnnlg_texts import corpus_form, output_form, readable_form


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("Try it .", "try it"),
        ("try it . ", "try it ."),
        ("try it.", "try it ."),
        ("ring (020) 555-0199", "ring 0205550199"),
        ('tea/cake; "jam"', "tea and cake , jam"),
        ("well - known", "wellknown"),
        ("1,5 or 2.5,then", "1,5 or 2.5 , then"),
        ("it's 'Jo's' & isn't", "it is jo 's and is not"),
        ("Children truly like cheaper lunches", "child -s true -ly like cheap -er lunch -s"),
        ("model 12 34 of 5x 6", "model 1234 of 5x 6"),
    ],
)
def test_a_reference_is_normalised_quirks_and_all(text, normal):
    assert corpus_form(text) == normal


def test_an_output_keeps_its_final_mark():
    assert output_form("try it .") == "try it ."


def test_spoken_and_tokenised_texts_are_readable_alike():
    assert readable_form("An inn's cities, boxes?") == readable_form("a inn 's city -s , box -s")
