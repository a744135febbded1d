import numpy as np
import pytest
import torch

from sayline import Punctuator
from sayline.punctuation.model import Token
from sayline.punctuation.tagger import CUES, EDGE, NEW_SPEAKER, NO_CUE, Features, Tagger
from sayline_schemas.errors import InputError
from sayline_training.punctuation.examples import (
    MARK,
    NO_LABEL,
    PAUSE,
    SPEAKER,
    batches,
    encode,
    in_words,
    with_numbers_in_words,
    without_fillers,
)
from sayline_training.punctuation.network import Network, export, start_from_encoder
from sayline_training.punctuation.recipe import Recipe
from sayline_training.punctuation.train_tagger import (
    best_temperature,
    orthogonalised,
    spellings_of,
    train,
)
from sayline_training.punctuation.transcript import read_transcript
from tests.support import run

SMALL = {"embedding": 16, "forward": 24, "backward": 24, "head": 24, "rows": 4}
WORDS = ["yes", "no", "please", "thanks", "0"]
VOCABULARY = [*CUES, *WORDS]
FEATURES = Features(VOCABULARY)


def random_network():
    torch.manual_seed(1)
    network = Network(FEATURES.rows, Recipe(**SMALL)).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)  # large enough for every word to matter
    return network


def transcript(folder, name, text):
    (folder / name).write_text(text)
    return read_transcript(folder / name, ",.?")


def corpus(folder, name, text):
    return encode(transcript(folder, name, text), FEATURES, ",.?")


def logits(network, words, span):
    return network(words, span, torch.ones(words.shape[:2], dtype=torch.bool))


def test_onnx_agrees_with_pytorch_on_a_whole_text_and_on_a_stream():
    network = random_network()
    texts = np.random.default_rng(1).choice([*WORDS, "7", "rare"], 62).tolist()
    words = [Token(text, i % 5 / 2, i % 7 == 0) for i, text in enumerate(texts)]
    words[44] = Token(texts[44])  # where the stream's window ends
    speech = torch.from_numpy(FEATURES([None, *words, None]))[:, None]
    tagger = Tagger(export(network, temperature=1.5), VOCABULARY, ",.?")

    def expected(rows, span):
        marks, cases = (each[:, 0].detach() for each in logits(network, rows, span)[:2])
        return (marks / 1.5).softmax(dim=1).numpy(), cases.argmax(dim=1).numpy()

    [whole], (marks, cases) = tagger.score([words]), expected(speech, 64)
    assert whole.marks == pytest.approx(marks[1:-1], abs=0.01)
    assert np.mean(whole.cases == cases[1:-1]) > 0.95
    context = tagger.window.context
    [window] = tagger.score_windows([words[41 - context : 45]], lookahead=4, gaps=4)
    marks, _ = expected(speech[42 - context : 42 + 4], context + 4)
    assert window == pytest.approx(marks[context - 1 : -1], abs=0.01)


def test_in_training_no_word_sees_past_the_end_of_its_span():
    network = random_network()
    words = torch.randint(FEATURES.rows, (16, 2, FEATURES.width))
    marks, _, at_breaks = logits(network, words, 8)
    assert torch.allclose(marks[:8], logits(network, words[:8], 8)[0], atol=1e-5)
    assert torch.allclose(at_breaks, logits(network, words, 1)[0].flatten(0, 1), atol=1e-5)


def test_muon_evens_out_the_singular_values():
    torch.manual_seed(1)
    matrix = torch.randn(40, 8) * torch.logspace(0, -1.5, 8)
    assert torch.linalg.svdvals(orthogonalised(matrix)).tolist() == pytest.approx([1] * 8, abs=0.35)


def test_training_reads_the_cues_that_the_punctuator_will_give(tmp_path):
    rows = "speaker,start,end,word\n" + "".join(
        f"A,{at},{at + 1},Yes.\nB,{at + 1.35},{at + 2},No\nB,{at + 2},{at + 3},thanks.\n"
        for at in range(0, 900, 3)
    )
    batch = next(batches([corpus(tmp_path, "a.csv", rows)], [1], Recipe(rows=100, steps=1)))
    yes = batch[batch[..., 0] == FEATURES.row_of["yes"]]
    usual = [
        np.bincount(each[each != FEATURES.row_of[NO_CUE]]).argmax() for each in yes.T[PAUSE:MARK]
    ]
    assert usual == FEATURES([Token("yes", 0.35, True)])[0, PAUSE:].tolist()
    assert 0.2 < np.mean(yes[:, PAUSE] == FEATURES.row_of[NO_CUE]) < 0.5
    assert 0.4 < np.mean(yes[:, SPEAKER] == FEATURES.row_of[NEW_SPEAKER]) < 0.75


