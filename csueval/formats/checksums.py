"""The SHA-256 of each input, by which an auditor can tell what a result was made from."""

import hashlib
import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from csueval.core.results import Note
from csueval.core.workers import Workers
from csueval.formats.ownership import file_digest

_MOST_LISTED = 30  # files of one folder


def input_notes(inputs: Iterable[Path | str], workers: Workers) -> list[Note]:
    """A line for each file, as ``sha256sum`` prints it. Very many files of a folder share a line,
    which has the checksum of their own lines, in the order of their names."""
    paths = (Path(each) if isinstance(each, str) else each for each in inputs)
    files = [path for path in dict.fromkeys(paths) if path.is_file()]
    folders: dict[Path, dict[str, str]] = defaultdict(dict)
    for path, digest in zip(files, workers.map(file_digest, files)):
        folders[path.parent][path.name] = digest
    lines = []
    for folder, digests in folders.items():
        if len(digests) <= _MOST_LISTED:
            lines += [f"{digest}  {folder / name}" for name, digest in digests.items()]
        else:
            listing = "".join(f"{digests[name]}  {name}\n" for name in sorted(digests))
            whole = hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
            lines.append(f"{whole}  {folder}/ ({len(digests):,} files)")
    return [Note("input", line) for line in lines]


def named_beside(saved: Path, notes: Iterable[Note]) -> list[Note]:
    """Inputs in the folder of the `saved` results are named from there, wherever that folder is."""
    folder = f"  {saved.parent}/"
    return [replace(note, text=note.text.replace(folder, "  ", 1)) for note in notes]


def as_recorded(command: str, output: Path | str) -> str:
    """Without the output's own folder, so that a file's checksum does not depend on its place."""
    words = shlex.split(command)
    return shlex.join(Path(word).name or word if word == str(output) else word for word in words)
