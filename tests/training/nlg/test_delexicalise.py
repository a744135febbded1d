import pytest

from sayline.nlg.corpus import Row
from sayline.nlg.domain import Domain
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.delexicalise import delexicalise


def wordings(*pairs):
    rows = [Row(parse_acts(act), text, "here") for act, text in pairs]
    return [" ".join(example.words) for example in delexicalise(rows, Domain(slots={}))]


@pytest.mark.parametrize(
    ("act", "text", "wording"),
    [
        ("a(area=elm;name=elm inn)", "Elm Inn is in Elm.", "<name> is in <area>"),
        ("a(area=east or west)", "in west and east", "in <area>"),
        ("a(price=modest)", "modest -ly priced", "<price> -ly priced"),
        ("a(road=4 mill street)", "at 4 Mill St", "at <road>"),
        ("a(food=thai;food=greek)", "thai or greek", "<food> or <food>"),
        ("a(food=thai)", "from thailand", "from thailand"),
    ],
)
def test_values_become_placeholders(act, text, wording):
    assert wordings((act, text)) == [wording]


def test_of_two_mentions_the_one_in_the_usual_place_is_the_value():
    clear = ("a(battery=poor)", "it has a poor battery")
    doubtful = ("a(battery=good)", "a good phone with a good battery")
    assert wordings(clear, doubtful)[1] == "a good phone with a <battery> battery"


def test_values_that_a_comparison_gives_to_the_wrong_things_leave_the_row_in_doubt():
    row = Row(parse_acts("a(name=x;size=2;name=y;size=3)"), "x has 3 and y has 2", "here")
    (example,) = delexicalise([row], Domain(subject="name"))
    assert "not give the things' values in the order" in example.doubt
