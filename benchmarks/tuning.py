"""How the defaults that are ours were chosen:  python -m benchmarks.tuning MUCT_FOLDER

Only train.srt is used. Its subjects are split into folds; each is scored (by the permutation
mean) after training on the others.
"""

import itertools
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

from csueval.algorithms import difference, weight_learning
from csueval.algorithms.base import Training
from csueval.algorithms.registry import make_algorithm
from csueval.analysis.permutation import permutation
from csueval.core.arrays import codes
from csueval.core.lists import ImageList
from csueval.core.matrix import Matrix
from csueval.core.workers import ALL_CORES
from csueval.formats.eyes import read_eyes
from csueval.formats.images import read_image
from csueval.formats.lists import read_list
from csueval.preprocess.normalise import normalise
from csueval.preprocess.settings import PRESETS


class Validation:
    def __init__(self, muct: Path, preset: str = "csu") -> None:
        listed = read_list(muct / "lists/train.srt")
        eyes = {line.name: line.eyes for line in read_eyes(muct / "lists/eyes.txt")[0]}
        self.names, self.subjects = np.array(listed.names), codes(listed.subjects)
        photographs = (read_image(muct / "jpg" / f"{name}.jpg") for name in listed.names)
        self.faces = np.array(
            [normalise(p, eyes[n], PRESETS[preset]) for p, n in zip(photographs, listed.names)]
        )

    def score(self, name: str, folds: int = 3, **parameters: object) -> float:
        means = []
        for fold in range(folds):
            held = self.subjects % folds == fold
            kept = self.faces[~held], codes(self.subjects[~held]), self.names[~held]
            algorithm = make_algorithm(name, parameters)
            algorithm = algorithm.knowing(algorithm.fit(Training(*kept, 0, ALL_CORES)))
            features, names = algorithm.extract(self.faces[held]), self.names[held].tolist()
            matrix = Matrix.from_array(
                algorithm.comparison().between(features, features), names, names
            )
            images = ImageList(names, self.subjects[held].tolist())
            means.append(permutation({name: matrix}, images, trials=2000).results[0].mean[0])
        return float(np.mean(means))


def main(muct: Path) -> None:
    validation = Validation(muct)
    for spacing, (low, high) in itertools.product(
        ("geometric", "square"), ((0.02, 3), (0.05, 5), (0.1, 10), (0.25, 6), (0.5, 15))
    ):
        squares = np.linspace(low**0.5, high**0.5, 17) ** 2
        edges = np.geomspace(low, high, 17) if spacing == "geometric" else squares
        with patch.object(difference, "EDGES", edges):
            print(f"difference, {spacing} edges {low}-{high}: {validation.score('difference'):.3f}")
    for pull in (0.01, 0.03, 0.1, 0.3, 1):
        with patch.object(weight_learning, "PULL", pull):
            rates = [validation.score(name, weights="learned") for name in ("lbp", "difference")]
            print(f"learned weights, pull {pull}: lbp {rates[0]:.3f}, difference {rates[1]:.3f}")
    layouts = (5, 0), (7, 0), (7, 0.5), (10, 0.5)
    for (grid, overlap), radius, mirror in itertools.product(layouts, (2, 3, 4), (False, True)):
        chosen = {"grid": grid, "overlap": overlap, "radius": radius, "mirror": mirror}
        print(f"lbp-wpca, {chosen}: {validation.score('lbp-wpca', folds=6, **chosen):.4f}")
    for cutoff in (60, 90, 100):
        rate = validation.score("lbp-wpca", folds=6, cutoff_mode="simple", cutoff=cutoff)
        print(f"lbp-wpca, cutoff {cutoff}: {rate:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
