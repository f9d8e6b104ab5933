"""Carrying out a study's steps, and only those whose result could differ from last time's.

Nothing is trusted to time stamps: inputs and outputs are known by their contents.
"""

import hashlib
import json
import logging
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from csueval.core.arrays import spans
from csueval.core.claims import MET
from csueval.core.errors import InputError
from csueval.core.workers import Workers
from csueval.formats.output import vetting
from csueval.formats.ownership import file_digest
from csueval.formats.stored.folder import visible_files
from csueval.formats.stored.manifest import MANIFEST
from csueval.formats.study import Study
from csueval.study.plan import plan, study_keys
from csueval.study.record import Record
from csueval.study.steps import Step

log = logging.getLogger(__name__)

_LIBRARIES = ("numpy", "scipy", "numba", "statsmodels", "matplotlib")
_DECODERS = ("imageio", "imagecodecs", "pillow", "pillow-heif", "tifffile")


def _digest(*parts: object) -> str:
    """How a path is spelled does not matter."""
    return hashlib.sha256(json.dumps(parts, default=lambda path: None).encode()).hexdigest()


def code_version() -> str:
    """Changes with any line of csueval, and with the libraries that compute or draw."""
    root = Path(__file__).parents[1]
    sources = sorted(path for pattern in ("*.py", "*.jinja") for path in root.rglob(pattern))
    return _digest(list(map(file_digest, sources)), list(map(version, _LIBRARIES + _DECODERS)))


class _Contents:
    """The digest of each file or folder, found once in a run."""

    def __init__(self, workers: Workers) -> None:
        self.workers, self.known = workers, dict[Path, str]()

    def of(self, path: Path) -> str:
        if path not in self.known:
            self.known[path] = self._of_folder(path) if path.is_dir() else file_digest(path)
        return self.known[path]

    def _of_folder(self, folder: Path) -> str:
        listing = visible_files(folder, below_ours=True)
        names = [
            prefix + name
            for prefix, files, ours in listing
            for name in ([*files, MANIFEST] if ours else files)
        ]
        batches = [[folder / name for name in names[span]] for span in spans(len(names), 64)]
        return _digest(
            names,
            list(
                self.workers.map(lambda batch: list(map(file_digest, batch)), batches, "Checking")
            ),
        )


def run_study(study: Study, output: Path, local: Workers, cluster: Workers) -> list[Path]:
    """Returns the reports."""
    steps = plan(study, output)
    with study_keys(study):
        _run_steps(steps, output, local, cluster)
    return [path for step in steps for path in step.writes if path.name == "report.html"]


def unmet_requirements(study: Study, output: Path) -> int:
    """From the results of a study that has run, now or earlier."""
    if not study.report.get("require"):
        return 0
    files = (path for step in plan(study, output) for path in step.writes if path.suffix == ".json")
    found = (
        each for file in files for each in json.loads(file.read_bytes()).get("requirements", ())
    )
    return sum(each["verdict"] != MET for each in found)


def _run_steps(steps: Sequence[Step], output: Path, local: Workers, cluster: Workers) -> None:
    output.mkdir(parents=True, exist_ok=True)
    lock = output / ".csueval.lock"
    if not lock.exists():  # A refusal leaves nothing in a folder that was never ours.
        Record(output).require_replaceable([p for s in steps for p in s.writes], file_digest)
    try:
        with FileLock(lock, timeout=0):
            _run_locked(steps, output, _Contents(local), cluster)
    except Timeout:
        raise InputError(
            f"another run is writing {output}. Wait for it, or write somewhere else."
        ) from None


def _run_locked(steps: Sequence[Step], output: Path, contents: _Contents, cluster: Workers) -> None:
    record, code = Record(output), code_version()
    planned = [path for step in steps for path in step.writes]
    record.require_replaceable(planned, contents.of)
    for step in steps:
        cause = _digest(code, list(map(vars, step.calls)), list(map(contents.of, step.reads)))
        current = all(record.entries.get(p) == [cause, contents.of(p)] for p in step.writes)
        for call in step.calls:
            log.info("$ %s%s", call.command, "  # up to date" if current else "")
        if current:
            continue
        with vetting(partial(record.vet, step.writes)):
            rerun = step.writes[0] in record.entries
            step.run(contents.workers, cluster, rerun)
        for path in step.writes:
            contents.known.pop(path, None)
            record.entries[path] = [cause, contents.of(path)]
        record.save()
    if stale := record.entries.keys() - planned:
        inputs = [path.resolve() for step in steps for path in step.reads]
        for path in stale:
            if not any(read.is_relative_to(path.resolve()) for read in inputs):
                record.remove(path)
            del record.entries[path]
        record.save()
