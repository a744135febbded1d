import pytest

from sayline_training.nlg.tokenise import tokenise, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's an inn, isn't it?", "it is a inn , is not it"),
        ("I can't and won't; you dont", "i cannot and will not ; you do not"),
        ("child -s , family -s , lunch -s , true -ly", "children , families , lunches , truly"),
        ("Zoë's costs £20-25 (3.5 kg, A++).", "zoë 's costs £20-25 3.5 kg , a++"),
        ("the inn 's e-mail", "the inn 's e mail"),
        (
            "Zoe\N{COMBINING DIAERESIS}\N{NO-BREAK SPACE}isn\N{RIGHT SINGLE QUOTATION MARK}t",
            "zoë is not",
        ),
        ("<name> is no placeholder", "name is no placeholder"),
    ],
)
def test_natural_and_tokenised_texts_give_the_same_words(text, words):
    assert words_of(text) == tuple(words.split())


def test_a_token_remembers_its_spellings():
    assert tokenise("USB port -s") == [("usb", "USB", "USB"), ("ports", "ports", "port -s")]
