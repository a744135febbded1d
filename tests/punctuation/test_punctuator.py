import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.punctuation.consensus import best_entry
from sayline.punctuation.model import Case, Token
from sayline.punctuation.punctuator import Punctuated, Punctuator
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column
from tests.punctuation.arpa_files import arpa_text, random_model
from tests.punctuation.scripted import Scripted, scripted
from tests.support import ROOT

words = st.sampled_from(["", "", " ", "yes", "thank", "you", "42.", ",", "<s>"]) | st.text()
arcs = st.lists(st.tuples(words, st.floats(0, 1)), min_size=1, max_size=4)
networks = st.lists(st.builds(Column, arcs=arcs, start=st.none() | st.floats(0, 9)), max_size=12)


def column(*arcs, **fields):
    return Column(arcs=arcs, **fields)


@pytest.fixture(scope="module")
def english():
    return Punctuator.load("english-ngram")


@given(network=networks)
def test_removing_the_punctuation_columns_returns_the_input(shipped, network):
    assert [each for each in shipped.punctuate(network).columns if not each.punctuation] == network


@given(batch=st.lists(networks, max_size=5))
def test_a_batch_gives_what_its_members_give_alone(shipped, batch):
    assert shipped.punctuate_all(batch) == [shipped.punctuate(network) for network in batch]


def test_a_batch_scores_the_same_words_once_and_keeps_each_networks_own_columns():
    class Counting(Scripted):
        def score(self, segments):
            asked.extend(segments)
            return super().score(segments)

    asked, batch = [], ["yes", "no", "Yes!", [column(("yes", 0.6), ("yet", 0.4))]]
    results = Punctuator(Counting(yes=(0, 0, 0, 1)), "scripted").punctuate_all(batch)
    assert asked == [(Token("yes"),), (Token("no"),)]
    assert results == list(map(scripted(yes=(0, 0, 0, 1)).punctuate, batch))


@given(network=networks)
def test_the_text_has_every_entry_of_the_consensus(network):
    def squeezed(text):
        return "".join(text.split()).upper().casefold()

    result = scripted().punctuate(network)
    said = squeezed("".join(map(best_entry, network)))
    assert squeezed(result.text) in (said, f"{said}.")


@given(network=networks)
def test_punctuation_columns_are_distributions(shipped, network):
    added = [each for each in shipped.punctuate(network).columns if each.punctuation]
    assert [sum(p for _, p in each.arcs) for each in added] == pytest.approx([1] * len(added))


def test_a_gap_goes_just_before_the_next_consensus_word_or_last():
    silence = column(("", 0.6), ("um", 0.4))
    network = [silence, column(("yes", 1.0)), silence, column(("please", 1.0)), silence]
    result = scripted(yes=(0.25, 0.75, 0, 0), please=(0, 0, 1, 0)).punctuate(network)
    comma = column((",", 0.75), ("", 0.25), punctuation=True)
    stop = column((".", 1.0), ("", 0.0), punctuation=True)
    assert result == Punctuated("Yes, please.", (*network[:3], comma, *network[3:], stop))


def test_ties_go_to_the_first_arc():
    network = [column(("b", 0.5), ("a", 0.5)), column(("", 0.5), ("c", 0.5))]
    assert scripted().punctuate(network).text == "B."


def test_unlikely_marks_are_folded_into_the_empty_word():
    model = Scripted(a=(0.5, 0.125, 0.25, 0.125), b=(0.875, 0.125, 0, 0))
    columns = Punctuator(model, "scripted", min_probability=0.25).punctuate("a b").columns
    assert [each.arcs for each in columns if each.punctuation] == [(("", 0.75), (".", 0.25))]


@pytest.mark.parametrize(
    ("last_gap", "text"),
    [
        ((0.997, 0, 0.001, 0.002), "Yes. And you?"),
        ((0, 0.9, 0.06, 0.04), "Yes. And you."),
        ((0, 0, 0.4, 0.6), "Yes. And you?"),
    ],
)
def test_the_end_of_speech_closes_the_sentence_with_the_likelier_mark(last_gap, text):
    assert scripted(yes=(0, 0, 1, 0), you=last_gap).punctuate("yes and you").text == text


