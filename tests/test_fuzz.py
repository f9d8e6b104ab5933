"""Damaged input gives a message or a result, never another exception.

Files that csueval stores with checksums must also give the result that they gave whole.
Set FUZZ_ROUNDS for a longer run.
"""

import contextlib
import hashlib
import io
import json
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import csueval
from csueval.algorithms.ebgm.gabor import BOLME
from csueval.algorithms.ebgm.template import template
from csueval.classic import graph_files
from csueval.formats.derived import derived_files
from csueval.formats.images.files import encode_image, read_image
from csueval.formats.images.folders import scan_images
from csueval.formats.images.sfi import encode_sfi
from csueval.formats.learned import ebgm
from csueval.formats.learned.csu_training import read_training_file
from csueval.formats.learned.weights import read_weights
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.lists.eyes import read_eyes
from csueval.formats.lists.samples import read_labels
from csueval.formats.lists.sigset import encode_sigset
from csueval.formats.lists.templates import read_templates
from csueval.formats.ownership import file_digest
from csueval.formats.pairs.one_kind import read_two_kinds
from csueval.formats.scores.features import read_feature_rows
from csueval.formats.scores.opening import SystemReader
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.stored.model import read_model
from csueval.formats.study import read_study
from csueval.study.plan import plan
from csueval.study.record import Record
from csueval.tools.faces import Faces
from csueval.tools.training import untrained
from tests import graphs, madeup

COLOUR = Path(__file__).parent / "stored/format-2-colour"
SIMILARITIES = ReadOptions(similarity=True)
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
PIECES = [
    b"",
    b"\n",
    b" ",
    b",",
    b";",
    b'"',
    b"\t",
    b"#",
    b"-",
    b"0",
    b"-1",
    b"nan",
    b"1e999",
    b"9" * 30,
    b"\0",
    b"\xff",
    b"[",
    b"=",
    b"\n,\n",
]
NAMES, SUBJECTS, DISTANCES = madeup.scores(3, 2)
MATRIX = csueval.from_similarities(DISTANCES.astype("f4"), NAMES, subjects=SUBJECTS)
FACE = madeup.face("a", "1", (8, 6))


def read_features(*files):
    return read_feature_rows(*files).named()


def mutations(content, seed, flips_only=False):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        damaged = bytearray(content)
        for _ in range(1 if flips_only else rng.randint(1, 3)):
            at = rng.randrange(len(damaged) + (not damaged))
            if flips_only or (damaged and rng.random() < 0.2):
                damaged[at] ^= 1 << rng.randrange(8)
            else:
                damaged[at : at + rng.choice([0, 1, 1, 4, 20, len(damaged)])] = rng.choice(PIECES)
        yield bytes(damaged)


def scores(path):
    return csueval.load(path, similarity=False).to_array()


BOB = b"1 1 a 0.5\n2 1 a 0.25\n1 2 b 0.1\n2 2 b 0.75\n"
TRAINING = (
    b"TRAINING_COMMAND = x\nUSE_LDA = NO"
    + b"\n" * 254
    + b"".join(n.to_bytes(4) + np.ones(k, ">f8").tobytes() for n, k in ((2, 2), (1, 1), (1, 2)))
)
GRAPH = graph_files.FaceGraph(1, BOLME[:2], np.ones((2, 2)), np.ones((2, 1), complex))


def on_pairs(path):
    (path.parent / "s").write_text("0.9\n0.1\n")
    return csueval.verify(path.parent / "s", pairs=path, similarity=True).to_text()


def as_system(path, similarity=True):
    (path.parent / "pairs").write_text("a b 1\na c 0\n")
    return csueval.verify(path, pairs=path.parent / "pairs", similarity=similarity).to_text()


def as_embeddings(path):
    return as_system(path, None)


def by_group(path):
    return csueval.verify(scores=path, similarity=True, by=["att"]).to_text()


def as_development(path):
    (path.parent / "tested").write_text("1 0.9\n0 0.1\n")
    return csueval.verify(scores=path.parent / "tested", dev=path, similarity=True).to_text()


def as_cfp(path):
    """`path` is any one file of CFP's folder."""
    root = next(folder for folder in path.parents if folder.name == "cfp")
    files = {
        f"Pair_list_{view}.txt": CFP_IMAGES.replace(b"frontal", view.encode()) for view in "FP"
    }
    for fold in range(1, 11):
        files |= {
            f"Split/FP/{fold:02}/same.txt": b"1,1\n",
            f"Split/FP/{fold:02}/diff.txt": b"1,2\n",
        }
    for name, content in files.items():
        if not (file := root / name).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    return csueval.read_protocol(root / "Split/FP")


