"""The lists of scores that csu-verify takes beside its systems."""

import filecmp
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.scores import Scores, UnnamedScores
from csueval.core.trainings import require_distinct_labels, system_of
from csueval.formats.scores.array_files import key_among, open_arrays
from csueval.formats.scores.features import FEATURE_ARRAYS
from csueval.formats.scores.files import load_scores, states_direction
from csueval.formats.scores.raw import ReadOptions


@dataclass(frozen=True)
class ScoreFiles:
    """The n-th file of `impostor` scores belongs to the n-th of `genuine` ones.

    Each of `dev` belongs to the system that has its label or, without labels, to that in its place.
    """

    scores: Mapping[str, Path]
    genuine: Mapping[str, Path]
    impostor: Sequence[Path]
    histogram: bool = False
    dev: Sequence[tuple[str | None, Path]] = ()

    def __post_init__(self) -> None:
        require_distinct_labels(self.scores, self.genuine)

    @property
    def paths(self) -> list[Path]:
        dev = (path for _, path in self.dev)
        return [*self.scores.values(), *self.genuine.values(), *self.impostor, *dev]

    @property
    def need_direction(self) -> bool:
        return bool(self.scores or self.genuine or not all(_is_stored(p) for _, p in self.dev))

    def open(self, reading: ReadOptions) -> dict[str, Scores | UnnamedScores]:
        if not (self.scores or self.genuine):
            return {}
        from csueval.formats.scores.one_kind import read_two_kinds
        from csueval.formats.scores.score_lists import read_score_list
        from csueval.formats.scores.several_systems import each_system

        lists = {
            label: read_score_list(Path(path), replace(reading, columns=columns))
            for label, (path, columns) in each_system(self.scores, reading.columns).items()
        }
        for (label, path), other in zip(self.genuine.items(), self.impostor):
            lists[label] = read_two_kinds(path, other, reading, self.histogram)
        return lists

    def open_dev(
        self, sources: Mapping[str, str], reading: ReadOptions
    ) -> dict[str, Scores | UnnamedScores]:
        """`sources` has the file of each system."""
        if not self.dev:
            return {}
        from csueval.formats.scores.several_systems import each_system

        entries: list[tuple[str | None, Path, str | None]] = []
        for label, path in self.dev:
            found = each_system({label or "": path}, reading.columns).items()
            # A table of several systems labels them by its headings.
            entries += [(name if len(found) > 1 else label, path, own) for name, (_, own) in found]
        systems = list(map(system_of, sources))
        labels = [label for label, *_ in entries if label is not None] or systems
        if len(entries) != len(sources) or sorted(labels) != sorted(systems):
            raise UsageError(
                f"give {Option('dev')} once for each of {', '.join(sources)}: all in that order, "
                "or all with those labels."
            )
        if all(label is None for label, *_ in entries):
            _require_order_as_named(sources, [path for _, path, _ in entries])
        given = {s: iter([e[1:] for k, e in zip(labels, entries) if k == s]) for s in systems}
        return {
            name: _development(*next(given[system_of(name)]), reading, Path(source))
            for name, source in sources.items()
        }


def _require_order_as_named(sources: Mapping[str, str], files: Sequence[Path]) -> None:
    """A threshold from another system's scores would give wrong rates, and no sign of it."""

    def words(text: object) -> set[str]:
        return set(re.findall(r"[^\W\d_]+|\d+", str(text).casefold()))

    named = {name: words(system_of(name)) | words(source) for name, source in sources.items()}
    for name, file in zip(sources, files):
        for other in sources:
            own, theirs = named[name] - named[other], named[other] - named[name]
            if theirs & words(file) and not own & words(file):
                raise UsageError(
                    f"by its place, {file} would fix the threshold of {name}, but it is named like "
                    f"{other}. Give each {Option('dev')} in its system's place, or with its label."
                )


def _development(
    path: Path, columns: str | None, reading: ReadOptions, tested: Path
) -> Scores | UnnamedScores:
    from csueval.formats.scores.score_lists import read_score_list

    if path.is_file() and tested.is_file() and filecmp.cmp(path, tested):
        raise InputError(
            f"{path} holds the very scores that are tested. Fix the threshold on others."
        )
    if _is_stored(path):
        return load_scores(path)
    return read_score_list(path, replace(reading, columns=columns))


def _is_stored(path: Path) -> bool:
    """Whether it says which way its scores run."""
    if (arrays := open_arrays(path)) and key_among(arrays, FEATURE_ARRAYS):
        raise InputError(
            f"{path} holds embeddings, and a development set needs scores. Make them with "
            f"{Option('features', tool='distances')}."
        )
    if arrays and (key := key_among(arrays, ("distances", "similarities"))):
        return min(arrays.shapes[key]) > 1 and len(arrays.shapes[key]) == 2
    return states_direction(path)
