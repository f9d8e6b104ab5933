import bz2

import numpy as np

from csueval.formats.images.files import encode_image, read_image
from csueval.formats.lists.protocol import read_protocol
from tests import madeup


def test_nobody_is_both_trained_and_tested_on(run, here):
    rows = [f"{person} {n}.jpg,={person}" for person in range(20) for n in range(1 + person % 4)]
    texts = []
    for order in (rows, rows[::-1]):
        (here / "all.csv").write_text("\n".join(["image,subject", *order]))
        run("lists", "all.csv", "-o", "lists")
        texts.append((here / "lists/train.csv").read_text())
    protocol = read_protocol("lists")
    trained, tested = set(protocol.train.subjects), set(protocol.gallery.subjects)
    assert texts[0] == texts[1] and ",=" not in texts[0]
    assert not trained & tested and trained | tested == {f"={person}" for person in range(20)}
    assert len(protocol.train) + len(protocol.gallery) + len(protocol.probes["probes"]) == len(rows)
    assert min(map(len, protocol.permute.groups().values())) == 2
    run("lists", "all.csv", "-o", "lists", "--train-share", 0)
    assert read_protocol("lists").train is None and not (here / "lists/train.csv").exists()


def test_nists_partitions(here):
    for folder in ("grey", "colour"):
        (here / folder).mkdir()
    for name in (
        "gallery",
        "probe_fafb_expression",
        "probe_fafc_x",
        "probe_dup1_x",
        "probe_dup2_x",
    ):
        (here / f"grey/{name}.names").write_text("00001fa010_930831\n00001fb010d_930831\n")
    for name in ("fa", "fb", "dup1", "dup2"):
        (here / f"colour/{name}.txt").write_text(
            "00002 00002_930831_fa.ppm\n00002 00002_940128_fb_a.ppm\n"
        )
    assert read_protocol("grey").probes["dupII"].groups() == {
        "00001": ["00001fa010_930831", "00001fb010d_930831"]
    }
    assert read_protocol("colour").gallery.groups() == {
        "00002": ["00002_930831_fa", "00002_940128_fb_a"]
    }


def test_coordinates_of_one_feret_release_are_never_applied_to_other_pictures(run, here):
    name, picture = (
        "00002_930831_fa",
        np.asarray(madeup.photograph("a", "b", (200, 330, 330, 326), (512, 768))),
    )
    for size, pixels in (("images", picture), ("smaller", picture[::2, ::2])):
        (here / f"dvd/{size}/00002").mkdir(parents=True)
        (here / f"dvd/{size}/00002/{name}.ppm.bz2").write_bytes(
            bz2.compress(encode_image(pixels, "PPM"))
        )
    (here / "truth").mkdir()
    (here / f"truth/{name}.txt").write_text(
        "pose=fa\nleft_eye_coordinates=330 326\nright_eye_coordinates=200 330\n"
    )
    (here / "eyes.txt").write_text(f"{name} 200 330 330 326")
    run("preprocess", "dvd", "--eyes", "truth", "-o", "a")
    run("preprocess", "dvd/images", "--eyes", "eyes.txt", "-o", "b")
    np.testing.assert_array_equal(
        read_image(here / f"a/images/00002/{name}.sfi"), read_image(here / f"b/00002/{name}.sfi")
    )
    assert "are for 512×768" in run.refused(
        "preprocess", "dvd/smaller", "--eyes", "truth", "-o", "c"
    )
    (here / "eyes.txt").rename("coords.3368")
    assert "are for 256×384" in run.refused(
        "preprocess", "dvd/images", "--eyes", "coords.3368", "-o", "c"
    )
