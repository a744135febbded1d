"""What a release's manual documented, every later release offers. Remove no line of the list."""

from pathlib import Path

from tests.frozen.surface import surface


def test_nothing_public_is_removed_renamed_or_newly_required():
    promised = (Path(__file__).parent / "v1/surface.txt").read_text("utf-8").splitlines()
    assert sorted(set(promised) - set(surface())) == []
