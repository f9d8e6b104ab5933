"""Results in the layout of CSU's files. Each function gives the texts by the ending of their
names."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from csueval.core.arrays import Array
from csueval.evaluate.identification.permute import TrialOutcomes


def _lines(rows: Iterable[Iterable[object]], between: str = "\t") -> str:
    return "\n".join(between.join(map(str, row)) for row in rows)


def _share(count: float, total: int) -> float:
    return float(np.float32(count) / np.float32(total))


def hits_by_images(nearer: Array, gallery: int) -> Array:
    """The probes with at most 0, 1, 2… gallery images of other people as near as their mate."""
    return np.cumsum(np.bincount(nearer, minlength=gallery))


def rank_curve_files(
    nearer: Mapping[str, Array], probes: Sequence[str], gallery: int
) -> dict[str, str]:
    hits = np.column_stack([hits_by_images(counts, gallery) for counts in nearer.values()]).tolist()
    curve = [
        [rank, *(cell for n in row for cell in (n, f"{_share(n, len(probes)):f}"))]
        for rank, row in enumerate(hits)
    ]
    return {
        "_Images.txt": _lines([["ProbeName", *nearer], *zip(probes, *nearer.values())]) + "\n",
        "_Curve.txt": _lines([["Rank", *(name for name in nearer for _ in range(2))], *curve])
        + "\n",
    }


def two_stage_files(first: Array, second: Array, combined: Array, probes: int) -> dict[str, str]:
    curves = {("CombinedRankOne", "Combined"): combined}
    for name, hits in (("PCA", first), ("Bayesian", second)):
        curves |= {
            (name, name): hits[: len(combined)],
            (f"{name}RankOne", name): np.full(len(combined), hits[0]),
        }
    return {
        f"_{ending}_Curve.txt": _lines(
            [("rank", name, name), *((r, n, f"{n / probes:f}") for r, n in enumerate(hits, 1))], " "
        )
        + "\n"
        for (ending, name), hits in curves.items()
    }


def permutation_endings(names: Iterable[str]) -> list[str]:
    """Those of `permutation_files`, which are known before the trials."""
    tables = ("HistCounts", "HistProbs", "CMCurve")
    return ["_Rank1.html", *(f"{name}_{table}.txt" for name in names for table in tables)]


def permutation_files(permuted: Mapping[str, TrialOutcomes]) -> dict[str, str]:
    files = {"_Rank1.html": _rank_one_page(permuted)}
    for name, result in permuted.items():
        subjects, trials = len(result.histogram), len(result.hits)
        header = ["rc", "rr ", *(f"r{rank}" for rank in range(1, subjects + 1))]
        counts = result.histogram.T.tolist()
        shares = [[f"{n / trials:5.4f}" for n in row] for row in counts]
        for ending, table in (("HistCounts", counts), ("HistProbs", shares)):
            rows = (
                [hits, f"{_share(hits, subjects):5.2f}", *row] for hits, row in enumerate(table)
            )
            files[f"{name}_{ending}.txt"] = _lines([header, *rows])
        curve = [(r, *row[:3], f"{row[3]:5.1f}") for r, row in enumerate(_counts(result), 1)]
        files[f"{name}_CMCurve.txt"] = _lines(
            [[], ["rank", "lower", "mode", "upper", "mean"], *curve]
        )
    return files


def _counts(result: TrialOutcomes) -> list[tuple[int, int, int, float]]:
    """Lower, mode, upper and mean at each rank, in probes."""
    lower, mean, upper = np.multiply(result.curves(), len(result.histogram))
    modes = result.histogram.argmax(axis=1).tolist()
    return list(zip(map(round, lower), modes, map(round, upper), mean))


def _rank_one_page(permuted: Mapping[str, TrialOutcomes]) -> str:
    def cells(values: Iterable[object], tag: str = "TD", between: str = "") -> str:
        return between.join(f"<{tag}>{value}</{tag}>" for value in values)

    def red(text: str, wanted: object) -> str:
        return f"<FONT COLOR=RED>{text}</FONT>" if wanted else text

    title, four = "Rank 1: Algorithm Comparision Report", ["Mean", "Mode", "Lower", "Upper"]
    names = {name: html.escape(name) for name in permuted}
    lines = [f"<HTML><HEAD><TITLE>{title}</TITLE></HEAD><BODY>", f"<H1>{title}</H1><HR>"]
    lines += [
        "<P><H2>Algorithms Tested:</H2>",
        "<P><UL>",
        cells(names.values(), "LI", "\n"),
        "</UL><HR>",
    ]
    lines += ["<H2>Permutation Results:</H2>"]
    lines += [
        f"<TABLE "
        f"BORDER=2><TR>{cells(['Algorithm', *four, *(f'{word}%' for word in four)], 'TH')}</TR>"
    ]
    for name, result in permuted.items():
        lower, mode, upper, mean = _counts(result)[0]
        percents = (f"{100 * n / len(result.histogram):.1f}%" for n in (mean, mode, lower, upper))
        counts = [f"{mean:.1f}", mode, lower, upper]
        lines.append(f"<TR>{cells([names[name], *counts, *percents])}</TR>")
    headings = ["Algorithm 1", "Algorithm 2", *four, "P(Alg1 > Alg2)", "P(Alg1 < Alg2)"]
    lines += [
        "</TABLE><HR>",
        "<H2>Comparing Algorithms (Alg1 - Alg2): </H2>",
        f"<TABLE BORDER=2><TR>{cells(headings, 'TH')}</TR>",
    ]
    for a, b in combinations(names, 2):
        gaps = np.sort(permuted[a].hits - permuted[b].hits)
        greater, less, tail = np.mean(gaps > 0), np.mean(gaps < 0), math.ceil(len(gaps) / 40)
        row = [red(names[a], greater > less), red(names[b], less > greater), f"{gaps.mean():.2f}"]
        row += [
            str(n)
            for n in (gaps[0] + np.bincount(gaps - gaps[0]).argmax(), gaps[tail - 1], gaps[-tail])
        ]
        row += [red(f"{share:.4f}", share >= 0.95) for share in (greater, less)]
        lines += ["<TR>", cells(row, between="\n"), "</TR>"]
    return "\n".join([*lines, "</TABLE>", "done.</BODY></HTML>", ""])
