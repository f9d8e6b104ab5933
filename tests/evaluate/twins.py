"""Slow, obvious versions of the analyses."""

from fractions import Fraction
from itertools import permutations

import numpy as np


def plain_rank(row, probe, subject, gallery, gallery_subjects):
    best = {}
    for distance, name, other in zip(row, gallery, gallery_subjects):
        if name != probe:
            best[other] = min(distance, best.get(other, np.inf))
    own = best.pop(subject)
    return 1 + sum(d <= own for d in best.values()), sum(d == own for d in best.values())


def closed_form_scores(distances, subjects, rank=1):
    """Each subject's chance of a hit, when every subject's images are drawn independently."""
    groups = [np.flatnonzero(np.array(subjects) == subject) for subject in dict.fromkeys(subjects)]
    scores = []
    for own in groups:
        chances = []
        for probe, mate in permutations(own, 2):
            nearer = np.ones(1)
            for other in groups:
                if other is not own:
                    share = np.mean(distances[probe, other] <= distances[probe, mate])
                    nearer = np.convolve(nearer, [1 - share, share])
            chances.append(nearer[:rank].sum())
        scores.append(np.mean(chances))
    return np.array(scores)


def plain_hits(distances, same):
    """How many rows have a mate as their nearest column."""
    return int(same[np.arange(len(distances)), distances.argmin(axis=1)].sum())


def plain_eer(genuine, impostor):
    """The mean of both rates where they are closest; of two such places, the lower."""
    rates = [
        (
            Fraction(int((impostor <= t).sum()), len(impostor)),
            Fraction(int((genuine > t).sum()), len(genuine)),
        )
        for t in np.unique([*genuine, *impostor])
    ]
    return float(sum(min(rates, key=lambda both: (abs(both[0] - both[1]), sum(both)))) / 2)
