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


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
