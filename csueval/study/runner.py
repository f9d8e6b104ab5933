"""Carrying out a study's steps, and only those whose result could differ from last time's.

Nothing is trusted to time stamps: inputs and outputs are known by their contents.
"""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

import csueval
from csueval.core.arrays import spans
from csueval.core.errors import InputError
from csueval.core.workers import Workers
from csueval.formats.output import write_lines
from csueval.formats.stored.folder import MANIFEST, remove_folder, stays_inside, visible_files
from csueval.study.steps import Call, Step

log = logging.getLogger(__name__)

_RECORD = ".csueval-run.json"
_LIBRARIES = ("numpy", "scipy", "numba", "pillow", "statsmodels", "matplotlib")


def _digest(*parts: object) -> str:
    """How a path is spelled does not matter."""
    return hashlib.sha256(json.dumps(parts, default=lambda path: None).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_version() -> str:
    """Changes with any line of csueval, and with the libraries that compute or draw."""
    root = Path(csueval.__file__).parent
    sources = sorted(path for pattern in ("*.py", "*.jinja") for path in root.rglob(pattern))
    return _digest(list(map(_file_digest, sources)), list(map(version, _LIBRARIES)))


class _Contents:
    """The digest of each file or folder, found once in a run."""

    def __init__(self, workers: Workers) -> None:
        self.workers, self.known = workers, dict[Path, str]()

    def of(self, path: Path) -> str:
        if path not in self.known:
            self.known[path] = self._of_folder(path) if path.is_dir() else _file_digest(path)
        return self.known[path]

    def _of_folder(self, folder: Path) -> str:
        listing = visible_files(folder, below_ours=True)
        names = [
            prefix + name
            for prefix, files, ours in listing
            for name in [*files, *[MANIFEST] * ours]
        ]
        batches = [[folder / name for name in names[span]] for span in spans(len(names), 64)]
        return _digest(
            names,
            list(
                self.workers.map(lambda batch: list(map(_file_digest, batch)), batches, "Checking")
            ),
        )


def run_steps(
    steps: Sequence[Step],
    output: Path,
    spell: Callable[[Call], str],
    local: Workers,
    cluster: Workers,
) -> None:
    """`spell` gives the shell command that would do the same as a call."""
    output.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(output / ".csueval.lock", timeout=0):
            _run_locked(steps, output, spell, _Contents(local), cluster)
    except Timeout:
        raise InputError(
            f"another run is writing {output}. Wait for it, or write somewhere else."
        ) from None


def _run_locked(
    steps: Sequence[Step],
    output: Path,
    spell: Callable[[Call], str],
    contents: _Contents,
    cluster: Workers,
) -> None:
    record, code = _read_record(output), code_version()
    planned = {path.relative_to(output).as_posix() for step in steps for path in step.writes}
    for step in steps:
        cause = _digest(code, list(map(vars, step.calls)), list(map(contents.of, step.reads)))
        names = {path.relative_to(output).as_posix(): path for path in step.writes}
        current = all(
            record.get(name) == [cause, contents.of(path)] for name, path in names.items()
        )
        for call in step.calls:
            log.info("$ %s%s", spell(call), "  # up to date" if current else "")
        if current:
            continue
        step.run(contents.workers, cluster, spell(step.calls[-1]))
        for name, path in names.items():
            contents.known.pop(path, None)
            record[name] = [cause, contents.of(path)]
        write_lines(output / _RECORD, [json.dumps(record)])
    if stale := record.keys() - planned:
        inputs = [path.resolve() for step in steps for path in step.reads]
        for name in stale:
            path, as_written = output / name, record.pop(name)[1]
            in_use = any(read.is_relative_to(path.resolve()) for read in inputs)
            if not in_use and as_written == contents.of(path):
                remove_folder(path) if path.is_dir() else path.unlink()
        write_lines(output / _RECORD, [json.dumps(record)])


def _read_record(output: Path) -> dict[str, list[str]]:
    """For each output, the digests of its cause and of itself. Without a record, all is redone."""
    with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
        stored = json.loads((output / _RECORD).read_bytes())
        return {
            name: [cause, made]
            for name, (cause, made) in stored.items()
            if stays_inside(name) and made
        }
    return {}
