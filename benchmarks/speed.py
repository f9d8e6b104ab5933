"""Each stage beside its peers, on 3368 made-up faces:  python -m benchmarks.speed [CASE]..."""

import contextlib
import os
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

import csueval
from benchmarks import peers
from benchmarks.embeddings import all_pairs, by_groups, fusion, retrieval, two_workers
from benchmarks.ijb import ijb
from benchmarks.timing import ROOT, Cost, best, in_process, once, row
from csueval.algorithms.blocks import FeatureSource
from csueval.algorithms.lbp import LBP
from csueval.algorithms.measures import CHI_SQUARE
from csueval.core.workers import ALL_CORES, single_threaded_blas
from csueval.formats.lists.samples import encode_list
from csueval.formats.scores.features import read_feature_rows
from csueval.formats.scores.files import load_scores
from csueval.tools.systems import feature_system, vector_source
from tests import madeup

FACES = 3368


@cache
def photographs() -> None:
    """photos/, eyes.txt and lists: 842 people with 4 pictures each, 501 pictures to train on."""
    rng = np.random.default_rng(0)
    Path("photos").mkdir()
    names, lines = [f"{i // 4:05}{'abcd'[i % 4]}" for i in range(FACES)], []
    for name in names:
        eyes = (np.array([98, 166, 164, 166]) + rng.integers(-6, 7, 4)).tolist()
        madeup.photograph(name[:5], name, eyes, noise=1.2).save(f"photos/{name}.pgm")
        lines.append(" ".join([name, *map(str, eyes)]))
    Path("eyes.txt").write_text("\n".join(lines))
    for file, chosen in (("all", names), ("train", names[:501]), ("permute", names[-640:])):
        groups = (" ".join(chosen[i : i + 4]) for i in range(0, len(chosen), 4))
        Path(f"{file}.srt").write_text("\n".join(groups))
    Path("gallery.srt").write_text("\n".join(names[::4]))
    Path("probes.srt").write_text("\n".join(name for name in names if name[-1] != "a"))
    Path("protocol.toml").write_text(
        'train = "train.srt"\ngallery = "gallery.srt"\npermute = "permute.srt"\nprobes = '
        '"probes.srt"'
    )


@cache
def faces() -> None:
    photographs()
    once("csu-preprocess -q photos --eyes eyes.txt -o faces")


@cache
def our_lbp() -> Cost:
    faces()
    return best("csu-distances -q lbp --images faces -o lbp.h5")


@cache
def their_lbp() -> Cost:
    faces()
    return once("peer skimage_lbp faces lbp.npy")


def lbp() -> None:
    row("csu-distances lbp", our_lbp(), "scikit-image, scikit-learn", their_lbp())
    # The same job was done: only labels at rounding ties may differ.
    ours, theirs = load_scores("lbp.h5").to_array(), np.load("lbp.npy")
    assert np.abs(ours - theirs).max() < 0.05 * np.median(theirs)
    first = once("csu-distances -q lbp --images faces -o lbp.h5", NUMBA_CACHE_DIR="empty-cache")
    row("the same, first run (compiles)", first, "scikit-image, scikit-learn", their_lbp())


def opencv() -> None:
    import cv2

    for way in ("LBPH", "compareHist"):
        ours = our_lbp()
        once(f"peer opencv_lbp faces {way}")
        row(
            "csu-distances lbp",
            ours,
            f"OpenCV's {way}, a tenth timed",
            Cost(float(Path("seconds").read_text())),
        )
    features = LBP().extract(peers.read_faces("faces")[:192])
    tile = FeatureSource(features.__getitem__, 192).prepared(CHI_SQUARE, slice(0, 192))
    rows = list(features)
    ours = Cost(in_process(lambda: CHI_SQUARE.compare(tile, tile), 30).seconds / 192**2)
    theirs = in_process(
        lambda: [cv2.compareHist(a, b, cv2.HISTCMP_CHISQR_ALT) for a in rows for b in rows]
    )
    row("χ², one pair on one thread", ours, "cv2.compareHist", Cost(theirs.seconds / 192**2))
    with single_threaded_blas():
        flat, other = tile.reshape(192, -1), tile.reshape(192, -1).T.copy()
        limit = Cost(in_process(lambda: flat @ other, 30).seconds / 192**2)
    row("the same", ours, "limit: BLAS, one multiply-add a bin", limit)
    exact = CHI_SQUARE.between(features.astype(float), features.astype(float))
    assert np.abs(CHI_SQUARE.compare(tile, tile) - exact).max() < 1e-5 * np.median(exact)


def start_up() -> None:
    row(
        "csu-distances --help",
        best("csu-distances --help"),
        "importing numpy",
        best("python -c 'import numpy'"),
    )


