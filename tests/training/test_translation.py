"""A tiny Marian model with random weights: no OPUS-MT model need be at hand."""

import json

import pytest

from sayline import Translator
from sayline_schemas.errors import InputError

pytestmark = pytest.mark.slow

TEXT = "the ferry leaves at noon"


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    import sentencepiece
    import torch
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    folder, pieces = tmp_path_factory.mktemp("tiny-marian"), ["</s>", "<unk>", ">>deu<<", ">>nld<<"]
    for side, text in (("source", TEXT), ("target", "die fähre geht um zwölf")):
        with (folder / f"{side}.spm").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter([text]), model_writer=file, model_type="char", minloglevel=2
            )
        model = sentencepiece.SentencePieceProcessor(str(folder / f"{side}.spm"))
        pieces += map(model.id_to_piece, range(3, len(model)))
    vocabulary = {piece: number for number, piece in enumerate([*dict.fromkeys(pieces), "<pad>"])}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    tokenizer, pad = MarianTokenizer(*files), vocabulary["<pad>"]
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = MarianConfig(
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
        vocab_size=len(vocabulary),
        d_model=32,
        init_std=0.3,
        eos_token_id=0,
        pad_token_id=pad,
        decoder_start_token_id=pad,
    )
    torch.manual_seed(0)
    network = MarianMTModel(config).eval()
    network.save_pretrained(folder), tokenizer.save_pretrained(folder)
    return folder, tokenizer, network


def test_the_converted_model_is_fed_and_scores_as_the_original(marian, tmp_path):
    import ctranslate2
    import torch

    from sayline_training.translation import make_model

    folder, tokenizer, network = marian
    make_model(str(folder), "en", "deu", tmp_path, [], 1)
    translator = Translator.load(tmp_path)
    engine, inputs = translator.engine, tokenizer(f">>deu<< {TEXT}", return_tensors="pt")
    tokens = tokenizer.convert_ids_to_tokens(inputs.input_ids[0])
    assert engine.tokens_of(TEXT) == tokens

    labels = tokenizer(text_target="die fähre", return_tensors="pt").input_ids
    with torch.no_grad():
        logits = network(**inputs, labels=labels).logits[0, :, :-1]  # the engine never says <pad>
    theirs = logits.log_softmax(-1).gather(1, labels.T).flatten().tolist()
    # Without VNNI instructions, sums in 8 bits saturate, and random weights show it strongly.
    converted = ctranslate2.Translator(str(tmp_path), compute_type="float32")
    [ours] = converted.score_batch([tokens], [tokenizer.convert_ids_to_tokens(labels[0, :-1])])
    assert ours.log_probs == pytest.approx(theirs, abs=0.3)
    assert translator.translate(TEXT).source_text == TEXT


def test_a_target_that_the_model_lacks_is_named(marian, tmp_path):
    from sayline_training.translation import make_model

    with pytest.raises(InputError, match="its targets are deu, nld"):
        make_model(str(marian[0]), "en", "de", tmp_path, [], 1)


def test_a_name_that_is_copied_in_the_sources_pieces_is_decoded(marian, tmp_path):
    """OPUS-MT has one vocabulary for both sides, and a SentencePiece model for each."""
    from sayline_training.translation import make_model

    make_model(str(marian[0]), "en", "deu", tmp_path, [], 1)
    engine = Translator.load(tmp_path).engine
    assert engine._target_of([[*"▁die", "▁Port", "land"]], 0).text == "die Portland"
    assert (engine.can_read("ferry"), engine.can_read("Łódź")) == (True, False)
