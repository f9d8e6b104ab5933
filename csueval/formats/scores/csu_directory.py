"""CSU's distance directory: a text file for each probe, with a line for each gallery image."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, some
from csueval.core.names import NameIndex, distinct_names, has_image_extension, image_name
from csueval.core.scores import NEGATED, Matrix, Scores
from csueval.core.workers import ALL_CORES
from csueval.formats.output import require_space
from csueval.formats.stored.folder import new_folder, visible_files
from csueval.formats.stored.manifest import DISTANCES, changed, read_manifest, stays_inside
from csueval.formats.stored.samples import all_sample_lists, samples_from
from csueval.formats.text.streams import decode, read_bytes

_LINES_A_BATCH = 1 << 18


def write_csu_directory(
    matrix: Scores,
    path: Path,
    inputs: Iterable[Path | str] = (),
    *,
    spelling: Mapping[str, str] | None = None,
    number_format: str = "%.16e",
) -> None:
    """`spelling` gives the file name of each image; it defaults to the name with ``.sfi``."""
    names = dict.fromkeys([*matrix.probes, *matrix.gallery])
    if bad := [repr(name) for name in names if len(name.split()) != 1 or not stays_inside(name)]:
        raise InputError(
            f"a CSU directory cannot hold names with spaces, or that are not plain relative paths: "
            f"{some(bad)}. Write an .h5 file instead."
        )
    spelled = spelling or {name: name + ".sfi" for name in names}
    template = "".join(
        f"{spelled[n].replace('%', '%%')}\t{number_format}\n" for n in matrix.gallery
    )
    require_space(path, len(matrix.probes) * (len(template) + 18 * len(matrix.gallery)))
    settings = {
        **{k: v for k, v in all_sample_lists(matrix).items() if k not in ("probes", "gallery")},
        "probe_files": [spelled[name] for name in matrix.probes],
        "provenance": {**matrix.provenance, **(dict([NEGATED]) if matrix.similarity else {})},
    }
    with new_folder(path, DISTANCES, settings, inputs) as folder:
        contested = folder.contested(files := [spelled[name] for name in matrix.probes])
        first = np.array([file in contested for file in files])
        parts = [part for part in (np.flatnonzero(first), np.flatnonzero(~first)) if len(part)]
        for rows, block in ((p[at], block) for p in parts for at, block in matrix.blocks(p)):
            if np.isnan(block).any():
                row, column = np.argwhere(np.isnan(block))[0]
                raise InputError(
                    f"a CSU directory cannot hold missing entries, and {matrix.probes[rows[row]]} "
                    f"has no score against {matrix.gallery[column]}. Write an .h5 file instead."
                )
            for row, values in zip(rows, block):
                text = template % tuple(values.tolist())
                folder.write(spelled[matrix.probes[row]], text.encode(), _checksum(values))


def read_csu_directory(path: Path, needed: Sequence[str] = ()) -> Matrix:
    """Open the directory. If the probes `needed` are named, no other file is ever opened."""
    manifest = read_manifest(path)
    if manifest and manifest.kind != DISTANCES:
        raise InputError(f"{path} holds {manifest.kind}, not distances. Run csu-distances on it.")
    recorded = dict(manifest.settings) if manifest else {}
    files = recorded.get("probe_files") or _probe_files(path)
    probes = distinct_names(files, str(path))

    # The fullest file names the gallery. Where it lacks some of the probes, they are missing
    # entries.
    index = NameIndex(probes, str(path))
    wanted = [files[position] for name in needed for position in index.candidates(name)]
    fullest = path / max(wanted or files, key=lambda file: (path / file).stat().st_size)
    lines = _parse_lines(read_bytes(fullest, limits.LIST_BYTES), fullest)
    gallery = list(lines)
    if not manifest:
        _refuse_parent(path, probes, gallery)
    if not manifest and set(gallery) < set(probes):
        gallery += [name for name in probes if name not in lines]
    reader = _Reader(gallery, [spelling for spelling, _ in lines.values()], fullest)

    def checked(names: list[str]) -> Array:
        block = reader.read([path / name for name in names])
        if not manifest:
            return block
        for name, values in zip(names, block):
            # Missing entries get a message of their own, from the analysis that needs them.
            if _checksum(values) != manifest.checksums[name] and not np.isnan(values).any():
                raise changed(path / name)
        return block

    def stream(rows: Array) -> Iterator[Array]:
        batches = spans(len(rows), max(1, _LINES_A_BATCH // max(1, len(gallery))))
        return ALL_CORES.map(checked, [[files[row] for row in rows[span]] for span in batches])

    lists = {**recorded, "probes": probes, "gallery": gallery}
    provenance = dict(recorded.get("provenance", {}))
    return Matrix(
        samples_from(lists, "rows", path),
        samples_from(lists, "columns", path),
        np.dtype(np.float64),
        stream,
        source=str(path),
        similarity=provenance.pop(NEGATED[0], "") == NEGATED[1],
        training=samples_from(lists, "training", path) or None,
        provenance=provenance,
    )


def _checksum(values: Array) -> int:
    """Of the numbers alone, so that other line ends or another order of lines do no harm."""
    return int(values.astype(np.float64).view(np.uint64).sum())


def _probe_files(path: Path) -> list[str]:
    files = []
    for prefix, names, ours in visible_files(path):
        if ours and prefix:
            raise _parent_folder(path, prefix)
        files += [prefix + name for name in names]
    if not files:
        raise InputError(f"{path} is empty. Name a folder with a file of distances for each probe.")
    # Beside files named like images, a README or a log is no probe.
    named_like_images = list(filter(has_image_extension, files))
    return named_like_images if 2 * len(named_like_images) >= len(files) else files


def _refuse_parent(path: Path, probes: Sequence[str], gallery: list[str]) -> None:
    """Subfolders are part of the probes' names only if the gallery is named in the same way."""
    depth = max(name.count("/") for name in gallery)
    deeper = [name.split("/") for name in probes if name.count("/") > depth]
    folders = {"/".join(parts[: -depth - 1]) for parts in deeper}
    inner = {"/".join(parts[-depth - 1 :]) for parts in deeper}
    # The probes s1/2 and s2/2 may well go with a gallery of s1 and s2, or of s1_a and s2_a.
    words = {word for name in gallery for word in (name, *re.split(r"[/_.-]", name))}
    if not folders & words and (len(inner) < len(deeper) or inner.intersection(gallery)):
        raise _parent_folder(path, min(folders) + "/")


