import re

import pytest

from sayline.translation.engine import Target
from sayline.translation.stand_ins import translated


class AsciiEngine:
    """Reads only ASCII, and copies a text but for what it `drops`."""

    def __init__(self, drops="^$"):
        self.drops, self.read = drops, []

    def can_read(self, word):
        return word.isascii()

    def translate(self, texts):
        self.read += texts
        return [Target(" ".join(re.sub(self.drops, "", text).split()), -1) for text in texts]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Ask Zoë's aunt.", "Ask Zoe's aunt."),
        ("Zoë, Zoé and Zoë", "Zoe, X1 and Zoe"),
        ("Zoë is not Zoe", "X1 is not Zoe"),
        ("Seat X1 is ≥ 2.5 m or ¥9.", "Seat X1 is X2 m or X3."),
        ("♪ la la ♪", "la la"),
    ],
)
def test_the_model_reads_stand_ins_and_the_answer_has_the_words(text, read):
    engine = AsciiEngine()
    assert translated(engine, [text]) == [Target(text, -1)]
    assert engine.read == [read]


def test_another_stand_in_is_tried_if_the_model_drops_one():
    assert translated(AsciiEngine(r"Zoe|X\d"), ["Ask Zoë now."]) == [Target("Ask Zoë now.", -1)]


def test_what_cannot_be_carried_through_is_named_and_follows_in_brackets():
    assert translated(AsciiEngine(r"[A-Z]+\d"), ["Pay ¥9 now.", "Go."]) == [
        Target("Pay now. [¥9]", -1, ("¥9",)),
        Target("Go.", -1),
    ]
