"""One small study in every form that tests/advice/messages.txt needs, and its right numbers."""

import shutil
from pathlib import Path

import numpy as np
from onnx.helper import make_node
from PIL import Image
from scipy.spatial.distance import cdist

from tests import graphs, madeup
from tests.evaluate.twins import plain_eer, plain_hits

PEOPLE = [f"p{i // 3}" for i in range(30)]
NAMES = [f"{person}/{'abc'[i % 3]}" for i, person in enumerate(PEOPLE)]
_RNG = np.random.default_rng(3)
FEATURES = (np.repeat(_RNG.normal(size=(10, 6)), 3, 0) + 0.7 * _RNG.normal(size=(30, 6))).round(4)
SQUARE = cdist(FEATURES, FEATURES, "cosine")
G, P = np.arange(0, 30, 3), np.flatnonzero(np.arange(30) % 3)
D, SAME = SQUARE[np.ix_(P, G)], np.equal.outer(P // 3, G // 3)
_ALL_SAME, _OTHERS = np.equal.outer(PEOPLE, PEOPLE), ~np.eye(30, dtype=bool)
MADE = np.random.default_rng(0).random(D.shape) < 0.6
FAILED = np.zeros(D.shape, bool)
FAILED[np.flatnonzero(SAME[np.arange(20), D.argmin(axis=1)])[0]] = True
SHUFFLED = np.random.default_rng(1).permutation(D.ravel())
RIGHT = {
    "HITS": plain_hits(D, SAME),
    "ALL": plain_hits(np.where(_OTHERS, SQUARE, np.inf), _ALL_SAME),
    "HALF": plain_hits(D[::2], SAME[::2]),
    "L2": plain_hits(np.where(_OTHERS, cdist(FEATURES, FEATURES), np.inf), _ALL_SAME),
    "L2_HITS": plain_hits(cdist(FEATURES[P], FEATURES[G]), SAME),
    "ONE_LESS": plain_hits(D, SAME) - 1,
    "WORST": plain_hits(-D, SAME),
    "EER": plain_eer(D[SAME], D[~SAME]),
    "EER_ALL": plain_eer(SQUARE[_ALL_SAME & _OTHERS], SQUARE[~_ALL_SAME]),
    "EER_WORST": plain_eer(-D[SAME], -D[~SAME]),
    "EER_MADE": plain_eer(D[SAME & MADE], D[~SAME & MADE]),
    "EER_DROP": plain_eer(D[SAME & ~FAILED], D[~SAME & ~FAILED]),
    "EER_MISS": plain_eer(*(np.where(FAILED, 9, D)[kind] for kind in (SAME, ~SAME))),
    "EER_OPEN": plain_eer(D[:, 1:][SAME[:, 1:]], D[:, 1:][~SAME[:, 1:]]),
    "EER_SHUFFLED": plain_eer(SHUFFLED[SAME.ravel()], SHUFFLED[~SAME.ravel()]),
    "EER_MISS_MADE": plain_eer(*(np.where(MADE, D, 9)[kind] for kind in (SAME, ~SAME))),
    "PERFECT": 20,
    "EER_PERFECT": 0,
    "FACES": 12,  # The made-up faces have so little noise that every probe is found.
    "FACES_BUT_ONE": 11,
}


def write(file, header, rows):
    lines = [*filter(None, [header]), *(",".join(map(str, row)) for row in rows)]
    Path(file).write_text("\n".join(lines) + "\n")


def pairs(*columns, chosen=None):
    """A row for each probe and gallery image, with the columns that these letters stand for."""
    for i, j in np.argwhere(np.ones(D.shape) if chosen is None else chosen):
        cells = {"p": NAMES[P[i]], "g": NAMES[G[j]], "P": PEOPLE[P[i]], "G": PEOPLE[G[j]]}
        cells |= {"d": D[i, j], "s": -D[i, j], "l": int(SAME[i, j]), "L": int(not SAME[i, j])}
        yield [(cells | {"i": 2 * (i % 2) * 10 + i // 2, "j": j, "k": i % 2})[c] for c in columns]


def write_scores():
    probes, gallery = ([NAMES[i] for i in side] for side in (P, G))
    who = {"probe_subjects": [PEOPLE[i] for i in P], "gallery_subjects": [PEOPLE[i] for i in G]}
    names = {"probes": probes, "gallery": gallery}
    for file, rows in (("all", range(30)), ("g", G), ("p", P), ("g9", G[1:])):
        write(f"{file}.csv", "image,subject", ((NAMES[i], PEOPLE[i]) for i in rows))
    Path("both.toml").write_text('gallery = "g.csv"\nprobes = "p.csv"\npermute = "all.csv"')
    Path("fixed.toml").write_text('gallery = "g.csv"\nprobes = "p.csv"')
    Path("permute.toml").write_text('permute = "all.csv"')
    np.savez("m.npz", distances=D, **names, **who)
    np.savez("square.npz", distances=SQUARE, names=NAMES, subjects=PEOPLE)
    np.savez("unknown.npz", distances=D, **names)
    np.savez("earlier.npz", distances=1.1 * D, **names)
    np.savez("other-dev.npz", distances=1.1 * D, **names, **who)
    tail = np.random.default_rng(0).exponential(size=(60, 60)) + 50 + 99 * np.eye(60)
    lines = ([f"q{i}", f"g{j}", int(i == j), tail[i, j]] for i, j in np.argwhere(tail > 50.5))
    write("cut.csv", "probe,gallery,label,score", lines)
    np.savez("reversed.npz", similarities=D, **names, **who)
    np.savez("failed.npz", distances=np.where(FAILED, np.nan, D), **names, **who)
    np.savez("other.npz", distances=D, **names, **who | {"gallery_subjects": PEOPLE[::-3]})
    np.savez("two.npz", A=D, B=-D, **names, **who)
    np.savez("arrays.npz", x=D.ravel(), y=SAME.ravel())
    np.save("bare.npy", D)
    np.savetxt("bare.txt", SQUARE)
    np.savetxt("g.txt", D[SAME])
    np.savetxt("i.txt", D[~SAME])
    flat = [[f"{'ABCDEFGHIJ'[i // 3]}xxxx{i}" for i in side] for side in (P, G)]
    np.savez("flat.npz", distances=D, probes=flat[0], gallery=flat[1])
    for file, side in zip(("flat-p.srt", "flat-g.srt"), flat):
        write(file, "", zip(side))
    write(
        "flat.csv",
        "image,subject",
        ((name, PEOPLE[int(name[5:])]) for side in flat for name in side),
    )
    spaced = {key: [f"my {name}" for name in side] for key, side in names.items()}
    np.savez("spaced.npz", distances=D, **spaced, **who)
    write("grid.csv", ",".join(["", *gallery]), ([name, *row] for name, row in zip(probes, D)))
    write(
        "one-each.csv",
        ",".join(["", *who["gallery_subjects"]]),
        ([PEOPLE[i], *r] for i, r in zip(P[::2], D[::2])),
    )
    write("diagonal.csv", ",".join(["", *PEOPLE]), ([p, *row] for p, row in zip(PEOPLE, SQUARE)))
    write(
        "lopsided.csv",
        ",".join(["", *NAMES]),
        ([n, *row] for n, row in zip(NAMES, SQUARE * np.arange(1, 31)[:, None])),
    )
    whole = "probe,probe_subject,gallery,gallery_subject,score"
    write("long.csv", whole, pairs(*"pPgGd"))
    write("some.csv", whole, pairs(*"pPgGd", chosen=MADE))
    write("best.csv", whole, pairs(*"pPgGd", chosen=D.argsort().argsort() < 3))
    write("unlabelled.csv", "probe,gallery,score", pairs(*"pgd"))
    write("odd.csv", "u,v,c,d", pairs(*"pgld"))
    write("several.csv", "label,distance,similarity", pairs(*"lds"))
    decided = ([d, int(d < 0.5), label] for d, label in pairs(*"dl"))
    write("decided.csv", "score,same,really", decided)
    write("tangled.csv", "probe,gallery,label,really,score", pairs(*"pgLld"))
    write("perfect.csv", "score,match", ([d + 9 * (1 - label), label] for d, label in pairs(*"dl")))
    twice = ([model, *row] for model in "ab" for row in pairs(*"ld"))
    write("models.csv", "model,label,score", twice)
    write("similar.csv", "label,similarity", pairs(*"ls"))
    write("labels.csv", "", pairs(*"ld"))
    write("trials.csv", "", pairs(*"pgL"))
    write("shared.csv", whole, pairs(*"kPgGd"))
    write(
        "twice.csv", "probe,gallery,label,score", ([p, f"g{j}", *r] for p, j, *r in pairs(*"Pjld"))
    )
    write("numbered.csv", whole, pairs(*"iPjGd"))
    write(
        "flipped.csv", "probe,probe_subject,gallery,gallery_subject,label,score", pairs(*"pPgGLd")
    )
    for file, kind in (("g2.txt", SAME), ("i2.txt", ~SAME)):
        write(file, "", pairs(*"ds", chosen=kind))
    write("mixed.csv", "score,label", pairs(*"dl"))
    write("selves.csv", "image,subject", ((person, person) for person in PEOPLE[::3]))
    write("merged.csv", "image,subject", ((name, f"p{i // 6}") for i, name in enumerate(NAMES)))
    write("queries.csv", "image,subject", pairs(*"pP"))
    write("targets.csv", "image,subject", pairs(*"gG"))
    header = b"D2\nt.xml\nq.xml\nMF 200 1 \x78\x56\x34\x12\n"
    Path("column.mtx").write_bytes(header + D.astype("<f4").tobytes())
    write("glasses.csv", "subject,glasses", ((f"p{i}", i % 2) for i in range(10)))
    write("who.csv", "who,glasses", ((f"p{i}", i % 2) for i in range(10)))
    # Numbers could count the rows, so they are no key unless the user says so.
    write("which.csv", "who,glasses", ((i, i % 2) for i in range(10)))
    write("numbered-all.csv", "image,subject", zip(NAMES, np.arange(30) // 3))
    for file, side in (("g.srt", gallery), ("p.srt", probes)):
        write(file, "", zip(side))


def write_features():
    np.savez("f.npz", features=FEATURES, names=NAMES, subjects=PEOPLE)
    np.savez("odd-keys.npz", X=FEATURES, n=NAMES, y=PEOPLE)
    kept = np.arange(30) != P[FAILED.any(axis=1)]
    np.savez("fewer.npz", features=FEATURES[kept], names=np.array(NAMES)[kept])
    np.savez(
        "nested.npz", features=FEATURES, names=[f"{name}{i % 2}/x" for i, name in enumerate(NAMES)]
    )
    np.save("f.npy", FEATURES)
    np.save("far.npy", np.zeros((5, 6)) + 1e3)
    crowd = [(f"x{i}", f"x{i}") for i in range(3000)]
    np.save("crowd.npy", np.vstack([FEATURES, np.zeros((3000, 6)) + 1e3]))
    write("crowd.csv", "image,subject", [*zip(NAMES, PEOPLE), *crowd])
    write("g-crowd.csv", "image,subject", [*((NAMES[i], PEOPLE[i]) for i in G), *crowd])
    np.save("classes.npy", np.c_[FEATURES, np.arange(30) // 3])
    write("backwards.csv", "image,subject", list(zip(NAMES, PEOPLE))[::-1])
    write("texts.csv", "", ([n, p, *row] for n, p, row in zip(NAMES, PEOPLE, FEATURES)))
    write(
        "age.csv",
        "image,subject,e1,e2,e3,e4,e5,e6,age",
        ([n, p, *row, 30.5] for n, p, row in zip(NAMES, PEOPLE, FEATURES)),
    )
    write(
        "whole.csv",
        "",
        ([i, *np.round(1e4 * row + 1e5).astype(int)] for i, row in enumerate(FEATURES)),
    )
    boxed = ([name, '"[1, 2, 9, 9]"', *row] for name, row in zip(NAMES, FEATURES))
    write("boxed.csv", "image,box,e1,e2,e3,e4,e5,e6", boxed)
    write("numbers.csv", "image,subject", enumerate(PEOPLE))


def write_pairs():
    write("pairs.csv", "", pairs(*"pgl"))
    write("made.csv", "", pairs(*"pgl", chosen=MADE))
    write("names.csv", "", pairs(*"pg"))
    write("wide.csv", "", pairs(*"kpgl"))
    write("two.csv", "p1,p2,label,net,other", pairs(*"pglds"))
    write("made-scores.csv", "", pairs(*"pgd", chosen=MADE))
    write("singles.csv", "image,template", zip(NAMES[::-1], NAMES[::-1]))
    write("twice-each.csv", "image,template", zip(NAMES * 2, NAMES * 2))
    Path("pooled.toml").write_text('pairs = "pairs.csv"\ntemplates = "singles.csv"')
    Path("mixed.toml").write_text('pairs = "pairs.csv"\ngallery = "g.csv"\nprobes = "p.csv"')
    # Each image is a template of two rows, among many other templates.
    crowd = np.vstack([FEATURES, np.random.default_rng(0).normal(size=(200, 6))]).repeat(2, axis=0)
    owners = np.repeat([*NAMES, *(f"x{i}" for i in range(200))], 2)
    order = np.random.default_rng(1).permutation(460)
    write("many.csv", "image,template", ((f"r{i}", owner) for i, owner in enumerate(owners)))
    write("many-names.txt", "", ([f"r{i}"] for i in order))
    np.save("many.npy", crowd[order])
    write("numeric.csv", "p1,p2,label,net,100", pairs(*"pglds"))
    write("shots.csv", "image,shot", ((name, name[-1]) for name in NAMES))
    np.savez(
        "turned.npz", similarities=-D, probes=[NAMES[i] for i in P], gallery=[NAMES[i] for i in G]
    )
    np.save("issame.npy", SAME.ravel())
    np.save("scores.npy", D.ravel())
    np.save("shuffled.npy", SHUFFLED)
    np.save("square.npy", SQUARE)
    market = [f"{i // 3 + 1:04}_c{i % 3}s1_0" for i in range(30)]
    np.savez("market.npz", features=FEATURES, names=market)
    for file, side in (("mg.txt", G), ("mp.txt", P)):
        write(file, "", ([market[i]] for i in side))


def write_pictures(run):
    madeup.write_study(Path(), subjects=8, noise=0.2)
    run("preprocess", "photos", "--eyes", "eyes.txt", "-o", "faces")
    run(
        "preprocess",
        "photos",
        "--eyes=eyes.txt",
        "--preset=arcface",
        "--size=128x128",
        "-o",
        "crops",
    )
    run(
        "preprocess",
        "photos",
        "--eyes=eyes.txt",
        "--preset=arcface",
        "--eye-targets=26,40,86,40",
        "-oaligned",
    )
    (network := graphs.Small()).save("n.onnx")
    network.save("half.onnx", own_mean=0.5)
    network.save("own.onnx", own_mean=127.5)
    network.save("two.onnx", ending=[make_node("ReduceL2", ["embedding"], ["norm"], axes=[1])])
    network.kernels += 0.01
    network.save("bright.onnx")
    shutil.copytree("photos", "broken")
    Path("broken/s05/3.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    shutil.copytree("photos", "sizes")
    Image.open("photos/s05/3.png").crop((0, 0, 200, 230)).save("sizes/s05/3.png")
    shutil.copytree("faces", "plain", ignore=shutil.ignore_patterns(".*"))
    eyes = [line.split() for line in Path("eyes.txt").read_text().splitlines()]
    write("boxes.csv", "", ([name, 20, 20, 170, 200, *points] for name, *points in eyes))
    data = '[data]\nimages = "photos"\neyes = "eyes.txt"\n'
    for file, text in {
        "no-protocol": f"{data}[algorithms.lbp]",
        "protocol": f'{data}protocol = "made"\n[algorithms.lbp]',
        "no-path": '[matrices]\nm = { scores = "distance" }',
        "no-direction": '[matrices]\nm = { path = "long.csv" }',
        "path": '[matrices]\nm = { path = "long.csv", scores = "distance" }',
    }.items():
        Path(f"{file}.toml").write_text(text)


def write_world(run):
    write_scores()
    write_features()
    write_pairs()
    write_pictures(run)
