"""Small made-up inputs of every kind that the analyses read.

There are two systems, a and b, of which a is the better. Every number is rounded, and comes from
RandomState, whose stream NumPy never changes.
"""

from pathlib import Path

import numpy as np

PEOPLE, SHOTS = 18, 4
WHO, SHOT = np.divmod(np.arange(PEOPLE * SHOTS), SHOTS)
SAME = np.equal.outer(WHO, WHO)
SUBJECTS = np.array([f"p{who:02}" for who in WHO])
SEXES = np.array(["f", "m"])[WHO % 2]

NAMES = np.array([f"{subject}/{shot}" for subject, shot in zip(SUBJECTS, SHOT)])
ANONYMOUS = np.array([f"img{i * 29 % len(WHO):02}" for i in range(len(WHO))])
FERET = np.array([f"{who + 1:05}f{'abcd'[shot]}010_930831" for who, shot in zip(WHO, SHOT)])
NESTED = np.array([f"site{who % 3}/{name}" for who, name in zip(WHO, NAMES)])
LFW = np.array([f"{s}/{s}_{shot + 1:04}" for s, shot in zip(SUBJECTS, SHOT)])

GALLERY, PROBES = SHOT == 0, SHOT > 0
NOISE = {"a": 0.9, "b": 1.35}


def embeddings(noise, seed):
    """People differ in how hard they are, and all systems find the same pictures hard."""
    shared, own = np.random.RandomState(0), np.random.RandomState(seed)
    people = shared.normal(size=(PEOPLE, 12))
    hardness = shared.uniform(0.7, 1.2, PEOPLE) + 0.25 * (np.arange(PEOPLE) % 2)
    spread = 0.6 * shared.normal(size=(len(WHO), 12)) + 0.8 * own.normal(size=(len(WHO), 12))
    return np.round(people[WHO] + 0.8 * noise * hardness[WHO, None] * spread, 3)


def distances(features):
    """1 - cosine to three places, so that some scores tie."""
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    upper = np.triu(np.round(1 - unit @ unit.T, 3), 1)
    return upper + upper.T


def draw_pairs():
    """Ten blocks, each of 9 genuine pairs and then 9 others, which imply ten folds."""
    rng, kinds = np.random.RandomState(1), []
    for genuine in (True, False):
        kind = np.argwhere(np.triu(np.equal(SAME, genuine), 1))
        kinds.append(rng.permutation(kind)[:90].reshape(10, 9, 2))
    return np.concatenate(kinds, axis=1).reshape(-1, 2)


FEATURES = {system: embeddings(noise, ord(system)) for system, noise in NOISE.items()}
DISTANCES = {system: distances(features) for system, features in FEATURES.items()}
PAIRS = draw_pairs()
LEFT, RIGHT = PAIRS.T
LABELS = SAME[LEFT, RIGHT].astype(int)
FOLDS = np.arange(len(PAIRS)) // 36 + 1  # for the tables that state theirs


def table(path, header, *columns):
    separator = "," if path.suffix == ".csv" else " "
    lines = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    path.write_text("\n".join([header, *lines] if header else lines) + "\n")


