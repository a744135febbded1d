import pytest

from sayline.nlg.knowledge.phrasebook import read_phrasebook
from sayline_schemas.errors import InputError


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"food={value}": "it serves food"}', "must hold {value} once"),
        ('{"dogs=no": "no {value}"}', "only if its pattern does"),
        ('{"food": "it serves food"}', "food is not like"),
        ('{"bye()": " "}', "is empty"),
        ('{"bye()": "Bye",}', "Invalid JSON"),
    ],
)
def test_a_wording_that_could_lose_a_fact_is_refused(tmp_path, content, cause):
    (tmp_path / "own.json").write_text(content)
    with pytest.raises(InputError, match=f"own.json: .*{cause}"):
        read_phrasebook(tmp_path / "own.json")
