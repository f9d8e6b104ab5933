"""The closed form of the permutation test's mean, if gallery images are drawn independently.

For a probe and its mate, another subject comes first with the share q of its images that are at
least as near. So the number of subjects who come first is Poisson-binomial.
"""

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.compiler import inlined, kernel

# Gains are added up as whole numbers of this unit, so that the order of the rows changes no bit.
GAIN_UNIT = 2.0**-60


@inlined
def _chance(who: Array, shares: Array, before: Array, after: Array, gained: Array) -> float:
    """That fewer than ``len(after)`` of `who` come first. Adds what it gains without each.

    `before[j, n]` is the chance that n of the first j come first, and `after[n]` that n of the
    rest do.
    """
    rank = len(after)
    for n in range(rank):
        before[0, n] = after[n] = n == 0
    for j in range(len(who)):
        q = shares[who[j]]
        for n in range(rank):
            before[j + 1, n] = before[j, n] * (1 - q) + (before[j, n - 1] * q if n else 0)
    for j in range(len(who) - 1, -1, -1):
        q = shares[who[j]]
        for n in range(rank):
            gained[who[j]] += q * before[j, n] * after[rank - 1 - n]
        for n in range(rank - 1, -1, -1):
            after[n] = after[n] * (1 - q) + (after[n - 1] * q if n else 0)
    total = 0.0
    for n in range(rank):
        total += before[len(who), n]
    return total


@kernel
def add_chances(
    block: Array,
    probes: Array,
    bounds: Array,
    subject_of: Array,
    rank: int,
    chances: Array,
    gains: Array,
) -> int:
    """For the images `probes`: set their shares of their subjects' `chances` of a hit, and in
    `gains[row, t]` what each would gain without t. Returns how many of their pairs have a tie."""
    subjects, images, tied_pairs = gains.shape[1], len(subject_of), 0
    who, nearer = np.empty(subjects, np.intp), np.zeros(subjects, np.intp)
    shares, gained = np.zeros(subjects), np.zeros(subjects)
    before, after = np.empty((subjects + 1, rank)), np.empty(rank)
    next_rival = np.empty(images, np.intp)
    for row in range(len(probes)):
        probe, distances = probes[row], block[row]
        start, stop = bounds[probe, 0], bounds[probe, 1]
        limits = np.empty(stop - start - 1, block.dtype)
        for mate in range(start, stop):
            if mate != probe:
                limits[mate - start - (mate > probe)] = distances[mate]
        limits.sort()

        # A rival of one mate is a rival of each farther one. Chain it to the nearest of those.
        first_rival = np.full(len(limits), -1)
        for image in range(images):
            if distances[image] <= limits[-1] and not start <= image < stop:
                mate, left = 0, len(limits)
                while left > 1:
                    half = left // 2
                    mate += half * (limits[mate + half - 1] < distances[image])
                    left -= half
                next_rival[image], first_rival[mate] = first_rival[mate], image

        found, certain, tied, total = 0, 0, False, 0.0
        for mate in range(len(limits)):
            image, tied = first_rival[mate], tied and limits[mate] == limits[mate - 1]
            while image >= 0:
                other, size = subject_of[image], bounds[image, 1] - bounds[image, 0]
                if not nearer[other]:
                    who[found] = other
                    found += 1
                nearer[other] += 1
                shares[other] = nearer[other] / size
                certain += nearer[other] == size
                tied |= distances[image] == limits[mate]
                image = next_rival[image]
            tied_pairs += tied
            if found < rank:
                total += 1
            elif certain <= rank:  # Else it is a miss, whoever is left out.
                total += _chance(who[:found], shares, before, after, gained)

        pairs = (stop - start) * (stop - start - 1)
        chances[probe] = total / pairs
        for other in who[:found]:
            gains[row, other] = np.int64(gained[other] / pairs / GAIN_UNIT)
            nearer[other] = gained[other] = 0
    return tied_pairs
