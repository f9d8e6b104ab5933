"""Model files: an algorithm's parameters, what it learned, and what from."""

import json
from pathlib import Path

from csueval.algorithms.base import Model
from csueval.algorithms.registry import make_algorithm
from csueval.formats.stored import hdf5
from csueval.formats.stored.samples import SAMPLE_KEYS, sample_lists, samples_from
from csueval.version import __version__

_LEARNED = "learned_"


def write_model(model: Model, path: Path, command: str = "") -> None:
    description = {
        "algorithm": model.name,
        "parameters": model.algorithm.parameters(),
        "face_shape": model.face_shape,
        "preprocessing": model.preprocessing,
        "seed": model.seed,
    }
    with hdf5.create(path, "model") as file:
        hdf5.write_attributes(
            file, {"algorithm": model.name, "version": __version__, "command": command}
        )
        hdf5.write_strings(file, "description", [json.dumps(description)])
        for key, texts in sample_lists(model.training, "training").items():
            hdf5.write_strings(file, key, texts)
        for key, values in model.algorithm.state.items():
            hdf5.write_array(file, _LEARNED + key, values)


def read_model(path: Path) -> Model:
    with hdf5.open_file(path, "model") as file, hdf5.reading(path):
        description = json.loads("".join(hdf5.read_strings(file, "description", path)))
        state = {
            key.removeprefix(_LEARNED): hdf5.read_array(file, key, path)
            for key in file
            if key.startswith(_LEARNED)
        }
        algorithm = make_algorithm(description["algorithm"], description["parameters"])
        lists = {key: hdf5.read_strings(file, key, path) for key in file if key in SAMPLE_KEYS}
        shape = description["face_shape"]
        return Model(
            description["algorithm"],
            algorithm.knowing(state),
            shape and (shape[0], shape[1]),
            description["preprocessing"],
            samples_from(lists, "training", path) or None,
            description["seed"],
        )
