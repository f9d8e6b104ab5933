"""Inputs under the names that the manual's pages use. All but the tutorial's are made up."""

import re
from pathlib import Path

import numpy as np
from scipy.io import savemat

from tests import madeup

DOCS = Path(__file__).parent.parent / "docs"
NOISE = {"base": 1.2, "seed1": 1.0, "seed2": 1.02, "seed3": 1.04}


def write_lines(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines))


def embeddings(who, noise, rng):
    return rng.normal(size=(who.max() + 1, 32))[who] + noise * rng.normal(size=(len(who), 32))


def write_feret():
    """120 subjects, of whom the first 40 train."""
    noise = {"fa010_930831": 1.0, "fb010_930831": 1.7, "fa010c_930831": 1.9}
    noise |= {"fa011_940128": 2.3, "fb011_960530": 2.8}
    groups = [[f"{subject:05}{shot}" for shot in noise] for subject in range(1, 121)]
    lists = {"feret_training": groups[:40], "list640": groups[40:]}
    for shot, name in enumerate(("feret_gallery", "fafb", "fafc", "dup1", "dup2")):
        lists[name] = [[group[shot]] for group in groups[40:]]
    for name, lines in lists.items():
        write_lines(f"imagelists/{name}.srt", map(" ".join, lines))
    names = [name for group in groups for name in group]
    write_lines("imagelists/coords.3368", (f"{name} 90 160 160 160" for name in names))
    Path("feret").mkdir()
    for name in names:
        photograph = madeup.photograph(name[:5], name, [90, 160, 160, 160], noise=noise[name[5:]])
        photograph.save(f"feret/{name}.pgm")
    spread = np.tile([0.5, 0.8, 0.9, 1.1, 1.3], len(groups))[:, None]
    features = embeddings(np.arange(len(names)) // len(noise), spread, np.random.default_rng(0))
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    rows = (
        ",".join([name, *map("{:.6f}".format, features @ row)])
        for name, row in zip(names, features)
    )
    write_lines("theirs.csv", [",".join(["", *names]), *rows])


def write_benchmarks():
    """200 subjects with 4 images each, in the layouts of LFW, CFP, IJB-C RFW, TinyFace and
    Market-1501."""
    rng, who, people = np.random.default_rng(0), np.repeat(np.arange(1, 201), 4), range(1, 201)
    views = "frontal/01", "frontal/02", "profile/01", "profile/02"
    layouts = {
        "LFW": [f"lfw/P{p}/P{p}_{i % 4 + 1:04}.jpg" for i, p in enumerate(who)],
        "CFP-FP": [f"Data/Images/{p:03}/{views[i % 4]}.jpg" for i, p in enumerate(who)],
        "market": [f"{p:04}_c{i % 3 + 1}s1_{i:06}_00.jpg" for i, p in enumerate(who)],
    }
    for network, noise in NOISE.items():
        Path(network).mkdir()
        np.save(f"{network}/ijbc.npy", embeddings(who, noise, rng))
        for name, names in layouts.items():
            np.savez(f"{network}/{name}", features=embeddings(who, noise, rng), names=names)

    impostors = (f"P{p} 3 P{p % 200 + 1} 4" for p in people)
    write_lines("pairs.txt", ["10 20", *(f"P{p} 1 2" for p in people), *impostors])

    for view, first in (("F", 0), ("P", 2)):
        lines = (f"{p} ../{name}" for p, name in zip(people, layouts["CFP-FP"][first::4]))
        write_lines(f"Protocol/Pair_list_{view}.txt", lines)
    for fold in range(10):
        folder, own = f"Protocol/Split/FP/{fold + 1:02}", people[20 * fold : 20 * fold + 20]
        write_lines(f"{folder}/same.txt", (f"{p},{p}" for p in own))
        write_lines(f"{folder}/diff.txt", (f"{p},{q}" for p, q in zip(own, np.roll(own, 1))))

    write_lines("ijbc_face_tid_mid.txt", (f"{i}.jpg {i // 2} {i}" for i in range(800)))
    pairs = (f"{a} {b} {int(b == a + 1)}" for a in range(0, 400, 2) for b in range(1, 400, 2))
    write_lines("ijbc_template_pair_label.txt", pairs)
    parts = {"gallery_G1": (0, 200), "gallery_G2": (200, 400), "probe_mixed": (1, 400)}
    for name, (start, stop) in parts.items():
        lines = (f"{t},{t // 2},{2 * t}.jpg" for t in range(start, stop, 2))
        write_lines(f"ijbc_1N_{name}.csv", ["TEMPLATE_ID,SUBJECT_ID,FILENAME", *lines])

    shown = re.search(r"```csv\n(.*?)```", (DOCS / "paper-table.md").read_text(), re.S)
    Path("published.csv").write_text(shown[1])

    for group in ("African", "Asian", "Caucasian", "Indian"):
        write_lines(
            f"{group}_pairs.txt", Path("pairs.txt").read_text().replace("P", group).splitlines()
        )
        names = [name.replace("P", group) for name in layouts["LFW"]]
        for network in ("base", "seed1"):
            np.savez(
                f"{network}/{group}", features=embeddings(who, NOISE[network], rng), names=names
            )

    tiny = np.array([f"{p}_{i}.jpg" for i, p in enumerate(who)], object)
    for role, file, own in (("gallery", "gallery_match", 0), ("probe", "probe", 1)):
        lists = {f"{role}_set": tiny[own::2, None], f"{role}_ids": who[own::2, None]}
        savemat(f"{file}_img_ID_pairs.mat", lists)
    np.savez("tinyface", features=embeddings(who, 1, rng), names=tiny.tolist())
    np.save("distractors", rng.normal(size=(5000, 32)))

    write_lines("query.txt", layouts["market"][::4])
    write_lines("test.txt", (name for i, name in enumerate(layouts["market"]) if i % 4))


def write_people(count):
    lines = (f"p{p},{'fm'[p % 2]},{('Peru', 'Ghana', 'Laos')[p % 3]}" for p in range(count))
    write_lines("people.csv", ["subject,sex,nationality", *lines])


def write_runs():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    labels = {"names": [f"p{p}/{i % 4}.jpg" for i, p in enumerate(who)]}
    labels["subjects"] = [f"p{p}" for p in who]
    for network, noise in NOISE.items():
        np.savez(network, features=embeddings(who, noise, rng), **labels)
    write_people(150)
    for epoch in range(1, 9):
        np.savez(
            f"epoch{epoch}", features=embeddings(who, max(1.1, 1.4 - epoch / 10), rng), **labels
        )


def write_products():
    """The vendor is the better, and the incumbent rejects more women than men."""
    rng = np.random.default_rng(0)
    for ending, first in (("-dev", 200), ("", 0)):
        people = range(first, first + 200)
        pairs = [(p, shot, p) for p in people for shot in range(1, 9)]
        pairs += [(p, 1, q) for p in people for q in people if 0 < (q - p) % 200 <= 100]
        for product, gaps, scale in (("vendor", (5, 5), 1), ("incumbent", (3.7, 4.5), 40)):
            lines = (
                f"{p}-{shot}.jpg,p{p},{q}-0.jpg,p{q},{scale * rng.normal((p == q) * gaps[p % 2])}"
                for p, shot, q in pairs
            )
            header = "probe,probe_subject,gallery,gallery_subject,score"
            write_lines(f"{product}{ending}.csv", [header, *lines])
    write_people(200)


def write_study_with_distractors():
    madeup.write_study(Path())
    write_lines(
        "some-pairs.txt", ["s00/1 s00/2 1", "s01/1 s01/2 1", "s00/1 s01/2 0", "s01/1 s02/2 0"]
    )
    rng, names = np.random.default_rng(0), Path("lists/test.srt").read_text().split()
    np.save("distractors.npy", rng.normal(size=(100_000, 32)).astype("float32"))
    np.savez("network.npz", features=embeddings(np.arange(32) // 4, 0.6, rng), names=names)


def link_photographs(muct):
    """60 of MUCT's subjects, in a folder for each."""
    for file in sorted(muct.glob("*.jpg"))[:240]:
        folder = Path("photos", file.name[1:4])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / file.name).symlink_to(file)


INPUTS = {
    "feret.md": write_feret,
    "paper-table.md": write_benchmarks,
    "pair-benchmarks.md": write_benchmarks,
    "questions.md": write_runs,
    "report.md": write_runs,
    "studies.md": write_study_with_distractors,
    "vendor.md": write_products,
}
