"""The one rule for a file that the user did not name.

It is replaced or removed only if csueval wrote it and it is still as written, or if the same bytes
take its place. What csueval wrote is on record in a folder's manifest, in a study's record, or in
the ledger beside derived files.
"""

import filecmp
import hashlib
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from csueval.core.errors import InputError, some


def may_replace(
    file: Path,
    recorded: Collection[object],
    checksum: Callable[[Path], object],
    new: Path | None = None,
) -> bool:
    """`recorded` has each `checksum` that the file had from us, and `new` would take its place."""
    if not file.is_file():
        return not os.path.lexists(file)
    if recorded and checksum(file) in recorded:
        return True
    return new is not None and filecmp.cmp(file, new, shallow=False)


def refuse_to_replace(files: Iterable[Path]) -> None:
    """Refuse if there are any."""
    if names := sorted(files):
        was, them = ("was", "it") if len(names) == 1 else ("were", "them")
        raise InputError(
            f"{some(names, shown=6)} would be lost, and {was} edited or not written by csueval, "
            f"as far as its records show. Move or delete {them}, or write somewhere else."
        )


def file_digest(path: Path) -> str:
    """Empty for what is no file."""
    if not path.is_file():
        return ""
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
