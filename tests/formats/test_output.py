import json

import pytest

from csueval.core.errors import InputError
from csueval.formats.output import new_file
from csueval.formats.stored.folder import MANIFEST, new_folder, read_manifest


def fill(path, *names, kind="things", inputs=()):
    with new_folder(path, kind, {}, inputs) as folder:
        for name in names:
            folder.write(name, name.encode())


def visible(path):
    return sorted(str(p.relative_to(path)) for p in path.rglob("*") if not p.name.startswith("."))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), new_file(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]


def test_a_rerun_removes_only_its_own_stale_files(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    fill(tmp_path, "a", "sub/b")
    fill(tmp_path, "c")
    assert visible(tmp_path) == ["c", "mine.txt"]


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/../../x", "C:x", ".csueval.json", "a//b"])
def test_a_name_cannot_leave_the_folder(tmp_path, name):
    with pytest.raises(InputError, match="cannot be the name"):
        fill(tmp_path / "out", "a", name)
    assert list(tmp_path.iterdir()) == []


def test_inputs_and_other_kinds_of_output_are_not_overwritten(tmp_path):
    (tmp_path / "a").write_text("input")
    with pytest.raises(InputError, match="also an input"):
        fill(tmp_path, "a", inputs=[tmp_path / "a"])
    assert (tmp_path / "a").read_text() == "input"
    fill(tmp_path, "b")
    with pytest.raises(InputError, match="holds things"):
        fill(tmp_path, "b", kind="others")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"finished": False}, "did not finish"),
        ({"files": ["../x"]}, "damaged"),
        ({"format_version": 3}, "newer"),
    ],
)
def test_bad_manifests(tmp_path, change, cause):
    fill(tmp_path, "a")
    (tmp_path / MANIFEST).write_text(
        json.dumps(json.loads((tmp_path / MANIFEST).read_text()) | change)
    )
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path)
