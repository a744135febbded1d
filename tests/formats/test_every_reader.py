"""What holds for every reader in the table, shown on a small sample of each format."""

import gzip
import json
import random
import re

import pytest

from sayline.formats import FORMATS, network_of, read
from sayline_schemas.errors import InputError
from tests.formats.test_dstc2 import log
from tests.formats.test_readers import HTK, MESH, SPHINX
from tests.support import run

TIMED = {"word": "café", "start": 0.5, "end": 0.9}
RIVALS = [{"word": "café", "confidence": 0.6}, {"word": "coffee", "confidence": 0.3}]
ITEM = {"type": "pronunciation", "start_time": "0.5", "end_time": "0.9"}
SAID = {"transcript": "café", "confidence": 0.6}
IN_MILLISECONDS = {"text": "café", "start": 500, "end": 900}
CONTENT = {"start_time": 0.5, "end_time": 0.9, "alternatives": [{"content": "café"}]}
OTHER = {"transcript": "a coffee"}


def lines(*documents):
    return "".join(f"{json.dumps(each, ensure_ascii=False)}\n" for each in documents)


SAMPLES = {
    "text": "one café\nand two teas\n",
    "json": lines(
        {"session": "s", "columns": [{"arcs": [["café", 0.6], ["", 0.4]], "start": 0.5}]},
        {"session": "s", "seq": 1, "nbest": [{"text": "a tea", "log_score": -9}]},
    ),
    "kaldi": "u1 [ 0 1 ] [ 1 0.6 2 0.4 ]\nu2 [ 2 1 ]\n",
    "srilm": MESH * 2,
    "moses": "café 0.6 it&apos;s 0.4\n*EPS* 0.5 tea|NN 0.5\n\ntea 1\n",
    "plf": "((('café',0.6,2),('a',0.4,1),),(('\\'',1,1),),)\n((('tea', 0.1, 1),),)\n",
    "slf": HTK + SPHINX,
    "dstc2": lines(log({"café": -0.5, "!null": -1})),
    "ctm": ";; a comment\ncall A 0.5 0.4 café 0.6\ncall A 0.9 0.2 <sil>\ncall B 1 1 tea(2)\n",
    "vosk": lines(
        {"partial": "caf"},
        {"text": "café", "result": [TIMED | {"conf": 0.6}]},
        {"alternatives": [{"text": text, "confidence": 210.5} for text in ("a tea", "tea")]},
    ),
    "whisper": lines(
        {"segments": [{"text": " A café.", "start": 0, "end": 1, "words": [TIMED]}]},
    ),
    "deepgram": lines(
        {"is_final": True, "channel": {"alternatives": [SAID | {"words": [TIMED]}, OTHER]}},
        {"results": {"channels": [{"alternatives": [SAID | {"words": [TIMED]}]}]}},
    ),
    "aws": lines(
        {"results": {"items": [ITEM | {"alternatives": [{"content": "café"}]}]}},
        {"Transcript": {"Results": [{"Alternatives": [{"Items": [ITEM | {"Content": "tea"}]}]}]}},
    ),
    "google": lines(
        {"results": [{"alternatives": [SAID | {"words": [{"word": "café", "endTime": "0.9s"}]}]}]},
        {"results": [{"alternatives": [SAID, OTHER], "isFinal": True}]},
    ),
    "watson": lines(
        {
            "results": [
                {
                    "final": True,
                    "alternatives": [SAID | {"timestamps": [list(TIMED.values())]}, OTHER],
                    "word_alternatives": [
                        {"start_time": 0.5, "end_time": 0.9, "alternatives": RIVALS}
                    ],
                }
            ]
        }
    ),
    "assemblyai": lines(
        {"status": "completed", "text": "café", "words": [IN_MILLISECONDS]},
        {"turn_order": 0, "end_of_turn": True, "transcript": "café", "words": [IN_MILLISECONDS]},
    ),
    "azure": lines(
        {"recognizedPhrases": [{"offsetInTicks": 5e6, "nBest": [{"display": "A café."}]}]},
        {"RecognitionStatus": "Success", "DisplayText": "Tea.", "Offset": 9, "Duration": 7},
    ),
    "speechmatics": lines(
        {"message": "AddTranscript", "results": [CONTENT], "metadata": {"end_time": 1}},
        {"results": [CONTENT, CONTENT | {"type": "punctuation"}]},
    ),
    "srt": "1\n00:00:00,500 --> 00:00:00,900\n[Ann]: <i>café</i>\n\n2\n0:01,0 --> 0:02,0\ntea\n",
    "vtt": "WEBVTT\n\nNOTE ours\n\nid\n00:00.500 --> 00:00.900\n<v Ann>a<00:00.700> café\n",
}
TOKEN = re.compile(r'"[^"\n]*"|-?[\d.]+|\w+|.', re.DOTALL)
TRAPS = [
    *("NaN", "-1", "0", "1e308", "-1e308", "1e999", "5e-324", "9" * 5_000, "²", "null", "true"),
    *("[]", "{}", '""', '"<s>"', '"\\ud800"', "[" * 2_000, "x" * 1_001, "\\", "\0", "\udcff"),
    *("", " ", "\n", "(", ")", "'", "="),
]

