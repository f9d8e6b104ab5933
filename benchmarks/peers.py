"""The same jobs, done as the users of other libraries do them. Each runs as a whole command:

python -m benchmarks.peers JOB ARGUMENT...
"""

import os
import sys
import time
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


def opencv_lbp(faces: str, way: str) -> None:
    """Times a tenth of the probes, and prints the seconds that all would take."""
    import cv2

    start = time.perf_counter()
    stack = [cv2.normalize(f, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U) for f in read_faces(faces)]
    recognizer = cv2.face.LBPHFaceRecognizer_create(2, 8, 7, 7)
    recognizer.train(stack, np.arange(len(stack)))
    # LBPH has 256 bins a region. For compareHist it gets the shorter work of our 59.
    histograms = [h.ravel()[:2891].copy() for h in recognizer.getHistograms()]
    prepared = time.perf_counter()
    for i in range(0, len(stack), 10):
        if way == "LBPH":
            recognizer.predict_collect(stack[i], cv2.face.StandardCollector_create())
        else:  # each pair once
            for other in histograms[:i]:
                cv2.compareHist(histograms[i], other, cv2.HISTCMP_CHISQR_ALT)
    Path("seconds").write_text(str(prepared - start + 10 * (time.perf_counter() - prepared)))


def scipy_preprocess(photos: str, eyes: str, output: str) -> None:
    import imageio.v3 as iio
    from scipy.ndimage import affine_transform

    Path(output).mkdir(exist_ok=True)
    y, x = np.mgrid[:150, :130]
    inside = (x - 65) ** 2 / 64**2 + (y - 50) ** 2 / 118**2 < 1
    for line in Path(eyes).read_text().splitlines():
        name, *points = line.split()
        x1, y1, x2, y2 = map(float, points)
        turn = np.array([[x2 - x1, y2 - y1], [y1 - y2, x2 - x1]]) / 70
        image = iio.imread(f"{photos}/{name}.pgm").astype(float)
        values = affine_transform(image, turn, (y1, x1) - turn @ (45, 30), (150, 130), order=1)[
            inside
        ]
        counts, edges = np.histogram(values, 256)
        values = np.interp(values, edges, np.append(0, counts.cumsum()))
        face = np.zeros((150, 130), ">f4")
        face[inside] = (values - values.mean()) / values.std()
        Path(output, f"{name}.sfi").write_bytes(b"CSU_SFI 130 150 1\n" + face.tobytes())


def sklearn_pca(faces: str, output: str) -> None:
    from scipy.spatial.distance import cdist
    from sklearn.decomposition import PCA

    pixels = read_faces(faces).reshape(-1, 19500)
    whitened = PCA(300, whiten=True).fit(pixels[:501]).transform(pixels)
    np.save(output, cdist(whitened, whitened, "cosine"))


def pandas_roc(pairs: str, *systems: str) -> None:
    """The TAR at six FARs, as the scripts of IJB's papers find it."""
    import pandas
    from sklearn.metrics import roc_curve

    labels = pandas.read_csv(pairs, sep=" ", header=None).to_numpy()[:, 2]
    for system in systems:
        fars, tars, _ = roc_curve(labels, np.load(system))
        print([tars[np.abs(fars - 10.0**-power).argmin()] for power in range(1, 7)])


def onnxruntime_loop(model: str, faces: str, output: str) -> None:
    """With the runtime's own threads, on all cores."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from PIL import Image

    session, files = onnxruntime.InferenceSession(model), sorted(Path(faces).glob("*.png"))
    features = []
    for start in range(0, len(files), 16):
        pixels = np.array([Image.open(file) for file in files[start : start + 16]], np.float32)
        batch = (pixels.transpose(0, 3, 1, 2) - 127.5) / 127.5
        features.append(session.run(None, {"data": batch})[0])
    np.save(output, np.concatenate(features))


def bare_product(probes: np.ndarray, gallery: np.ndarray) -> None:
    block = np.empty((len(probes), 2000), np.float32)
    for start in range(0, len(gallery), 2000):
        np.matmul(probes, gallery[start : start + 2000].T, out=block)


def _unit_rows(file: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    stored = np.load(file)
    features = stored["features"]
    return (
        features / np.linalg.norm(features, axis=1, keepdims=True),
        stored["names"],
        stored["subjects"],
    )


def upper_triangle(file: str) -> None:
    """Prints the seconds of the products alone."""
    unit, block = _unit_rows(file)[0], np.empty((2000, 2000), np.float32)
    start = time.perf_counter()
    for top in range(0, len(unit), 2000):
        for left in range(top, len(unit), 2000):
            np.matmul(unit[top : top + 2000], unit[left : left + 2000].T, out=block)
    print(time.perf_counter() - start)


def score_analysis(file: str) -> None:
    from score_analysis import embedding_distances

    stored = np.load(file)
    scores = embedding_distances(
        stored["features"], stored["subjects"], dist="cosine", neg_limit=0.05
    )
    print(scores.eer(), scores.fnr(scores.threshold_at_fpr(10.0 ** -np.arange(2, 7))))


def numpy_map(file: str, probes: str) -> None:
    (unit, _, who), count, precisions = _unit_rows(file), int(probes), []
    for subject, scores in zip(who, unit[:count] @ unit[count:].T):
        places = 1 + np.flatnonzero(who[count:][np.argsort(-scores)] == subject)
        precisions.append(np.mean(np.arange(1, len(places) + 1) / places))
    print(np.mean(precisions))


def numpy_fusion(*files: str) -> None:
    total = 0
    for unit, names, _ in map(_unit_rows, files[:-1]):
        unit = unit[np.argsort(names)].astype(np.float64)
        scores = unit @ unit.T
        others = scores[~np.eye(len(scores), dtype=bool)]
        total = total + (scores - others.mean()) / others.std()
    np.save(files[-1], total)


def pandas_groups(meta: str, *files: str) -> None:
    """The EER, and each group's error rates at an FMR of 1e-3."""
    import pandas
    from sklearn.metrics import roc_curve

    speakers = pandas.read_csv(meta, sep="\t", index_col=0)
    for trials in map(pandas.read_csv, files):
        fmr, tar, thresholds = roc_curve(trials.lab, trials.sc)
        print(fmr[np.abs(fmr + tar - 1).argmin()])
        wrong = (trials.sc >= thresholds[fmr.searchsorted(1e-3, "right") - 1]) != (trials.lab == 1)
        speaker = trials.ref_file.str[:7]
        for column in ("Gender", "Nationality"):
            print(wrong.groupby([speaker.map(speakers[column]), trials.lab]).mean())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
