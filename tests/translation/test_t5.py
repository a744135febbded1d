"""A real translator, through the library, the commands, a replay and a real broker."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import pytest

from sayline import InputError, Punctuator, Translator
from sayline.formats.captions import cues_of
from sayline.punctuation.punctuator import Punctuated
from sayline.replay.compare import compare
from sayline.translation.networks import timed_sentences
from sayline.translation.translator import Weights
from sayline.worker.handlers import TranslationHandler
from sayline_schemas.codec import unpack
from sayline_schemas.messages import PunctuatedNetwork
from sayline_schemas.networks import Column
from tests.replay.entries import answered, heard, saved
from tests.support import BIN, run
from tests.test_docs import DOCS, blocks


@pytest.fixture(scope="module")
def translator(t5):
    return Translator.load(t5)


def test_the_answer_names_the_path_that_won(translator):
    rows = [{"the": 1.0}, {"whether": 0.55, "weather": 0.45}, {"is": 1.0}, {"cold": 1.0}]
    network = Punctuated("The whether is cold.", tuple(Column(arcs=row.items()) for row in rows))
    result = replace(translator, weights=Weights(path=1, length=0)).translate(network)
    assert (result.source_text, result.text) == ("The weather is cold.", "Das Wetter ist kalt.")
    assert replace(translator, k=1).translate(network).source_text == network.text


def test_a_translations_score_is_its_log_probability(translator):
    engine = translator.engine
    [target] = engine.translate(["The weather is cold."])
    tokens = engine._target.encode(target.text, out_type=str)
    [scored] = engine._model.score_batch([engine.tokens_of("The weather is cold.")], [tokens])
    assert target.log_probability == pytest.approx(sum(scored.log_probs), rel=0.03)


def test_no_sentence_of_a_long_segment_is_dropped(translator):
    numbers = [str(number) for number in range(101, 109)]
    speech = " ".join(f"thank you the train has {number} seats" for number in numbers)
    result = replace(translator, k=1).translate(Punctuator.load("english").punctuate(speech))
    assert [number for number in numbers if number not in result.text] == []


@pytest.mark.parametrize("signs", ["-", "% &", "€"])
def test_signs_alone_stay_as_they_are(translator, signs):
    merged = Punctuator.load("english").punctuate(signs)
    assert translator.translate(merged).text == signs


@pytest.mark.parametrize(
    ("text", "complaint"), [("so " * 1_001, "over 1,000 words"), ("qz" * 400, "the limit is 500")]
)
def test_what_would_be_cut_short_is_refused(translator, text, complaint):
    with pytest.raises(InputError, match=complaint):
        translator.translate(text)


def test_the_limit_counts_the_columns_words_whatever_the_text_says(translator):
    with pytest.raises(InputError, match="over 1,000 words"):
        translator.translate(Punctuated("So.", (Column(arcs=(("so so", 1.0),)),) * 501))


def test_the_commands_make_a_pipe(t5):
    merged = run(
        "sayline", "punctuate", "--to", "json", stdin="thank you\n\nwhere is the station\n"
    )
    arguments = ("translate", "--model", t5)
    result = run("sayline", *arguments, "--from", "json", stdin=merged.stdout)
    assert result.stdout.splitlines() == ["Vielen Dank.", "", "Wo ist der Bahnhof?"]
    mistake = run("sayline", *arguments, stdin=merged.stdout)
    assert (mistake.returncode, "give --from json" in mistake.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "german"),
    [
        ("The fee must be < 8 euros.", "< 8 Euro"),
        ("The room costs ₹2,500 a night.", "₹2,500"),
        ("Ms. Šťastná is from Győr.", "Frau Šťastná ist aus Győr."),
        ("The result is 10⁶.", "10⁶"),
        ("♪ Good morning ♪", "♪ Guten Morgen ♪"),
        ("Please call [NAME] today.", "[NAME]"),
    ],
)
def test_what_the_model_cannot_read_survives(translator, text, german):
    result = translator.translate(text)
    assert german in result.text
    assert (result.source_text, result.unplaced) == (text, ())


CALL = {
    "segments": [
        {"start": 1, "end": 2, "speaker": "Ann", "text": " Where is"},
        {"start": 2, "end": 4, "speaker": "Ann", "text": " the station?"},
        {"start": 9, "end": 11, "speaker": "Bo", "text": " The weather is cold."},
    ]
}


def test_one_command_takes_a_transcript_to_translated_captions(t5):
    arguments = ("translate", "--model", t5, "--from", "whisper", "--to", "vtt")
    assert run("sayline", *arguments, stdin=json.dumps(CALL)).stdout.split("\n\n") == [
        "WEBVTT",
        "00:00:01.000 --> 00:00:04.000\n<v Ann>Wo ist der Bahnhof?",
        "00:00:09.000 --> 00:00:11.000\n<v Bo>Das Wetter ist kalt.",
        "",
    ]


def test_the_manuals_examples_print_what_it_shows(t5, tmp_path):
    (tmp_path / "en-de").symlink_to(t5)
    shown = blocks((DOCS / "translation.md").read_text("utf-8"), "sh", "text")
    examples = [(script, out) for (_, script), (kind, out) in pairwise(shown) if kind == "text"]
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    assert len(examples) == 2
    for script, expected in examples:
        printed = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=environment)
        assert printed.decode().strip() == expected.strip()


def test_each_sentence_of_a_network_is_captioned_at_its_own_time(translator):
    starts = {"Thank": 0, "you.": 1, "Good": 30, "morning.": 31}
    columns = [Column(arcs=((word, 1.0),), start=at, end=at + 1) for word, at in starts.items()]
    network = PunctuatedNetwork(
        session="s", seq=0, column=0, model="", text=" ".join(starts), columns=columns
    )
    cues = cues_of(list(timed_sentences(network, translator.translate(network))))
    assert [(cue.lines[0].split()[-1], cue.start, cue.end) for cue in cues] == [
        ("Dank.", 0, 2),
        ("Morgen.", 30, 32),
    ]


def test_speech_in_another_language_is_not_translated_in_silence(t5):
    stdin = json.dumps({"text": "Bonjour.", "start": 0, "end": 1, "language": "fr"})
    result = run("sayline", "translate", "--model", t5, "--from", "whisper", stdin=stdin)
    assert "the speech is in 'fr' and the translator is for 'en'" in result.stderr


def test_a_missing_extra_names_its_install_line(t5):
    program = "import sys; sys.modules['ctranslate2'] = None; import sayline.cli.app as a; a.main()"
    command = [sys.executable, "-c", program, "translate", "--model", t5]
    result = subprocess.run(command, input="Hello.", capture_output=True, text=True)
    assert (result.returncode, "pip install -e '.[translation]'" in result.stderr) == (2, True)


def test_a_replay_translates_finals_only_and_compares_them(t5, translator, tmp_path):
    speech = [
        heard(0, "good morning", more=True, meta={"n": 1}),
        heard(1, "every", partial=True),
        heard(1, "everybody", meta={"n": 2}),
    ]
    result = answered(speech, translation=TranslationHandler(translator))
    [answer] = (unpack(e.record.value) for e in result if e.record.topic == "translation.texts")
    assert (answer["seq"], answer["column"], answer["meta"]) == (0, 0, {"n": 2})
    assert answer["text"].startswith("Guten Morgen")
    [session] = compare(result, result[:-1])
    assert [(turn.id.kind, turn.changes) for turn in session.turns if turn.changes] == [
        ("translation", ("missing",))
    ]
    file = saved(result, tmp_path / "talk.jsonl")
    for options in (["--translation-model", t5, "--report", tmp_path / "page.html"], []):
        assert run("sayline", "replay", file, "--check", *options).returncode == 0
    assert "Guten Morgen" in (tmp_path / "page.html").read_text("utf-8")


def test_the_worker_serves_on_a_real_broker(t5, cluster, new_topic, unique):
    servers = ("--bootstrap-servers", cluster.bootstrap_servers)
    reads, writes, dead = map(new_topic, ["in", "out", "dead"])
    merged = run("sayline", "punctuate", "--to", "json", stdin="thank you\n").stdout
    run("sayline", "send", reads, *servers, stdin=merged, check=True)
    command = [BIN / "sayline", "worker", "translation", "--model", t5, "--group", unique("group")]
    command += ["--input-topic", reads, "--output-topic", writes, "--dead-letter-topic", dead]
    with subprocess.Popen([*command, *servers]) as worker:
        try:
            answer = json.loads(run("sayline", "tail", writes, "--count", 1, *servers).stdout)
        finally:
            worker.terminate()
    assert (answer["source_text"], answer["text"]) == ("Thank you.", "Vielen Dank.")
    assert worker.returncode == 0


@pytest.mark.slow
def test_weights_are_tuned_on_a_development_set(t5, tmp_path):
    merged, german = tmp_path / "dev.jsonl", tmp_path / "dev.de"
    merged.write_text(
        run("sayline", "punctuate", "--to", "json", stdin="thank you\n\nyes\n").stdout
    )
    german.write_text("Vielen Dank.\n\nJa.\n")
    arguments = ("translation", "google-t5/t5-small", "--out", tmp_path / "tuned")
    run("sayline-train", *arguments, "--dev", merged, "--references", german, check=True)
    assert Translator.load(tmp_path / "tuned").weights != Translator.load(t5).weights
    wrong = run("sayline-train", *arguments, "--target", "xx")
    assert (wrong.returncode, "it translates en to de" in wrong.stderr) == (2, True)
