"""Studies of people who are drawn from real scores, whose whole set gives the truth."""

import lzma
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import csueval
from benchmarks.simulation import Figure, Random, bootstrap, each_alone, listed_scores, verified
from csueval.core.results import Results
from csueval.report.measures import measure_name


@cache
def real_pairs(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The two people of each pair, and the distances of two systems."""
    if name == "BSSR1":
        files = (folder / "bssr1" / f"{matcher}.csv" for matcher in ("face-C", "finger-left"))
        found = [csueval.load(file, similarity=True).to_array() for file in files]
        return *np.indices(found[0].shape).reshape(2, -1), dict(zip("ac", map(np.ravel, found)))
    files = (folder / "voxceleb" / f"resnetse34{net}_H-eval_scores.csv.xz" for net in ("v2", "l"))
    tables = [
        pl.read_csv(lzma.decompress(f.read_bytes())).sort("ref_file", "com_file") for f in files
    ]
    speakers = [tables[0][side].str.split("/").list.first() for side in ("ref_file", "com_file")]
    people = np.unique(pl.concat(speakers).to_numpy(), return_inverse=True)[1].reshape(2, -1)
    return *people, {name: -table["sc"].to_numpy() for name, table in zip("ac", tables)}


def real_results(folder: Path, name: str, chosen: np.ndarray | None = None) -> Results:
    first, second, distances = real_pairs(folder, name)
    kept = slice(None) if chosen is None else chosen[first] & chosen[second]
    systems = {k: listed_scores(first[kept], second[kept], d[kept]) for k, d in distances.items()}
    return each_alone(verified(systems, fmrs=[0.01, 0.001], where_possible=True))


@cache
def whole_set(folder: Path, name: str) -> Results:
    return real_results(folder, name)


def subsampled(folder: Path, name: str, people: int, rng: Random) -> dict[str, Figure]:
    """The truth is the whole set's figure."""
    chosen = rng.permutation(real_pairs(folder, name)[0].max() + 1) < people
    results, whole = real_results(folder, name, chosen), whole_set(folder, name)
    return {
        measure_name(row): Figure.of(
            results,
            row.measure,
            row.at,
            (row.value, whole.figure(row.measure, algorithm="c", at=row.at)),
        )
        for row in whole.select("eer", "fnmr", algorithm="a")
    }


@cache
def _about_the_eer(folder: Path) -> list[np.ndarray]:
    """VoxCeleb's distances, less the threshold of each system's EER on the whole set."""
    rows, distances = whole_set(folder, "VoxCeleb").select("eer"), real_pairs(folder, "VoxCeleb")[2]
    return [distances[row.algorithm] - row.threshold for row in rows]


def few_speakers(folder: Path, people: int, rng: Random) -> dict[str, Figure]:
    """Their misses at those thresholds."""
    first, second, _ = real_pairs(folder, "VoxCeleb")
    chosen = rng.permutation(first.max() + 1) < people
    kept = chosen[first] & chosen[second]
    first, second, distances = first[kept], second[kept], [d[kept] for d in _about_the_eer(folder)]
    systems = {name: listed_scores(first, second, d) for name, d in zip("ac", distances)}
    truths = tuple(row.value for row in whole_set(folder, "VoxCeleb").select("fnmr_at_eer"))
    figure = Figure.of(
        each_alone(verified(systems, threshold=0)), "fnmr_at_threshold", None, truths
    )
    misses = [each[first == second] > 0 for each in distances]
    return {"misses": replace(figure, bootstrap=bootstrap(misses, first[first == second], rng))}


def cases(folder: Path) -> dict[str, Callable[[Random], dict[str, Figure]]]:
    sizes = ("VoxCeleb", 150), ("VoxCeleb", 300), ("BSSR1", 80), ("BSSR1", 130)
    found = {f"{name}, {n} people": partial(subsampled, folder, name, n) for name, n in sizes}
    return found | {f"VoxCeleb, {n} speakers": partial(few_speakers, folder, n) for n in (20, 40)}
