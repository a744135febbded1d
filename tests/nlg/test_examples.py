"""A file of examples as a model, and as the owner's wordings over a trained one."""

import csv
import os
import re

import pytest

from sayline import Generator, InputError
from tests.support import run

FERRIES = [
    ("request(port)", "Where are you sailing to?"),
    ("request(port)", "Which port, please?"),
    ("request(day)", "And which day suits you?"),
    ("offer(ship='Sea Otter';leaves=9:15)", "The Sea Otter casts off at 9:15."),
    ("inform(fare={fare})", "That comes to {fare}!"),
    ("inform(takes_cars=yes)", "Cars may come aboard."),
    ("inform(takes_cars=no)", "It's foot passengers only."),
    ("inform(deck=sun)", "You can sit outside."),
    ("confirm(from=Oban;to=Mull)", "From Oban to Mull, is that right?"),
    ("confirm(cabins=2)", "That is 2 cabins, is that right?"),
    ("no_match(port=Iona)", "Nothing sails to Iona."),
    ("no_match(day=Sunday)", "Nothing sails on Sunday."),
    ("notify_failure()", "That didn't go through."),
]


def write(folder, rows):
    with (folder / "ferries.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("act", "text"), *rows])
    return folder / "ferries.csv"


def texts(generator, act):
    return [utterance.text for utterance in generator.alternatives(act)]


@pytest.fixture
def ferries(tmp_path):
    return Generator.load(write(tmp_path, FERRIES))


def test_every_row_is_served_as_it_stands(ferries):
    assert [text for act, text in FERRIES if text not in texts(ferries, act)] == []
    assert ferries.domain == "ferries"


@pytest.mark.parametrize(
    ("act", "text"),
    [
        ("offer(leaves=noon;ship=Puffin)", "The Puffin casts off at noon."),
        ("confirm(to=Oban;from=Mull)", "From Mull to Oban, is that right?"),
        ("confirm(cabins=1)", "That is 1 cabin, is that right?"),
        ("inform(takes_cars='no')", "It's foot passengers only."),
        ("inform(fare=£4;takes_cars=yes)", "That comes to £4! Cars may come aboard."),
        ("inform(deck=lower)", "The deck is lower."),
        ("inform(fare='none')", "That comes to none!"),
        ("inform(fare=none)", "I do not know the fare."),
        (
            "request(day)|inform(fare=£4)|notify_failure()",
            "That didn't go through. That comes to £4! And which day suits you?",
        ),
        ("confirm(from=A;to=B;cabins=3)", "From A to B. That is 3 cabins, is that right?"),
        (
            "no_match(port=Iona;day=Sunday)",
            "Sorry, there is no match where the port is Iona, and the day is Sunday.",
        ),
    ],
)
def test_a_turn_is_said_by_the_rows_that_fit_and_plainly_where_none_does(ferries, act, text):
    assert texts(ferries, act) == [text]


def test_consecutive_seeds_take_the_rows_in_turn(ferries):
    said = [ferries.generate("request(port)", seed=seed).text for seed in range(3)]
    assert said == [FERRIES[0][1], FERRIES[1][1], FERRIES[0][1]]


def test_a_value_that_two_slots_share_never_decides_which_goes_where(tmp_path):
    generator = Generator.load(write(tmp_path, [("move(from=A1;to=A1)", "To A1, from A1.")]))
    assert generator.generate("move(from=A1;to=A1)").text == "To A1, from A1."
    assert generator.generate("move(from=B2;to=C3)").origins == ("plain",)


@pytest.mark.parametrize(
    ("rows", "act", "text"),
    [
        ([("inform(to=Bern)", "Vamos a Bern.")], "inform(to=Ávila)", "Vamos a Ávila."),
        (
            [("inform(to=東京)", "東京に行きます。"), ("request(day)", "いつですか？")],
            "inform(to=京都)|request(day)",
            "京都に行きます。いつですか？",
        ),
        (
            [("inform(to='Île Verte')", "Cap sur I\u0302le\u00a0Verte.")],
            "inform(to=Brest)",
            "Cap sur Brest.",
        ),
    ],
)
def test_rows_in_any_language_are_left_to_their_own_grammar(tmp_path, rows, act, text):
    assert Generator.load(write(tmp_path, rows)).generate(act).text == text


@pytest.mark.parametrize(
    ("act", "text", "cause"),
    [
        ("inform(fare={fare})", "It is cheap.", "the act has {fare}, but the text does not"),
        ("inform(fare=3)", "It is {price}.", "the text has {price}"),
    ],
)
def test_a_name_in_braces_that_has_no_partner_is_refused(tmp_path, act, text, cause):
    with pytest.raises(InputError, match=re.escape(f"line 2: {cause}")):
        Generator.load(write(tmp_path, [(act, text)]))


def test_the_owners_rows_win_over_the_networks(tmp_path):
    rows = [("inform(name=Elm;food=thai)", "Elm cooks thai."), ("goodbye()", "Mind the step.")]
    generator = Generator.load("restaurant", templates=write(tmp_path, rows))
    assert texts(generator, "goodbye()") == ["Mind the step."]
    longer = generator.generate("inform(name=Oak;food=greek;area=soho)")
    assert longer.text.startswith("Oak cooks greek. ")
    assert (longer.origins[0], longer.text.count("soho")) == ("owner", 1)


def test_a_file_needs_no_pytorch(tmp_path):
    arguments = ["generate", "--model", write(tmp_path, FERRIES), "request(day)"]
    done = run("sayline", *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == "And which day suits you?\n"
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


def test_training_on_a_few_rows_serves_every_one(tmp_path):
    run("sayline-train", "nlg", write(tmp_path, FERRIES), "--out", tmp_path / "m", check=True)
    generator = Generator.load(tmp_path / "m")
    assert [text for act, text in FERRIES if text not in texts(generator, act)] == []


WIFI = [("inform(wlan=ja)", "Ja, es gibt WLAN."), ("inform(wlan=nein)", "Nein, es gibt kein WLAN.")]
SEATS = [("inform(seats=0)", "Sorry, there are 0 seats."), ("inform(seats=5)", "It has 5 seats.")]
BOATS = [
    ("offer(name=Tern)|inform(fare=£4)", "The Tern is yours for £4."),
    ("offer(name=Tern)", "How about the Tern?"),
    ("inform(cabins=no)", "It has no cabins."),
]


@pytest.mark.parametrize(
    ("rows", "act", "text"),
    [
        (WIFI, "inform(wlan=nein)", "Nein, es gibt kein WLAN."),
        (WIFI, "inform(wlan=ja)", "Ja, es gibt WLAN."),
        (SEATS, "inform(seats=7)", "It has 7 seats."),
        (
            BOATS,
            "offer(name=Auk)|inform(fare=£1)|offer(name=Gull)|inform(fare=£2)",
            "The Auk is yours for £1. The Gull is yours for £2.",
        ),
        (
            BOATS,
            "offer(name=Auk)|offer(name=Gull)|inform(fare=£2)",
            "How about the Auk? The Gull is yours for £2.",
        ),
        (
            BOATS,
            "offer(name=Auk)|inform(fare=£1)|offer(name=Gull)|inform(cabins=no)",
            "The Auk is yours for £1. How about the Gull? It has no cabins.",
        ),
        (
            [
                ("confirm(at=noon)", "At noon, and you accept the fee?"),
                ("confirm(to=Coll)", "To Coll?"),
            ],
            "confirm(at=dawn;to=Iona)",
            "At dawn, and you accept the fee? To Iona?",
        ),
        (
            [
                ("confirm(um=acht)", "Um acht, stimmt das?"),
                ("confirm(ab=Kiel)", "Ab Kiel. Stimmt das?"),
            ],
            "confirm(um=neun;ab=Sylt)",
            "Um neun. Ab Sylt. Stimmt das?",
        ),
        ([("inform(cars=1)", "There is 1 car.")], "inform(cars=5)", "It has 5 cars."),
        (
            [("inform(gate=1)", "Go to gate 1 now, please.")],
            "inform(gate=5)",
            "Go to gate 5 now, please.",
        ),
        (SEATS, "request(deck=upper)", "Do you want one where the deck is upper?"),
    ],
)
def test_a_row_is_never_stretched_to_say_something_false(tmp_path, rows, act, text):
    assert texts(Generator.load(write(tmp_path, rows)), act) == [text]


@pytest.mark.parametrize(
    "text", ["Es kostet 12,50 Euro", "Sorry,we are closed", "Go to Ayr,Pier 2."]
)
def test_a_text_that_runs_into_the_notes_is_refused(tmp_path, text):
    (tmp_path / "own.csv").write_text(f"act,text,notes\nbye(),{text}\n")
    with pytest.raises(InputError, match="line 2: the text seems to go on"):
        Generator.load(tmp_path / "own.csv")
