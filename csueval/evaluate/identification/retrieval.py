"""Search as retrieval: Market-1501's rules, and mates that would be too easy."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.list_subjects import LabelledLists
from csueval.core.names import base_name
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList, Samples
from csueval.core.scores import Scores
from csueval.evaluate.search import Sessions

_MARKET_NAME = re.compile(r"(-1|\d+)_c(\d+)")
_JUNK, _DISTRACTOR = -1, 0


def cameras(images: ImageList) -> list[str]:
    return [str(camera) for _, camera in _people_and_cameras(images)]


def with_mates(
    lists: LabelledLists, sessions: Sessions, column: str, market: bool
) -> LabelledLists:
    """Without the probes whose mates are all of their own session, which `column` names."""
    enrolled, sets = defaultdict(set), {}
    for subject, session in zip(lists.gallery.subjects, sessions(lists.gallery)):
        enrolled[subject].add(session)
    for name, probes in lists.probes.items():
        each = enumerate(zip(probes.subjects, sessions(probes)))
        # Elsewhere a probe whose subject is not enrolled stays, to be refused.
        kept = [i for i, (s, at) in each if enrolled[s] - {at} or not (enrolled[s] or market)]
        if not kept:
            raise InputError(
                f"no probe of {probes.source} has a mate with another {column} in "
                f"{lists.gallery.source}. Enrol such mates."
            )
        sets[name] = probes.take(kept)
    return replace(lists, probes=sets)


def _people_and_cameras(images: Samples) -> list[tuple[int, int]]:
    found = [_MARKET_NAME.match(base_name(name)) for name in images.names]
    if odd := [name for name, match in zip(images.names, found) if not match]:
        raise InputError(
            f"{images.source} has names that do not start with a person and a camera, as "
            f"0002_c1s1_000451_03.jpg does: {some(odd)}. Rename them, or leave them out."
        )
    return [(int(match[1]), int(match[2])) for match in found if match]


def market_protocol(protocol: Protocol, scores: Scores) -> Protocol:
    """With the people that the names give, without the junk, and with each distractor apart."""
    if not protocol.gallery and set(scores.probes) == set(scores.gallery):
        raise UsageError(
            f"{scores.source} does not say which images are the queries. Give {Option('probes')} "
            f"and {Option('gallery')}."
        )

    sets: Mapping[str, Samples] = protocol.probes or {"probes": scores.rows}
    # Market-1501 never asks for person 0. Sets that borrow its names, such as MSMT17, do.
    asked = {who for images in sets.values() for who, _ in _people_and_cameras(images)}
    distractor = None if _DISTRACTOR in asked else _DISTRACTOR

    def labelled(images: Samples) -> ImageList:
        people = {name: who for name, (who, _) in zip(images.names, _people_and_cameras(images))}
        kept = {
            n: n if who == distractor else str(who) for n, who in people.items() if who != _JUNK
        }
        return ImageList(list(kept), list(kept.values()), images.source)

    probes = {name: labelled(images) for name, images in sets.items()}
    return Protocol(labelled(protocol.gallery or scores.columns), probes, source=protocol.source)
