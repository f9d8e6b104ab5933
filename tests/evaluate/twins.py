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


def plain_fold_errors(distances, genuine, folds):
    """Each fold's errors halfway from the first score that is best on the others to the next."""
    errors = []
    for fold in np.unique(folds):
        own, candidates = folds == fold, np.unique(distances[folds != fold])
        best = np.argmin([np.sum((distances[~own] <= t) != genuine[~own]) for t in candidates])
        threshold = candidates[best : best + 2].mean()
        errors.append(int(np.sum((distances[own] <= threshold) != genuine[own])))
    return errors


def plain_accepted(genuine, impostor, far):
    """How many genuine distances pass the most lenient threshold that keeps to this FAR."""
    scores = np.unique([*genuine, *impostor])
    allowed = [t for t in scores if np.sum(impostor <= t) <= far * len(impostor) + 1e-9]
    return int(np.sum(genuine <= max(allowed, default=-np.inf)))


def plain_cosines(first, second):
    return np.array([1 - a @ b / np.sqrt(a @ a * (b @ b)) for a, b in zip(first, second)])


def plain_templates(features, templates, media):
    """The sum over each template's media of that medium's mean."""
    rows = {}
    for row, template, medium in zip(features, templates, media):
        rows.setdefault(template, {}).setdefault(medium, []).append(row.astype(float))
    return {t: sum(np.mean(each, axis=0) for each in own.values()) for t, own in rows.items()}


def plain_retrieval(row, is_mate, counted):
    """The place of the first mate, and the average precision. Impostors win ties."""
    order = np.lexsort((is_mate[counted], row[counted]))
    places = 1 + np.flatnonzero(is_mate[counted][order])
    return places[0], np.mean(np.arange(1, len(places) + 1) / places)
