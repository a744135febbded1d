import pytest

from sayline_schemas.errors import InputError
from sayline_schemas.manifest import MANIFEST, Manifest, read_model, write_model


def write(path, content=b"weights", **fields):
    return write_model(path, Manifest(kind="test", name="toy", **fields), {"a.onnx": content})


def test_the_id_follows_the_files_and_settings_and_nothing_else(tmp_path):
    first = write(tmp_path).id
    assert first.startswith("toy@")
    assert write(tmp_path / "moved", scores={"bleu": 1}).id == first
    assert write(tmp_path, b"other").id != first
    assert write(tmp_path, settings={"beam": 2}).id != first


@pytest.mark.parametrize("name", [MANIFEST, "a.onnx"])
def test_a_file_that_is_no_models_is_not_written_over(tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(InputError, match=f"{name}: it would be lost"):
        write(tmp_path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ['{"mine": true}']


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: (path / "a.onnx").write_bytes(b"weigh"), "a.onnx: the checksum is wrong"),
        (lambda path: (path / "a.onnx").unlink(), "a.onnx: No such file"),
        (lambda path: (path / MANIFEST).write_text("{"), "manifest.json: Invalid JSON"),
        (lambda path: write(path, format=99), "format 99 is newer"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, damage, cause):
    def open_damaged():
        damage(tmp_path)
        read_model(tmp_path)

    write(tmp_path)
    with pytest.raises(InputError, match=cause):
        open_damaged()
