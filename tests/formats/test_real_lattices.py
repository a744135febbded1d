"""Networks from real lattices, against Kaldi's own and against the lattices' oracle paths."""

from itertools import islice
from operator import itemgetter
from statistics import fmean

import pytest

from sayline.files import read_lines
from sayline.formats import read


def top_words(columns):
    tops = (max(column.arcs, key=itemgetter(1)) for column in columns)
    return [(word, posterior) for word, posterior in tops if word]


def matches(words, choices):
    """The most pairs (i, j), rising in both, in which word i is among choices j."""
    best = [[] for _ in range(len(choices) + 1)]
    for i, word in enumerate(words):
        above, best = best, [[]]
        for j, choice in enumerate(choices):
            paired = [*above[j], (i, j)] if word in choice else []
            best.append(max(paired, above[j + 1], best[j], key=len))
    return best[-1]


def test_consensus_and_posteriors_agree_with_kaldis(data):
    folder = data / "asr-samples/kaldi"
    lattices = list(islice(read(data / "fisher/fisher_dev.plf.xz", "plf"), 200))
    sausages = list(read(folder / "fisher_dev.sausage", "kaldi", words=folder / "words.txt"))
    words, differences = 0, []
    for sausage in sausages:
        line = int(sausage.meta["name"].removeprefix("fisher_dev-"))
        theirs, ours = top_words(sausage.columns), top_words(lattices[line - 1].columns)
        pairs = matches([word for word, _ in theirs], [{word} for word, _ in ours])
        words += max(len(theirs), len(ours))
        differences += [abs(theirs[i][1] - ours[j][1]) for i, j in pairs]
    agreement, difference = len(differences) / words, fmean(differences)
    print(f"\n{agreement:.1%} of {words:,} words agree; posteriors differ by {difference:.4f}")
    assert len(sausages) == 199
    assert agreement >= 0.98
    assert difference <= 0.01


@pytest.mark.slow
def test_the_oracle_paths_words_can_be_reached_in_order(data):
    lattices = read(data / "fisher/fisher_dev.plf.xz", "plf")
    oracles = read_lines(data / "fisher/fisher_dev.oracle.es.xz")
    reached = words = 0
    for lattice, oracle in zip(lattices, oracles, strict=True):
        reached += len(matches(oracle.split(), [dict(each.arcs) for each in lattice.columns]))
        words += len(oracle.split())
    print(f"\n{reached / words:.1%} of {words:,} oracle words are reached")
    assert reached / words >= 0.84


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("pocketsphinx-LJ001-0002", "comparatively"),
        ("pocketsphinx-LJ001-0008", "surpassed"),
        ("pocketsphinx-LJ001-0013", "operations"),
        ("sphinx4-correct", "middle"),
    ],
)
def test_a_real_slf_lattice_gives_its_words_in_order_of_time(name, said, data):
    [request] = read(data / f"asr-samples/htk-slf/{name}.slf", "slf")
    starts = [column.start for column in request.columns if top_words([column])]
    assert said in dict(top_words(request.columns))
    assert starts == sorted(starts)


def test_every_real_moses_file_is_read_without_its_factors(data):
    files = sorted((data / "asr-samples/moses").iterdir())
    assert len(files) == 6
    for file in files:
        requests = list(read(file, "plf" if file.suffix == ".plf" else "moses"))
        words = [word for each in requests for column in each.columns for word, _ in column.arcs]
        assert words
        assert not any("|" in word for word in words)
