import pytest

from sayline.punctuation.spelling import split_mark


@pytest.mark.parametrize(
    ("written", "word", "mark"),
    [
        ('"Well,', "well", ","),
        ("Let\N{RIGHT SINGLE QUOTATION MARK}s", "let's", ""),
        ("e-mail:", "e-mail", ","),
        ("3.5", "3.5", ""),
        ("42.", "42", "."),
        ('go!"', "go", "."),
        ("what?!", "what", "?"),
        ("U.S.", "u.s.", ""),
        ("U.S.?", "u.s.", "?"),
        ("Mr.", "mr", ""),
        ("Cafe\N{COMBINING ACUTE ACCENT}.", "caf\N{LATIN SMALL LETTER E WITH ACUTE}", "."),
        ("नमस्ते,", "नमस्ते", ","),
        ("--", "", ","),
        ("&", "", ""),
    ],
)
def test_a_written_word_is_a_spoken_word_and_a_mark(written, word, mark):
    assert split_mark(written) == (word, mark)
