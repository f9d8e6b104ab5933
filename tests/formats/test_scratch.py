"""What keeps output whole on a machine that others use, and that may lose its power."""

import errno
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from csueval.core.errors import InputError
from csueval.formats import syncing
from csueval.formats.output import new_file, write_lines

# It waits with half of its file written. Its process number is of no use, as in another container.
WRITER = """
import os, platform, sys
from pathlib import Path
os.getpid = lambda: 4_000_000
if sys.argv[1:]:
    platform.node = lambda: sys.argv[1]
from csueval.formats.output import new_file
with new_file(Path("theirs")) as scratch:
    scratch.write_text("whole")
    print(flush=True)
    input()
"""


def writer(*host):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", WRITER, *host], **pipes)
    process.stdout.readline()
    return process


def left_after_a_write(folder, days=0):
    then = time.time() - days * 24 * 3600
    for path in folder.rglob("*"):
        os.utime(path, (then, then))
    write_lines(folder / "ours", ["text"])
    return len(list(folder.glob(".*.partial")))


def test_a_live_scratch_stays_however_old(here):
    process = writer()
    assert left_after_a_write(here, days=9) == 1
    process.communicate(b"\n")
    assert (here / "theirs").read_text() == "whole"


@pytest.mark.parametrize(("host", "left"), [((), 0), (("elsewhere",), 1)])
def test_a_killed_runs_scratch_goes_at_once_or_from_another_host_after_a_day(here, host, left):
    with writer(*host) as process:
        process.kill()
    assert left_after_a_write(here) == left
    assert left_after_a_write(here, days=2) == 0


def test_a_run_killed_as_it_clears_up_leaves_nothing_for_long(here):
    with writer() as process:
        process.kill()
    for file in list(here.glob(".*.partial/*")):
        file.unlink()
    assert left_after_a_write(here) == 0


def test_a_run_whose_empty_scratch_is_cleared_away_goes_on(here, monkeypatch):
    def cleared_once(folder, *_, **__):
        if folder.suffix == ".partial":
            monkeypatch.setattr(Path, "mkdir", mkdir)

    mkdir = Path.mkdir
    monkeypatch.setattr(Path, "mkdir", cleared_once)
    assert left_after_a_write(here) == 0 and Path.mkdir is mkdir
    assert (here / "ours").read_text() == "text"


def test_scratch_without_a_lock_goes_after_a_day(here):
    (here / ".csueval-1a2b-77-0a1b2c3d.partial").write_text("as version 0.1.0 left it")
    assert left_after_a_write(here) == 1
    assert left_after_a_write(here, days=2) == 0


def test_a_file_is_synced_before_it_takes_its_name_and_its_folder_after(here, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, Path("out").exists()))
    )
    write_lines(Path("out"), ["text"])
    assert synced[-2:] == [(Path("out").stat().st_ino, False), (here.stat().st_ino, True)]


def test_a_failure_that_only_an_early_sync_hears_of_is_reported(here, monkeypatch):
    heard = threading.Event()

    def failing_once(file):
        if not heard.is_set():
            heard.set()
            raise OSError(errno.EIO, "lost")

    monkeypatch.setattr(os, "fsync", failing_once)
    monkeypatch.setattr(syncing, "_SECONDS", 0)
    with pytest.raises(InputError, match="cannot write out"), new_file(Path("out")):
        assert heard.wait(60)
    assert not list(here.iterdir())
