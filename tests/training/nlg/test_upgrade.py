"""A generator's folder in format 1, with what its owner wrote into `domain.json`."""

import json
import shutil

import pytest

from sayline import Generator, InputError
from sayline_training.nlg.upgrade import owners_bans, upgrade
from tests.frozen.test_v1 import V1

ACT = "inform(name='Sea Otter';port=Ullapool;takes_cars=no)"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(V1 / "models/ferries", tmp_path / "ferries")


def edit(folder, change):
    domain = json.loads((folder / "domain.json").read_text("utf-8"))
    change(domain)
    (folder / "domain.json").write_text(json.dumps(domain), "utf-8")


def test_the_error_names_the_command(folder):
    with pytest.raises(InputError, match=f"run `sayline-train upgrade {folder}`"):
        Generator.load(folder)


def test_the_old_files_are_kept_and_a_second_upgrade_changes_nothing(folder):
    old = {file.name: file.read_bytes() for file in folder.iterdir()}
    assert upgrade(folder).id == upgrade(folder).id
    assert {file.name: file.read_bytes() for file in (folder / "format-1").iterdir()} == old


def test_bans_labels_and_templates_survive(folder):
    def change(domain):
        domain.setdefault("words", {})["sails"] = []
        domain["slots"]["port"]["label"] = "harbour"
        domain["templates"] = {"hail()": "Ahoy."}

    edit(folder, change)
    assert owners_bans(folder) == {"sails": ()}
    upgrade(folder)
    generator = Generator.load(folder)
    assert owners_bans(folder)["sails"] == ()
    by_networks = [u.text for u in generator.alternatives(ACT) if u.source == "model"]
    assert not any("sails" in text for text in by_networks)
    assert generator.generate("inform(port!=Oban)").text == "The harbour is not Oban."
    assert generator.generate("hail()").text == "Ahoy."