def write_lists(folder):
    for stem, chosen in {
        "all": SHOT >= 0,
        "gallery": GALLERY,
        "probes": PROBES,
        "near": SHOT == 1,
        "far": SHOT > 1,
        "first": GALLERY & (WHO < 11),
        "second": GALLERY & (WHO >= 7),
    }.items():
        table(folder / f"{stem}.csv", "image,subject", NAMES[chosen], SUBJECTS[chosen])
    table(folder / "names.txt", None, NAMES)
    table(folder / "gallery.srt", None, FERET[GALLERY])
    table(folder / "probes.srt", None, *FERET[PROBES].reshape(PEOPLE, -1).T)
    table(folder / "covariates.csv", "image,sex,camera", NAMES, SEXES, (SHOT + WHO % 2) // 2)
    (folder / "closed.toml").write_text(
        'gallery = "gallery.csv"\n[probes]\nnear = "near.csv"\nfar = "far.csv"\n'
    )
    (folder / "permute.toml").write_text(
        'gallery = "gallery.csv"\npermute = "all.csv"\n[probes]\nfar = "far.csv"\n'
    )
    (folder / "open.toml").write_text('gallery = "first.csv"\n[probes]\nmixed = "probes.csv"\n')


def write_matrices(folder):
    who_is_who = {"names": NAMES, "subjects": SUBJECTS}
    for system, matrix in DISTANCES.items():
        np.savez(folder / f"{system}.npz", distances=matrix, **who_is_who)
        np.savez(folder / f"{system}-feret.npz", distances=matrix, names=FERET)
        np.savez(folder / f"{system}-nested.npz", distances=matrix, names=NESTED)
        np.savez(
            folder / f"{system}-oblong.npz",
            similarities=np.round(1 - matrix[np.ix_(PROBES, GALLERY)], 3),
            probes=NAMES[PROBES],
            gallery=NAMES[GALLERY],
        )
        failed = np.random.RandomState(ord(system)).uniform(size=matrix.shape) < 0.08
        np.savez(
            folder / f"{system}-nan.npz", distances=np.where(failed, np.nan, matrix), **who_is_who
        )
        for seed in (1, 2):
            again = distances(embeddings(NOISE[system], ord(system) + 10 * seed))
            np.savez(folder / f"{system}-seed{seed}.npz", distances=again, **who_is_who)
    trained = (WHO < 4) & (SHOT > 1)
    np.savez(
        folder / "a-trained.npz",
        distances=DISTANCES["a"],
        training_images=NAMES[trained],
        training_subjects=SUBJECTS[trained],
        **who_is_who,
    )


def write_mislabelled(folder):
    """Subjects 7 and 9 are one person, and a picture of subject 3 is of somebody else."""
    truly = np.where(WHO == 9, 7, WHO)
    truly[3 * SHOTS] = PEOPLE
    for system in NOISE:
        noise = np.random.RandomState(ord(system)).normal(size=SAME.shape)
        noise[3 * SHOTS] += 1
        noise[:, 3 * SHOTS] += 1
        matrix = np.round(10 + noise - 7 * np.equal.outer(truly, truly), 3)
        np.savez(folder / f"{system}-wrong.npz", distances=matrix, names=NAMES, subjects=SUBJECTS)


def write_embeddings(folder):
    # The last two people are Market-1501's distractors and its junk.
    people = [{PEOPLE - 2: "0000", PEOPLE - 1: "-1"}.get(who, f"{who + 1:04}") for who in WHO]
    cameras = (SHOT + WHO % 2) // 2 + 1
    market = np.array(
        [f"{p}_c{c}s1_{i:06}_01.jpg" for i, (p, c) in enumerate(zip(people, cameras))]
    )
    queries = GALLERY & (WHO < PEOPLE - 2)
    table(folder / "query.txt", None, market[queries])
    table(folder / "test.txt", None, market[~queries])

    # Each person has a template of one picture, and one of three pictures in two media.
    templates, media = 100 + 2 * WHO + PROBES, 500 + 3 * WHO + np.minimum(SHOT, 2)
    table(folder / "templates.csv", "image,template,medium,subject", NAMES, templates, media, WHO)
    for stem, chosen in {"enrolled": GALLERY, "searched": SHOT == 1}.items():
        table(folder / f"{stem}.csv", "TEMPLATE_ID,SUBJECT_ID", templates[chosen], WHO[chosen])

    np.save(folder / "strangers.npy", np.round(np.random.RandomState(2).normal(size=(120, 12)), 3))
    for system, features in FEATURES.items():
        np.savez(folder / f"{system}-emb.npz", features=features, names=NAMES, subjects=SUBJECTS)
        np.savez(folder / f"{system}-lfw.npz", features=features, names=LFW)
        np.savez(folder / f"{system}-market.npz", features=features, names=market)
        np.save(folder / f"{system}-emb.npy", features)
        np.save(folder / f"{system}-paired.npy", features[PAIRS.ravel()])


def write_pairs(folder):
    lines = [
        f"{SUBJECTS[i]}\t{SHOT[i] + 1}\t" + f"{SUBJECTS[j]}\t" * (not SAME[i, j]) + f"{SHOT[j] + 1}"
        for i, j in PAIRS
    ]
    table(folder / "lfw.txt", "10\t9", lines)
    table(
        folder / "pairs.csv",
        "fold,probe,gallery,label,probe_subject,gallery_subject",
        *(FOLDS, NAMES[LEFT], NAMES[RIGHT], LABELS, SUBJECTS[LEFT], SUBJECTS[RIGHT]),
    )
    table(folder / "trials.txt", None, LABELS, NAMES[LEFT], NAMES[RIGHT])
    np.save(folder / "labels.npy", LABELS.astype(bool))


def write_scores(folder):
    """Similarities: of the pairs, or of every probe with every gallery image."""
    named, anonymous, subjects = ((x[LEFT], x[RIGHT]) for x in (NAMES, ANONYMOUS, SUBJECTS))
    rows, columns = np.nonzero(np.outer(PROBES, GALLERY))
    similarities = {system: np.round(1 - matrix, 3) for system, matrix in DISTANCES.items()}
    for system, matrix in similarities.items():
        listed, whole = matrix[LEFT, RIGHT], matrix[rows, columns]
        unrelated = distances(embeddings(NOISE[system], ord(system) + 100))
        for ending, (header, *cells) in {
            "bare.txt": (None, listed),
            "named.txt": (None, *(side[::-1] for side in named), listed[::-1]),
            "folders.csv": ("probe,gallery,label,score", *named, LABELS, listed),
            "linked.csv": ("probe,gallery,label,score", *anonymous, LABELS, listed),
            "subjects.csv": (
                "probe,gallery,probe_subject,gallery_subject,score",
                *(*anonymous, *subjects, listed),
            ),
            "long.csv": ("probe,gallery,score", NAMES[rows], NAMES[columns], whole),
            "bob.txt": (None, SUBJECTS[columns], SUBJECTS[rows], NAMES[rows], whole),
            "labels.csv": ("label,score", LABELS, listed),
            "genuine.txt": (None, listed[LABELS == 1]),
            "impostor.txt": (None, listed[LABELS == 0]),
            "dev.csv": (
                "probe,gallery,label,score",
                *(["dev" + name for name in side] for side in named),
                *(LABELS, np.round(1 - unrelated[LEFT, RIGHT], 3)),
            ),
        }.items():
            table(folder / f"{system}-{ending}", header, *cells)
    table(
        folder / "bfw.csv",
        "fold,p1,p2,label,att1,att2,vgg16,senet50",
        *(FOLDS, *named, LABELS, SEXES[LEFT], SEXES[RIGHT]),
        *(matrix[LEFT, RIGHT] for matrix in similarities.values()),
    )


def write(folder: Path):
    write_lists(folder)
    write_matrices(folder)
    write_mislabelled(folder)
    write_embeddings(folder)
    write_pairs(folder)
    write_scores(folder)