def test_a_models_cases_change_only_the_text_and_no_word_with_capitals_of_its_own():
    upper = dict.fromkeys(["nato", "iphone", "u.s."], Case.UPPER)
    speech = 'see & "berlin" , nato iPhone u.s. too'
    result = scripted(cases={"berlin": Case.CAPITALISED, **upper}).punctuate(speech)
    assert result.text == 'See & "Berlin", NATO iPhone u.s. too.'
    assert result.columns == scripted().punctuate(speech).columns


def test_a_possessive_stays_small_after_capitals():
    assert scripted(cases={"eu's": Case.UPPER}).punctuate("the eu's law").text == "The EU's law."


def test_the_shipped_models_write_the_english_pronoun(shipped):
    assert shipped.punctuate("i think i'm in").text == "I think I'm in."


@pytest.mark.parametrize(
    ("speech", "text"),
    [
        ("iPhone sales rose", "iPhone sales rose."),
        ("u.s. sales rose", "U.S. sales rose."),
        ("vedo i gatti", "Vedo i gatti."),
        ('"why" she asked', '"Why" she asked.'),
        ("ask mr. smith; he knows", "Ask mr. smith; he knows."),
        ("élan", "Élan."),
    ],
)
def test_sentences_begin_with_a_capital(speech, text):
    assert scripted().punctuate(speech).text == text


@pytest.mark.parametrize(
    ("speech", "text"),
    [
        ("42.", "42."),
        ("it is 42.", "It is 42."),
        ("Yes, 42!", "Yes, 42!"),
        ("yes , 42 ?", "yes , 42 ?"),
        ('"Yes."', '"Yes."'),
    ],
)
def test_a_word_that_has_a_mark_gets_no_second_one(speech, text):
    result = scripted(**dict.fromkeys(["yes", "42"], (0, 0, 1, 0))).punctuate(speech)
    assert result.text == text
    assert not any(each.punctuation for each in result.columns)


def test_the_shipped_model_finds_commas_full_stops_and_questions(english):
    speech = "thank you mr president are there any comments"
    assert english.punctuate(speech).text == "Thank you, Mr President. Are there any comments?"


def test_the_shipped_model_is_at_most_4_mb():
    files = (ROOT / "workers/sayline/models/english-ngram").iterdir()
    assert sum(file.stat().st_size for file in files) <= 4_000_000


def test_an_arpa_file_is_known_by_its_name_and_content(tmp_path):
    ids = set()
    for order in (2, 3):
        (tmp_path / "talks.arpa").write_text(arpa_text(random_model(order)))
        ids.add(Punctuator.load(tmp_path / "talks.arpa").id)
    assert [each.partition("@")[0] for each in ids] == ["talks", "talks"]


def test_a_file_does_not_hide_a_shipped_model(english, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "english-ngram").write_text("notes")
    assert Punctuator.load("english-ngram").id == english.id


def test_a_language_model_without_marks_is_refused(tmp_path):
    (tmp_path / "m.arpa").write_text(arpa_text({("a",): (-1, 0), ("a", "a"): (-1, 0)}))
    with pytest.raises(InputError, match="knows no mark"):
        Punctuator.load(tmp_path / "m.arpa")


@pytest.mark.parametrize("probability", [-0.1, 1.1, float("nan")])
def test_a_minimum_that_is_no_probability_is_refused(probability):
    with pytest.raises(InputError, match="give 0 to 1"):
        Punctuator(Scripted(), "scripted", probability)


def test_one_hypothesis_leaves_no_doubt_in_any_gap():
    result = Punctuator.load("english-ngram", hypotheses=1).punctuate("well thank you all")
    assert {each.arcs[0][1] for each in result.columns} == {1}


def dialogue(*turns):
    return [
        column((word, 1), speaker=f"{number % 2}")
        for number, turn in enumerate(turns)
        for word in turn.split()
    ]


def test_one_closing_full_stop_does_not_make_a_dialogue_punctuated():
    turns = dialogue("Good morning", "is the shop open", "it opens at nine", "thank you.")
    assert Punctuator.load().punctuate(turns).text == (
        "Good morning. Is the shop open? It opens at nine. Thank you."
    )


@pytest.mark.parametrize(
    "turns",
    [
        ["The shop opens", "at", "nine today."],
        ["Well, the shop", "opens", "at nine,", "and it", "closes at five."],
    ],
)
def test_a_sentence_keeps_its_marks_where_the_recogniser_mixes_up_the_speakers(turns):
    assert Punctuator.load().punctuate(dialogue(*turns)).text.lower() == " ".join(turns).lower()
