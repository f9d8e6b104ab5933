"""Made-up data of IJB-C's size, in insightface's layout."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import best, row

PEOPLE, PROBES, PAIRS, IMAGES = 3531, 19_593, 15_658_489, 469_375


def write_ijb(folder: Path, pairs: int, images: int = 0) -> None:
    """pairs.txt, people.csv, a.npy and b.npy. With `images`, also templates.txt and net.npy."""
    rng = np.random.default_rng(0)
    folder.mkdir()
    who = np.append(np.arange(PEOPLE), np.sort(rng.integers(PEOPLE, size=PROBES)))
    names = 1 + np.sort(rng.choice(187_955, len(who), replace=False))
    listed = rng.random((PEOPLE, PROBES), np.float32) < (pairs - PROBES) / (PEOPLE * PROBES)
    listed[who[PEOPLE:], np.arange(PROBES)] = True
    gallery, probes = np.nonzero(listed)
    genuine = gallery == who[PEOPLE + probes]
    lines = {"a": names[gallery], "b": names[PEOPLE + probes], "label": genuine.astype(np.int8)}
    pl.DataFrame(lines).write_csv(folder / "pairs.txt", separator=" ", include_header=False)
    pl.DataFrame({"TEMPLATE_ID": names, "SUBJECT_ID": who}).write_csv(folder / "people.csv")
    shared, ease = rng.normal(size=len(genuine)), rng.normal(size=PEOPLE)[gallery]
    for name, mean in (("a", 0.6), ("b", 0.56)):
        noise = 0.8 * shared + 0.6 * rng.normal(size=len(genuine))
        scores = np.where(genuine, mean + 0.1 * (ease + noise), 0.07 * noise)
        np.save(folder / f"{name}.npy", scores)
    if not images:
        return
    owners = np.sort(np.append(np.arange(len(who)), rng.integers(len(who), size=images - len(who))))
    files = [f"{i + 1}.jpg" for i in range(images)]
    lines = {"image": files, "template": names[owners], "medium": np.arange(images) // 4}
    pl.DataFrame(lines).write_csv(folder / "templates.txt", separator=" ", include_header=False)
    features = 5 * rng.standard_normal((images, 512), np.float32)
    features += rng.standard_normal((PEOPLE, 512), np.float32)[who[owners]]
    np.save(folder / "net.npy", features)


def _verify(folder: str, systems: str) -> str:
    return f"csu-verify -q --pairs {folder}/pairs.txt --subjects {folder}/people.csv {systems}"


def ijb() -> None:
    write_ijb(Path("ijb"), PAIRS, IMAGES)
    write_ijb(Path("tenth"), PAIRS // 10)
    job = "csu-verify, 15.7 million pairs, two files of scores"
    ours, tenth = (best(_verify(f, f"{f}/a.npy {f}/b.npy --similarity")) for f in ("ijb", "tenth"))
    theirs = best("peer pandas_roc ijb/pairs.txt ijb/a.npy ijb/b.npy")
    row(job, ours, "pandas, scikit-learn's roc_curve", theirs)
    row("the same", ours, "a tenth of the pairs", tenth)
    pooling = (_verify(f, "ijb/net.npy --templates ijb/templates.txt") for f in ("ijb", "tenth"))
    ours, tenth = map(best, pooling)
    row("the same pairs, from 469,375 embeddings (961 MB)", ours, "a tenth of the pairs", tenth)
