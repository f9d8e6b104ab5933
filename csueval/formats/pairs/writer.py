"""Writing a line for each comparison: a plain table, or Bob's."""

from collections.abc import Iterator

from csueval.core.errors import InputError, Option, some
from csueval.core.same_picture import same_pictures
from csueval.core.scores import LOG_RATIOS, Scores
from csueval.formats.text.tables import join_line


def writes_similarities(matrix: Scores, layout: str) -> bool:
    return layout.startswith("bob") or (layout == "long" and LOG_RATIOS in matrix.provenance)


def pairs_text(matrix: Scores, layout: str, separator: str) -> Iterator[str]:
    """A line for each comparison, failed ones too.

    Bob's formats get similarities, and no picture against itself, which Bob would count as genuine.
    """
    similar = writes_similarities(matrix, layout)
    subjects = [matrix.rows.subjects or (), matrix.columns.subjects or ()]
    if layout != "long" and not subjects[0]:
        raise InputError(
            "Bob's formats cannot hold images without subjects. Give "
            f"{Option('subjects', tool='convert')}."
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
        yield separator.join([*headings.split(), "similarity" if similar else "distance"]) + "\n"
    line = separator.join(
        ["{0}", "{1}", "{2!r}\n"] if layout == "long" else ["{1}", "{0}", "{2!r}\n"]
    )
    own_columns = same_pictures(matrix.rows, matrix.columns)
    for row, columns, distances in matrix.comparisons():
        if layout != "long":
            columns, distances = (v[columns != own_columns[row]] for v in (columns, distances))
        scores = zip(columns.tolist(), (-distances if similar else distances).tolist())
        yield "".join(line.format(probes[row], gallery[i], score) for i, score in scores)