def _parent_folder(path: Path, prefix: str) -> InputError:
    return InputError(
        f"{path} is not a CSU directory, but has others in it, such as {path / prefix}. Name "
        f"those that you want, or all as {shlex.quote(str(path))}/{'*/' * prefix.count('/')}"
    )


class _Reader:
    """Reads files in bulk where they list the usual names in the usual order, else line by line."""

    def __init__(self, gallery: list[str], usual: list[str], fullest: Path) -> None:
        self.columns = {name: column for column, name in enumerate(gallery)}
        self.usual = usual
        self.fullest = fullest

    def read(self, files: list[Path]) -> Array:
        contents = [read_bytes(file, limits.LIST_BYTES) for file in files]
        block = np.full((len(files), len(self.columns)), np.nan)
        if (values := self._in_bulk(contents)) is not None:
            block[:, : len(self.usual)] = values.reshape(len(files), -1)
            return block
        for row, file, content in zip(block, files, contents):
            for name, (_, value) in _parse_lines(content, file).items():
                if name not in self.columns:
                    raise InputError(
                        f"{file} has a line for {name}, and {self.fullest} has none. List the "
                        "same gallery in every file, with nan for a comparison that was not made."
                    )
                row[self.columns[name]] = value
        return block

    def _in_bulk(self, contents: list[bytes]) -> Array | None:
        import polars as pl

        first, last = self.usual[0].encode(), self.usual[-1].encode()
        for content in contents:
            last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
            if not (
                content.startswith(first) and last_line.startswith(last) and content[-1:] == b"\n"
            ):
                return None
        try:
            table = pl.read_csv(
                b"".join(contents),
                has_header=False,
                separator="\t" if b"\t" in contents[0][:1000] else " ",
                quote_char=None,
                schema={"name": pl.String, "value": pl.Float64},
            )
        except pl.exceptions.PolarsError:
            return None
        expected = pl.concat([pl.Series(self.usual)] * len(contents))
        if not table["name"].equals(expected) or table["value"].has_nulls():
            return None
        return table["value"].to_numpy()


def _parse_lines(content: bytes, file: Path) -> dict[str, tuple[str, float]]:
    """For each image, how the file spells it and its distance."""
    if content.startswith((b"CSU_SFI", b"\x89PNG", b"\xff\xd8", b"P5\n")):
        raise InputError(f"{file} is an image, not a file of distances. Run csu-distances first.")
    *lines, unfinished = decode(content, file).split("\n")
    if unfinished.strip() or not any(map(str.strip, lines)):
        raise InputError(
            f"{file} looks truncated: its line {len(lines) + 1} has no end. Copy it again, or end "
            "it with a newline if it is whole."
        )
    entries: dict[str, tuple[str, float]] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            spelling, cell = line.split()
            value = float(cell)
        except ValueError:
            raise InputError(
                f"{file}, line {number}: expected a name and a distance, but found '{line[:60]}'."
            ) from None
        if (name := image_name(spelling)) in entries:
            raise InputError(f"{file}, line {number}: {name} is listed twice. Keep one line.")
        entries[name] = spelling, value
    return entries
