"""Examples and wordings that reach a worker from ConfigMaps."""

import pytest

from tests.deploy.helm.chart import nlg, of_kind, pod_of, render, template

pytestmark = pytest.mark.deploy

ROWS = '\ufeffact,text\r\nhi()," Zoë 🚲: {{ .Values }} $(HOME) \\n #1 "\r\n\r\n'
SET_FILE = r"--set-file=workers.nlg.files.inline.rows\.csv="


def mounted(manifests, own=None):
    """Return the nlg worker's files by path. `own` holds the user's ConfigMaps, by name."""
    maps = {each["metadata"]["name"]: each["data"] for each in of_kind(manifests, "ConfigMap")}
    maps |= own or {}
    pod = pod_of(manifests, "nlg")
    volumes = {each["name"]: each for each in pod["volumes"]}
    return {
        f"{mount['mountPath']}/{name}": content
        for mount in pod["containers"][0]["volumeMounts"]
        for source in volumes[mount["name"]].get("projected", {}).get("sources", [])
        for name, content in maps[source["configMap"]["name"]].items()
    }


def test_the_workers_flags_name_files_from_the_values_and_from_the_users_config_map():
    values = nlg(
        models=["/files/rows.csv"],
        settings={"templates": "/files/approved.xlsx"},
        files={"inline": {"rows.csv": "hi(),Hi"}, "configMap": "wordings"},
        modelSource={"revision": "1"},
    )
    manifests = render(values)
    files = mounted(manifests, {"wordings": {"approved.xlsx": b"PK"}})
    assert files == {"/files/rows.csv": "hi(),Hi", "/files/approved.xlsx": b"PK"}
    arguments = pod_of(manifests, "nlg")["containers"][0]["args"]
    assert {"--model=/files/rows.csv", "--templates=/files/approved.xlsx"} < {*arguments}


def test_a_file_arrives_byte_for_byte(tmp_path):
    (tmp_path / "rows.csv").write_bytes(ROWS.encode())
    manifests = render({}, [f"{SET_FILE}{tmp_path / 'rows.csv'}"])
    assert mounted(manifests) == {"/files/rows.csv": ROWS}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_that_helm_would_garble_is_refused(tmp_path, encoding):
    (tmp_path / "rows.csv").write_bytes("hi(),It is £3.".encode(encoding))
    done = template({}, flags=[f"{SET_FILE}{tmp_path / 'rows.csv'}"])
    assert done.returncode != 0
    assert "rows.csv is not UTF-8 text" in done.stderr


def test_an_edited_file_rolls_only_its_own_workers_pods():
    def pods(text):
        found = of_kind(render(nlg(files={"inline": {"rows.csv": text}})), "Deployment")
        return [each["spec"]["template"] for each in found]

    (old_nlg, old_punctuation), (new_nlg, new_punctuation) = pods("hi(),Hi"), pods("hi(),Hello")
    assert old_nlg != new_nlg
    assert old_punctuation == new_punctuation
    assert pods("hi(),Hi")[0] == old_nlg


@pytest.mark.parametrize(
    ("values", "named"),
    [
        (nlg(files={"configMap": "wordings"}), "give modelSource.revision"),
        (nlg(files={"inline": {"a/rows.csv": "hi(),Hi"}}), "a/rows.csv"),
        (nlg(files={"inline": {"rows": {"csv": "hi(),Hi"}}}), "inline/rows"),
        (nlg(models=["/files/row.csv"], files={"inline": {"rows.csv": "x"}}), "no /files/row.csv"),
        (nlg(settings={"templates": "/files/a.csv"}), "no /files/a.csv"),
        (nlg(settings={"templates": ["/files/a.csv"]}), "no /files/a.csv"),
    ],
)
def test_files_that_cannot_work_are_refused_by_name(values, named):
    done = template(values)
    assert done.returncode != 0
    assert named in done.stderr
