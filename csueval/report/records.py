"""Results under the keys of JSON."""

import math
from itertools import pairwise
from typing import Any

from csueval.core.claims import Claim
from csueval.core.headlines import headlines
from csueval.core.metric_table import METRICS
from csueval.core.results import MEAN, PERMUTED, Results, Row, as_tar
from csueval.report.comparisons import companion
from csueval.report.conclusion import sentence
from csueval.report.crossval import crossval_rate
from csueval.report.groups import group_points, group_ratios, rest_ratios
from csueval.report.measures import without_own_place
from csueval.report.points import OPEN_SET, VERIFICATION, beside, points
from csueval.report.selection import contenders, lead

Record = dict[str, Any]


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _interval(row: Row) -> list[float | None] | None:
    return list(map(_finite, row.interval)) if row.interval else None


def _named(row: Row) -> Record:
    return {"algorithm": row.algorithm, "probe_set": row.set}


def _beside(results: Results, row: Row, measure: str) -> list[Row]:
    return results.select(measure, algorithm=row.algorithm, set=row.set)


def _counts(results: Results, row: Row, *measures: str) -> Record:
    found = {measure: _beside(results, row, measure) for measure in measures}
    return {key: (r[0].count if r[0].of else r[0].value) if r else None for key, r in found.items()}


def _comparison(results: Results, pair: Row) -> Record:
    record: Record = {"a": pair.algorithm, "b": pair.against, "probe_set": pair.set}
    record |= {"measure": pair.measure, "target": pair.at}
    if pair.metric.lower_is_better:
        ratio = companion(results, pair, "ratio") or pair
        record |= {"ratio": _finite(ratio.value), "ratio_interval": _interval(ratio)}
    if margin := companion(results, pair, "margin"):
        record["margin"] = margin.value
    for kind in ("people", "people_for_gap"):
        if needed := companion(results, pair, kind):
            record[kind] = _finite(needed.value)
    return record | {
        "unseen": pair.count,
        "difference": pair.value,
        "interval": _interval(pair),
        "p_value": pair.p,
        "p_holm": pair.p_holm,
        "finding": pair.finding or None,
        "conclusion": sentence(results, pair),
    }


def rates_record(results: Results) -> Record:
    record = {key: results.figure(key) for key in ("rank", "confidence_level")}
    rates = results.without_mean.select("rate", at=record["rank"])
    if fixed := [row for row in rates if row.set != PERMUTED]:
        pairs = [
            pair
            for pair in results.comparisons("rate", *without_own_place())
            if pair.set != PERMUTED
        ]
        record |= {
            "identity": results.note("identity"),
            "failures": {row.algorithm: row.value for row in results.select("failures", set="")},
            "results": [_probe_set(results, row) for row in fixed] + _means(results, "rate"),
            "comparisons": [_comparison(results, pair) for pair in pairs],
        }
    if permuted := results.select("rate", set=PERMUTED):
        record |= {key: results.figure(key) for key in ("trials", "seed")}
        record |= {
            "subjects": results.figure("permuted_subjects"),
            "permutation": [_permuted(results, row) for row in permuted],
            "permutation_comparisons": _permuted_comparisons(results),
        }
    if sizes := results.select("rate_by_distractors"):
        enrolled = results.figure("enrolled")
        record["by_size"] = [
            _named(r)
            | {
                "subjects": enrolled + r.at,
                "distractors": r.at,
                "rate": r.value,
                "interval": _interval(r),
            }
            for r in sizes
        ]
    if sizes := results.select("rate_by_gallery_size"):
        record["by_gallery_size"] = [
            _named(r) | {"subjects": r.at, "rate": r.value, "interval": _interval(r)} for r in sizes
        ]
    if groups := results.select("group_rate"):
        record["breakdown"] = [
            _level(r) | {"hits": r.count, "probes": r.of, "subjects": r.people, "rate": r.value}
            for r in groups
        ]
        record["regression"] = [
            _level(r) | {"reference": r.against, "odds_ratio": r.value, "p_value": r.p}
            for r in results.comparisons("odds_ratio")
        ]
    return record | _of_any_tool(results)


def _of_any_tool(results: Results) -> Record:
    """Each key is there only if it has something."""
    summaries = [
        _named(r)
        | dict(zip(("measure", "summary"), r.measure.split("_", 2)[1:]))
        | {
            "covariate": r.covariate,
            "target": r.at,
            "value": r.value,
            "groups_with_errors": r.count,
        }
        | {"if_equal": equal.value, "at_most_if_equal": equal.high}
        for r, equal in pairwise(results.rows)
        if equal.measure == f"{r.measure}_if_equal"
    ]
    found = {
        "trainings": {row.algorithm: row.value for row in results.select("trainings")},
        "selection": [_selection(results, row) for row in results.select("selected")],
        "requirements": list(map(_requirement, results.select("requirement"))),
        "group_comparisons": list(map(_of_two_groups, group_ratios(results))),
        "groups_against_rest": list(map(_of_two_groups, rest_ratios(results))),
        "group_summaries": summaries,
        "suspect_people": [
            {"probe_set": r.set, "people": [r.group, r.against], "share": r.value}
            for r in results.comparisons("suspect_people")
        ],
        "suspect_pictures": [
            {"probe_set": r.set, "picture": r.group, "share": r.value}
            for r in results.select("suspect_pictures")
        ],
    }
    return {key: value for key, value in found.items() if value}


