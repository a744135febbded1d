import numpy as np

from sayline import Punctuator
from sayline.punctuation.model import Token
from sayline_training.punctuation.train_ngram import Settings, train
from tests.support import run


def test_an_exported_model_scores_as_its_folder_does(tmp_path):
    (tmp_path / "text").write_text("Hello, caller! How are you? Très bien, thanks. " * 5, "utf-8")
    folder = train([tmp_path / "text"], tmp_path / "m", Settings(4, 6, 30, ",.?!"), [], "").path
    (tmp_path / "m.arpa").write_text(run("sayline-train", "arpa", folder).stdout, "utf-8")
    original, exported = Punctuator.load(folder).model, Punctuator.load(tmp_path / "m.arpa").model
    words = [list(map(Token, ["hello", "caller", "how", "very", "bien", "thanks"]))]
    assert exported.marks == original.marks == (",", ".", "?", "!")
    assert np.array_equal(exported.score(words)[0].marks, original.score(words)[0].marks)
