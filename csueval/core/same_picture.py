"""When two names are one picture. Every tool decides it here.

They are if they are spelled alike, if one is the other with more folders in front, or if their
files, or their embeddings, are byte for byte the same.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from os.path import commonprefix
from typing import TypeVar

import numpy as np
import xxhash

from csueval.core.arrays import Array
from csueval.core.errors import InputError, some
from csueval.core.names import image_name, photograph_extension
from csueval.core.samples import OF_A_FACE, OF_AN_EMBEDDING, UNKNOWN_CONTENT, Samples

Kind = TypeVar("Kind", bound=Samples)


def same_pictures(samples: Samples, others: Samples) -> Array:
    """For each of `samples`, its position among `others`, or -1."""
    found = others.index.match(samples.names)
    for i, (name, position) in enumerate(zip(samples.names, found)):
        if position >= 0 and name != (other := others.names[position]):
            shorter, longer = sorted((name, other), key=len)
            side = samples.names if longer == name else others.names
            # s3/7 is not the template 7, unless all the names on its side start with s3.
            folders = longer.removesuffix(shorter)
            by_chance = shorter.isdigit() and not all(
                each.startswith(folders) for each in (side[0], side[len(side) // 2], side[-1])
            )
            if by_chance or differ_in_content(samples, i, others, position):
                found[i] = -1
    if samples.checksums and others.checksums:
        copies = _first_with_content(others)
        found = [copies.get(c, -1) if at < 0 else at for c, at in zip(samples.checksums, found)]
    return np.array(found, np.intp)


def differ_in_content(samples: Samples, i: int, others: Samples, j: int) -> bool:
    """Whether both checksums are known, and unlike. A photograph's, a face's and an embedding's say
    nothing of each other."""
    if not (samples.checksums and others.checksums):
        return False
    both = {samples.checksums[i], others.checksums[j]} - {UNKNOWN_CONTENT}
    kinds = {
        checksum[0] if checksum[0] in (OF_A_FACE, OF_AN_EMBEDDING) else "" for checksum in both
    }
    return len(both) == 2 and len(kinds) == 1


def _first_with_content(samples: Samples) -> dict[str, int]:
    checksums = samples.checksums or ()
    order = sorted(range(len(checksums)), key=lambda i: (len(samples.names[i]), samples.names[i]))
    # Of several copies the one with the shortest name stands, whatever the order of the list.
    return {checksums[i]: i for i in reversed(order) if checksums[i] != UNKNOWN_CONTENT}


def without_copies(samples: Kind) -> Kind:
    """Each picture once. Copies must be of one subject."""
    if not samples.checksums or len(set(samples.checksums)) == len(samples):
        return samples
    first = _first_with_content(samples)
    originals = [first.get(checksum, i) for i, checksum in enumerate(samples.checksums)]
    for copy, original in enumerate(originals):
        if samples.subjects and samples.subjects[copy] != samples.subjects[original]:
            raise InputError(
                f"{samples.source}: {samples.names[original]} and {samples.names[copy]} are copies "
                "of one picture, but are given as two people. Leave one out or, if it shows both, "
                "cut each face into a file of its own."
            )
    kept = samples.take([i for i, original in enumerate(originals) if i == original])
    return replace(kept, source=f"{samples.source}, less its copies of pictures,")


def checksums_of_copies(embeddings: Array) -> list[str] | None:
    """A checksum for the rows that recur bit for bit, if any do.

    Rows of few different numbers, such as binary codes or the zeros of a failure, can be alike by
    chance.
    """
    starts = embeddings[:, :16].sum(axis=1, dtype=np.float64)
    _, kinds, counts = np.unique(starts, return_inverse=True, return_counts=True)
    alike = defaultdict(list)
    for row in np.flatnonzero(counts[kinds] > 1).tolist():
        if np.isfinite(values := embeddings[row]).all() and len(np.unique(values[:256])) >= 8:
            alike[xxhash.xxh3_128_hexdigest(values.tobytes())].append(row)
    copies = {row: digest for digest, rows in alike.items() if rows[1:] for row in rows}
    checksums = (
        OF_AN_EMBEDDING + copies[r] if r in copies else UNKNOWN_CONTENT for r in range(len(starts))
    )
    return list(checksums) if copies else None


def refuse_hidden_self_matches(
    probes: Sequence[str],
    gallery: Sequence[str],
    scores_at: Callable[[Array, Array], Array],
    every_score: Array,
    source: str,
) -> None:
    """Names that differ only in the folders above their side are one picture if their scores, at
    those positions, are all the very best or worst."""
    tops = [_top_folders(side) for side in (probes, gallery)]
    shorter, longer = sorted(tops, key=len)
    if not shorter or f"/{longer}".endswith(f"/{shorter}"):  # Their names already tell.
        return
    place = {name.removeprefix(tops[1]): i for i, name in enumerate(gallery)}
    columns = np.array([place.get(name.removeprefix(tops[0]), -1) for name in probes])
    if (
        len(rows := np.flatnonzero(columns >= 0)) < 3
        or len(theirs := scores_at(rows, columns[rows])) < 3
    ):
        return
    others = every_score.flat[:: max(1, every_score.size // 10_007) | 1]
    others = np.unique(others[np.isfinite(others)])
    if len(others) <= 10:  # Round numbers can be alike by design.
        return
    near = 1e-5 * (others[-1] - others[0])
    if np.ptp(theirs) <= near and not others[0] + near < theirs[0] < others[-1] - near:
        raise InputError(
            f"{source}: {probes[rows[0]]} and {gallery[columns[rows[0]]]} score as one picture "
            f"against itself does, and so do all such pairs. Give both sides one spelling, by "
            f"deleting {tops[0]} and {tops[1]} from the names."
        )


def _top_folders(names: Sequence[str]) -> str:
    common = commonprefix([min(names), max(names)])  # noqa: RUF071
    return common[: common.rfind("/") + 1]


def require_one_extension(probes: Sequence[str], gallery: Sequence[str], source: str) -> None:
    """Names lose their extensions, which must not make one picture of ann.png and ann.jpg."""
    endings = {spelling[-5:] for spelling in (probes if probes is gallery else (*probes, *gallery))}
    if len({ending[-4:] for ending in endings if "." in ending}) < 2:
        return
    enrolled = {image_name(spelling): spelling for spelling in gallery}
    pairs = ((spelling, enrolled.get(image_name(spelling), "")) for spelling in probes)
    if unlike := [p for p in pairs if len({*map(photograph_extension, p)} - {""}) == 2]:
        raise InputError(
            f"{source} has probes and gallery images whose names differ only in the extension: "
            f"{some(' and '.join(pair) for pair in unlike)}. If they are different pictures, give "
            "them different names or folders; if not, give them one extension."
        )


def is_one_list(distances: Array) -> bool:
    """Whether a square matrix compares pictures with themselves, as its symmetry shows."""
    corner = distances[:20, :20]
    above, below = (half[np.triu_indices(len(corner), 1)] for half in (corner, corner.T))
    # A few round numbers can be symmetric by design.
    varied = len(np.unique(above[np.isfinite(above)])) > len(corner)
    return varied and np.allclose(above, below, rtol=1e-5, atol=1e-7, equal_nan=True)


def fingerprint(samples: Samples) -> tuple[str, str, str]:
    """Enough to tell a set of pictures from another: a name, and digests of names and contents."""

    def digest(texts: Iterable[str]) -> str:
        return xxhash.xxh3_64_hexdigest("\n".join(sorted(texts)).encode(errors="replace"))

    first = min(samples.names)
    ends = zip(first.split("/")[:-1], max(samples.names).split("/")[:-1])
    folders = sum(len(a) + 1 for a, _ in takewhile(lambda pair: pair[0] == pair[1], ends))
    # One photograph gives other faces when it is preprocessed in other ways.
    known = not any(each.startswith(OF_A_FACE) for each in samples.checksums or OF_A_FACE)
    contents = digest(samples.checksums or ()) if known else UNKNOWN_CONTENT
    return first, digest(name[folders:] for name in samples.names), contents


def same_set(one: Sequence[str], other: Sequence[str]) -> bool:
    """By their fingerprints."""
    if UNKNOWN_CONTENT not in (one[2], other[2]):
        return one[2] == other[2]
    return one[1] == other[1] and same_pictures(Samples(one[:1]), Samples(other[:1]))[0] == 0
