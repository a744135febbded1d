"""What the vendors' services really wrote."""

import json
import re

import pytest

from sayline import Punctuator
from sayline.files import read_lines
from sayline.formats import read
from sayline.punctuation.consensus import best_entry
from tests.support import run


def finals(path, name):
    return [request.columns for request in read(path, name) if not request.partial]


def load(path):
    return json.loads("\n".join(read_lines(path)))


def transcript(name, document):
    """The vendor's own account of what was said."""
    if name == "whisper":
        return document["text"]
    if name == "aws":
        return document["results"]["transcripts"][0]["transcript"]
    if name == "deepgram":
        return document["results"]["channels"][0]["alternatives"][0]["transcript"]
    messages = document if isinstance(document, list) else [document]
    results = [each for message in messages for each in message.get("results", [])]
    return " ".join(r["alternatives"][0]["transcript"] for r in results if r.get("final", True))


@pytest.mark.parametrize(
    ("file", "segments", "first"),
    [
        ("aws/01-plain.json.xz", 1, (0.49, 0.7)),
        ("aws/04-alternative-results.json.xz", 26, (0.49, 0.7)),
        ("deepgram/dg_transcription.json", 1, (0.08, 0.32)),
        ("deepgram/dg_utterances.json", 1, (0.08, 0.32)),
        ("google/gcpStt.sample.json.xz", 57, (12.9, 13.3)),
        ("google/gcpSttPunctuation.sample.json.xz", 57, (12.9, 13.3)),
        ("watson/car_loan_stream.json.xz", 2, (0.06, 0.28)),
        ("watson/results.json", 1, (1.48, 2.33)),
        ("whisper/whisper_timestamped.json", 4, (0.12, 0.38)),
    ],
)
def test_the_consensus_is_the_vendors_transcript_and_gets_no_second_mark(
    data, file, segments, first
):
    path, name = data / "asr-samples" / file, file.partition("/")[0]
    networks = finals(path, name)
    columns = [column for network in networks for column in network if best_entry(column)]
    assert list(map(best_entry, columns)) == transcript(name, load(path)).split()
    assert (len(networks), (columns[0].start, columns[0].end)) == (segments, first)
    assert all(column.start <= column.end for column in columns)
    assert not re.search("[,.?]{2}", Punctuator.load("english-ngram").punctuate(columns).text)


@pytest.mark.parametrize(
    "file",
    [
        "aws/04-alternative-results.json.xz",
        "deepgram/dg_utterances.json",
        "google/gcpSttPunctuation.sample.json.xz",
        "whisper/whisper_timestamped.json",
    ],
)
def test_captions_have_the_vendors_own_words_and_marks(data, file):
    path, name = data / "asr-samples" / file, file.partition("/")[0]
    captions = run("sayline", "punctuate", path, "--from", name, "--to", "vtt").stdout
    shown = re.sub("WEBVTT|.* --> .*|<v .*?>", "", captions)
    assert shown.split() == transcript(name, load(path)).split()


def test_watsons_live_call_has_both_its_speakers(data):
    networks = finals(data / "asr-samples/watson/car_loan_stream.json.xz", "watson")
    assert {column.speaker for network in networks for column in network} == {"0", "1"}


def test_amazons_alternatives_become_rivals(data):
    first, *_ = finals(data / "asr-samples/aws/04-alternative-results.json.xz", "aws")
    assert any({"this", "the"} <= dict(column.arcs).keys() for column in first)


def test_every_word_of_watsons_speeches_has_a_column(data):
    paths = sorted(data.glob("watson-speeches/*/*.json.xz"))
    columns = [column for path in paths for each in finals(path, "watson") for column in each]
    said = " ".join(transcript("watson", load(path)) for path in paths).replace("%HESITATION", "")
    assert len(paths) == 23
    assert all(word in dict(c.arcs) for word, c in zip(said.split(), columns, strict=True))
    assert sum(column.start is None for column in columns) == 54  # Watson gave these no time
    assert any(len(column.arcs) > 1 for column in columns)
