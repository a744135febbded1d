import pytest

from sayline.files import STDIN
from sayline.punctuation.stream import SentenceFinder
from sayline.worker.in_order import answer_in_order
from sayline.worker.punctuation import PunctuationHandler
from sayline_schemas.messages import NetworkRequest
from tests.punctuation.scripted import STOP, scripted


def streamed(requests):
    handler = PunctuationHandler(SentenceFinder(scripted(you=STOP), lookahead=1))
    answers = answer_in_order(handler, requests, STDIN, stream=True, messages=False)
    return (answer.text for answer in answers)


@pytest.mark.parametrize("sessions", [("one", "two"), ("one/A", "two/A")])
def test_a_recording_is_all_written_before_the_next(sessions):
    requests = [NetworkRequest(session=each, text=f"thank you {each[:3]}") for each in sessions]
    assert list(streamed(requests)) == ["Thank you.", "One.", "Thank you.", "Two."]


def test_the_channels_of_a_recording_may_interleave():
    said = [("call/A", "good"), ("call/B", "hello"), ("call/A", "day")]
    requests = [NetworkRequest(session=s, seq=seq, text=text) for seq, (s, text) in enumerate(said)]
    assert list(streamed(requests)) == ["Good day.", "Hello."]


def test_ctrl_c_on_a_live_pipe_loses_no_held_word():
    def live():
        yield NetworkRequest(session="microphone", text="good day")
        raise KeyboardInterrupt

    texts = streamed(live())
    assert next(texts) == "Good day."
    with pytest.raises(KeyboardInterrupt):
        next(texts)
