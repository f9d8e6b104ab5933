"""Results as plain values, for JSON."""

from dataclasses import asdict
from typing import Any

from csueval.analysis.identification import Identification
from csueval.analysis.permutation import Permutation


def identification_record(fixed: Identification, *, per_probe: bool = False) -> dict[str, Any]:
    results = []
    for result in fixed.results:
        row = {
            "algorithm": result.algorithm,
            "probe_set": result.probe_set,
            "probes": len(result.probes),
            "hits": result.hits.tolist(),
            "rate": result.rate,
            "ties": result.ties,
            "in_training": result.in_training,
        }
        if per_probe:
            row["ranks"] = dict(zip(result.probes.names, result.ranked.rank.tolist()))
        results.append(row)
    return {
        "rank": fixed.rank,
        "identity": fixed.rule,
        "failures": fixed.failures,
        "results": results,
    }


def permutation_record(permuted: Permutation) -> dict[str, Any]:
    rows = []
    for result in permuted.results:
        curves = {key: getattr(result, key).tolist() for key in ("lower", "mean", "upper")}
        rows.append(
            {
                "algorithm": result.algorithm,
                **{key: curve[permuted.rank - 1] for key, curve in curves.items()},
                "ties": result.ties,
                "failures": result.failures,
                "in_training": result.in_training,
                "curve": curves,
            }
        )
    return {
        "rank": permuted.rank,
        "trials": permuted.trials,
        "seed": permuted.seed,
        "subjects": permuted.subjects,
        "permutation": rows,
        "permutation_comparisons": [asdict(pair) for pair in permuted.comparisons],
    }
