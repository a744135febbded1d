import json

import pytest

from sayline.formats import read


@pytest.fixture
def reading(tmp_path):
    def reading(name, *documents, pauses=False):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in documents)
        (tmp_path / "talk").write_bytes("\n".join(lines).encode())
        return list(read(tmp_path / "talk", name, pauses=pauses))

    return reading
