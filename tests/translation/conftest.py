import pytest

from tests.support import missing, run


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    """T5-small, English to German, converted as a user would."""
    folder = tmp_path_factory.mktemp("translators") / "t5"
    result = run("sayline-train", "translation", "google-t5/t5-small", "--out", folder, timeout=900)
    if "no model could be had" in result.stderr:
        missing("google-t5/t5-small, from the Hugging Face hub")
    assert result.returncode == 0, result.stderr
    return folder
