"""Making a protocol from one list."""

import math

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList

_FOLDS, _PAIRS_A_FOLD = 10, 300  # of each kind, as in LFW
Pair = tuple[str, str]


def split_by_subject(images: ImageList, train_share: float, seed: int) -> Protocol:
    """Give a share of the people to training, and test on the others.

    Each tested person's first image, by name, is in the gallery, and the others are probes.
    """
    groups = images.in_name_order().groups()
    rng, trained = np.random.default_rng(seed), set()
    # People with one image cannot be probes, so they are shared out apart from the others.
    for mated in (True, False):
        people = [subject for subject, names in groups.items() if (len(names) > 1) == mated]
        trained |= {
            people[i] for i in rng.permutation(len(people))[: int(train_share * len(people))]
        }
    tested = {subject: names for subject, names in groups.items() if subject not in trained}
    permuted = {subject: names for subject, names in tested.items() if len(names) > 1}
    if len(permuted) < 2:
        raise InputError(
            f"{images.source} leaves fewer than 2 people with two or more images to test on. "
            "Give a CSV with the columns image and subject"
            + (f", or lower {Option('train_share')}." if trained else ".")
        )

    def listed(chosen: dict[str, list[str]], part: slice = slice(None)) -> ImageList:
        pairs = [(name, subject) for subject, names in chosen.items() for name in names[part]]
        return ImageList([name for name, _ in pairs], [subject for _, subject in pairs])

    return Protocol(
        gallery=listed(tested, slice(1)),
        probes={"probes": listed(permuted, slice(1, None))},
        permute=listed(permuted),
        train=listed({s: names for s, names in groups.items() if s in trained})
        if trained
        else None,
        subjects=listed(groups),
    )


def draw_pair_folds(images: ImageList, seed: int) -> list[tuple[list[Pair], list[Pair]]]:
    """The genuine and the impostor pairs of ten folds, all equally many. Nobody is in two folds.

    Each subject must have two or more images.
    """
    rng, groups = np.random.default_rng(seed), list(images.in_name_order().groups().values())
    if len(groups) < 2 * _FOLDS:
        raise InputError(
            f"ten folds of pairs take {2 * _FOLDS} tested people with two or more images, and "
            f"there are {len(groups)}. Lower {Option('train_share')}, or leave out "
            f"{Option('pairs', True)}."
        )
    shuffled = [groups[i] for i in rng.permutation(len(groups))]
    folds = [shuffled[k::_FOLDS] for k in range(_FOLDS)]
    within = [np.array([math.comb(len(names), 2) for names in fold]) for fold in folds]
    between = [math.comb(sum(map(len, fold)), 2) - n.sum() for fold, n in zip(folds, within)]
    count = min(_PAIRS_A_FOLD, *map(sum, within), *between)

    def drawn(fold: list[list[str]], shares: Array, genuine: bool) -> list[Pair]:
        pairs = set[Pair]()
        while len(pairs) < count:
            if genuine:
                one, other = rng.choice(fold[rng.choice(len(fold), p=shares)], 2, replace=False)
            else:
                one, other = (rng.choice(fold[i]) for i in rng.choice(len(fold), 2, replace=False))
            pairs.add((str(min(one, other)), str(max(one, other))))
        return sorted(pairs)

    return [
        (drawn(f, n / n.sum(), True), drawn(f, n / n.sum(), False)) for f, n in zip(folds, within)
    ]
