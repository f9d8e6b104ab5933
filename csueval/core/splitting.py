"""Making a protocol from one list."""

import numpy as np

from csueval.core.errors import InputError, Option
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList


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
