from dataclasses import replace

import pytest

from tests.faults.verifier import Errors, Output, compare

ONE, TWO, THREE = (Output("out", b"ann", value) for value in (b"one", b"two", b"three"))
OTHER = Output("out", b"bob", b"one")


@pytest.mark.parametrize(
    ("found", "errors"),
    [
        ([OTHER, ONE, TWO, THREE], Errors()),
        ([ONE, THREE, OTHER], Errors(lost=1)),
        ([], Errors(lost=4)),
        ([ONE, TWO, ONE, TWO, THREE, OTHER], Errors(repeated=2)),
        ([TWO, ONE, THREE, OTHER], Errors(out_of_order=2)),
        ([TWO, ONE, TWO, THREE, OTHER], Errors(repeated=1, out_of_order=2)),
        ([ONE, replace(TWO, value=b"too"), THREE, OTHER], Errors(lost=1, wrong=1)),
        ([ONE, TWO, replace(TWO, headers="a=b"), THREE, OTHER], Errors(wrong=1)),
    ],
)
def test_each_way_of_going_wrong_is_counted_under_its_own_name(found, errors):
    assert compare([ONE, TWO, THREE, OTHER], found) == errors


def test_an_output_that_is_due_twice_must_come_twice():
    assert compare([ONE, ONE], [ONE, ONE]) == Errors()
    assert compare([ONE, ONE], [ONE]) == Errors(lost=1)
