import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from csueval.classic import COMMANDS
from csueval.formats.images.files import read_image
from csueval.formats.scores.files import load_scores


@pytest.fixture
def csu(run, here, shared, expected, csu_lists, csu_faces, mended_eyes):
    """Runs one of CSU's command lines, in a folder laid out as its own examples are."""
    links = {
        "theirs": expected,
        "pgm": shared / "csu/scraps/pgm",
        "faces": csu_faces,
        "coords": mended_eyes,
    }
    lists = {
        "ALL": "scrap_all",
        "X4": "scrap_all_x4",
        "PROBE": "scrap_probe",
        "GALLERY": "scrap_gallery",
    }
    for name, target in (
        links | {key: csu_lists / f"{file}.srt" for key, file in lists.items()}
    ).items():
        (here / name).symlink_to(target)
    (here / "three").write_text(
        "".join(
            line + "\n"
            for line in mended_eyes.read_text().splitlines()
            if line[:7] in ("00001aa", "00014ac", "00030ad")
        )
    )
    return lambda line, status=0: run("classic", *shlex.split(line), status=status)


def same_bytes(here, pattern, theirs="theirs/results"):
    files = list((here / theirs).glob(pattern))
    assert files
    for file in files:
        assert (here / file.name).read_bytes() == file.read_bytes(), file.name


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        ("default", ""),
        (
            "ebgm",
            "-size 128 128 -mask NO -preNorm YES -pixelNorm YES -hist NONE -eye-target 52 64 76 64 "
            "-postEdge 30 -preEdge 30",
        ),
        ("tiny", "-scale 0.2"),
        ("hist_none", "-HIST none"),
        ("hist_pre", "-hist PRE"),
        ("mask_no", "-mask YES -mask NO"),
        ("raw", "-hist NONE -postNorm NO"),
        ("half", "-half"),
        ("reflect", "-reflect YES"),
        ("shift", "-shift 2 -1.5 -configSuffix"),
        ("geometric_no", "-geometric NO"),
        (
            "custom",
            "-size 48 56 -eye-target 12 18 36 20 -mask-param 24 26 22 30 -scale 0.75 -pixelNorm NO",
        ),
    ],
)
def test_preprocessing_flags_against_csu(csu, here, folder, flags):
    csu(f"csuPreprocessNormalize three {flags} pgm -sfi out")
    made = list((here / "out").glob("*.sfi"))
    assert len(made) == 3
    for file in made:
        ours, theirs = read_image(file), read_image(here / "theirs/sfi" / folder / file.name)
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999
        # CSU lets a masked corner pixel shift the 256 bins, each of which spans 0.0135 here.
        assert np.median(abs(ours - theirs)) < (0.0135 / 2 if "hist" not in flags.lower() else 1e-3)


def test_noise_and_other_outputs(csu, here):
    csu("csuPreprocessNormalize three pgm -sfi out -half -configSuffix")
    csu("csuPreprocessNormalize three pgm -sfi out -half -configSuffix -noise 0.05")
    clean, noisy = (read_image(here / f"out/00001aa_c1f1g1h2n{n}x1m0t0.sfi") for n in (0, 1))
    assert (noisy - clean).std() == pytest.approx(
        (read_image(here / "theirs/sfi/noise/00001aa.sfi") - clean).std(), rel=0.1
    )
    csu("csuPreprocessNormalize three pgm -nrm more -pgm more")
    np.testing.assert_allclose(
        *(np.fromfile(f"{f}/00001aa.nrm", ">f4") for f in ("more", "theirs/other")), atol=0.01
    )
    np.testing.assert_allclose(
        *(read_image(here / f / "00001aa.pgm") * 1.0 for f in ("more", "theirs/other")), atol=1
    )


def test_the_pca_chain_gives_csus_files_byte_for_byte(csu, here):
    csu("csuSubspaceTrain -imDir faces/default ALL pca.train")
    csu(
        "csuSubspaceProject -imDir faces/default pca.train X4 dist/PCA_Euclidean Euclidean "
        "dist/PCA_MahCosine MahCosine"
    )
    for prefix, gallery in (("PCA", "GALLERY"), ("Gallery3", "theirs/results/gallery3.srt")):
        csu(
            f"csuAnalyzeRankCurve -filePrefix {prefix} PROBE {gallery} dist/PCA_Euclidean "
            f"dist/PCA_MahCosine"
        )
        same_bytes(here, f"{prefix}_*")
    csu("csuSubspaceTrain -imDir faces/tiny -cutOff 20 ALL tiny.train")
    ours, theirs = (
        (here / file).read_bytes().split(b"\n", 255)
        for file in ("tiny.train", "theirs/train/tiny_pca.train")
    )
    assert ours[3:255] == theirs[3:255] and len(ours[255]) == len(theirs[255])


def test_the_whole_scrapshot_chain(csu, here):
    for line in """csuPreprocessNormalize coords pgm -sfi sfi
        csuSubspaceTrain -imDir sfi -lda -cutOffMode SIMPLE -cutOff 60.0 ALL lda.train
        csuSubspaceProject -imDir sfi lda.train ALL lda ldaSoft
        csuBayesianTrain -imDir sfi ALL bayes
        csuBayesianTrain -imDir sfi -distances lda -maxRank 100 -cutOffMode ENERGY ALL sorted
        csuBayesianProject -imDir sfi bayes.intra bayes.extra X4 ml map
        csuAnalyzeRankCurve -outDir results PROBE GALLERY lda ml map""".splitlines():
        csu(line)
    lda, *bayesian = np.loadtxt("results/Rank_Curve.txt", skiprows=1)[0, 1::2]
    assert lda == 30 and min(bayesian) > 8  # which PCA gets