def arrays(**named):
    np.savez(content := io.BytesIO(), **named)
    return content.getvalue()


def npy(values):
    np.save(content := io.BytesIO(), values)
    return content.getvalue()


def rerun(path):
    """`path` is a hidden record beside results."""
    Record(path.parent).require_replaceable([path.parent / "l"], file_digest)


def rewritten(path):
    with derived_files([(path.parent / "new", [b"a"])]):
        pass


CFP_IMAGES = b"1 ../Images/001/frontal/01.jpg\n2 ../Images/002/frontal/01.jpg\n"
TRAININGS = {"a": [MATRIX, MATRIX], "b": MATRIX}
PARSERS = {
    "bfw.csv": (
        b"fold,p1,p2,label,att1,att2,vgg,senet\n1,a/1,a/2,1,f,f,0.9,0.8\n1,a/1,b/1,0,f,m,0.2,0.3\n"
        b"2,b/1,b/2,1,m,m,0.7,0.6\n2,b/2,a/2,0,m,f,0.1,0.4\n",
        by_group,
    ),
    "dev.txt": (b"1 0.8\n0 0.2\n0 0.3\n", as_development),
    "cfp/Pair_list_F.txt": (CFP_IMAGES, as_cfp),
    "cfp/Split/FP/01/same.txt": (b"1,1\n2,2\n", as_cfp),
    "pairs.npz": (arrays(probe=["a", "a"], gallery=["b", "c"], label=[1, 0]), on_pairs),
    "labels.npy": (npy([True, False]), on_pairs),
    "scores.npy": (npy([0.9, 0.1]), as_system),
    "scores.npz": (
        arrays(scores=[0.9, 0.1], labels=[1, 0]),
        lambda path: SystemReader({}, True).open_system(path, as_list=True)[""],
    ),
    "rows.npz": (arrays(features=[[1, 0.1], [1, 0.2], [0.1, 1]], names=[*"abc"]), as_embeddings),
    "people.csv": (b"TEMPLATE_ID,SUBJECT_ID\n1,7\n2,7\n3,8\n", csueval.read_list),
    "trainings.tsv": (
        csueval.rank(TRAININGS, allow_worse_than_chance=True).to_text("tsv").encode(),
        lambda path: csueval.table({"a": path}, style="latex"),
    ),
    "several.toml": (
        b'[protocols]\na = "p"\nb = {protocol = "p", seed = 1}\n[matrices]\nx = ["l", "n"]\n'
        b'[report]\nfmr = [0.1]\nmeasures = ["eer"]\n',
        lambda path: plan(read_study(path), path.parent.parent / "out"),
    ),
    ".csueval-run.json": (
        json.dumps({"l": ["", hashlib.sha256(b"a b\nc d\n").hexdigest()]}).encode(),
        rerun,
    ),
    ".csueval-files.json": (b'{"new": ["0", "1"], "old": ["2"]}', rewritten),
    "a.srt": (b"a b\nc d # e\n", csueval.read_list),
    "a.csv": (b'image,subject\n"a",1\nb,2\n', csueval.read_list),
    "fa.txt": (b"00001 00001_930831_fa.ppm\n00002 00002_930831_fa.ppm\n", csueval.read_list),
    "names.txt": (b"a b\nc\n", lambda path: read_labels(path, 3, alone=True)),
    "a.xml": (encode_sigset("ab", "12"), csueval.read_list),
    "eyes.txt": (b"a 1 2 9 3\nb 1.5 2 9 3\n", read_eyes),
    "points.txt": (b"a 0 9 9 50 60 17 25 33 25 25 33 19 41 31 41\n" * 2, read_eyes),
    "classes.txt": (b"a/1.jpg 0\nb/1.jpg 1\n", csueval.read_list),
    "eyes.csv": (b"image,lx,ly,rx,ry\na,1,2,3,4\n", read_eyes),
    "five.csv": (
        b"image,lx,ly,rx,ry,nose_x,nose_y,left_mouth_x,left_mouth_y,right_mouth_x,right_mouth_y,"
        b"why_no_face\na,1,2,9,2,5,6,2,9,8,9,\nb,,,,,,,,,,,none\n",
        lambda path: read_eyes(path, five_points=True),
    ),
    "five.txt": (
        b"a 1 2 9 2 5 6 2 9 8 9 0.9\n" * 2,
        lambda path: read_eyes(path, five_points=True),
    ),
    "protocol.toml": (b'gallery = "l"\npermute = "l"\n[probes]\na = "l"\n', csueval.read_protocol),
    "study.toml": (
        b'[data]\nimages = "."\nprotocol = "p"\n'
        b'[algorithms.lbp]\ngrid = [1, 2]\n[matrices]\na = "l"\n',
        lambda path: plan(read_study(path), path.parent.parent / "out"),
    ),
    "lfw.txt": (b"1\t1\na\t1\t2\na\t1\tb\t1\n", on_pairs),
    "calfw.txt": (b"a_1.jpg 1\na_2.jpg 1\na_1.jpg 0\nb_1.jpg 0\n", on_pairs),
    "ijb.txt": (b"5 6 1\n5 7 0\n", on_pairs),
    "labels.txt": (b"1\n0\n", on_pairs),
    "folds.csv": (b"p1,p2,label,fold,id1,id2\na,b,1,1,x,x\na,c,0,1,x,y\n", on_pairs),
    "system.txt": (b"b a 0.9\na c 0.1\n", as_system),
    "bare.txt": (b"0.9\n0.1\n", as_system),
    "rows.txt": (b"1.0 0.1 0.2\n1.0 0.2 0.1\n1.0 0.1 0.2\n0.1 0.9 0.5\n", as_embeddings),
    "tid_mid.txt": (b"x.jpg 1 1\ny.jpg 1 2\nz.jpg 2 1\n", lambda path: read_templates([path])),
    "nist.csv": (
        b"TEMPLATE_ID,SUBJECT_ID,FILE,weight\n1,7,x,1\n1,7,y,0.5\n",
        lambda path: read_templates([path]),
    ),
    "table.tsv": (
        csueval.verify(MATRIX, fars=[0.5], allow_worse_than_chance=True).to_text("tsv").encode(),
        lambda path: csueval.table({"a": path}),
    ),
    "weights.txt": (b"1 2\n0.5 4\n", read_weights),
    "ages.csv": (b"image,age\na,1\nb,x\n", lambda path: read_covariates(path, ["age"])),
    "ages.cov": (b"1\na 1 6 8 AGE 30\n", lambda path: read_covariates(path, ["age"])),
    "table.csv": (b",a,b\nc,1.5,2\nd,3,nan\n", scores),
    "long.csv": (b"probe,gallery,score\na,b,1\na,c,2\n", scores),
    "bob.txt": (BOB, scores),
    "list.txt": (BOB, lambda path: SystemReader({}, True).open_system(path, as_list=True)[""]),
    "two.txt": (
        b"1 0.5\n-1 0.25\n-1 nan\n",
        lambda path: SystemReader({}, True).open_system(path, as_list=True)[""],
    ),
    "trials.txt": (
        b"1 1 1 0.9\n1 2 0 0.8\n2 3 1 0.3\n2 1 0 0.1\n",
        lambda path: SystemReader({}, True).open_system(path, as_list=True)[""],
    ),
    "labelled.csv": (
        b"image1,image2,label,score\na/1,a/2,1,0.9\na/1,b/1,0,0.2\n",
        lambda path: SystemReader({}, True).open_system(path, as_list=True)[""],
    ),
    "bob.csv": (
        b"bio_ref_subject_id,probe_subject_id,probe_key,probe_attack_type,score\nx,x,0,,2\nx,y,1,,1\nx,x,2,a,3\n",
        lambda path: SystemReader({}, True).open_system(path, as_list=True)[""],
    ),
    "kind.csv": (
        b",score,label\n0,0.5,1\n1,0.7,1\n",
        lambda path: read_two_kinds(path, path.parent / "n", SIMILARITIES),
    ),
    "vectors.csv": (b'image,embedding\na,"[0.5, 2]"\nb,"[1.5, 3]"\n', read_features),
    "class.csv": (b"a/1,0,0.5,0.2,0.1\na/2,0,0.1,0.3,0.4\nb/1,1,0.7,0.6,0.8\n", read_features),
    "true.txt": (b" 1\n2\n3\n", lambda path: read_two_kinds(path, path.parent / "n", SIMILARITIES)),
    "features.csv": (b"image,subject,a,b\nx,1,0.5,2\ny,2,3,4\n", read_features),
    "plain.csv": (b"x,0.5,2\ny,3,4\n", read_features),
    "a.sfi": (encode_sfi(FACE), read_image),
    "a.pgm": (encode_image(FACE, "PPM"), read_image),
    "a.png": (encode_image(FACE), read_image),
    "a.tif": (encode_image(FACE, "TIFF"), read_image),
    "a.train": (TRAINING, read_training_file),
    "a.wavelet": (b"2\n4 0 0 1 3 19\n4 0 1.5 1 3 19\n", ebgm.read_wavelets),
    "a.grf": (graph_files.encode_graph(template((52, 64, 76, 64))), ebgm.read_graph),
    "a.fg": (graph_files.encode_face_graph(GRAPH), graph_files.read_face_graph),
    "dir/a.sfi": (b"a.sfi\t1.5\nb.sfi\t2e-1\n", lambda path: scores(path.parent)),
    "results.tsv": (csueval.rank(MATRIX).to_text("tsv").encode(), csueval.load_results),
    "m.mtx": (None, scores),
    "m.npz": (None, scores),
}