def preprocessing() -> None:
    faces()
    ours = best("csu-preprocess -q photos --eyes eyes.txt -o new", fresh="new")
    row(
        "csu-preprocess",
        ours,
        "a scipy and numpy loop",
        best("peer scipy_preprocess photos eyes.txt new", fresh="new"),
    )
    row("the same", ours, "limit: copying the photographs", best("cp -r photos new", fresh="new"))


def pca() -> None:
    faces()
    ours = best(
        "csu-train -q pca --images faces --list train.srt -o model.h5",
        "csu-distances -q model.h5 --images faces -o matrix.h5",
    )
    row(
        "training and matrix, pca",
        ours,
        "scikit-learn, cdist",
        best("peer sklearn_pca faces pca.npy"),
    )


def study() -> None:
    photographs()
    text = (ROOT / "data/local-regions.toml").read_text().replace('"feret"', '"photos"')
    Path("study.toml").write_text(
        text.replace("imagelists/coords.3368", "eyes.txt").replace(
            '"imagelists"', '"protocol.toml"'
        )
    )
    command, peer = "csu-run -q study.toml -o results", "scikit-image, scikit-learn: LBP alone"
    row(
        "csu-run: 7 rows of Table 1, photographs to report",
        best(command, fresh="results"),
        peer,
        their_lbp(),
    )
    row("the same, with nothing changed", best(command), peer, their_lbp())


def large_matrix() -> None:
    costs = []
    for side in (9_487, 30_000):  # ten times the entries
        rng, people = np.random.default_rng(0), np.arange(side) // 4
        features = rng.normal(size=(side, 128))[people] + 1.2 * rng.normal(size=(side, 128))
        np.savez(
            "f.npz",
            features=features.astype("f4"),
            names=np.arange(side),
            subjects=np.minimum(people, people[-4]),
        )
        costs.append(
            [
                once(c)
                for c in (
                    "csu-distances -q --features f.npz -o large.h5",
                    "csu-rank large.h5",
                    "csu-verify large.h5",
                )
            ]
        )
        Path("large.h5").unlink()
    for job, small, large in zip(("csu-distances --features", "csu-rank", "csu-verify"), *costs):
        row(f"{job}, 30,000 × 30,000", large, "a tenth of the entries", small)
    row("the same", costs[1][2], "csu-rank", costs[1][1])
    row(
        "csu-distances --features, 30,000 × 30,000",
        costs[1][0],
        "limit: writing its 7.2 GB",
        once("dd if=/dev/zero of=zeros bs=8000000 count=900 status=none"),
    )
    Path("zeros").unlink()


def few_people() -> None:
    costs = []
    for each in (500, 4):
        rng, people = np.random.default_rng(0), np.arange(10_000) // each
        features = rng.normal(size=(10_000, 16))[people] + rng.normal(size=(10_000, 16))
        csueval.save(csueval.from_features(features, np.arange(10_000), subjects=people), "m.h5")
        costs.append([best(command) for command in ("csu-verify m.h5", "csu-permute m.h5")])
    for job, few, many in zip(("csu-verify", "csu-permute"), *costs):
        row(f"{job}, 20 people with 500 images", few, "2,500 people with 4", many)


def distractors() -> None:
    rng = np.random.default_rng(0)
    strangers = rng.standard_normal((1_000_000, 128), np.float32)
    features = np.tile(strangers[:1000, ::-1], (2, 1)) + rng.standard_normal(
        (2000, 128), np.float32
    )
    names, people = [f"i{i}" for i in range(2000)], [str(i % 1000) for i in range(2000)]
    np.savez("f.npz", features=features, names=names)
    gallery, probes = (
        csueval.ImageList(names[part], people[part]) for part in (slice(1000), slice(1000, None))
    )
    Path("g.csv").write_bytes(encode_list(gallery))
    Path("p.csv").write_bytes(encode_list(probes))
    system = feature_system(read_feature_rows(Path("f.npz")).named(), "cosine")
    protocol = csueval.Protocol(gallery, {"p": probes})
    ours = in_process(lambda: system.among(vector_source(strangers), None, protocol, ALL_CORES))
    row(
        "1,000 probes among 1,000,000, loading aside",
        ours,
        "limit: the bare float32 product",
        in_process(lambda: peers.bare_product(features[1000:], strangers)),
    )
    costs = []
    for count in (100_000, 1_000_000):
        np.save("d.npy", strangers[:count])
        costs.append(
            best(
                "csu-distances -q --features f.npz --gallery g.csv --probes p.csv --distractors "
                "d.npy -o m.h5"
            )
        )
    row("the same, as a whole command", costs[1], "a tenth of the distractors", costs[0])


def algorithms() -> None:
    faces()
    for name in ("difference", "texton", "homogeneous", "orientation"):
        once(f"csu-train -q {name} --images faces --list train.srt -o model.h5")
        ours = best("csu-distances -q model.h5 --images faces -o matrix.h5")
        row(f"csu-distances {name}", ours, "csu-distances lbp", our_lbp())


