"""Files with one comparison a line: plain tables, and Bob's and PyEER's."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, some
from csueval.core.scores import Scores
from csueval.formats.columns import Columns, read_columns
from csueval.formats.numbers import is_score, truncated
from csueval.formats.scores.grid_text import Grid, filled
from csueval.formats.scores.raw import Labels, RawScores, named_after_subjects
from csueval.formats.streams import read_text, words_by_line
from csueval.formats.table import Header, column_key, find_header, join_line

AS_A_LIST = Option("scores", tool="verify")
_SCORE = ("score", "distance", "similarity", "dist", "sim", "value")
_NAMED = {
    "long": {
        "probe": ("probe", "probe_image", "probe_name", "probe_id", "query", "image1", "img1"),
        "gallery": (
            "gallery",
            "gallery_image",
            "gallery_name",
            "gallery_id",
            "reference",
            "target",
            "image2",
            "img2",
        ),
        "score": _SCORE,
    },
    "bob-csv": {
        "probe": ("probe_key", "probe_template_id", "probe_reference_id"),
        "probe_subject": ("probe_subject_id",),
        "gallery_subject": ("bio_ref_subject_id",),
        "score": ("score",),
    },
}
_OPTIONAL = {
    "probe_subject": ("probe_subject",),
    "gallery_subject": ("gallery_subject",),
    "gallery": ("bio_ref_template_id", "bio_ref_reference_id"),
    "attack": ("probe_attack_type",),
}
BY_POSITION = {
    "labels": ("truth", "score"),
    "long": ("probe", "gallery", "score"),
    "bob4": ("gallery_subject", "probe_subject", "probe", "score"),
    "bob5": ("gallery_subject", "gallery", "probe_subject", "probe", "score"),
}
LAYOUT_BY_WIDTH = {len(roles): name for name, roles in BY_POSITION.items()}


def pair_header(text: str, path: Path) -> tuple[str, Header] | None:
    """The format and header of a table that names its columns."""
    for name in ("bob-csv", "long"):
        if header := find_header(text, _NAMED[name], path):
            keys = [column_key(heading) for heading in header.headings]
            extra = {
                role: keys.index(n)
                for role, names in _OPTIONAL.items()
                for n in names[::-1]
                if n in keys
            }
            return name, replace(header, positions=extra | header.positions)
    return None


def head_of(text: str, path: Path) -> Grid:
    """The first lines, which are enough to tell the layout."""
    end = text.find("\n", 1 << 20)
    for _ in range(3):  # A wide matrix may have only one line in that much.
        end = text.find("\n", end + 1) if end >= 0 else end
    return Grid.of(text[:end] if end >= 0 else text, path)


def read_pairs(text: str, path: Path, layout: str, similarity: bool | None = None) -> Columns:
    if found := pair_header(text, path):
        header = found[1]
        heading = column_key(header.headings[header.positions["score"]])
        if similarity is not None and heading.startswith("dist" if similarity else "sim"):
            raise InputError(
                f"{path} heads its scores '{heading}', which contradicts "
                f"{Option('similarity', similarity)}. Correct one of them."
            )
        columns = read_columns(
            text, path, header.separator, header.line + 1, len(header.headings), header.positions
        )
        if "attack" in header.positions:  # Spoofs are neither genuine nor impostors.
            columns = columns.only(columns.frame["attack"].fill_null("") == "")
        return columns
    if layout not in BY_POSITION:
        raise InputError(
            f"{path} lacks Bob's header: bio_ref_subject_id, probe_subject_id, probe_key and score."
        )
    roles, head = BY_POSITION[layout], head_of(text, path)
    first = next((i for i in range(len(head.lines)) if is_score(head.last_cell(i))), 0)
    if any(len(filled(head.cells(i))) == len(roles) for i in range(first)):
        first = 0  # Those lines are missing scores, or a header that we must not guess at.
    positions = {role: position for position, role in enumerate(roles)}
    return read_columns(text, path, head.separator, head.lines[first][0] - 1, len(roles), positions)


def scores_from_pairs(columns: Columns, true_pairs: Path | None) -> RawScores:
    """The comparisons of named probes with a gallery, each once."""
    path, lines = columns.path, columns.frame["line"]
    if "probe" not in columns.frame.columns or not len(lines):
        raise InputError(
            f"{path} does not name its probes, so it holds no ranking. Use {AS_A_LIST}."
        )
    probes, rows = _side(columns, "probe")
    gallery, places = _side(columns, "gallery")
    if "gallery" not in columns.frame.columns and set(gallery.names) & set(probes.names):
        gallery = named_after_subjects(gallery.names, "gallery")  # A model is never a probe.
    height, width = len(probes.names), len(gallery.names)
    cells = rows * width + places
    kept = np.argsort(cells, kind="stable")
    again = 1 + np.flatnonzero(np.diff(cells[kept]) == 0)
    first, second = columns.scores[kept[again - 1]], columns.scores[kept[again]]
    if len(clashes := kept[again][(first != second) & ~(np.isnan(first) & np.isnan(second))]):
        row, place = rows[clashes[0]], places[clashes[0]]
        if height == 1:
            raise _no_ranking(path, probes.names[0])
        where = some(lines.gather(np.flatnonzero((rows == row) & (places == place))))
        raise InputError(
            f"{path}, lines {where}: the pair {probes.names[row]}, {gallery.names[place]} is "
            "repeated with different scores. Keep one line."
        )
    rows, places, scores = (np.delete(a, kept[again]) for a in (rows, places, columns.scores))
    if columns.ends_midline and len(scores) < height * width - 1:
        by_row, by_column = np.bincount(rows)[:-1] == width, np.bincount(places)[:-1] == height
        if by_row.all() or by_column.all():  # Only the last one is short.
            raise truncated(path)
    if true_pairs:
        probes, gallery = _with_true_pairs(probes, gallery, true_pairs, path)
    return RawScores(scores, probes, gallery, places=(rows, places))


def _no_ranking(path: Path, label: str) -> InputError:
    return InputError(
        f"{path} holds no ranking: different probes share the label '{label}'. Give each its own, "
        f"or measure verification with {AS_A_LIST}."
    )


def _side(columns: Columns, side: str) -> tuple[Labels, Array]:
    """The labels of the probes or of the gallery, and each line's position among them."""
    present, stated = columns.frame.columns, f"{side}_subject"
    names, positions = columns.labels(side if side in present else stated)
    if stated not in present:
        return Labels(names), positions
    subjects, numbers = columns.labels(stated)
    subject_of = np.zeros(len(names), np.intp)
    subject_of[positions] = numbers
    if len(torn := np.flatnonzero(subject_of[positions] != numbers)):
        name, line = names[positions[torn[0]]], columns.frame["line"][int(torn[0])]
        if side == "probe":
            raise _no_ranking(columns.path, name)
        raise InputError(
            f"{columns.path}, line {line}: {name} has another subject further down. Correct one."
        )
    return Labels(names, [subjects[number] for number in subject_of]), positions


