import subprocess

from sayline.models import open_model
from sayline_schemas.manifest import read_model
from tests.support import ROOT


def test_a_model_outlives_a_checkout_with_windows_line_ends(tmp_path):
    folder = "workers/sayline/models/english-ngram"
    files = [f"{folder}/{file.name}" for file in (ROOT / folder).iterdir()]
    command = ["git", "-c", "core.autocrlf=true", "checkout-index", f"--prefix={tmp_path}/", *files]
    subprocess.run(command, cwd=ROOT, check=True)
    model = read_model(tmp_path / folder)
    assert model.id == open_model("english-ngram", [model.manifest.kind]).id
