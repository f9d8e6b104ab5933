"""Made-up studies of requirements whose limit is the truth, and of likelihood ratios."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import worlds
from benchmarks.conclusions import attracted
from benchmarks.simulation import (
    OPTIONS,
    Figure,
    Random,
    each_alone,
    listed_scores,
    recurring,
    verified,
)
from csueval.core.claims import Claim
from csueval.core.protocol import Protocol
from csueval.core.results import Results, Row
from csueval.core.scores import Matrix, Scores
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.inference import Inference
from csueval.evaluate.requirements import requirement_rows
from csueval.evaluate.verification.development import Development
from csueval.report.measures import measure_name

_GAPS = [3.8, 3.8, 3.5]
Systems = dict[str, Scores]


def _listed(people: int, skew: float, rng: Random, scale: float = 1, shift: float = 0) -> Systems:
    """With a `skew`, subjects are difficult and attract false matches lognormally.

    The scores are log-likelihood ratios, which are right for a normal world unless they are scaled
    or shifted.
    """
    first, second = recurring(people, rng)
    shared, systems = rng.normal(size=(2, people)), {}
    for name, values in zip("abc", worlds.distances(first, second, _GAPS, 0, rng)):
        hard, drawing = np.expm1(skew * 0.5**0.5 * (shared + rng.normal(size=(2, people))))
        values = values + np.where(first == second, 0.4 * hard[first], -0.3 * drawing[second])
        ratios = scale * (-3.8 * values - 3.8**2 / 2) + shift
        systems[name] = replace(listed_scores(first, second, -ratios), similarity=True)
    return systems


def _searched(probe_set: str, skew: float, rng: Random) -> Systems:
    who, gallery = worlds.owners(worlds.sizes_of(probe_set)), np.arange(300)
    sides = worlds.listed(who, "p"), worlds.listed(gallery, "g")
    found = attracted(who, gallery, [4.2, 4.2, 3.9], skew, rng)
    return {
        n: Matrix.from_array(-3.8 * v - 10, *sides, similarity=True) for n, v in zip("abc", found)
    }


def _claimed(
    draft: Results, spellings: Mapping[str, tuple[str, float | None]]
) -> dict[str, Figure]:
    """Of a by itself, and of each of a and c against the other."""
    figures = {}
    for spelled, (measure, at) in spellings.items():
        whose = {f"{spelled}0.5": "a", f"{spelled}1*c": "a", f"{spelled}1*a": "c"}
        rows = requirement_rows(draft, Inference(claims=list(map(Claim.of, whose))))
        claims = [row for row in rows if row.algorithm == whose[row.group]]
        name = measure_name(Row(measure=measure, at=at), spelled.startswith("tar"))
        figures[name] = Figure(draft.select(measure, at=at), claims=claims)
    return figures


def error_claims(draw: Callable[[Random], Systems], rng: Random) -> dict[str, Figure]:
    draft = verified(draw(rng), fmrs=[0.01], threshold=2)
    spellings = {f"{rate}<=": (f"{rate}_at_threshold", None) for rate in ("fmr", "fnmr")}
    spellings |= {"eer<=": ("eer", None), "fnmr@0.01<=": ("fnmr", 0.01)}
    return _claimed(draft, spellings | {"tar@0.01>=": ("fnmr", 0.01)})


def rank_claims(probe_set: str, skew: float, rng: Random) -> dict[str, Figure]:
    draft = rank_probes(_searched(probe_set, skew, rng), Protocol(), OPTIONS, Inference())
    return _claimed(draft, {"rank@1>=": ("rate", 1)})


def _costs(draft: Results, *measures: str) -> dict[str, Figure]:
    results = each_alone(draft)
    return {measure_name(Row(measure=m)): Figure.of(results, m, None) for m in measures}


def stated_ratios(draw: Callable[[Random], Systems], rng: Random) -> dict[str, Figure]:
    return _costs(verified(draw(rng), fmrs=[0.1], llr="e"), "cllr")


def calibrated(draw: Callable[[Random], Systems], rng: Random) -> dict[str, Figure]:
    """On as many other subjects."""
    options = replace(OPTIONS, cllr=True)
    maps = {name: Development.of(each, Protocol(), options) for name, each in draw(rng).items()}
    return _costs(verified(draw(rng), None, maps, fmrs=[0.1], cllr=True), "cllr", "min_cllr")


def cases() -> dict[str, Callable[[Random], dict[str, Figure]]]:
    found = {}
    for skew, in_gallery, tails in ((0, 0, "normal"), (0.7, 0.6, "heavy tails")):
        draws = {f"{n} people, {tails}": partial(_listed, n, skew) for n in (30, 100, 1000)}
        draws[f"dup II, {tails}"] = partial(_searched, "dup II", in_gallery)
        found |= {f"claims, {name}": partial(error_claims, draw) for name, draw in draws.items()}
        found[f"claims of ranks, dup II, {tails}"] = partial(rank_claims, "dup II", in_gallery)
        found |= {f"Cllr, {name}": partial(calibrated, draw) for name, draw in draws.items()}
        faults = {"right": (1, 0), "bold": (8, 0), "timid": (0.1, 0), "shifted": (1, 10)}
        for fault, (scale, shift) in (faults | {"bold and shifted": (5, -40)}).items():
            for people in (30, 300):
                draw = partial(_listed, people, skew, scale=scale, shift=shift)
                found[f"Cllr, {fault}, {people} people, {tails}"] = partial(stated_ratios, draw)
    found["the limit, claims among hubs"] = partial(error_claims, partial(_searched, "dup II", 0.7))
    return found | {"the limit, claims of ranks among hubs": partial(rank_claims, "dup II", 0.7)}