@pytest.mark.parametrize(
    ("number", "words"),
    [
        ("23.5", "twenty three point five"),
        ("1,200,040", "one million two hundred thousand forty"),
        ("1984", "nineteen eighty four"),
        ("2005", "two thousand five"),
    ],
)
def test_numbers_are_said_as_people_say_them(number, words):
    assert in_words(number) == words.split()


def test_a_text_keeps_its_marks_without_fillers_and_with_numbers_in_words(tmp_path):
    text = transcript(tmp_path, "text", "Um, it rose, uh, 42%, so we, um. Yes.")
    text = without_fillers(text, np.ones(len(text), bool))
    text = with_numbers_in_words(text, np.ones(len(text), bool))
    assert " ".join(text.words + text.marks) == "it rose forty two percent, so we. yes."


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
    assert 0.01 < np.mean(asked[:, 0] == FEATURES([Token("yes")])[0, 0]) < 0.06
    assert np.array_equal(batch[..., 0] == EDGE, batch[..., MARK] == NO_LABEL)


def test_calibration_finds_the_temperature_at_which_the_marks_were_drawn(tmp_path):
    network, random = random_network(), np.random.default_rng(1)
    words = random.choice(WORDS, 4_000).tolist()
    [truth] = Tagger(export(network, 2), VOCABULARY, ",.?").score([list(map(Token, words))])
    marks = [random.choice(["", *",.?"], p=row) for row in truth.marks]
    text = transcript(tmp_path, "text", " ".join(map(str.__add__, words, marks)))
    model = Tagger(export(network), VOCABULARY, ",.?")
    assert best_temperature(model, [text]) == pytest.approx(2, abs=0.2)


def test_a_tagger_learns_its_own_marks_and_capitals_and_the_seed_decides_it(tmp_path):
    (tmp_path / "text").write_text("Stop, McCain! We joined NATO. " * 50)
    recipe = Recipe(",.!", steps=60, learning_rate=0.03, **SMALL)
    first, second = (train([tmp_path / "text"], [], tmp_path / "m", recipe, [], "") for _ in "ab")
    result = Punctuator.load(first.path).punctuate("stop mccain we joined nato")
    assert (result.text, first.id) == ("Stop, McCain! We joined NATO.", second.id)


def test_a_tagger_learns_marks_that_only_the_pauses_show(tmp_path):
    pauses = np.random.default_rng(1).choice([0, 1.5], 2_000, p=[0.8, 0.2])
    starts = np.cumsum([0, *(pauses + 0.5)]).tolist()
    rows = (
        f"{at},{at + 0.5},yes{'.' * bool(each)}\n" for at, each in zip(starts, pauses, strict=False)
    )
    (tmp_path / "calls.csv").write_text("start,end,word\n" + "".join(rows))
    texts, recipe = [tmp_path / "calls.csv"], Recipe(steps=60, learning_rate=0.03, **SMALL)
    assert train(texts, [], tmp_path / "m", recipe, texts, "").manifest.scores["f1 calls.csv"] > 95


def test_words_that_an_encoder_embeds_alike_start_alike(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "yes", "no", "please", "thank", "##s"]
    BertTokenizer({piece: index for index, piece in enumerate(pieces)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    encoder = BertModel(BertConfig(vocab_size=len(pieces), intermediate_size=8, **sizes))
    table = encoder.get_input_embeddings().weight.data
    table[5] = table[8:].mean(dim=0)
    encoder.save_pretrained(tmp_path)
    network = Network(FEATURES.rows, Recipe(embedding=2))
    start_from_encoder(network, FEATURES, str(tmp_path))
    yes, thanks, no = network.embedding.weight[
        [FEATURES.row_of[w] for w in ("yes", "thanks", "no")]
    ]
    assert torch.allclose(yes, thanks)
    assert not torch.allclose(yes, no, atol=0.01)


def test_a_spelling_is_listed_unless_its_letters_are_an_ordinary_word_too(tmp_path):
    text = "So, McCain's iPhone and EBITDA and AIDS and Ann. " * 9 + "It aids an iphone."
    assert spellings_of([transcript(tmp_path, "text", text)]) == ["EBITDA", "McCain", "iPhone"]


def test_one_word_is_enough_for_a_sound_model(tmp_path):
    (tmp_path / "text").write_text("Yes.")
    folder = train([tmp_path / "text"], [], tmp_path / "m", Recipe(steps=2, **SMALL), [], "")
    assert np.isfinite(Punctuator.load(folder.path).model.score([[Token("yes")]])[0].marks).all()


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
