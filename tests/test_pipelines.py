import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests import madeup
from tests.reading import flowing, shows, terminal_tables, winners

BIN = Path(__file__).parent.parent / "bin"


def test_feret_at_full_size_against_a_plain_count(run, csu_lists, here, shell_environment):
    madeup.write_feret(here / "made up", csu_lists)
    call = [BIN / "feret.sh", "made up", csu_lists, "work dir"]
    text = subprocess.check_output(call, env=shell_environment, text=True)
    table, permuted = terminal_tables(text)
    names = [heading.split()[0] for heading in table.headings[1:]]
    assert names == ["fb", "fc", "dupI", "dupII"]
    assert permuted.headings[1:4] == ["lower", "mean", "upper"]

    def listed(name):
        return [
            word.removesuffix(".sfi") for word in (csu_lists / f"{name}.srt").read_text().split()
        ]

    gallery, sets = listed("feret_gallery"), ("fafb", "fafc", "dup1", "dup2")
    met = {name[:5] for name in listed("feret_training") if name not in gallery}
    for name, probes in zip(names, map(listed, sets)):
        seen = sum(probe[:5] in met for probe in probes)
        assert (f"{seen:,} of {len(probes):,} in {name}" in flowing(text)) == bool(seen)
        assert ("†" in table.cell("pca", name).marks) == bool(seen)
    for algorithm in ("pca", "lbp", "lbp-weighted"):
        with h5py.File(here / "work dir" / f"{algorithm}.h5") as file:
            rows = {name: i for i, name in enumerate(file["probes"].asstr()[:])}
            columns = list(file["gallery"].asstr()[:])
            distances = file["distances"][:][:, [columns.index(name) for name in gallery]]
        rates = [
            np.mean(
                [gallery[distances[rows[name]].argmin()][:5] == name[:5] for name in listed(probes)]
            )
            for probes in sets
        ]
        for name, rate in zip(names, rates):
            assert shows(table.cell(algorithm, name).text, rate, percent=True)
        assert 0.02 < rates[0] < 1

    labels = ["difference", "homogeneous", "texton-raw", "texton", "lbp", "pca", "lbp-weighted"]
    files = [f"work dir/{name}.h5" for name in ("pca", "lbp", "lbp-weighted")]
    seven = [f"{label}={files[i % 3]}" for i, label in enumerate(labels)]
    lines = run("permute", "--protocol", csu_lists, *seven, "--trials", 1000).stdout.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 100
    assert sum(line.startswith("P(R(row) > R(column))") for line in lines) == 1
    lines = run("verify", "--protocol", csu_lists, *files[:2]).stdout.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 100


@pytest.mark.parametrize("launcher", sorted(BIN.glob("csu-*")), ids=lambda path: path.name)
def test_launchers_and_installed_commands(launcher, shell_environment, here):
    for program in (launcher, launcher.name):
        assert "Usage:" in subprocess.check_output(
            [program, "--help"], env=shell_environment, text=True
        )


def test_orl_against_the_published_tables(shared, here, shell_environment):
    text = subprocess.check_output(
        [BIN / "orl.sh", shared / "faces/orl"], env=shell_environment, text=True
    )
    rows = [line.split() for line in text.splitlines() if line[:5].strip() in ("2", "3", "4")]
    gaps = [abs(float(row[4]) - float(row[8])) for row in rows]
    assert len(gaps) == 18 and np.mean(gaps) <= 0.005 and max(gaps) <= 0.013
    for table in (tables := terminal_tables(text)):  # The whole face is row a.
        assert [mean.marks for _, mean, _ in table.rows] == ["", *"aaaaaa"]
    assert len(tables) == 2 and {loser for _, loser in winners(text)} == {"whole"}


@pytest.mark.parametrize("feret", [False, True])
def test_the_local_regions_table(study, here, shell_environment, feret):
    protocol = study / "lists/protocol.toml"
    if feret:
        (protocol := here / "imagelists").mkdir()
        files = dict.fromkeys(["fafb", "fafc", "dup1", "dup2"], "probes")
        for theirs, ours in (
            files | {"feret_gallery": "gallery", "feret_training": "train", "list640": "test"}
        ).items():
            (protocol / f"{theirs}.srt").symlink_to(study / f"lists/{ours}.srt")
    call = [BIN / "local-regions.sh", study / "photos", study / "eyes.txt", protocol]
    text = subprocess.check_output(call, env=shell_environment, text=True)
    assert len(re.findall(r"^P\(R\([\w-]+\) > R\([\w-]+\)\) +[01]\.\d{4}", text, re.M)) == 3
    assert bool(re.search(r"^lbp-weighted .*\(0\.97\).*\(0\.85\)$", text, re.M)) == feret
    assert ("published: 0.976" in text) == feret