every_reader = pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].reader])


@pytest.fixture
def networks(tmp_path):
    (tmp_path / "words").write_text("café 1\ntea 2\n", "utf-8")

    def networks(name, content, suffix=""):
        file = tmp_path / f"in{suffix}"
        file.unlink(missing_ok=True)  # overwriting would wait for the disk
        file.write_bytes(content)
        words = tmp_path / "words" if name == "kaldi" else None
        return [network_of(each) for each in read(file, name, words=words)]

    return networks


def mutated(text, chance):
    tokens = TOKEN.findall(text)
    for _ in range(chance.randint(1, 3)):
        place = chance.randrange(len(tokens))
        tokens[place] = chance.choice(chance.choice([TRAPS, tokens]))
    return "".join(tokens[: chance.choice([None, None, None, place])])


@every_reader
@pytest.mark.parametrize("rounds", [300, pytest.param(5_000, marks=pytest.mark.slow)])
def test_a_damaged_file_is_read_or_refused_in_one_line(name, rounds, networks):
    chance, refusals = random.Random(f"{name} {rounds}"), []
    for _ in range(rounds):
        try:
            networks(name, mutated(SAMPLES[name], chance).encode(errors="surrogateescape"))
        except InputError as refusal:
            refusals.append(str(refusal))
    assert [each for each in refusals if "\n" in each] == []


@every_reader
def test_another_formats_file_is_refused_with_its_own_flag(name, networks):
    for other in SAMPLES.keys() - {name, "text"}:
        with pytest.raises(InputError, match=f"give --from {other}$"):
            networks(name, SAMPLES[other].encode())


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"text"}))
def test_plain_text_is_refused_as_any_other_format(name, networks):
    with pytest.raises(InputError, match="line 1: "):
        networks(name, SAMPLES["text"].encode())


@pytest.mark.parametrize(
    "line", ["12", "name please", "version 1.0", "it was 1.5 2.5 million", "[music] hi", "# 1"]
)
def test_a_text_is_not_taken_for_another_format(line, networks):
    [columns] = networks("text", line.encode())
    assert [column.arcs[0][0] for column in columns] == line.split()


@every_reader
def test_the_way_a_file_was_saved_makes_no_difference(name, networks):
    sample = SAMPLES[name]
    clean = networks(name, sample.encode())
    assert any(clean)
    assert networks(name, sample.replace("\n", " \r\n").encode("utf-8-sig")) == clean
    assert networks(name, gzip.compress(sample.rstrip().encode()), ".gz") == clean
    padded = [(), *clean, ()] if name in ("text", "plf") else clean
    assert networks(name, f"\n{sample}\n".encode()) == padded


def test_a_recognisers_partials_are_passed_over_outside_a_stream():
    options = "--from", "vosk", "--model", "english-ngram"
    done = run("sayline", "punctuate", *options, stdin=lines({"partial": "a"}, {"text": "yes"}))
    assert done.stdout == "Yes.\n"
