"""Made-up faces: a smooth random pattern for each subject, disturbed anew for each picture."""

import zlib

import numpy as np
from PIL import Image


def _pattern(key, size, grain):
    rng = np.random.default_rng(zlib.crc32(key.encode()))
    coarse = rng.standard_normal((size[1] // grain + 2, size[0] // grain + 2), dtype=np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def face(subject, name, size=(130, 150), noise=0.9):
    pixels = _pattern(subject, size, 9) + noise * _pattern(f"picture {name}", size, 6)
    return np.clip(128 + 30 * pixels, 0, 255).astype(np.uint8)


def photograph(subject, name, eyes, size=(256, 384), noise=0.9):
    """A face whose eyes, at (60, 75) and (130, 75) of its own pixels, land on `eyes`."""
    turn = 70 / (complex(*eyes[2:]) - complex(*eyes[:2]))
    shift = complex(60.5, 75.5) - turn * complex(eyes[0] + 0.5, eyes[1] + 0.5)
    to_face = (turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag)
    source = Image.fromarray(face(subject, name, (190, 210), noise))
    return source.transform(
        size, Image.Transform.AFFINE, to_face, Image.Resampling.BILINEAR, fillcolor=90
    )


def write_study(folder, subjects=16, each=4, noise=1.4):
    """photos/, eyes.txt, eyes.csv and lists/ with a protocol. The first half of the people
    train."""
    rng = np.random.default_rng(1)
    groups, rows = [], []
    for subject in (f"s{number:02}" for number in range(subjects)):
        (folder / "photos" / subject).mkdir(parents=True)
        groups.append([f"{subject}/{number}.png" for number in range(1, each + 1)])
        for name in groups[-1]:
            eyes = (np.array([62, 80, 128, 80]) + rng.integers(-6, 7, 4)).tolist()
            photograph(subject, name, eyes, (190, 220), noise).save(folder / "photos" / name)
            rows.append([name, *map(str, eyes)])
    (folder / "eyes.txt").write_text("".join(" ".join(row) + "\n" for row in rows))
    header = "image,left_x,left_y,right_x,right_y\n"
    (folder / "eyes.csv").write_text(header + "".join(",".join(row) + "\n" for row in rows))
    tested = groups[subjects // 2 :]
    lists = {
        "all": groups,
        "train": groups[: subjects // 2],
        "test": tested,
        "gallery": [group[:1] for group in tested],
        "probes": [group[1:] for group in tested],
    }
    (folder / "lists").mkdir()
    for name, lines in lists.items():
        (folder / "lists" / f"{name}.srt").write_text("".join(" ".join(g) + "\n" for g in lines))
    (folder / "lists" / "protocol.toml").write_text(
        'subjects = "all.srt"\ntrain = "train.srt"\ngallery = "gallery.srt"\npermute = "test.srt"\n'
        '\n[probes]\nprobes = "probes.srt"\n'
    )


def write_feret(folder, lists):
    """A 256×384 PGM for each line of CSU's coords.3368."""
    folder.mkdir(parents=True)
    for line in (lists / "coords.3368").read_text().splitlines():
        name, *points = line.split()
        eyes = list(map(float, points[:4]))
        photograph(name[:5], name, eyes, noise=1.2).save(folder / f"{name}.pgm")


def scores(subjects, each, seed=0, gap=1.5):
    """Names, subjects and a square matrix in which mates are `gap` deviations nearer."""
    people = np.repeat(np.arange(subjects), each)
    names = [f"{person:05}x{number}" for number, person in enumerate(people)]
    distances = np.random.default_rng(seed).standard_normal((len(people), len(people)))
    return names, [f"{p:05}" for p in people], distances - gap * (people[:, None] == people)
