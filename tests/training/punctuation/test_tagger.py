import numpy as np
import pytest
import torch

from sayline import Punctuator
from sayline.punctuation.features import EDGE, WIDTH, Features
from sayline.punctuation.tagger import Tagger
from sayline_schemas.errors import InputError
from sayline_training.punctuation.evaluate import predict
from sayline_training.punctuation.examples import MARK, NO_LABEL, batches, encode
from sayline_training.punctuation.network import Network, export
from sayline_training.punctuation.recipe import Recipe
from sayline_training.punctuation.train_tagger import best_temperature, train
from sayline_training.punctuation.transcript import Transcript, read_transcript
from tests.support import run

SMALL = {"embedding": 16, "forward": 24, "backward": 24, "head": 24, "rows": 4}
VOCABULARY = ["yes", "no", "please", "thanks", "0"]
FEATURES = Features(VOCABULARY)


def random_network():
    torch.manual_seed(1)
    network = Network(FEATURES.rows, Recipe(**SMALL)).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)  # large enough for every word to matter
    return network


def corpus(folder, name, text):
    (folder / name).write_text(text)
    return encode(read_transcript(folder / name, ",.?"), FEATURES, ",.?")


def test_onnx_agrees_with_pytorch_on_a_whole_text_and_on_a_stream():
    network = random_network()
    words = np.random.default_rng(1).choice([*VOCABULARY, "7", "rare"], 62).tolist()
    edge = [[EDGE] * WIDTH]
    speech = torch.tensor([*edge, *FEATURES(words).tolist(), *edge])[:, None]
    tagger = Tagger(export(network, temperature=1.5), VOCABULARY, ",.?")

    def expected(rows, span):
        marks, cases = (logits[:, 0].detach() for logits in network(rows, span))
        return (marks / 1.5).softmax(dim=1).numpy(), cases.argmax(dim=1).numpy()

    [whole], (marks, cases) = tagger.score([words]), expected(speech, 64)
    assert whole.marks == pytest.approx(marks[1:-1], abs=0.01)
    assert np.mean(whole.cases == cases[1:-1]) > 0.95
    stream = tagger.score_stream(words, range(40, 41), 4, opens=True, closes=True)
    marks, _ = expected(speech[42 - tagger.context : 42 + 4], tagger.context + 4)
    assert stream.marks[0] == pytest.approx(marks[tagger.context - 1], abs=0.01)


def test_in_training_no_word_sees_past_the_end_of_its_span():
    network = random_network()
    words = torch.randint(FEATURES.rows, (16, 2, WIDTH))
    assert torch.allclose(network(words, 8)[0][:8], network(words[:8], 8)[0], atol=1e-5)


def test_batches_mix_the_corpora_by_weight_and_end_each_turn_with_an_edge(tmp_path):
    turns = corpus(tmp_path, "a.tsv", "Yes please?\n" * 9)
    prose = corpus(tmp_path, "b.txt", "No thanks. " * 900)
    recipe = Recipe(error_rate=0, word_dropout=0, rows=200, steps=1)
    batch = next(batches([turns, prose], [3, 1], recipe))
    marks, then_edge = batch[:-1, :, MARK], batch[1:, :, 0] == EDGE
    assert np.sum(marks == 3) / np.sum(marks == 2) == pytest.approx(3, abs=0.5)
    assert then_edge[marks == 3].all()
    assert 0 < then_edge[marks == 2].mean() < 0.3
    assert not then_edge[marks == 0].any()


def test_recognition_errors_change_words_and_spare_the_edges(tmp_path):
    turns = corpus(tmp_path, "a.tsv", "Yes please?\n" * 9)
    batch = next(batches([turns], [1], Recipe(word_dropout=0, rows=200, steps=1)))
    asked = batch[batch[..., MARK] == 3]
    assert 0.01 < np.mean(asked[:, 0] == FEATURES(["yes"])[0, 0]) < 0.06
    assert np.array_equal(batch[..., 0] == EDGE, batch[..., MARK] == NO_LABEL)


def test_calibration_finds_the_temperature_at_which_the_marks_were_drawn():
    network, random = random_network(), np.random.default_rng(1)
    text = Transcript(words=random.choice(VOCABULARY, 4_000).tolist(), starts=[0])
    truth = predict(Tagger(export(network, temperature=2), VOCABULARY, ",.?"), text).marks
    text.marks.extend(str(random.choice(["", *",.?"], p=row)) for row in truth)
    model = Tagger(export(network), VOCABULARY, ",.?")
    assert best_temperature(model, [text]) == pytest.approx(2, abs=0.2)


def test_a_tagger_learns_its_own_marks_and_capitals_and_the_seed_decides_it(tmp_path):
    (tmp_path / "text").write_text("Stop, Ann! We joined NATO. " * 50)
    recipe = Recipe(",.!", steps=60, learning_rate=0.03, **SMALL)
    first, second = (train([tmp_path / "text"], [], tmp_path / "m", recipe, [], "") for _ in "ab")
    result = Punctuator.load(first.path).punctuate("stop ann we joined nato")
    assert (result.text, first.id) == ("Stop, Ann! We joined NATO.", second.id)


def test_one_word_is_enough_for_a_sound_model(tmp_path):
    (tmp_path / "text").write_text("Yes.")
    folder = train([tmp_path / "text"], [], tmp_path / "m", Recipe(steps=2, **SMALL), [], "")
    assert np.isfinite(Punctuator.load(folder.path).model.score([["yes"]])[0].marks).all()


@pytest.mark.parametrize("weights", [[1, 2], [0], [float("nan")]])
def test_weights_must_be_positive_and_one_for_each_text(weights, tmp_path):
    with pytest.raises(InputError, match="one above 0 for each text"):
        train([tmp_path / "text"], weights, tmp_path / "m", Recipe(), [], "")


@pytest.mark.slow
def test_the_command_trains_a_tagger_and_scores_it_as_it_will_be_loaded(tmp_path):
    text, out = tmp_path / "text", tmp_path / "calls"
    text.write_text("Hello, caller. How are you? " * 50)
    options = ["--kind", "tagger", "--steps", 60, "--rows", 2, "--held-out", text, "--out", out]
    result = run("sayline-train", "punctuation", text, *options)
    assert result.stdout == f"{Punctuator.load(out).id}\nf1 text: 100.0\n"
