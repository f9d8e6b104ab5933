"""How the defaults that are ours were chosen:  python -m benchmarks.tuning MUCT_FOLDER
[regional|classic]

Only train.srt is used. Its subjects are split into folds; each is scored (by the permutation
mean) after training on the others.
"""

import itertools
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

import csueval
from csueval.algorithms import difference, weight_learning
from csueval.algorithms.base import Training
from csueval.algorithms.registry import make_algorithm
from csueval.core.arrays import codes
from csueval.core.workers import ALL_CORES
from csueval.formats.images.files import read_image
from csueval.formats.lists.eyes import read_eyes
from csueval.formats.lists.samples import read_list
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

    def score(
        self, name: str, folds: int = 3, few_mates: bool = False, **parameters: object
    ) -> float:
        means = []
        for fold in range(folds):
            held = self.subjects % folds == fold
            used = ~held
            if few_mates:  # As in FERET's training list, one person in five has a second image.
                used &= np.arange(len(held)) % 4 < 1 + (self.subjects % 5 == 0)
            kept = self.faces[used], codes(self.subjects[used]), self.names[used]
            algorithm = make_algorithm(name, parameters)
            algorithm = algorithm.knowing(algorithm.fit(Training(*kept, 0, ALL_CORES)))
            features, names = algorithm.extract(self.faces[held]), self.names[held].tolist()
            distances = algorithm.comparison().between(features, features)
            matrix = csueval.from_distances(distances, names, subjects=self.subjects[held])
            means.append(csueval.permute(matrix, trials=2000).figure("mean"))
        return float(np.mean(means))


def regional(muct: Path) -> None:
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


def classic(muct: Path) -> None:
    validation = Validation(muct)
    for pairs in (100, 200, 400):
        print(
            f"bayesian, {pairs} pairs of one person: "
            f"{validation.score('bayesian', intra=pairs):.3f}"
        )
    for shrinkage in (0.01, 0.1, 1, 10):
        rate = validation.score("lda", few_mates=True, shrinkage=shrinkage)
        print(f"lda with few mates, shrinkage {shrinkage}: {rate:.3f}")
    validation = Validation(muct, "ebgm")
    for emphasis, sqrt, measure in itertools.product(
        (0, 1, 2), (False, True), ("FGMagnitude", "FGPredictiveStep")
    ):
        chosen = {"emphasis": emphasis, "sqrt": sqrt, "measure": measure}
        print(f"ebgm, {chosen}: {validation.score('ebgm', **chosen):.3f}")


if __name__ == "__main__":
    for part in sys.argv[2:] or ("regional", "classic"):
        {"regional": regional, "classic": classic}[part](Path(sys.argv[1]))
