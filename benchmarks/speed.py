"""Each stage beside its peers, on 3368 made-up faces:  python -m benchmarks.speed [CASE]..."""

import contextlib
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

import csueval
from benchmarks import peers
from benchmarks.timing import Cost, best, in_process, once, row
from csueval.formats.lists import encode_list
from csueval.formats.matrices import load_matrix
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
        'train = "train.srt"\ngallery = "gallery.srt"\npermute = "all.srt"\nprobes = "probes.srt"'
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
    ours, theirs = load_matrix("lbp.h5").to_array(), np.load("lbp.npy")
    assert np.abs(ours - theirs).max() < 0.05 * np.median(theirs)
    first = once("csu-distances -q lbp --images faces -o lbp.h5", NUMBA_CACHE_DIR="empty-cache")
    row("the same, first run (compiles)", first, "scikit-image, scikit-learn", their_lbp())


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


CASES = {case.__name__: case for case in (lbp, algorithms, classic, reading, analyses)}

if __name__ == "__main__":
    print("| job | csueval | beside | which takes | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for chosen_case in sys.argv[1:] or CASES:
            CASES[chosen_case]()
