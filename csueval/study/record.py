"""A study's hidden record of the results that it has written, and of what caused them."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from csueval.formats.output import write_lines
from csueval.formats.ownership import file_digest, may_replace, refuse_to_replace
from csueval.formats.stored.folder import remove_folder, require_replaceable
from csueval.formats.stored.manifest import stays_inside

RECORD = ".csueval-run.json"


class Record:
    """`entries` has, for each result, the digests of its cause and of itself. One that is being
    replaced has no cause, and the digests of both versions."""

    def __init__(self, output: Path) -> None:
        self.output, self.entries = output, dict[Path, list[str]]()
        with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
            stored = json.loads((output / RECORD).read_bytes())
            self.entries = {
                output / name: [cause, made, *before]
                for name, (cause, made, *before) in stored.items()
                if stays_inside(name) and made
            }

    def save(self) -> None:
        named = {path.relative_to(self.output).as_posix(): e for path, e in self.entries.items()}
        write_lines(self.output / RECORD, [json.dumps(named)])

    def _digests(self, path: Path) -> list[str]:
        return self.entries.get(path, [])[1:]

    def require_replaceable(self, results: Collection[Path], digest: Callable[[Path], str]) -> None:
        """The user named only the folder, so none of the results in it."""
        files = [path for path in results if not path.is_dir()]
        refuse_to_replace(f for f in files if not may_replace(f, self._digests(f), digest))
        for folder in filter(Path.is_dir, results):
            if digest(folder) not in self._digests(folder):
                require_replaceable(folder)

    def vet(self, results: Collection[Path], path: Path, new: Path) -> None:
        """A result is on record before it takes its place, so that a killed run leaves no file
        that the next would take for the user's."""
        if path in results:
            if not may_replace(path, self._digests(path), file_digest, new):
                refuse_to_replace([path])
            self.entries[path] = ["", file_digest(new), file_digest(path)]
            self.save()

    def remove(self, path: Path) -> None:
        """Unless it has been edited."""
        if path.is_dir():
            remove_folder(path)
        elif may_replace(path, self._digests(path), file_digest):
            path.unlink(missing_ok=True)
