"""When two names are one picture. Every tool decides it here.

They are if they are spelled alike, if one is the other with more folders in front, or if their
files are byte for byte the same.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

import numpy as np
import xxhash

from csueval.core.arrays import Array
from csueval.core.errors import InputError, some
from csueval.core.names import image_name, photograph_extension
from csueval.core.samples import OF_A_FACE, UNKNOWN_CONTENT, Samples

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
    """Whether both checksums are known, and unlike. A face's says nothing of a photograph's."""
    if not (samples.checksums and others.checksums):
        return False
    both = {samples.checksums[i], others.checksums[j]} - {UNKNOWN_CONTENT}
    return len(both) == 2 and len({checksum.startswith(OF_A_FACE) for checksum in both}) == 1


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


def require_one_extension(probes: Sequence[str], gallery: Sequence[str], source: str) -> None:
    """Names lose their extensions, which must not make one picture of ann.png and ann.jpg."""
    if len({spelling[-4:] for spelling in (*probes, *gallery) if "." in spelling[-5:]}) < 2:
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
