"""From an algorithm's name and faces to a model."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name

from csueval.algorithms.base import Algorithm, Model, Training
from csueval.algorithms.blocks import gather_rows
from csueval.algorithms.parameters import declaration
from csueval.algorithms.registry import algorithm_name, make_algorithm, with_parameters
from csueval.core.arrays import codes
from csueval.core.errors import Option, UsageError
from csueval.core.samples import ImageList
from csueval.core.workers import ALL_CORES, Workers, single_threaded_blas
from csueval.formats.images.folders import ImageFolder
from csueval.formats.learned import csu_training
from csueval.formats.stored.model import read_model
from csueval.study.faces import Faces

_FILE_READERS = {
    "weights": "weights:read_weights",
    "wavelets": "ebgm:read_wavelets",
    "graphs": "ebgm:read_marked",
}


def parameter_files(algorithm: Algorithm) -> list[tuple[str, Path]]:
    """The kind and path of each file that a parameter names."""
    declared = [(declaration(field), getattr(algorithm, field.name)) for field in fields(algorithm)]
    return [(d.file, Path(value)) for d, value in declared if d.file and value not in d.choices]


def untrained(name: str, parameters: Mapping[str, object]) -> Model:
    """An algorithm with its parameters, and with the contents of any files that they name."""
    algorithm = make_algorithm(name, parameters)
    for kind, path in parameter_files(algorithm):
        if not path.exists():
            raise UsageError(
                f"{kind}={path} is neither a file nor one of the choices that 'csueval algorithms' "
                f"lists."
            )
        algorithm = algorithm.knowing(
            resolve_name("csueval.formats.learned." + _FILE_READERS[kind])(path)
        )
    return Model(algorithm_name(name), algorithm)


def train(
    model: Model,
    folder: ImageFolder,
    images: ImageList | None,
    *,
    seed: int = 0,
    workers: Workers = ALL_CORES,
) -> Model:
    """Fit an untrained model. Where there is nothing to fit, it only notes what the faces are
    like."""
    if images is None and model.algorithm.needs_training:
        raise UsageError(
            f"{model.name} learns from images. Give {Option('listed')} or {Option('protocol')}."
        )
    if images:
        images = replace(
            images, names=folder.full_names(images.names, images.source)
        ).in_name_order()
    faces = Faces.of(folder, images.names if images else folder.names)
    model = replace(model, face_shape=faces.shape, preprocessing=faces.preprocessing, seed=seed)
    if images is None or not model.algorithm.needs_training:
        return model
    pixels = gather_rows(faces.read, len(images), workers, "Reading", faces.batch)
    training = Training(pixels, codes(images.subjects), images.names, seed, workers, faces.eyes)
    with single_threaded_blas():
        state = model.algorithm.fit(training)
    return replace(model, algorithm=model.algorithm.knowing(state), training_images=images.names)


def ready_model(name_or_file: str, parameters: Mapping[str, object]) -> Model:
    """A model from its file, or an algorithm that needs no training from its name."""
    if not is_model_file(name_or_file):
        model = untrained(name_or_file, parameters)
        if model.algorithm.needs_training:
            raise UsageError(
                f"{model.name} must be trained first: run csu-train {model.name} with these "
                "parameters, and give the model file here."
            )
        return model
    with (path := Path(name_or_file)).open("rb") as file:
        from_csu = file.read(len(csu_training.MAGIC)) == csu_training.MAGIC
    model = csu_training.read_training_file(path) if from_csu else read_model(path)
    changed = with_parameters(model.algorithm, parameters)
    trained = model.algorithm.parameters()
    if fixed := [k for k, v in changed.parameters().items() if v != trained[k] and k != "measure"]:
        raise UsageError(
            f"{name_or_file} was trained with {fixed[0]}={trained[fixed[0]]}, and only measure can "
            "be chosen afterwards. Run csu-train again."
        )
    return replace(model, algorithm=changed)


def is_model_file(name_or_file: str) -> bool:
    """An algorithm's name has no dot or slash, and wins over a file that is called the same."""
    try:
        algorithm_name(name_or_file)
    except UsageError:
        path = Path(name_or_file)
        return path.is_file() or path.name != name_or_file or bool(path.suffix)
    return False
