from dataclasses import replace

import pytest

from sayline import Stream
from tests.punctuation.scripted import STOP, Scripted, scripted

SPEECH = "a b c you d e f g you h i j k l"
WORDS = SPEECH.split()


class Watched(Scripted):
    """Notes the words of each window that it is given."""

    def __init__(self):
        super().__init__(you=STOP)
        self.windows = []

    def score_windows(self, windows, lookahead, gaps):
        self.windows += (" ".join(word.text for word in window) for window in windows)
        return super().score_windows(windows, lookahead, gaps)


@pytest.mark.parametrize("size", [1, 3, len(WORDS)])
def test_windows_stand_at_fixed_places_and_each_is_read_once(size):
    model = Watched()
    stream = Stream(replace(scripted(), model=model), lookahead=2)
    chunks = (" ".join(WORDS[start : start + size]) for start in range(0, len(WORDS), size))
    found = [sentence.text for chunk in chunks for sentence in stream.feed(chunk)]
    assert found == ["A b c you.", "D e f g you."]
    assert model.windows == ["a b c", "b c you d", "you d e f", "e f g you", "g you h i", "h i j k"]


def test_a_window_only_has_the_sentence_read_and_does_not_end_it():
    stream = Stream(scripted(you=(0.6, 0, 0.4, 0)), lookahead=2)
    assert stream.feed(SPEECH) == []
