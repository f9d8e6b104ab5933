"""Results as plain values, for JSON."""

from dataclasses import asdict
from typing import Any

from csueval.evaluate.permute import Permutation
from csueval.evaluate.rank import Identification
from csueval.report.findings import sentence
from csueval.stats.contrast import Comparison


def plain(row: Any) -> dict[str, Any]:
    """A dataclass, as it comes back from JSON."""
    return {key: list(v) if isinstance(v, tuple) else v for key, v in asdict(row).items()}


def _comparison(pair: Comparison) -> dict[str, Any]:
    return plain(pair) | {"conclusion": sentence(pair)}


def identification_record(fixed: Identification, *, per_probe: bool = False) -> dict[str, Any]:
    results = []
    for result in fixed.results:
        row = {
            "algorithm": result.algorithm,
            "probe_set": result.probe_set,
            "probes": len(result.probes),
            "hits": result.hits.tolist(),
            "rate": result.rate,
            "interval": list(result.interval(fixed.rank)),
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
        "comparisons": list(map(_comparison, fixed.comparisons)),
    }


def permutation_record(permuted: Permutation) -> dict[str, Any]:
    rows = []
    for result in permuted.results:
        curves = {key: getattr(result, key).tolist() for key in ("lower", "mean", "upper")}
        rows.append(
            {
                "algorithm": result.algorithm,
                **{key: curve[permuted.rank - 1] for key, curve in curves.items()},
                "interval": list(result.scores.interval(permuted.pairs)),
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
        "permutation_comparisons": [
            _comparison(pair)
            | dict(zip(("p_greater", "p_equal", "p_less"), permuted.shares(pair.a, pair.b)))
            for pair in permuted.comparisons
        ],
    }
