import os
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.brokers import PATIENCE_SECONDS, running_broker
from tests.support import BIN, ROOT, run

SCRIPT = ROOT / "examples" / "captions_from_audio.py"


@pytest.fixture
def recording(data, tmp_path):
    """Three clips of 1.9, 5.1 and 1.8 seconds, with 2 seconds of silence between them."""
    first, second, third = (
        soundfile.read(data / f"ljspeech/flac/LJ001-000{number}.flac")[0] for number in (2, 4, 8)
    )
    silence, path = np.zeros(32_000), tmp_path / "talk.flac"
    soundfile.write(path, np.concatenate([first, silence, second, silence, third]), 16_000)
    return path


@pytest.fixture
def environment(tmp_path):
    """That of a shell beside a broker and a punctuation worker."""
    with running_broker(tmp_path) as (_, servers):
        environment = os.environ | {"SAYLINE_BOOTSTRAP_SERVERS": servers}
        assert run("sayline", "topics", "create", env=environment).returncode == 0
        command = [BIN / "sayline", "worker", "punctuation", "--model", "english-ngram"]
        with subprocess.Popen(command, env=environment) as worker:
            yield environment
            worker.kill()


@pytest.mark.slow
def test_a_recording_comes_out_as_punctuated_captions(recording, environment):
    captions = subprocess.check_output(
        [sys.executable, SCRIPT, recording], env=environment, text=True, timeout=PATIENCE_SECONDS
    )
    cues = re.findall(r"\d+\n00:00:(\d\d),\d+ --> 00:00:(\d\d),\d+\n(.+?)\n\n", captions, re.DOTALL)
    said = " ".join(text for _, _, text in cues).replace("\n", " ")
    assert re.fullmatch(r"[A-Z].* comparatively .*\. [A-Z].* predecessors .*\. [A-Z].*\.", said)
    assert (cues[0][0], cues[-1][1]) == ("00", "12")