def _with_true_pairs(
    probes: Labels, gallery: Labels, file: Path, path: Path
) -> tuple[Labels, Labels]:
    """PyEER's ``probe true_gallery`` lines say who is who."""
    mates: dict[str, set[str]] = {}
    rows, columns = set(probes.names), set(gallery.names)
    for number, words in words_by_line(read_text(file)):
        if len(words) != 2 or words[0] not in rows or words[1] not in columns:
            raise InputError(
                f"{file}, line {number}: expected a probe and a gallery name from {path}, but "
                f"found '{' '.join(words)[:60]}'."
            )
        mates.setdefault(words[0], set()).add(words[1])
    if unpaired := [name for name in probes.names if name not in mates]:
        raise InputError(
            f"{file} has no line for the probes {some(unpaired)}. Add their true pairs."
        )
    people: dict[str, set[str]] = {}
    for probe, images in mates.items():
        if any(people.setdefault(image, images) != images for image in images):
            raise InputError(
                f"{file}: {probe} shares some of its mates with another probe, but not all. List "
                f"them all for both."
            )
    return (
        Labels(probes.names, [min(mates[name]) for name in probes.names]),
        Labels(gallery.names, [min(people.get(name, {name})) for name in gallery.names]),
    )


def pairs_text(matrix: Scores, layout: str, separator: str) -> Iterator[str]:
    """A line for each comparison, failed ones too. Bob's formats get similarities."""
    subjects = [matrix.rows.subjects or (), matrix.columns.subjects or ()]
    if layout != "long" and not subjects[0]:
        raise InputError(
            f"Bob's formats cannot hold images without subjects. Give {Option('subjects')}."
        )
    if layout == "bob4" and (
        subjects[1] != matrix.gallery or set(matrix.gallery) & set(matrix.probes)
    ):
        raise InputError(
            f"Bob's 4 columns cannot hold the names of gallery images. Use {Option('to', 'bob5')}."
        )
    if layout in ("bob4", "bob5"):
        separator = " "
        labels = [*matrix.probes, *matrix.gallery, *subjects[0], *subjects[1]]
        if bad := [repr(label) for label in labels if label.split() != [label] or label == "#"]:
            raise InputError(
                f"Bob's columns cannot hold names with spaces: {some(bad)}. "
                f"Use {Option('to', 'bob-csv')}."
            )

    probes, gallery = (
        [join_line([*stated[i : i + 1], name], separator) for i, name in enumerate(names)]
        for names, stated in zip((matrix.probes, matrix.gallery), subjects)
    )
    if layout == "bob4":
        gallery = [join_line([name], separator) for name in matrix.gallery]
    elif layout == "bob-csv":
        yield "bio_ref_subject_id,bio_ref_template_id,probe_subject_id,probe_key,score\n".replace(
            ",", separator
        )
    elif layout == "long":
        headings = "probe_subject probe gallery_subject gallery" if subjects[0] else "probe gallery"
        yield separator.join([*headings.split(), "distance"]) + "\n"
    line = separator.join(
        ["{0}", "{1}", "{2!r}\n"] if layout == "long" else ["{1}", "{0}", "{2!r}\n"]
    )
    for row, columns, distances in matrix.comparisons():
        scores = zip(columns.tolist(), (distances if layout == "long" else -distances).tolist())
        yield "".join(line.format(probes[row], gallery[i], score) for i, score in scores)
