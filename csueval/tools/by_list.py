"""A system that has a file for each list: ``seed1/{protocol}.npz``."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError, some
from csueval.core.lookup import OpenedSystem, in_order
from csueval.core.options import Options
from csueval.core.pairs import ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.samples import Samples
from csueval.core.scores import Matrix
from csueval.formats.labels import EACH_LIST

# The systems in one file, by their labels, for a protocol.
Opener = Callable[[Path, Protocol], Mapping[str, OpenedSystem]]


def is_by_list(source: object) -> bool:
    return isinstance(source, Path) and EACH_LIST in str(source) and not source.exists()


def files_by_list(pattern: Path, protocol: Protocol, options: Options) -> dict[Path, list[str]]:
    """The lists that each file is for. The two of CFP's folder have the name of that."""
    if not (names := list(protocol.pairs or protocol.probes)):
        raise UsageError(
            f"{pattern}: {EACH_LIST} names a test's lists of pairs or of probes, and none goes "
            "with this file. Give its plain name."
        )
    files: dict[Path, list[str]] = {}
    for name in names:
        whole = name if name in (options.pairs or names) else name.rpartition(" ")[0]
        files.setdefault(Path(str(pattern).replace(EACH_LIST, whole)), []).append(name)
    return files


def open_by_list(
    pattern: Path, protocol: Protocol, options: Options, opened: Opener
) -> dict[str, OpenedSystem]:
    found: dict[str, dict[str, OpenedSystem]] = {}
    for file, names in files_by_list(pattern, protocol, options).items():
        if protocol.pairs:
            own = replace(protocol, pairs={name: protocol.pairs[name] for name in names})
        else:
            own = replace(protocol, probes={n: protocol.probes[n] for n in names}, permute=None)
        for label, system in opened(file, own).items():
            parts = (
                in_order(system, own.pairs, options.failures) if own.pairs else {names[0]: system}
            )
            found.setdefault(label, {}).update(parts)
    for each in found.values():
        directions = {part.similarity for part in each.values()}
        # One matrix has one training set, whereas each list of pairs keeps its own.
        trainings = {p.training and p.training.names for p in each.values() if not protocol.pairs}
        lacking = len(each) < len(protocol.pairs or protocol.probes)
        if lacking or len(directions) > 1 or len(trainings) > 1:
            raise InputError(
                f"the files of {pattern} differ in their algorithms, their direction or their "
                "training. Save them all in one way."
            )
    join = _of_pairs if protocol.pairs else _of_probes
    return {label: join(each, protocol, str(pattern)) for label, each in found.items()}


def _of_pairs(parts: Mapping[str, OpenedSystem], protocol: Protocol, source: str) -> OpenedSystem:
    lists = {name: each for name, each in parts.items() if isinstance(each, ScoresInOrder)}
    count = sum(each.count for each in lists.values())
    return replace(next(iter(lists.values())), parts=lists, count=count, source=source)


def _of_probes(parts: Mapping[str, OpenedSystem], protocol: Protocol, source: str) -> OpenedSystem:
    """One matrix, with each list's rows from its own."""
    matrices = [each for each in parts.values() if type(each) is Matrix]
    names = [name for each in protocol.probes.values() for name in each.names]
    if len(matrices) < len(parts) or len(set(names)) < len(names) or not protocol.gallery:
        raise InputError(
            f"{source} must be matrices or embeddings, for probe sets that share no image: "
            f"{some(parts)}. Give one file for all the sets, or give the sets one at a time."
        )
    rows = [each.find_rows(probes) for each, probes in zip(matrices, protocol.probes.values())]
    columns = [each.find_columns(protocol.gallery) for each in matrices]
    starts, dtype = np.cumsum([0, *map(len, rows)]), np.result_type(*(m.dtype for m in matrices))

    def stream(wanted: Array) -> Iterator[Array]:
        for i, own in enumerate(np.split(wanted, wanted.searchsorted(starts[1:-1]))):
            for _, block in matrices[i].blocks(np.sort(rows[i])[own - starts[i]], columns[i]):
                yield block.astype(dtype, copy=False)

    sides = [each.rows.take(np.sort(own).tolist()) for each, own in zip(matrices, rows)]
    gallery = matrices[0].columns.take(columns[0].tolist())
    stacked, subjects, checksums = (
        [each for values in column for each in values or ()] if all(column) else None
        for column in zip(*((side.names, side.subjects, side.checksums) for side in sides))
    )
    whole = Matrix(**matrices[0].described(), stream=stream)
    probes = Samples(stacked or [], subjects, checksums=checksums)
    gallery = gallery if subjects else replace(gallery, subjects=None)
    return replace(whole, rows=probes, columns=gallery, dtype=dtype, source=source)