def classic() -> None:
    faces()
    once("csu-preprocess -q photos --eyes eyes.txt --preset ebgm -o heads")
    for name in ("lda", "bayesian", "ebgm", "ebgm -p measure=FGPredictiveStep"):
        images = "--images heads" if "ebgm" in name else "--images faces"
        ours = best(
            f"csu-train -q {name} {images} --list train.srt -o model.h5",
            f"csu-distances -q model.h5 {images} -o matrix.h5",
        )
        row(f"training and matrix, {name}", ours, "csu-distances lbp", our_lbp())


def reading() -> None:
    costs = []
    for side in (1065, FACES):  # ten times the entries
        names = [f"{i:05}fa010_930831" for i in range(side)]
        matrix = csueval.from_distances(np.random.default_rng(0).random((side, side)), names)
        csueval.save(matrix, f"csu{side}/")
        csueval.save(matrix, f"long{side}.csv", to="long")
        csueval.save(matrix, f"table{side}.csv")
        sources = (f"csu{side}", f"long{side}.csv --distance", f"table{side}.csv --distance")
        costs.append([best(f"csu-convert -q {source} matrix.h5") for source in sources])
    for columns, what in (("both", "names and values"), ("values", "values alone")):
        theirs = best(f"peer loadtxt_directory csu{FACES} {columns}")
        row("reading a CSU directory (500 MB)", costs[1][0], f"numpy.loadtxt, {what}", theirs)
    for kind, small, large in zip(("CSU directory", "long table", "CSV matrix"), *costs):
        row(f"csu-convert, {kind}", large, "a tenth of the entries", small)


def analyses() -> None:
    arrays = []
    for seed in range(8):
        names, subjects, distances = madeup.scores(FACES // 4, 4, seed, gap=3.5)
        arrays.append(distances.astype(np.float32))
        csueval.save(csueval.from_distances(arrays[-1], names, subjects=subjects), f"{seed}.h5")
    files = {str(seed): f"{seed}.h5" for seed in range(8)}
    for images, timed in ((640, 10_000), (FACES, 200)):
        listed = csueval.ImageList(names[:images], subjects[:images])
        Path("listed.csv").write_bytes(encode_list(listed))
        parts = [array[:images, :images].copy() for array in arrays]
        theirs = in_process(partial(peers.numpy_permutation, parts, timed), 1)
        theirs, peer = Cost(theirs.seconds * 10_000 / timed), f"numpy, {timed:,} trials timed"
        ours = in_process(lambda listed=listed: csueval.permute(files, listed).to_dict())
        row(f"permuting {images} images, 8 algorithms", ours, peer, theirs)
        whole = best(f"csu-permute --list listed.csv {' '.join(files.values())}")
        row("the same, as a whole command", whole, peer, theirs)
    ours = in_process(lambda: csueval.verify({"a": "0.h5"}))
    theirs = in_process(lambda: peers.sklearn_eer(arrays[0], np.arange(FACES) // 4))
    row("EER, AUC and FNMRs over all pairs", ours, "scikit-learn's roc_curve", theirs)
    import bob.measure
    from pyeer.eer_info import get_eer_stats

    # These two are slow, so all get the first 640 images.
    same = np.equal.outer(subjects[:640], subjects[:640])
    scores = -arrays[0][:640, :640].astype(float)
    genuine, impostors = scores[same & ~np.eye(640, dtype=bool)], scores[~same]
    part = csueval.from_similarities(scores, names[:640], subjects=subjects[:640])
    ours = in_process(lambda: csueval.verify(part))
    row(
        "the same, 640 images",
        ours,
        "bob.measure",
        in_process(lambda: bob.measure.eer(impostors, genuine), 2),
    )
    row(
        "the same",
        ours,
        "PyEER",
        in_process(lambda: get_eer_stats(genuine.tolist(), impostors.tolist()), 2),
    )


CASES = {
    case.__name__: case
    for case in (
        lbp,
        opencv,
        start_up,
        preprocessing,
        pca,
        algorithms,
        classic,
        study,
        reading,
        analyses,
        large_matrix,
        few_people,
        distractors,
        ijb,
        all_pairs,
        two_workers,
        retrieval,
        fusion,
        by_groups,
    )
}

if __name__ == "__main__":
    # These pin OpenBLAS to older, slower code on some machines.
    if [
        os.environ.pop(name)
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
        if name in os.environ
    ]:
        os.execv(sys.executable, [sys.executable, "-m", "benchmarks.speed", *sys.argv[1:]])
    print("| job | csueval | beside | which takes | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for chosen_case in sys.argv[1:] or CASES:
            CASES[chosen_case]()
