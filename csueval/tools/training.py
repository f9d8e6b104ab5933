"""From an algorithm's name and faces to a model."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from csueval.algorithms.base import Algorithm, Model, Training
from csueval.algorithms.blocks import gather_rows
from csueval.algorithms.network import Network
from csueval.algorithms.parameters import declaration
from csueval.algorithms.registry import algorithm_name, make_algorithm, with_parameters
from csueval.core.arrays import codes
from csueval.core.errors import InputError, Option, UsageError, counted, some
from csueval.core.protocol import Protocol
from csueval.core.same_person import by_folder
from csueval.core.samples import ImageList, Samples
from csueval.core.workers import ALL_CORES, Workers, single_threaded_blas
from csueval.formats.images.folders import ImageFolder, scan_images
from csueval.formats.learned import csu_training
from csueval.formats.lists.protocol import open_protocol
from csueval.formats.lists.samples import Listed, open_list
from csueval.formats.output import protect_inputs
from csueval.formats.stored.model import read_model, write_model
from csueval.tools.faces import Faces

log = logging.getLogger(__name__)

_FILE_READERS = {
    "weights": "weights:read_weights",
    "wavelets": "ebgm:read_wavelets",
    "graphs": "ebgm:read_marked",
    "network": "networks:read_network",
}


def _named_files(algorithm: Algorithm) -> list[tuple[str, str, Path]]:
    """Each parameter that names a file, with the file's kind and path."""
    declared = [(f.name, declaration(f), getattr(algorithm, f.name)) for f in fields(algorithm)]
    return [(key, d.file, Path(v)) for key, d, v in declared if d.file and v not in d.choices]


def parameter_files(algorithm: Algorithm) -> list[Path]:
    """The files that its parameters name, and those that they lead to."""
    files: list[Path] = []
    for _, kind, path in _named_files(algorithm):
        is_network = kind == "network" and path.is_file()
        files += _reader("networks:files_of_network")(path) if is_network else [path]
    return files


def _reader(name: str) -> Callable[[Path | None], Any]:
    return resolve_name(f"csueval.formats.learned.{name}")


def untrained(name: str, parameters: Mapping[str, object]) -> Model:
    """An algorithm with its parameters, and with the contents of any files that they name."""
    algorithm = make_algorithm(name, parameters)
    for key, kind, path in _named_files(algorithm):
        if not path.exists():
            raise UsageError(
                f"{key}={path} is neither a file nor one of the choices that 'csueval algorithms' "
                f"lists."
            )
        algorithm = algorithm.knowing(_reader(_FILE_READERS[kind])(path))
    if isinstance(algorithm, Network):
        state = algorithm.state or _reader(_FILE_READERS["network"])(None)  # the hub's
        algorithm = algorithm.knowing(state).settled()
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
    if seed < 0:
        raise UsageError("the seed must be 0 or more.")
    if images is None and model.algorithm.needs_training:
        raise UsageError(
            f"{model.name} learns from images. Give {Option('listed')} or {Option('protocol')}."
        )
    if images:
        images = replace(
            images, names=folder.full_names(images.names, images.source)
        ).in_name_order()
        if failed := [name for name in images.names if name not in folder.files]:
            log.info("Training without those that failed to enrol: %s.", some(failed))
            images = images.take([i for i, name in enumerate(images.names) if name in folder.files])
    faces = Faces.of(folder, images.names if images else folder.names, model.algorithm.takes_colour)
    model = replace(model, face_shape=faces.shape, preprocessing=faces.preprocessing, seed=seed)
    faces.require_colour()
    if images is None or not model.algorithm.needs_training:
        return model
    pixels = gather_rows(faces.read, len(images), workers, "Reading", faces.batch)
    training = Training(pixels, codes(images.subjects), images.names, seed, workers, faces.eyes)
    with single_threaded_blas():
        state = model.algorithm.fit(training)
    seen = Samples(
        images.names, images.subjects, checksums=list(map(folder.picture_checksum, images.names))
    )
    return replace(model, algorithm=model.algorithm.knowing(state), training=seen)


def training_list(
    model: Model, listed: Listed | None, protocol: Protocol, subject_folder: int | None = None
) -> ImageList | None:
    """With the labels of the protocol's subjects, if those name all of its images."""
    if listed and protocol.row_names():
        raise UsageError(f"give {Option('listed')} or {Option('protocol')}, not both.")
    if protocol.row_names() and not protocol.train and model.algorithm.needs_training:
        raise InputError(f'{protocol.source} has no training list. Add train = "LIST" to it.')
    images = open_list(listed, subject_folder) if listed else protocol.train
    if images and subject_folder is not None and not protocol.subjects:
        return replace(images, subjects=by_folder(images.names, images.source, subject_folder))
    if images and (known := protocol.subjects) and -1 not in known.index.match(images.names):
        return replace(images, subjects=known.subjects_of(images))
    return images


def write_trained(
    algorithm: str,
    *,
    images: Path,
    output: Path,
    listed: Path | None = None,
    protocol: Path | None = None,
    subjects: Path | None = None,
    subject_folder: int | None = None,
    parameters: Mapping[str, object] | None = None,
    seed: int = 0,
    draw: Path | None = None,
    workers: Workers = ALL_CORES,
    command: str = "",
) -> None:
    from csueval.tools.drawing import draw_model, require_drawable

    model = untrained(algorithm, parameters or {})
    chosen = open_protocol(protocol, subjects=subjects, subject_folder=subject_folder)
    training, folder = training_list(model, listed, chosen, subject_folder), scan_images(images)
    files = parameter_files(model.algorithm)
    read: list[Path | str] = [*chosen.sources(), listed or images, *files, *folder.paths()]
    protect_inputs(output, read)
    if draw:
        require_drawable(model.algorithm, draw)
        protect_inputs(draw, read)
    model = train(model, folder, training, seed=seed, workers=workers)
    write_model(model, output, command)
    if draw:
        draw_model(model, Faces.of(folder, (model.training or folder).names), draw)
    learned = counted(len(model.training), "image") if model.training else "nothing"
    log.info("Wrote %s: %s, trained on %s.", output, model.name, learned)


def ready_model(given: Model | Path | str, parameters: Mapping[str, object]) -> Model:
    """A model, also from its file; or an algorithm that needs no training, from its name."""
    if isinstance(given, Model):
        model = given
    elif str(given).lower().endswith(".onnx"):
        raise UsageError(
            f"{given} is for the algorithm onnx. Name that, with "
            f"{Option('parameters', f'model={given}')}."
        )
    elif isinstance(given, Path) or is_model_file(given):
        with (path := Path(given)).open("rb") as file:
            from_csu = file.read(len(csu_training.MAGIC)) == csu_training.MAGIC
        model = csu_training.read_training_file(path) if from_csu else read_model(path)
    else:
        model = untrained(given, parameters)
        if model.algorithm.needs_training:
            raise UsageError(
                f"{model.name} must be trained first: run csu-train {model.name} with these "
                "parameters, and give the model here."
            )
        return model
    changed = with_parameters(model.algorithm, parameters)
    trained = model.algorithm.parameters()
    if fixed := [k for k, v in changed.parameters().items() if v != trained[k] and k != "measure"]:
        raise UsageError(
            f"the model was trained with {fixed[0]}={trained[fixed[0]]}, and only measure can "
            "be chosen afterwards. Train it again."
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