def _means(results: Results, measure: str) -> list[Record]:
    """Under the keys that each set has. `std` is that of the foremost measure."""
    at, records = results.figure("rank") if measure == "rate" else None, []
    for row in results.select(measure, set=MEAN, at=at) if results.averaged else ():
        foremost, target = headlines(results, MEAN)[0]
        spread = results.figure(f"{foremost}_std", algorithm=row.algorithm, at=target)
        record = _named(row) | {"std": spread, "seen": row.seen} | _others(results, row)
        if measure == "rate":
            record |= {"rate": row.value, "interval": _interval(row)}
            record["rates"] = _at_each_rank(results, row)
        else:
            record |= _optional(results, row, "eer") | _optional(results, row, "hter")
            record["operating_points"] = [
                {"target": r.at, "fnmr": r.value, "fnmr_interval": _interval(r)}
                | {"tar": as_tar(r).value, "tar_interval": _interval(as_tar(r))}
                for kind in ("fnmr", "fnmr_at_threshold")
                for r in _beside(results, row, kind)
            ]
        records.append(record)
    return records


def _selection(results: Results, row: Row) -> Record:
    record: Record = {"probe_set": row.set, "measure": row.group, "target": row.at}
    record |= {"contenders": contenders(results, row), "best": row.algorithm or None}
    if pair := lead(results, row):
        record |= {"difference": pair.value, "interval": _interval(pair)}
        record["finding"] = pair.finding or None
    return record


def _requirement(row: Row) -> Record:
    bound = row.high if Claim.of(row.group).at_most else row.low
    record = _named(row) | {"requirement": row.group, "bound": _finite(bound)}
    record |= {"verdict": row.finding, "value": _finite(row.value), "interval": _interval(row)}
    return record | {"subjects_needed": row.people}


def _of_two_groups(row: Row) -> Record:
    record = _level(row) | {"measure": row.measure.split("_")[1], "target": row.at}
    record |= {"against": row.against, "ratio": _finite(row.value)}
    return record | {"p_value": row.p, "p_holm": row.p_holm, "finding": row.finding or None}


def _level(row: Row) -> Record:
    return _named(row) | {
        "covariate": row.covariate,
        "level": row.group,
        "interval": _interval(row),
    }


def _probe_set(results: Results, row: Row) -> Record:
    record = _named(row) | {
        "probes": row.of,
        "hits": [point.count for point in _beside(results, row, "match_curve")],
        "rate": row.value,
        "interval": _interval(row),
        "seen": row.seen,
        **_counts(results, row, "ties", "in_training"),
        "rates": _at_each_rank(results, row),
        **_optional(results, row, "map"),
        **_others(results, row, "map"),
        "no_mate_left": sum(r.count or 0 for r in results.select("no_mate_left", set=row.set)),
    }
    ranks = {probe.group: probe.value for probe in _beside(results, row, "probe_rank")}
    return record | ({"ranks": ranks} if ranks else {})


def _optional(results: Results, row: Row, measure: str) -> Record:
    found = next(iter(_beside(results, row, measure)), Row())
    return {measure: found.value, f"{measure}_interval": _interval(found)}


def _others(results: Results, row: Row, *placed: str) -> Record:
    """Each further measure under its key: a value, or a list if it has targets."""
    record: Record = {}
    for key in without_own_place(*placed):
        if (found := _beside(results, row, key)) and found[0].at is None:
            record |= _optional(results, row, key)
        elif found:
            record[key] = [{"target": r.at, key: r.value, "interval": _interval(r)} for r in found]
    return record


def _at_each_rank(results: Results, row: Row) -> list[Record]:
    return [
        {"rank": r.at, "hits": r.count, "probes": r.of, "rate": r.value, "interval": _interval(r)}
        for r in _beside(results, row, "rate")
    ]


def _permuted(results: Results, row: Row) -> Record:
    curve = _beside(results, row, "permutation_curve")
    fields = {"lower": "low", "mean": "value", "upper": "high"}
    return {
        "algorithm": row.algorithm,
        "seen": row.seen,
        **_counts(results, row, *fields, "ties", "failures", "in_training"),
        "interval": _interval(row),
        "curve": {key: [getattr(point, field) for point in curve] for key, field in fields.items()},
    }


