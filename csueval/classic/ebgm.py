"""csuEBGMGraphFit, csuEBGMFaceGraph and csuEBGMMeasure."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from csueval.classic import common
from csueval.cli.tool import workers
from csueval.core.errors import InputError, choose

_dc_free = click.option(
    "-dcfree", "dc_free", is_flag=True, help="Remove the constant from masks of phase 0."
)


def _write_each(
    image_list: Path,
    image_dir: Path,
    output: Path,
    kind: str,
    read: list[Path],
    encode: Callable[[Any, list[str]], Iterable[bytes]],
) -> None:
    """A file for each listed image, which `encode` makes from a batch of faces and their file
    names."""
    from csueval.core.arrays import spans
    from csueval.formats.images.folders import scan_images
    from csueval.formats.output import protect_inputs
    from csueval.formats.stored.folder import new_folder
    from csueval.tools.faces import Faces

    protect_inputs(output, [image_dir, *read])
    (listed, spelling), folder = common.spelled_list(image_list), scan_images(image_dir)
    with new_folder(output, kind, {}, [image_list], keep_earlier=True) as written:
        contested = written.contested(spelling[name] for name in listed.names)
        names = sorted(listed.names, key=lambda name: spelling[name] not in contested)
        faces = Faces.of(folder, folder.full_names(names, listed.source))
        files, batches = [spelling[name] for name in names], spans(len(names), 48)
        made = workers(None).map(
            lambda span: list(encode(faces.read(span), files[span])), batches, "Working"
        )
        for contents, span in zip(made, batches):
            for file, content in zip(files[span], contents):
                written.write(file, content)


@common.classic("csuEBGMGraphFit")
@common.paths("model_list", "novel_list", "wavelet", "image_dir", "model_graph_dir")
@click.argument("estimator")
@common.paths("out_dir")
@_dc_free
@click.option("-bunchSize", "bunch", type=int, metavar="N", help="Use only so many of the models.")
def graph_fit(
    model_list: Path,
    novel_list: Path,
    wavelet: Path,
    image_dir: Path,
    model_graph_dir: Path,
    estimator: str,
    out_dir: Path,
    dc_free: bool,
    bunch: int | None,
) -> None:
    """Find the landmarks of each novel image. ESTIMATOR is, for one, DENarrowingLocalSearch."""
    from dataclasses import replace

    from csueval.algorithms.ebgm.algorithm import EBGM
    from csueval.algorithms.ebgm.fitting import ESTIMATORS
    from csueval.classic.graph_files import encode_graph
    from csueval.formats.images.folders import scan_images
    from csueval.formats.learned.ebgm import read_marked
    from csueval.tools import training

    models, spelling = common.spelled_list(model_list)
    estimator = choose(estimator, [f"DE{name}" for name in ESTIMATORS[1:]], "estimator")[2:]
    parameters = {
        "wavelets": wavelet.absolute(),
        "estimator": estimator,
        "dc_free": dc_free,
        "emphasis": 0,
        "bunch": len(models) if bunch is None else bunch,
    }
    model = training.untrained("ebgm", parameters)
    marked = read_marked(model_graph_dir, [spelling[name] for name in models.names])
    model = replace(model, algorithm=model.algorithm.knowing(marked))
    fitted = training.train(model, scan_images(image_dir), models, workers=workers(None)).algorithm
    assert isinstance(fitted, EBGM)

    def encode(faces: Any, files: list[str]) -> Iterable[bytes]:
        return (encode_graph(fitted.graph(points)) for points in fitted.landmarks(faces))

    _write_each(novel_list, image_dir, out_dir, "landmark graphs", [model_graph_dir], encode)


@common.classic("csuEBGMFaceGraph")
@common.paths("image_list", "image_dir", "graph_dir", "wavelet", "out_dir")
@_dc_free
def face_graph(
    image_list: Path, image_dir: Path, graph_dir: Path, wavelet: Path, out_dir: Path, dc_free: bool
) -> None:
    """Take the jets at each image's landmarks, and midway along its edges."""
    from csueval.algorithms.ebgm.algorithm import face_jets
    from csueval.algorithms.ebgm.gabor import Bank
    from csueval.classic.graph_files import FaceGraph, encode_face_graph
    from csueval.formats.learned.ebgm import read_alike_graphs, read_wavelets
    from csueval.formats.stored.manifest import read_manifest

    read_manifest(graph_dir)
    bank = Bank(read_wavelets(wavelet)["wavelets"], dc_free)

    def encode(faces: Any, files: list[str]) -> Iterable[bytes]:
        first, landmarks = read_alike_graphs([graph_dir / file for file in files])
        for jets, points in zip(*face_jets(bank, faces, landmarks, first.edges)):
            yield encode_face_graph(FaceGraph(len(first.labels), bank.wavelets, points, jets))

    _write_each(image_list, image_dir, out_dir, "face graphs", [graph_dir], encode)


@common.classic("csuEBGMMeasure")
@common.paths("image_list", "face_graph_dir")
@click.argument("outputs", metavar="MEASURE DIR [MEASURE DIR]...", nargs=-1, required=True)
def measure(image_list: Path, face_graph_dir: Path, outputs: tuple[str, ...]) -> None:
    """Write a distance directory for each measure."""
    import numpy as np

    from csueval.algorithms.blocks import Comparer, FeatureSource, gather_rows
    from csueval.algorithms.ebgm.gabor import wave_vectors
    from csueval.algorithms.ebgm.similarity import GRAPH_MEASURES, graph_array, graph_measure
    from csueval.classic.graph_files import read_face_graph
    from csueval.core.samples import Samples
    from csueval.core.scores import Matrix
    from csueval.formats.stored.manifest import read_manifest

    wanted = [
        (choose(name, GRAPH_MEASURES, "measure"), folder)
        for name, folder in common.in_pairs(outputs, "a measure and then a directory")
    ]
    common.require_distinct(outputs[1::2])
    read_manifest(face_graph_dir)
    (listed, spelling), threads = common.spelled_list(image_list), workers(None)
    common.require_free(outputs[1::2], spelling)
    files = [face_graph_dir / spelling[name] for name in listed.names]
    first = read_face_graph(files[0])

    def as_array(file: Path) -> Any:
        graph = read_face_graph(file)
        if (graph.nodes, graph.jets.shape) != (first.nodes, first.jets.shape) or not np.allclose(
            graph.wavelets, first.wavelets
        ):
            raise InputError(
                f"{file} and {files[0]} have different graphs or wavelets. Make them alike."
            )
        return graph_array(graph.jets[None], graph.points[None])

    graphs = gather_rows(
        lambda span: np.concatenate(list(map(as_array, files[span]))),
        len(files),
        threads,
        "Reading",
    )
    for name, folder in wanted:
        compare = graph_measure(name, wave_vectors(first.wavelets), first.nodes, len(first.jets))
        source = FeatureSource(graphs.__getitem__, len(graphs))
        comparer = Comparer(compare, source, source, threads)
        matrix = Matrix(
            Samples(listed.names), Samples(listed.names), comparer.dtype, comparer.stream
        )
        # CSU's seven digits can make ties, so all are written.
        common.write_distances(matrix, folder, spelling, [image_list, face_graph_dir])
