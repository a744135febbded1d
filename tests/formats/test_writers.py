import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.formats import FORMATS, read, write
from sayline.formats.reading import column_of, spoken
from sayline.punctuation.punctuator import Punctuated
from sayline_schemas.messages import PunctuatedNetwork
from sayline_schemas.networks import Column

awkward = st.sampled_from(
    ["don't", "&amp;", "a|b", "\\", "\\'", '"', "<", "]", "'),", "name", "0.5"]
)
plain = st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=4)
words = (awkward | plain).filter(lambda word: spoken(word) == word)
weights = st.floats(1e-6, 1)
columns = st.builds(
    lambda arcs, empty, start: column_of([*arcs.items(), *empty], start / 100, start / 100 + 0.25),
    st.dictionaries(words, weights, min_size=1, max_size=3),
    st.lists(st.tuples(st.just(""), weights), max_size=1),
    st.integers(0, 10**6),
)
networks = st.lists(st.lists(columns, max_size=4).map(tuple), max_size=3)


def written(name, *networks):
    return list(write([Punctuated("Text.", network) for network in networks], name))


@pytest.mark.parametrize("name", ["moses", "plf", "srilm"])
@given(networks=networks)
def test_what_is_written_is_read_back(name, networks, tmp_path_factory):
    file = tmp_path_factory.getbasetemp() / name
    file.write_text("".join(f"{line}\n" for line in written(name, *networks)), "utf-8")
    for request, network in zip(read(file, name), networks, strict=True):
        with_words = [column for column in request.columns if column.arcs != (("", 1),)]
        for ours, theirs in zip(with_words, network, strict=True):
            assert dict(ours.arcs) == pytest.approx(dict(theirs.arcs), abs=1e-6)
            if name == "srilm":
                assert (ours.start, ours.end) == pytest.approx((theirs.start, theirs.end))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("moses", ["it&apos;s 0.5 A_&amp;_B\\ 0.25 *EPS* 0.25", "", "*EPS* 1", ""]),
        (
            "plf",
            [
                r"((('it&apos;s',0.5,1),('A_&amp;_B\\',0.25,1),('*EPS*',0.25,1),),)",
                "((('*EPS*',1,1),),)",
            ],
        ),
        ("paths", ["0\t0.500000\tit's", "0\t0.250000\tA & B\\", "0\t0.250000\t", "1\t1\t"]),
    ],
)
def test_signs_spaces_and_empty_networks_are_written_as_decoders_need(name, lines):
    column = Column(arcs=[("it's", 0.5), ("A & B\\", 0.25), ("", 0.25)])
    assert written(name, (column,), ()) == lines


def test_a_table_lines_up_wide_letters_and_obeys_no_markup_or_control_character():
    first = Column(arcs=[("[red]", 0.3), ("東京", 0.7)])
    second = Column(arcs=[("\x1b[2J", 0.9), ("", 0.1)])
    assert written("table", (first, second)) == [
        "segment 0: Text.",
        "  0.70 東京     0.30 [red]",
        "  0.90 \\x1b[2J  0.10 ε",
        "",
    ]


@pytest.mark.parametrize("name", [name for name, each in FORMATS.items() if each.writer])
def test_only_json_shows_a_partial(name):
    guess = PunctuatedNetwork(
        session="s", seq=0, column=0, model="m", text="", columns=(), partial=True
    )
    assert (list(write([guess], name)) != list(write([], name))) == (name == "json")
