"""The labels of the files that a command is given."""

from collections.abc import Sequence
from pathlib import Path

from csueval.core.errors import UsageError
from csueval.core.trainings import name_trainings

EACH_LIST = "{protocol}"  # In a system's path it stands for each list's name.


def label_of(path: Path) -> str:
    if EACH_LIST in str(path):
        parts = (
            part.replace(EACH_LIST, "").strip("-_. ")
            for part in (path.stem, *path.parent.parts[::-1])
        )
        return next(filter(None, parts), "scores")
    return path.absolute().name if path.is_dir() else path.stem


def split_label(argument: str) -> tuple[str | None, Path]:
    """Of ``NAME=PATH``, or of a bare ``PATH``."""
    # Labels and paths may both hold "=": the split is where an existing path starts.
    splits = [i for i, letter in enumerate(argument) if letter == "=" and i]
    if Path(argument).exists() or not splits:
        return None, Path(argument)
    found = [i for i in splits if argument[i + 1 :] and Path(argument[i + 1 :]).exists()]
    split = (found or splits)[0]
    return argument[:split], Path(argument[split + 1 :])


def label_files(arguments: Sequence[str], trainings: bool = False) -> dict[str, Path]:
    """Label each ``PATH`` by its stem, and each ``NAME=PATH`` by its name.

    Where there may be several `trainings`, a name may be given again for another file.
    """
    paths, stems, labels = dict[str, list[Path]](), set[str](), []
    for name, path in map(split_label, arguments):
        earlier = paths.setdefault(label := name or label_of(path), [])
        stems |= set() if name else {label}
        if earlier and (label in stems or not trainings):
            raise UsageError(
                f"{earlier[0]} and {path} would both be labelled '{label}'. "
                "Label them yourself, as NAME=PATH."
            )
        if path.resolve() in map(Path.resolve, earlier):
            raise UsageError(f"{path} is given twice as '{label}'. Give each run once.")
        earlier.append(path)
        labels.append(label)
    # In the order given, by which other options find their systems.
    each = {label: iter(name_trainings({label: files}).items()) for label, files in paths.items()}
    return dict(next(each[label]) for label in labels)


def label_systems(arguments: Sequence[str]) -> dict[str, Path]:
    return label_files(arguments, trainings=True)