@pytest.mark.parametrize("name", PARSERS)
def test_parsers(name, tmp_path):
    (content, read), path = PARSERS[name], tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "l").write_text("a b\nc d\n")
    (tmp_path / "n").write_text("1\n")
    (tmp_path / "p").write_text('permute = "l"')
    path.write_bytes(content) if content else csueval.save(MATRIX, path)
    read(path)
    for damaged in mutations(path.read_bytes(), name):
        path.write_bytes(damaged)
        with contextlib.suppress(csueval.InputError):
            read(path)


def test_a_damaged_network(here):
    content = graphs.Small((16, 16)).save(here / "n.onnx", own_mean=127.5).read_bytes()
    parameters, faces = (
        {"model": "n.onnx", "convention": "sface", "size": 16},
        np.ones((1, 16, 16, 3)),
    )
    # The graph's structure is at the file's two ends, and its weights lie between.
    for end in (slice(400), slice(-150, None)):
        for damaged in mutations(content[end], "n.onnx"):
            (here / "n.onnx").write_bytes(content.replace(content[end], damaged))
            with contextlib.suppress(csueval.InputError):
                untrained("onnx", parameters).algorithm.extract(faces)


def whole_matrix(path):
    matrix = csueval.load(path)
    return (
        matrix.to_array().tobytes(),
        matrix.probes,
        matrix.gallery,
        matrix.rows.subjects,
        matrix.similarity,
    )


