"""EBGM as an algorithm: a bunch of models, a fitted graph for each face, and their similarity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csueval.algorithms.base import Algorithm, State, Training
from csueval.algorithms.ebgm.fitting import ESTIMATORS, align_models, fit_landmarks
from csueval.algorithms.ebgm.gabor import BOLME, Bank
from csueval.algorithms.ebgm.similarity import GRAPH_MEASURES, graph_array, graph_measure
from csueval.algorithms.ebgm.template import Graph, template
from csueval.algorithms.measures import Measure
from csueval.algorithms.parameters import parameter
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, Option, some
from csueval.core.names import NameIndex

_USUAL_SHAPE, _USUAL_EYES = (128, 128), (52, 64, 76, 64)


@dataclass(frozen=True)
class EBGM(Algorithm):
    """Elastic bunch graph matching, on faces from csu-preprocess --preset ebgm."""

    measure: str = parameter("FGMagnitude", "how graphs are compared", choices=GRAPH_MEASURES)
    emphasis: float = parameter(
        2.0, "compare magnitudes times their frequency to this power; 0 in CSU", between=(0, 4)
    )
    sqrt: bool = parameter(True, "then take their square roots; false in CSU")
    estimator: str = parameter(
        "NarrowingLocalSearch",
        "how a landmark's displacement is found; none keeps the graph rigid",
        choices=ESTIMATORS,
    )
    bunch: int = parameter(70, "most model faces in the bunch", between=(1, 5000))
    rounds: int = parameter(
        2, "of aligning the models' landmarks, starting from the template", between=(0, 100)
    )
    graphs: str = parameter(
        "template",
        "the models' landmarks; a folder has CSU graph files",
        choices=["template"],
        file="graphs",
    )
    wavelets: str = parameter("bolme", "the Gabor bank", choices=["bolme"], file="wavelets")
    dc_free: bool = parameter(False, "CSU's -dcfree, for masks of phase 0")

    @cached_property
    def bank(self) -> Bank:
        """For finding landmarks, where fine wavelets alone would lock on to the wrong ripple."""
        return self._bank(self.emphasis / 2)

    @cached_property
    def _comparing_bank(self) -> Bank:
        """Left alone, the coarsest wavelets, which see mostly the lighting, outweigh the others."""
        return self._bank(self.emphasis)

    def _bank(self, emphasis: float) -> Bank:
        return Bank(self.state.get("wavelets", BOLME), self.dc_free, emphasis)

    def fit(self, training: Training) -> State:
        rng = np.random.default_rng(training.seed)
        if "marked_names" in self.state:
            models, points = self._marked_models(training)
            chosen = np.sort(rng.permutation(len(models))[: self.bunch])
            padded, points = self.bank.padded(training.faces[models[chosen]]), points[chosen]
            shape: State = {}
        else:
            start = self._template(training)
            padded = self.bank.padded(training.faces[_varied(training.subjects, rng)[: self.bunch]])
            points = align_models(self.bank, padded, start.points, self.rounds)
            shape = {"labels": np.array(start.labels, "S"), "edges": start.edges}
        return {**shape, "means": points.mean(axis=0), "bunch": self.bank.jets(padded, points)}

    def _marked_models(self, training: Training) -> tuple[Array, Array]:
        """The training images that have a graph, and their landmarks."""
        marked = [name.decode() for name in self.state["marked_names"]]
        index = NameIndex(training.names, "the training list")
        found = {
            rows[0]: i for i, name in enumerate(marked) if len(rows := index.candidates(name)) == 1
        }
        if not found:
            raise InputError(
                f"no training image has a graph in {self.graphs}, which has {some(marked)}. List "
                f"those."
            )
        rows = sorted(found)
        return np.array(rows), self.state["marked_points"][[found[row] for row in rows]]

    def _template(self, training: Training) -> Graph:
        shape = training.faces.shape[1:]
        eyes = training.eyes or (_USUAL_EYES if shape == _USUAL_SHAPE else None)
        graph = template(eyes) if eyes else None
        if graph is None or (graph.points < 0).any() or (graph.points > shape[::-1]).any():
            raise InputError(
                "ebgm needs whole heads, aligned by the eyes. Preprocess the faces with "
                f"{Option('preset', 'ebgm')}."
            )
        return graph

    def landmarks(self, faces: Array) -> Array:
        """Faces × nodes × 2."""
        return fit_landmarks(
            self.bank,
            self.bank.padded(faces),
            self.state["bunch"],
            self.state["means"],
            self.estimator,
        )

    def graph(self, points: Array) -> Graph:
        return Graph(
            [label.decode() for label in self.state["labels"]], points, self.state["edges"]
        )

    def extract(self, faces: Array) -> Array:
        jets, points = face_jets(
            self._comparing_bank, faces, self.landmarks(faces), self.state["edges"]
        )
        if self.sqrt:
            jets /= np.maximum(np.sqrt(np.abs(jets)), 1e-30)
        return graph_array(jets, points)

    def comparison(self) -> Measure:
        nodes = len(self.state["means"])
        return graph_measure(self.measure, self.bank.waves, nodes, nodes + len(self.state["edges"]))


def face_jets(bank: Bank, faces: Array, landmarks: Array, edges: Array) -> tuple[Array, Array]:
    """The jets at the nodes and then at the edges' midpoints, and those places."""
    points = np.concatenate([landmarks, landmarks[:, edges].mean(axis=2)], axis=1)
    jets = [bank.jets(bank.padded(faces[span]), points[span]) for span in spans(len(faces), 3)]
    return np.concatenate(jets), points


def _varied(subjects: Array, rng: np.random.Generator) -> Array:
    """The images in random order, but with one of each subject before any second one."""
    order = rng.permutation(len(subjects))
    firsts = np.zeros(len(order), bool)
    firsts[np.unique(subjects[order], return_index=True)[1]] = True
    return np.concatenate([order[firsts], order[~firsts]])
