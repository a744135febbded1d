import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    folder = os.environ.get("SAYLINE_DATA")
    if not folder or not Path(folder).is_dir():
        missing("the public corpora: set SAYLINE_DATA to their folder (see docs/development.md)")
    return Path(folder).resolve()
