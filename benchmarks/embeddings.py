"""What users do with embeddings and long lists, beside the plain scripts that give no intervals."""

import lzma
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.timing import Cost, best, row


def write_embeddings(name: str, who: np.ndarray, seed: int = 0, shuffled: bool = False) -> None:
    """Of 512 numbers each, with an EER of about 2.5 %."""
    rng = np.random.default_rng(seed)
    noise = 2 * rng.lognormal(0, 0.2, (len(who), 1)).astype("f4")
    features = rng.standard_normal((who.max() + 1, 512), "f4")[who]
    features += noise * rng.standard_normal(features.shape, "f4")
    order = rng.permutation(len(who)) if shuffled else slice(None)
    names = np.array([f"p{person}/{i}" for i, person in enumerate(who)])
    np.savez(name, features=features[order], names=names[order], subjects=who[order])


def _product(file: str) -> Cost:
    """The arithmetic alone, on all cores."""
    call = [sys.executable, "-m", "benchmarks.peers", "upper_triangle", file]
    runs = 3 if Path(file).stat().st_size < 1e8 else 1
    root = {"PYTHONPATH": str(Path(__file__).parent.parent)}
    return Cost(min(float(subprocess.check_output(call, env=root)) for _ in range(runs)))


def all_pairs() -> None:
    for count in (20_000, 100_000):
        write_embeddings(file := f"all-{count}.npz", np.arange(count) // 5)
        job, product = f"all pairs of {count:,} embeddings", _product(file)
        ours = best(f"csu-verify -q {file}")
        if count == 20_000:
            row(
                f"csu-verify, {job}",
                ours,
                "score-analysis, hardest 5 %",
                best(f"peer score_analysis {file}"),
            )
        row(f"csu-verify, {job}", ours, "limit: the float32 product of one triangle", product)
        row(f"csu-rank, {job}", best(f"csu-rank -q {file}"), "the same product", product)


@contextmanager
def _cluster(workers: int) -> Iterator[str]:
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        yield cluster.scheduler_address


def two_workers() -> None:
    write_embeddings("large.npz", np.arange(100_000) // 5)
    costs = []
    for workers in (2, 1):
        with _cluster(workers) as address:
            costs.append(best(f"csu-verify -q large.npz --scheduler {address}"))
    row("csu-verify, 100,000 embeddings, two Dask workers", costs[0], "one worker", costs[1])


def retrieval() -> None:
    rng = np.random.default_rng(0)
    who = np.append(np.arange(3690) % 1230, np.sort(np.arange(26_000) % 1230))
    write_embeddings("search.npz", who, int(rng.integers(9)))
    for role, chosen in (("probes", range(3690)), ("gallery", range(3690, len(who)))):
        Path(f"{role}.csv").write_text(
            "image,subject\n" + "".join(f"p{who[i]}/{i},{who[i]}\n" for i in chosen)
        )
    ours = best("csu-rank -q search.npz --probes probes.csv --gallery gallery.csv --map")
    row(
        "csu-rank --map, 3,690 × 26,000",
        ours,
        "numpy's argsort",
        best("peer numpy_map search.npz 3690"),
    )


def fusion() -> None:
    for name, seed in (("first", 0), ("second", 1)):
        write_embeddings(name, np.arange(10_000) // 5, seed, shuffled=bool(seed))
    ours = best("csu-fuse -q first.npz second.npz -o fused.h5")
    theirs = best("peer numpy_fusion first.npz second.npz fused.npy")
    row("csu-fuse, 10,000 embeddings in two orders", ours, "numpy, in float64", theirs)


def by_groups() -> None:
    """Only if the variable VOXCELEB names a folder with bt4vt's scores of VoxCeleb1-H."""
    if not os.environ.get("VOXCELEB"):
        return
    folder = Path(os.environ["VOXCELEB"])
    for name in ("l", "v2"):
        Path(f"{name}.csv").write_bytes(
            lzma.decompress(next(folder.glob(f"resnetse34{name}_*.xz")).read_bytes())
        )
    meta = folder / "vox1_meta.csv"
    ours = best(
        f"csu-verify -q --scores l.csv --scores v2.csv --similarity --covariates {meta} --by "
        "Gender --by Nationality"
    )
    theirs = best(f"peer pandas_groups {meta} l.csv v2.csv")
    row("csu-verify, VoxCeleb1-H: two systems by two columns", ours, "pandas, scikit-learn", theirs)
