"""csuSubspaceTrain and csuSubspaceProject."""

from pathlib import Path
from typing import Any

import click

from csueval.classic import common
from csueval.cli.tool import command_line, workers


@common.classic("csuSubspaceTrain")
@common.paths("image_list", "training_file")
@common.image_folder
@click.option("-lda", is_flag=True, help="Follow PCA with LDA.")
@common.cutoffs
@click.option("-vecLength", type=int, expose_value=False, hidden=True)
@click.option("-writeTextValues", is_flag=True, expose_value=False, hidden=True)
def train(image_list: Path, training_file: Path, images: Path, lda: bool, **flags: Any) -> None:
    """Train PCA or LDA, and write a training file."""
    from csueval.algorithms.subspace import Subspace
    from csueval.classic.training_files import encode_training_file
    from csueval.formats.images.folders import scan_images
    from csueval.formats.lists.samples import read_list
    from csueval.tools import training

    model = training.untrained("lda" if lda else "pca", common.given(flags))
    folder = scan_images(images)
    fitted = training.train(model, folder, read_list(image_list), workers=workers(None)).algorithm
    assert isinstance(fitted, Subspace)
    content = encode_training_file(fitted.state, fitted, lda, image_list, command_line())
    common.write_named(training_file, content, [image_list, *map(Path, folder.paths())])


@common.classic("csuSubspaceProject")
@common.paths("training_file", "image_list")
@click.argument("outputs", metavar="DIR MEASURE [DIR MEASURE]...", nargs=-1, required=True)
@common.image_folder
def project(training_file: Path, image_list: Path, outputs: tuple[str, ...], images: Path) -> None:
    """Write a distance directory for each measure."""
    from csueval.tools.training import ready_model

    listed, spelling = common.spelled_list(image_list)
    wanted = common.in_pairs(outputs, "a directory and then a measure")
    common.require_distinct(outputs[::2])
    common.require_free(outputs[::2], spelling)
    measures = ["YamborDistance" if name == "YamborDist" else name for _, name in wanted]
    models = [ready_model(training_file, {"measure": name}) for name in measures]
    for (folder, _), model in zip(wanted, models):
        matrix = common.square_matrix(model, images, listed)
        common.write_distances(matrix, folder, spelling, [images, training_file, image_list])
