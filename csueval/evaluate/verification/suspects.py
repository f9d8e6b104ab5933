"""The people whom every system confuses, and the pictures on which every system fails."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csueval.core.results import Row
from csueval.core.samples import ImageList
from csueval.evaluate.verification.cases import Cases
from csueval.evaluate.verification.sources import PairSource
from csueval.metrics.sorted_scores import SortedScores

_WORST_MATCHES, _LISTED = 5000, 10
_GROSS = 0.05  # Milder errors are what any system makes.


@dataclass(frozen=True)
class GrossErrors:
    """One system's, at its EER's threshold, each with how bad it is.

    For two people that is the share of the genuine pairs that their most alike pair beats. For a
    picture that matches none of its mates, it is the share of the impostors that beat the best.
    """

    people: dict[tuple[str, str], float]
    pictures: dict[tuple[str, str], float]

    @classmethod
    def of(cls, cases: Cases, probes: ImageList, gallery: ImageList) -> "GrossErrors":
        curve, threshold = cases.curve, cases.curve.equal_threshold()
        limit = gross_limit(cases)
        dyads, best = dict[tuple[str, str], float](), dict[tuple[str, str], float]()
        nearest = [np.full(len(side), np.nan) for side in (probes, gallery)]
        for numbers, found in zip(cases.mates[:2], nearest):
            np.fmin.at(found, numbers, cases.mates.distances)
        for pairs in cases.counted.pairs(limit):
            for i, j, distance in zip(*(each.tolist() for each in pairs)):
                one, other = sorted((probes.subjects[i], gallery.subjects[j]))
                dyads[one, other] = min(distance, dyads.get((one, other), np.inf))
        for side, found in zip((probes, gallery), nearest):
            for i in np.flatnonzero(~np.isnan(found)).tolist():
                best[side.names[i], ""] = min(found[i], best.get((side.names[i], ""), np.inf))
        failed = {name: distance for name, distance in best.items() if distance > threshold}
        beaten = {pair: 1 - share for pair, share in _shares(dyads, curve.genuine).items()}
        return cls(beaten, _shares(failed, cases.impostors))


def gross_limit(cases: Cases) -> float:
    """The distance up to which false matches are looked at."""
    return min(
        cases.curve.equal_threshold(),
        cases.curve.threshold_for(_WORST_MATCHES / cases.impostors.count),
    )


def _shares(
    distances: dict[tuple[str, str], float], among: SortedScores
) -> dict[tuple[str, str], float]:
    """For each, the share of those scores that are at least as near."""
    keys = sorted(distances, key=distances.__getitem__)
    nearer = among.counts(np.array([distances[key] for key in keys], among.dtype))[1]
    return dict(zip(keys, (nearer / among.count).tolist()))


def suspect_rows(tested: PairSource, systems: Sequence[GrossErrors]) -> list[Row]:
    """The worst of the gross errors that all share, each as bad as it is for the mildest system."""
    rows, probe_set = [], tested.name
    shown: dict[str, str] = {}
    # The labels of people who were only inferred are in no file, so one of their images stands in.
    if tested.sides and not tested.subjects:
        for side in tested.sides:
            shown |= dict(zip(side.subjects, side.names))
    for kind in ("people", "pictures"):
        each = [getattr(errors, kind) for errors in systems]
        shared = {key: min(e[key] for e in each) for key in each[0] if all(key in e for e in each)}
        shared = {key: badness for key, badness in shared.items() if badness >= _GROSS}
        shared = {(shown.get(a, a), shown.get(b, b)): badness for (a, b), badness in shared.items()}
        worst = sorted(shared, key=lambda key: (-shared[key], key))[:_LISTED]
        rows.append(Row(set=probe_set, measure=f"suspect_{kind}_total", value=len(shared)))
        rows += [
            Row(set=probe_set, measure=f"suspect_{kind}", group=a, against=b, value=shared[a, b])
            for a, b in worst
        ]
    return rows
