import pytest

from sayline.nlg.knowledge.english import article


@pytest.mark.parametrize(
    ("expected", "words"),
    [
        ("an", "apple Émile hour 8 80 11 18.5 18,000 a+ l2 hdmi ultrabook umbrella s"),
        ("a", "pear european usb unit one-off 1 110 1800p b c d1 house matt thai"),
    ],
)
def test_the_article_follows_the_sound(expected, words):
    assert [word for word in words.split() if article(word) != expected] == []
