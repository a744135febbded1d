from itertools import pairwise

import pytest

from sayline.nlg.corpus import Row
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.evaluate import Audit

PORTS = ["Oban", "Mull", "Iona", "Coll", "Tiree", "Barra", "Eigg"]
PAIRS = [
    *((f"confirm(from={a};to={b})", f"You sail from {a} to {b}?") for a, b in pairwise(PORTS)),
    *[("request(day)", "When do you want to leave?"), ("request(seats)", "How many seats?")] * 6,
    *[("goodbye()", "Have a good trip.")] * 6,
]


@pytest.mark.parametrize(
    ("act", "text", "kinds"),
    [
        ("confirm(from=Rum;to=Muck)", "Going to Muck from Rum?", []),
        ("confirm(from=Rum;to=Muck)", "You sail from Muck to Rum?", ["swapped roles"]),
        ("notify_failure()|offer(day=Friday)", "I couldn't book it. Friday is free.", []),
        ("notify_failure()|offer(day=Friday)", "Friday is free.", ["dropped failures"]),
        ("goodbye()", "Have a good trip?", ["invented questions"]),
        ("request(seats)", "How many seats would you like?", []),
        ("request(seats)", "Do you want to leave and how many seats?", ["invented questions"]),
        ("request(seats;day)", "When do you want to leave and how many seats?", []),
    ],
)
def test_the_audit_notices_faults_of_meaning(act, text, kinds):
    audit = Audit([Row(parse_acts(act), text, "") for act, text in PAIRS])
    assert [each.kind for each in audit.findings(Row(parse_acts(act), "", ""), text)] == kinds
