import pytest

from sayline_schemas.acts import parse_acts
from sayline_training.benchmark.scores import Faults, slot_errors, values_missing
from sayline_training.benchmark.texts import frame_of


@pytest.mark.parametrize(
    ("act", "text", "errors", "items"),
    [
        ("inform(name=elm;type=inn;dogs_allowed=no)", "elm loves a dog", 0, 2),
        ("inform(name=elm;dogsallowed=yes)", "it is fine", 2, 2),
        ("inform(name=elm)", "elm has wifi near slot_near", 2, 1),
        ("inform(meal=tea or supper;area=dont_care)", "supper and tea", 0, 1),
        ("?select(meal=tea;meal=supper)", "which", 0, 0),
    ],
)
def test_slot_errors_count_mentions_not_meaning(act, text, errors, items):
    assert slot_errors(text, frame_of(parse_acts(act))) == Faults(errors, items)


@pytest.mark.parametrize(
    ("act", "text", "missing", "items"),
    [
        ("inform(name=kew inn;area=kew;type=hotel)", "Kew Inn is good.", 1, 2),
        ("inform(name=kew inn;area=kew)", "In Kew, try Kew Inn.", 0, 2),
        ("inform(power=9 watt;price=cheap;usb=yes)", "9 watts, cheaply", 0, 2),
        ("?select(meal=tea;meal=supper)", "A teapot?", 2, 2),
    ],
)
def test_a_value_is_missing_unless_it_has_words_of_its_own(act, text, missing, items):
    assert values_missing(text, frame_of(parse_acts(act))) == Faults(missing, items)