def _permuted_comparisons(results: Results) -> list[Record]:
    wins = {(row.algorithm, row.against): row for row in results.comparisons("p_greater")}
    records = []
    for pair in results.comparisons("rate", set=PERMUTED):
        won, lost = wins[pair.algorithm, pair.against], wins[pair.against, pair.algorithm]
        more, fewer, trials = won.count or 0, lost.count or 0, won.of or 1
        shares = {"p_greater": more, "p_equal": trials - more - fewer, "p_less": fewer}
        records.append(_comparison(results, pair) | {k: n / trials for k, n in shares.items()})
    return records


def crossval_record(results: Results) -> Record:
    record = {
        key: results.figure(key)
        for key in ("folds", "runs", "k", "seed", "images", "unmated", "confidence_level")
    }
    record["results"] = [
        {
            "algorithm": row.algorithm,
            "rates": [run.value for run in _beside(results, row, "run")],
            "seen": row.seen,
            **_counts(results, row, "mean", "std", "ties", "failures", "in_training"),
            "interval": _interval(crossval_rate(results, row.algorithm)),
        }
        for row in results.select("mean")
    ]
    record["comparisons"] = [_comparison(results, pair) for pair in results.comparisons("rate")]
    return record | _of_any_tool(results)


def verification_record(results: Results) -> Record:
    return {
        "rank": results.figure("rank"),
        "confidence_level": results.figure("confidence_level"),
        "identity": results.note("identity"),
        "results": [_verified(results, row) for row in results.without_mean.select("eer")]
        + _means(results, "eer"),
        "comparisons": [_comparison(results, pair) for pair in results.comparisons(*METRICS)],
        "groups": [
            _named(fmr)
            | {"covariate": fmr.covariate, "level": fmr.group, "subjects": fmr.people}
            | _point(results, (fmr, fnmr))
            for fmr, fnmr in group_points(results)
        ],
        **_of_any_tool(results),
    }


def _verified(results: Results, row: Row) -> Record:
    similarity = results.figure("similarity", algorithm=row.algorithm)
    record = _named(row) | {
        "scores": "similarities" if similarity else "distances",
        "eer": row.value,
        "eer_interval": _interval(row),
        "eer_point": _point(results, points(results, VERIFICATION, row, "_at_eer")[0]),
        "subject_aware": bool(results.figure("people_known")),
        "seen": row.seen,
        **_counts(results, row, "auc", "failures", "left_out", "in_training"),
        **_optional(results, row, "fta"),
        **_optional(results, row, "fte"),
    }
    for key, kind in (("operating_points", VERIFICATION), ("open_set", OPEN_SET)):
        record[key] = [
            _point(results, point, kind)
            for point in points(results, kind, row, "", "_at_threshold")
        ]
    record |= _of_benchmarks(results, row)
    if slope := _beside(results, row, "calibration_slope"):
        offset = beside(results, slope[0], "calibration_offset")
        record["calibration"] = {"slope": slope[0].value, "offset": offset.value}
    if curve := _beside(results, row, "det_curve"):
        fields = {"threshold": "threshold", "fmr": "at", "fnmr": "value"}
        record["curve"] = {k: [_finite(getattr(p, f)) for p in curve] for k, f in fields.items()}
    return record


def _of_benchmarks(results: Results, row: Row) -> Record:
    def point(figure: Row, ending: str) -> Record:
        accepted, rejected = (beside(results, figure, rate + ending) for rate in VERIFICATION)
        return _point(results, (accepted, rejected))

    at_dev = [
        point(r, "_at_dev") | {"hter": r.value, "hter_interval": _interval(r)}
        for r in _beside(results, row, "hter")
    ]
    return {
        **_optional(results, row, "accuracy"),
        "fold_errors": [fold.count for fold in _beside(results, row, "fold_errors")],
        **_counts(results, row, "fold_mean", "fold_standard_error"),
        "costs": [
            point(r, "_at_cost") | {"min_dcf": r.value, "interval": _interval(r)}
            for r in _beside(results, row, "min_dcf")
        ],
        **_optional(results, row, "hter"),
        "dev_point": at_dev[0] if at_dev else None,
        "dev_points": at_dev,
        "closed_set": _at_each_rank(results, row),
        **_others(results, row, "accuracy", "min_dcf"),
    }


def _point(results: Results, rows: tuple[Row, Row], kind: tuple[str, str] = VERIFICATION) -> Record:
    record: Record = {"target": rows[0].at, "threshold": _finite(rows[0].threshold)}
    for key, row in zip(kind, rows):
        record |= {key: row.value, f"{key}_errors": row.count, f"{key}_cases": row.of}
        record[f"{key}_interval"] = _interval(row)
        for made in _beside(results, row, f"completed_{row.measure}"):
            if made.at == row.at:
                name = f"completed_{key}"
                record |= {name: made.value, f"{name}_interval": _interval(made)}
    if kind == VERIFICATION:
        tar = as_tar(rows[1]) if rows[1].of else Row()
        record |= {"tar": tar.value, "tar_interval": _interval(tar)}
    return record
