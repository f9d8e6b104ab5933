"""Verification and open-set search: error rates at thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, UsageError
from csueval.evaluate.search import STANDARD_ERRORS, Rules, Search
from csueval.metrics.sorted_runs import SortedScores
from csueval.metrics.tradeoff import Cases, Errors, Tradeoff
from csueval.stats.estimate import Interval

DEFAULT_FMRS = (0.1, 0.01, 0.001, 0.0001, 0.00001, 0.000001)
DEFAULT_FPIRS = (0.1, 0.01, 0.001)


@dataclass(frozen=True)
class Wanted:
    """The operating points to report. With no targets, each default that is at least one case."""

    fmrs: Sequence[float] = ()
    fpirs: Sequence[float] = ()
    threshold: float | None = None
    rank: int = 1


@dataclass(frozen=True)
class Share:
    """`count` errors in `total` cases."""

    count: int
    total: int
    interval: Interval

    @property
    def rate(self) -> float:
        return self.count / self.total


@dataclass(frozen=True)
class OperatingPoint:
    """`threshold` is on the scale of the scores as they were given. `target` is None where it was
    chosen otherwise."""

    target: float | None
    threshold: float
    accepted: Share
    rejected: Share


@dataclass(frozen=True)
class Verified:
    """One algorithm on one probe set. `curve` has thresholds, FMRs and FNMRs."""

    algorithm: str
    probe_set: str
    similarity: bool
    by_subject: bool
    eer: float
    eer_interval: Interval
    eer_point: OperatingPoint
    auc: float
    points: Sequence[OperatingPoint]
    curve: tuple[Array, Array, Array]
    open_set: Sequence[OperatingPoint] = ()
    unmated: int = 0
    failures: int = 0
    in_training: int | None = None
    probes: int = 0


def verify_cases(
    cases: Cases,
    label: tuple[str, str],
    source: str,
    similarity: bool,
    wanted: Wanted,
    rules: Rules,
) -> Verified:
    """`label` is the algorithm and the probe set. The scores are negated if they were
    `similarity`."""
    if not len(cases.genuine) or not cases.impostors.count:
        raise InputError(
            f"{source} has {len(cases.genuine):,} genuine and {cases.impostors.count:,} impostor "
            "comparisons, and both kinds are needed. Check who is who."
        )
    tradeoff = Tradeoff(cases)
    if not rules.allow_worse_than_chance:
        _refuse_reversed(tradeoff, source)
    targets = _targets(wanted.fmrs, DEFAULT_FMRS, cases.impostors.count, "FMR", source)
    points, (equal,) = _operating_points(
        tradeoff, targets, wanted, similarity, [tradeoff.equal_threshold()]
    )
    eer, sign = tradeoff.equal_rate(equal), -1 if similarity else 1
    thresholds, *rates = tradeoff.curve()
    return Verified(
        *label,
        similarity,
        by_subject=cases.genuine_subjects is not None,
        eer=eer.value,
        eer_interval=eer.interval,
        eer_point=_point(tradeoff, equal, None, sign),
        auc=tradeoff.area(),
        points=points,
        curve=(sign * thresholds, rates[0], rates[1]),
    )


def verify_search(search: Search, label: tuple[str, str], wanted: Wanted) -> Verified:
    """Every comparison between a probe and the gallery; and open-set search, if some probes have no
    mate."""
    matrix = search.matrix
    verified = verify_cases(
        _comparisons(search), label, matrix.source, matrix.was_similarity, wanted, search.rules
    )
    in_training = matrix.count_in_training(search.rows)
    verified = replace(
        verified, failures=search.failures, in_training=in_training, probes=len(search.rows)
    )
    return with_open_set(verified, search, wanted)


def with_open_set(verified: Verified, search: Search, wanted: Wanted) -> Verified:
    """A mated probe must pass the rank and the threshold. An unmated one errs if its best score
    passes."""
    mated = search.has_mate
    if mated.all():
        if wanted.fpirs:
            raise InputError(
                f"every probe of {search.probes.source} has a mate in the gallery, so there is no "
                "FPIR. Add probes of people who are not enrolled."
            )
        return verified
    if not mated.any():
        search.require_mates()
    search.require_no_distractors("open-set search")
    ranked = search.unchecked()
    found = np.where(ranked.rank <= wanted.rank, ranked.mate, np.inf)
    subjects = (
        search.clusters[mated],
        search.clusters[~mated],
        search.gallery_subjects[ranked.impostor_column[~mated]],
    )
    tradeoff = Tradeoff(
        Cases.of(found[mated], ranked.impostor[~mated], subjects, search.subject_count)
    )
    targets = _targets(
        wanted.fpirs, DEFAULT_FPIRS, tradeoff.impostors.count, "FPIR", search.probes.source
    )
    points, _ = _operating_points(tradeoff, targets, wanted, verified.similarity, [])
    return replace(verified, open_set=points, unmated=tradeoff.impostors.count)


def _comparisons(search: Search) -> Cases:
    """The scores of a matrix, read a block at a time. An image is never compared with itself."""
    genuine, owners = [np.empty(0, search.matrix.dtype)], [np.empty(0, np.intp)]
    impostors = SortedScores(search.matrix.dtype)
    for positions, block in search.blocks():
        same = search.clusters[positions, None] == search.gallery_subjects
        impostors.add(block[~same])
        rows, columns = np.divmod(np.flatnonzero(same), block.shape[1])
        others = columns != search.own_columns[positions][rows]
        genuine.append(block[rows[others], columns[others]])
        owners.append(search.gallery_subjects[columns[others]])

    def accepted(threshold: float) -> Iterator[tuple[Array, Array, Array]]:
        for positions, block in search.blocks():
            rows, columns = np.divmod(np.flatnonzero(block <= threshold), block.shape[1])
            first, second = search.clusters[positions][rows], search.gallery_subjects[columns]
            strangers = first != second
            yield block[rows, columns][strangers], first[strangers], second[strangers]

    people = max(search.clusters.max() + 1, search.subject_count)
    probes, gallery = (
        np.bincount(side, minlength=people) for side in (search.clusters, search.gallery_subjects)
    )
    involved = np.array([probes * (gallery.sum() - gallery), gallery * (probes.sum() - probes)])
    return Cases(
        np.concatenate(genuine), impostors.finish(), np.concatenate(owners), involved, accepted
    )


def _refuse_reversed(tradeoff: Tradeoff, source: str) -> None:
    # Failed comparisons say nothing about the direction of the others.
    cases, impostors = tradeoff.cases, tradeoff.impostors
    scored, others = cases.genuine[cases.genuine < np.inf], impostors.up_to(np.inf, inclusive=False)
    if not len(scored) or not others:
        return
    beaten = (impostors.up_to(scored) + impostors.up_to(scored, inclusive=False)).mean() / (
        2 * others
    )
    people = 0 if cases.genuine_subjects is None else len(np.unique(cases.genuine_subjects))
    independent = people if people >= 10 else len(scored)
    if beaten - 0.5 > STANDARD_ERRORS * ((1 / independent + 1 / others) / 12) ** 0.5:
        raise InputError(
            f"{source} is far worse than chance (AUC {1 - beaten:.3f}). It most likely holds "
            "similarities given as distances, or the reverse. Give the right direction, or pass "
            "--allow-worse-than-chance."
        )


def _targets(
    given: Sequence[float], defaults: Sequence[float], cases: int, what: str, source: str
) -> list[float]:
    for target in given:
        if not 0 < target < 1:
            raise UsageError(f"an {what} is a fraction between 0 and 1, not {target:g}.")
        if target * cases < 1 - 1e-6:
            raise InputError(
                f"an {what} of {target:g} is less than one of the {cases:,} cases in {source}. "
                f"Ask for {1 / cases:.2g} or more."
            )
    return list(given) or [target for target in defaults if target * cases >= 1 - 1e-6]


def _operating_points(
    tradeoff: Tradeoff, targets: list[float], wanted: Wanted, similarity: bool, extra: list[float]
) -> tuple[list[OperatingPoint], list[Errors]]:
    """The points for the targets and the user's threshold, and the errors at `extra` thresholds."""
    sign = -1 if similarity else 1
    chosen = [(target, tradeoff.threshold_for(target)) for target in targets]
    given = [] if wanted.threshold is None else [(None, sign * wanted.threshold)]
    errors = tradeoff.errors_at([threshold for _, threshold in (*chosen, *given)] + extra)
    points = [
        _point(tradeoff, at, target, sign) for (target, _), at in zip((*chosen, *given), errors)
    ]
    return points, errors[len(points) :]


def _point(tradeoff: Tradeoff, at: Errors, target: float | None, sign: int) -> OperatingPoint:
    interval = at.rejection.interval if target is None else tradeoff.rejection_interval(at, target)
    accepted = Share(at.accepted, tradeoff.impostors.count, at.acceptance.interval)
    return OperatingPoint(
        target,
        sign * at.threshold + 0.0,
        accepted,
        Share(at.rejected, tradeoff.genuine.count, interval),
    )