def test_reranking_scores_the_same_pairs_as_csu(csu):
    csu(
        "csuBayesianProject -imDir faces/tiny -distances theirs/dist/PCA_MahCosine -maxRank 10 "
        "theirs/train/tiny_bayes.intra theirs/train/tiny_bayes.extra X4 ml map"
    )
    ours, theirs = (
        load_scores("ml").to_array(),
        np.load("theirs/npz/RerankBayesian_ML.npz")["distances"],
    )
    assert (np.isinf(ours) == np.isinf(theirs)).all()
    assert (np.isclose(ours, theirs, rtol=1e-9) | np.isclose(ours.T, theirs, rtol=1e-9)).all()


def test_permutation_files_have_csus_layout_and_values(csu, run, here):
    run("convert", "theirs/npz/Bayesian_MAP.npz", "Bayesian_MAP/")
    csu(
        "csuAnalyzePermute X4 Perm theirs/dist/PCA_Euclidean theirs/dist/PCA_MahCosine Bayesian_MAP"
    )
    bounds = {"HistCounts": 300, "HistProbs": 0.03, "CMCurve": 1.01, "Rank1": 3.4}
    files = list((here / "theirs/results").glob("Perm*"))
    assert len(files) == 10
    for file in files:
        ours, theirs, number = (here / file.name).read_text(), file.read_text(), r" *-?\d+(\.\d+)?"
        assert re.sub(number, "#", ours) == re.sub(number, "#", theirs)
        values = [
            [float(found[0]) for found in re.finditer(number, text)] for text in (ours, theirs)
        ]
        np.testing.assert_allclose(*values, rtol=0, atol=bounds[file.stem.rpartition("_")[2]])
    csu(
        "csuAnalyzeTwoStage -maxRank 10 X4 GALLERY PROBE theirs/dist/PCA_MahCosine Bayesian_MAP "
        "TwoStage"
    )
    same_bytes(here, "TwoStage_*")


def test_the_ebgm_chain(csu, run, here):
    wavelet, three = "theirs/ebgm/GaborMaskBolme.wavelet", "theirs/ebgm/three.srt"
    csu(
        f"csuEBGMGraphFit theirs/ebgm/model.srt {three} {wavelet} faces/ebgm theirs/ebgm/model "
        f"DENarrowingLocalSearch fit"
    )
    csu(f"csuEBGMFaceGraph {three} faces/ebgm fit {wavelet} fg")
    csu(f"csuEBGMMeasure {three} fg FGPredictiveStep step")
    assert len((here / "fg/00001aa.sfi").read_text().split()) == len(
        (here / "theirs/ebgm/fg/00001aa.sfi").read_text().split()
    )
    parameters = [
        "-pgraphs=theirs/ebgm/model",
        f"-pwavelets={wavelet}",
        "-pmeasure=FGPredictiveStep",
        "-pemphasis=0",
        "-psqrt=false",
    ]
    run(
        "train",
        "ebgm",
        *parameters,
        "--images",
        "faces/ebgm",
        "--list",
        "ALL",
        "-o",
        "model.h5",
        "--draw",
        "graphs.png",
    )
    run("distances", "model.h5", "--images", "faces/ebgm", "--list", three, "-o", "m.h5")
    np.testing.assert_allclose(
        load_scores("step").to_array(), load_scores("m.h5").to_array(), atol=1e-4
    )


def test_small_tools(csu, here):
    csu("csuToolsReplicates theirs/results/replicates_in.list replicates_out.srt")
    same_bytes(here, "replicates_out.srt")
    shutil.copyfile("theirs/sfi/default/00001aa.sfi", "00001aa.sfi")
    csu("csuToolsSFI2PGM 00001aa.sfi")
    same_bytes(here, "00001aa.pgm", "theirs/other")
    assert "00001aa.sfi would be lost" in csu("csuToolsPGM2SFI 00001aa.pgm", 1).stderr
    (here / "00001aa.sfi").unlink()
    csu("csuToolsPGM2SFI 00001aa.pgm")
    np.testing.assert_array_equal(
        read_image(here / "00001aa.sfi"), read_image(here / "00001aa.pgm")
    )


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("csuSubspaceTrain -writeTextBasis ALL out", 2, "-writeTextBasis cannot be honoured"),
        ("csuSubspaceTrain -imDir faces/tiny -cutOff 0.9 ALL out", 2, "write 90"),
        ("csuSubspaceProject theirs/train/tiny_pca.train X4 out", 2, "stands alone"),
        (
            "csuAnalyzeRankCurve -idWidth 4 PROBE GALLERY theirs/dist/PCA_Euclidean",
            1,
            "would be one person",
        ),
        (
            "csuAnalyzePermute X4 P theirs/dist/PCA_Euclidean theirs/dist/PCA_Euclidean/",
            2,
            "same name",
        ),
    ],
)
def test_refusals(csu, line, status, cause):
    assert cause in csu(line, status).stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_each_is_installed(name, shell_environment):
    assert f"Usage: {name}" in subprocess.check_output(
        [name, "-help"], env=shell_environment, text=True
    )
