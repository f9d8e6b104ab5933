"""The same jobs, done as the users of other libraries do them. Each runs as a whole command:

python -m benchmarks.peers JOB ARGUMENT...
"""

import sys
from pathlib import Path

import numpy as np


def read_faces(folder: str) -> np.ndarray:
    files = sorted(Path(folder).glob("*.sfi"))
    pixels = [np.frombuffer(file.read_bytes().partition(b"\n")[2], ">f4") for file in files]
    return np.array(pixels, np.float32).reshape(-1, 150, 130)


def skimage_lbp(faces: str, output: str) -> None:
    import warnings

    from skimage.feature import local_binary_pattern
    from sklearn.metrics.pairwise import additive_chi2_kernel

    warnings.simplefilter("ignore", UserWarning)
    rows, columns = np.linspace(0, 146, 8).round().astype(int), range(0, 127, 18)
    features = []
    for face in read_faces(faces):
        labels = local_binary_pattern(face, 8, 2, "nri_uniform")[2:-2, 2:-2].astype(int)
        windows = (
            labels[rows[i] : rows[i + 1], columns[j] : columns[j + 1]]
            for i in range(7)
            for j in range(7)
        )
        features.append(np.concatenate([np.bincount(w.ravel(), minlength=59) for w in windows]))
    np.save(output, -additive_chi2_kernel(np.array(features, np.float32)))


def loadtxt_directory(folder: str, columns: str) -> None:
    options = {"usecols": 1} if columns == "values" else {"dtype": "U32,f8"}
    rows = (np.loadtxt(file, **options) for file in sorted(Path(folder).glob("*.sfi")))
    print(np.array([row if columns == "values" else row["f1"].copy() for row in rows]).max())


def numpy_permutation(matrices: list[np.ndarray], trials: int) -> np.ndarray:
    """Hits by every rank, for subjects with four consecutive images each."""
    rng, subjects = np.random.default_rng(0), len(matrices[0]) // 4
    patterns = np.resize([(a, b) for a in range(4) for b in range(4) if a != b], (subjects, 2))
    hits = np.empty((trials, len(matrices), subjects), np.int32)
    for trial in range(trials):
        probes, gallery = rng.permutation(patterns).T + 4 * np.arange(subjects)
        for i, matrix in enumerate(matrices):
            chosen = matrix[probes].take(gallery, axis=1)
            ranks = np.count_nonzero(chosen <= chosen.diagonal()[:, None], axis=1)
            hits[trial, i] = np.bincount(ranks - 1, minlength=subjects).cumsum()
    return hits


def sklearn_eer(distances: np.ndarray, subjects: np.ndarray) -> float:
    from sklearn.metrics import roc_curve

    others = ~np.eye(len(distances), dtype=bool)
    fmr, found, _ = roc_curve((subjects[:, None] == subjects)[others], -distances[others])
    closest = np.abs(fmr + found - 1).argmin()
    return (fmr[closest] + 1 - found[closest]) / 2


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
