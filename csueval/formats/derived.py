"""Files whose names are derived from a prefix or from another file's, in any folder.

A hidden ledger there says which of them csueval wrote.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from csueval.core.errors import UsageError
from csueval.formats.output import blaming, write_lines
from csueval.formats.ownership import file_digest, may_replace, refuse_to_replace
from csueval.formats.scratch import scratch_path
from csueval.formats.syncing import sync, sync_all

LEDGER = ".csueval-files.json"
_LOCK = ".csueval-files.lock"


def require_replaceable(files: Iterable[Path]) -> None:
    """Refuse before the work, and so without knowing whether it would give the same bytes."""
    refuse_to_replace(_in_the_way(dict.fromkeys(files)))


@contextmanager
def derived_files(contents: Iterable[tuple[Path, Iterable[bytes]]]) -> Iterator[None]:
    """Write the pieces of each file out of sight. All take their places if the block ends well."""
    with ExitStack() as stack:
        scratches: dict[Path, Path] = {}
        waiting: dict[Path, Path] = {}
        for file, pieces in contents:
            if file in waiting:
                raise UsageError(f"two outputs would be {file}. Rename one of the inputs.")
            with blaming(file):
                if file.parent not in scratches:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    scratches[file.parent] = stack.enter_context(scratch_path(file.parent))
                    scratches[file.parent].mkdir()
                waiting[file] = scratch = scratches[file.parent] / file.name
                with scratch.open("wb") as stream:
                    stream.writelines(pieces)
        refuse_to_replace(_in_the_way(waiting))
        yield
        for folder, scratch in scratches.items():
            with blaming(folder):
                _move_in(scratch, folder)


def _move_in(scratch: Path, folder: Path) -> None:
    new = {file.name: file_digest(file) for file in scratch.iterdir()}
    sync_all(scratch, new)
    with FileLock(folder / _LOCK):
        refuse_to_replace(_in_the_way({folder / name: scratch / name for name in new}))
        ledger = _read_ledger(folder)
        # The old digest stays too, so that a run that is killed here leaves only known files.
        ledger |= {name: [digest, file_digest(folder / name)] for name, digest in new.items()}
        write_lines(folder / LEDGER, [json.dumps(ledger)])
        for name in new:
            (scratch / name).replace(folder / name)
        sync(folder)


def _in_the_way(waiting: Mapping[Path, Path | None]) -> list[Path]:
    ledgers = {folder: _read_ledger(folder) for folder in {file.parent for file in waiting}}
    return [
        file
        for file, new in waiting.items()
        if not may_replace(file, ledgers[file.parent].get(file.name, ()), file_digest, new)
    ]


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    """A damaged one vouches for nothing."""
    with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
        stored = json.loads((folder / LEDGER).read_bytes())
        return {name: list(digests) for name, digests in stored.items()}
    return {}
