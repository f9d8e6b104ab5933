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
    block: Array, images: Array, starts: Array, stops: Array, first_pair: Array, rivals: Array
) -> int:
    """Fill in `rivals` for the probes `images`, and return how many of their pairs have a tie.

    The subject of image i has the images ``starts[i]:stops[i]``. The pairs with probe i are
    numbered from ``first_pair[i]``, in the order of its mates.
    """
    tied_pairs = 0
    for row in range(len(images)):
        probe, distances = images[row], block[row]
        start, stop, pair = starts[probe], stops[probe], first_pair[probe]
        for mate in range(start, stop):
            if mate == probe:
                continue
            limit, equal = distances[mate], 0
            for word in range(rivals.shape[1]):
                part, bits = distances[64 * word : 64 * word + 64], np.uint64(0)
                for k in range(len(part)):
                    bits |= np.uint64(part[k] <= limit) << np.uint64(k)
                    equal += part[k] == limit
                rivals[pair, word] = bits
            for own in range(start, stop):
                rivals[pair, own >> 6] &= ~(np.uint64(1) << np.uint64(own & 63))
                equal -= distances[own] == limit
            tied_pairs += equal > 0
            pair += 1
    return tied_pairs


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


@kernel
def chances_of_a_hit(
    rivals: Array, owners: Array, subject_of: Array, sizes: Array, rank: int
) -> tuple[Array, Array]:
    """Each subject's chance of a hit if gallery images are drawn independently, and for each
    subject how much the sum of the others' chances would gain without it.

    `owners` gives each pair's subject, and `subject_of` each image's. Another subject comes first
    with the share q of its images that are rivals, so their number is Poisson-binomial.
    """
    subjects = len(sizes)
    chances, gains = np.zeros(subjects), np.zeros(subjects)
    who, shares = np.empty(subjects, np.intp), np.empty(subjects)
    before, after = np.empty((subjects + 1, rank)), np.empty(rank)
    for pair in range(len(rivals)):
        found = 0
        for word in range(rivals.shape[1]):
            bits = rivals[pair, word]
            while bits:
                rest = bits & (bits - np.uint64(1))
                other = subject_of[64 * word + np.intp(_count_bits((bits ^ rest) - np.uint64(1)))]
                if not found or who[found - 1] != other:
                    who[found], shares[found] = other, 0
                    found += 1
                shares[found - 1] += 1
                bits = rest
        weight = 1 / (sizes[owners[pair]] * (sizes[owners[pair]] - 1))
        if found < rank:
            chances[owners[pair]] += weight
            continue
        # before[j, n] is the chance that n of the first j come first; after[n], that n of the rest
        # do.
        before[0], after[:] = 0, 0
        before[0, 0] = after[0] = 1
        for j in range(found):
            q = shares[j] = shares[j] / sizes[who[j]]
            for n in range(rank):
                before[j + 1, n] = before[j, n] * (1 - q) + (before[j, n - 1] * q if n else 0)
        for n in range(rank):
            chances[owners[pair]] += weight * before[found, n]
        for j in range(found - 1, -1, -1):
            q = shares[j]
            for n in range(rank):
                gains[who[j]] += weight * q * before[j, n] * after[rank - 1 - n]
            for n in range(rank - 1, -1, -1):
                after[n] = after[n] * (1 - q) + (after[n - 1] * q if n else 0)
    return chances, gains
