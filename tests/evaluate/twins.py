"""Slow, obvious versions of the analyses."""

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
