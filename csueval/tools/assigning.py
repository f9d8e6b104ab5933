"""Which of the files of an option, such as the development sets, is each system's."""

import re
from collections.abc import Mapping, Sequence

from csueval.core.errors import Option, UsageError
from csueval.core.trainings import system_of


def assigned(
    option: str, sources: Mapping[str, object], files: Sequence[tuple[str | None, object]]
) -> dict[str, int]:
    """For each run of the `sources`, the place of its own among the `files`.

    A file belongs to the system that has its label or, without labels, to that in its place.
    """
    systems = list(map(system_of, sources))
    labels = [label for label, _ in files if label is not None] or systems
    if len(files) != len(sources) or sorted(labels) != sorted(systems):
        raise UsageError(
            f"give {Option(option)} once for each of {', '.join(systems)}: all in that order, or "
            "all with those labels."
        )
    if all(label is None for label, _ in files):
        _require_order_as_named(option, sources, [file for _, file in files])
    places = {s: iter([i for i, label in enumerate(labels) if label == s]) for s in systems}
    return {name: next(places[system_of(name)]) for name in sources}


def _require_order_as_named(
    option: str, sources: Mapping[str, object], files: Sequence[object]
) -> None:
    """Another system's file would give wrong rates, and no sign of it."""

    def words(text: object) -> set[str]:
        return set(re.findall(r"[^\W\d_]+|\d+", str(text).casefold()))

    named = {name: words(system_of(name)) | words(source) for name, source in sources.items()}
    for name, file in zip(sources, files):
        for other in sources:
            own, theirs = named[name] - named[other], named[other] - named[name]
            if theirs & words(file) and not own & words(file):
                raise UsageError(
                    f"by its place, {file} would be {name}'s, but it is named like "
                    f"{other}. Give each {Option(option)} in its algorithm's place, or with its "
                    "label."
                )