def whole_model(path):
    model = read_model(path)
    return model, {key: values.tolist() for key, values in model.algorithm.state.items()}


def all_faces(path):
    folder = scan_images(path)
    faces = Faces.of(folder, folder.names)
    return faces.read(slice(None)).tolist(), faces.preprocessing


@pytest.mark.parametrize(
    ("opened", "damaged", "read"),
    [
        ("m.h5", "m.h5", whole_matrix),
        ("pairs.h5", "pairs.h5", whole_matrix),
        ("m.npz", "m.npz", whole_matrix),
        ("m", "m/00001x2.sfi", whole_matrix),
        ("m", "m/.csueval.json", whole_matrix),
        ("model.h5", "model.h5", whole_model),
        ("faces", "faces/s00/1.sfi", all_faces),
        ("faces", "faces/.csueval.json", all_faces),
        ("colour", "colour/a1.png", all_faces),
        ("colour", "colour/.csueval.json", all_faces),
        ("onnx.h5", "onnx.h5", whole_model),
    ],
)
def test_a_flipped_bit_in_a_stored_file_never_changes_a_number(
    run, study, here, opened, damaged, read
):
    for path in ("m.h5", "m.npz", "m/"):
        csueval.save(MATRIX, path)
    run("convert", "-", "pairs.h5", "--distance", stdin="a x 1\na y 2\nb z 3\n")
    shutil.copytree(study / "photos", "photos", ignore=shutil.ignore_patterns("s0[2-9]", "s1?"))
    run("preprocess", "photos", "--preset", "resize", "--size", "5x5", "-o", "faces")
    run("train", "bayesian", "--images", "faces", "--list", "photos", "-o", "model.h5")
    shutil.copytree(COLOUR / "faces", "colour")
    shutil.copy(COLOUR / "onnx.model.h5", "onnx.h5")
    whole, refusals = read(here / opened), 0
    for content in mutations((here / damaged).read_bytes(), damaged, flips_only=True):
        (here / damaged).unlink()  # A new file, since HDF5 knows open ones by their inode.
        (here / damaged).write_bytes(content)
        try:
            assert read(here / opened) == whole
        except csueval.InputError:
            refusals += 1
    assert refusals > ROUNDS / 20
