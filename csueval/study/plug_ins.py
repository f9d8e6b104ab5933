"""The files on which another package's algorithm depends: its code, its data and its version.

A file too many costs a step that need not have run, and one too few a stale number.
"""

import ast
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution, entry_points
from importlib.util import find_spec
from pathlib import Path

from csueval.algorithms.base import Algorithm
from csueval.algorithms.registry import ENTRY_POINT_GROUP

# Files beside a loose module that change as one works. The code that it uses is followed.
_NOT_DATA = (".py", ".pyc", ".log", ".out", ".err", ".md", ".sh", ".ipynb")
_MARKS_OF_OTHER_FOLDERS = {"pyvenv.cfg", "conda-meta", ".csueval-run.json", ".csueval.lock"}


def plug_in_files(kind: type) -> list[Path]:
    files: set[Path] = set()
    bases = [kind, *(base for base in kind.__mro__ if issubclass(base, Algorithm))]
    waiting = {base.__module__.partition(".")[0] for base in bases}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        with suppress(ImportError, AttributeError):
            if point.dist and point.module in sys.modules and point.load() is kind:
                files.update(_of_distribution(point.dist))
                waiting.add(point.module.partition(".")[0])
    own, done = set(waiting), {"csueval", "__main__", *sys.stdlib_module_names}
    while names := waiting - done:
        done |= names
        for name in names:
            # The user's own helpers count, but installed libraries only by the versions above.
            for place in (p for p in _places(name) if name in own or not _is_installed(p)):
                files.update(_of_module(place))
                for source in (file for file in _below(place) if file.suffix == ".py"):
                    imported, strings = _mentions(source)
                    waiting |= imported
                    files.update(_named(strings, source.parent, place.parent))
    return sorted({file.resolve() for file in files})


def _of_distribution(package: Distribution) -> Iterator[Path]:
    """All that it installed, and the versions of itself and of what it requires."""
    for file in package.files or ():
        if (
            not file.parts[0].endswith((".dist-info", ".egg-info"))
            and "__pycache__" not in file.parts
        ):
            yield Path(str(file.locate()))
    yield from _metadata(package)
    for requirement in package.requires or ():
        with suppress(PackageNotFoundError):
            yield from _metadata(distribution(re.split(r"[^\w.-]", requirement)[0]))


def _metadata(package: Distribution) -> Iterator[Path]:
    name = re.sub("[-_.]+", "[-_.]+", package.name)
    for folder in Path(str(package.locate_file(""))).glob("*-info"):
        if re.fullmatch(rf"{name}(-\d.*)?\.(dist|egg)-info", folder.name, re.IGNORECASE):
            yield from (folder / "METADATA", folder / "PKG-INFO")


def _places(name: str) -> list[Path]:
    """A top-level package's folders, or a module's file. Nothing is imported."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            file = [spec.origin] if spec.origin and spec.has_location else []
            return [Path(place).absolute() for place in spec.submodule_search_locations or file]
    return []


def _is_installed(place: Path) -> bool:
    in_site = {"site-packages", "dist-packages"} & set(place.parts)
    return bool(in_site) or place.is_relative_to(sysconfig.get_path("stdlib"))


def _of_module(place: Path) -> Iterator[Path]:
    yield from _below(place)
    if place.is_file() and not _is_installed(place):
        # No list says which files are a loose module's data.
        beside = (file for file in place.parent.iterdir() if not file.name.startswith("."))
        yield from (file for file in beside if file.is_file() and file.suffix not in _NOT_DATA)


def _below(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    seen: set[Path] = set()
    for folder, subfolders, names in os.walk(place, followlinks=True):
        here = Path(folder).resolve()
        if here in seen or _MARKS_OF_OTHER_FOLDERS.intersection([*names, *subfolders]):
            subfolders.clear()
            continue
        seen.add(here)
        subfolders[:] = [n for n in subfolders if not n.startswith((".", "__pycache__"))]
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _mentions(source: Path) -> tuple[set[str], set[str]]:
    """The top-level modules that a source imports, also inside functions, and its strings."""
    imported: set[str] = set()
    strings: set[str] = set()
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                imported.add(node.module.partition(".")[0])
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings.add(node.value)
    return imported, strings


def _named(strings: set[str], folder: Path, root: Path) -> Iterator[Path]:
    """What these name as paths: from the source's folder, its project's or the working one."""
    project = [] if _is_installed(root) else [root.parent if root.name == "src" else root]
    homes = {folder, *project}
    for text in strings:
        for start in {*homes, Path.cwd()}:
            with suppress(OSError, ValueError, RuntimeError):
                path = Path(os.path.normpath(start / Path(text).expanduser()))
                if "/" in text and not path.exists():  # An f-string breaks off inside a name.
                    path = path.parent
                # Words such as "/", ".." and "/tmp" name far more than a plug-in's data.
                if path.is_file() or (path.is_dir() and homes.intersection(path.parents)):
                    yield from _below(path)
