"""Inputs in which a reader could lose, cut, join or repeat words without a warning."""

import pytest

from sayline_schemas.errors import InputError


def words(requests):
    return [column.arcs[0][0] for each in requests if not each.partial for column in each.columns]


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["x <b and y> z"], "x <b and y> z"),
        (['<b.loud>x</b> <i class="a">y</i > <font color=red>z</font>'], "x y z"),
        (["<ruby>漢<rt>kan</rt></ruby> ok"], "漢 ok"),
        ([" \n42", " \nNOTE this"], "42 NOTE this"),
        (["no<00:01.500> no", "no<00:02.500> no"], "no no no no"),
        (["un<00:01.200><c>believ</c><00:01.400>able <00:01.600>news"], "unbelievable news"),
    ],
)
def test_a_cue_keeps_the_words_that_a_player_shows(cues, expected, reading):
    blocks = (f"00:0{n}.000 --> 00:0{n + 1}.000\n{text}\n" for n, text in enumerate(cues, 1))
    assert words(reading("vtt", "WEBVTT\n", *blocks)) == expected.split()


@pytest.mark.parametrize(
    ("pieces", "step", "expected"),
    [
        ([" Yes.", "No.", "Maybe", "?"], 3, "Yes. No. Maybe?"),
        ([" room", " ", "1", "2"], 1, "room 12"),
    ],
)
def test_whispers_pieces_join_only_within_a_word(pieces, step, expected, reading):
    segments = [{"text": it, "start": n * step, "end": n * step + 1} for n, it in enumerate(pieces)]
    assert words(reading("whisper", {"segments": segments})) == expected.split()


def test_an_older_assemblyai_partial_is_replaced(reading):
    said = {"text": "hi", "words": [{"text": "hi", "start": 0, "end": 300}]}
    messages = (said | {"message_type": kind} for kind in ("PartialTranscript", "FinalTranscript"))
    assert words(reading("assemblyai", *messages)) == ["hi"]


@pytest.mark.parametrize("status", ["BadRequest", "Forbidden", "TooManyRequests"])
def test_a_request_that_azure_refused_is_not_silence(status, reading):
    with pytest.raises(InputError, match="Azure reports an error"):
        reading("azure", {"RecognitionStatus": status})
