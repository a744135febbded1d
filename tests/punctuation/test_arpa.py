import numpy as np
import pytest

from sayline.punctuation.arpa import read_arpa
from sayline_schemas.errors import InputError
from tests.punctuation.arpa_files import arpa_text, scores_of

MODEL = """\
A tool may write anything before the data.

\\data\\
ngram 1=3
ngram 2=1

\\1-grams:
-1\tyes\t-0.5
-2\t.
-inf\t<s>

\\2-grams:
-0.25\tyes .

\\end\\
"""


@pytest.mark.parametrize(
    "text",
    [MODEL, "\ufeff" + MODEL.replace("\n", " \r\n"), MODEL.replace("\t", "  ")],
    ids=["plain", "windows", "spaces"],
)
def test_an_ngram_has_its_own_score_or_backs_off(text, tmp_path):
    (tmp_path / "m").write_bytes(text.encode())
    ngrams = read_arpa(tmp_path / "m")
    yes, stop = map(ngrams.vocabulary.index, ["yes", "."])
    scores = scores_of(ngrams, np.array([[yes, stop], [yes, yes], [stop, yes]]))
    assert scores.tolist() == [-0.25, -1.5, -1]


def test_the_tables_are_contiguous_or_each_look_up_would_copy_them(tmp_path):
    (tmp_path / "m").write_text(MODEL)
    ngrams = read_arpa(tmp_path / "m")
    tables = ngrams.keys, ngrams.log_probabilities, ngrams.backoffs
    assert all(table.flags.c_contiguous for table in tables)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("hello\n", r"no \\data\\ line"),
        (MODEL[: MODEL.index("-0.25")], "0 2-grams, where the header says 1"),
        (MODEL.replace("-2\t", "nan\t"), "line 9: not a log probability"),
        (MODEL.replace("yes .", "yes"), "line 13: not a log probability, a 2-gram"),
        (MODEL.replace("yes .", "yes . 0 0"), "line 13: not a log probability, a 2-gram"),
        (arpa_text({("a",): (0, 0)}), "order 1; give one of order 2 to 5"),
        (arpa_text({("a",) * n: (0, 0) for n in range(1, 7)}), "order 6"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, complaint, tmp_path):
    (tmp_path / "m").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_arpa(tmp_path / "m")
