"""The permutation test's inner loops.

For each pair of a probe and a mate, one bit an image says whether that image is a *rival*: of
another subject, and no farther from the probe than the mate is. A trial's gallery is a set of bits
too, so a rank is one AND and a count of bits.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from csueval.core.arrays import Array
from csueval.kernels.compiler import kernel


def _population_count(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_bits: Any = intrinsic(_population_count)


@kernel
def mark_rivals(
    block: Array, probes: Array, bounds: Array, first_pair: Array, mates: Array, rivals: Array
) -> None:
    """Fill in `rivals` for the images `probes`, whose distances are in `block`.

    The subject of image i has the images from ``bounds[i, 0]`` up to ``bounds[i, 1]``. The pairs
    with probe i are ``first_pair[i]:first_pair[i + 1]``, and `mates` has each pair's other image.
    """
    for row in range(len(probes)):
        probe, distances = probes[row], block[row]
        for pair in range(first_pair[probe], first_pair[probe + 1]):
            limit = distances[mates[pair]]
            for word in range(rivals.shape[1]):
                part, bits = distances[64 * word : 64 * word + 64], np.uint64(0)
                for k in range(len(part)):
                    bits |= np.uint64(part[k] <= limit) << np.uint64(k)
                rivals[pair, word] = bits
            for own in range(bounds[probe, 0], bounds[probe, 1]):
                rivals[pair, own >> 6] &= ~(np.uint64(1) << np.uint64(own & 63))


@kernel
def cumulative_hits(rivals: Array, pairs: Array, mates: Array) -> Array:
    """Hits by each rank (trials × ranks), given each subject's pair in each trial.

    `mates` gives the gallery image of each pair.
    """
    trials, subjects = pairs.shape
    galleries = np.zeros((trials, rivals.shape[1]), np.uint64)
    for trial in range(trials):
        for subject in range(subjects):
            image = mates[pairs[trial, subject]]
            galleries[trial, image >> 6] |= np.uint64(1) << np.uint64(image & 63)
    hits = np.zeros((trials, subjects), np.int32)
    for subject in range(subjects):
        for trial in range(trials):
            pair, nearer = pairs[trial, subject], np.uint64(0)
            for word in range(rivals.shape[1]):
                nearer += _count_bits(rivals[pair, word] & galleries[trial, word])
            hits[trial, nearer] += 1
    for trial in range(trials):
        for rank in range(1, subjects):
            hits[trial, rank] += hits[trial, rank - 1]
    return hits


@kernel
def tally(hits: Array, histogram: Array) -> None:
    """Count the trials into ``histogram[rank, hits]``."""
    for trial in range(hits.shape[0]):
        for rank in range(hits.shape[1]):
            histogram[rank, hits[trial, rank]] += 1
