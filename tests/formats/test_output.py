import json
import os

import pytest

from csueval.core.errors import InputError
from csueval.formats import syncing
from csueval.formats.output import new_file
from csueval.formats.stored.folder import new_folder
from csueval.formats.stored.manifest import MANIFEST, read_manifest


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


@pytest.mark.parametrize("kind", ["file", "folder", "dangling link", "file for a folder"])
def test_nothing_of_the_users_gives_way(tmp_path, kind):
    fill(tmp_path, "old")
    mine = tmp_path / ("sub" if kind == "file for a folder" else "sub/b")
    mine.parent.mkdir(exist_ok=True)
    make = {"folder": mine.mkdir, "dangling link": lambda: mine.symlink_to("nowhere")}
    make.get(kind, lambda: mine.write_text("mine"))()
    before = visible(tmp_path), read_manifest(tmp_path)
    with pytest.raises(InputError, match=f"{mine} would be lost"):
        fill(tmp_path, "a", "sub/b")
    assert (visible(tmp_path), read_manifest(tmp_path)) == before


def test_the_same_bytes_may_be_written_again(tmp_path):
    (tmp_path / "a").write_text("a")
    fill(tmp_path, "a", "b")
    assert read_manifest(tmp_path).files == ["a", "b"]


@pytest.mark.parametrize("name", ["a", "b"], ids=["replaced", "removed"])
def test_an_edit_made_during_the_work_is_kept(tmp_path, name):
    fill(tmp_path, "a", "b")
    with pytest.raises(InputError, match="lost"), new_folder(tmp_path, "things", {}) as folder:
        folder.write("a", b"new")
        (tmp_path / name).write_text("edited")
    assert (tmp_path / name).read_text() == "edited"


def test_the_files_of_a_run_that_got_there_first_are_ours(tmp_path):
    with new_folder(tmp_path, "things", {}) as folder:
        fill(tmp_path, "a")
        folder.contested(["a"])
        folder.write("a", b"later")
    assert (tmp_path / "a").read_text() == "later"


@pytest.mark.parametrize("count", [2, 300])
@pytest.mark.parametrize("in_one_call", [False, True])
def test_every_file_of_a_folder_is_synced_first(tmp_path, monkeypatch, count, in_one_call):
    synced, out = set(), tmp_path / "out"

    def sync_file_system(folder):
        if in_one_call and not out.exists():
            synced.update(path.stat().st_ino for path in folder.rglob("*"))
        return in_one_call

    monkeypatch.setattr(syncing, "sync_file_system", sync_file_system)
    monkeypatch.setattr(os, "fsync", lambda file: out.exists() or synced.add(os.fstat(file).st_ino))
    fill(out, *(f"sub/{number}" for number in range(count)))
    assert {path.stat().st_ino for path in (out, *out.rglob("*"))} <= synced
