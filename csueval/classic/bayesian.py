"""csuBayesianTrain and csuBayesianProject."""

from pathlib import Path
from typing import Any

import click

from csueval.classic import common
from csueval.cli import options
from csueval.cli.tool import command_line, workers
from csueval.core.errors import UsageError

_nearest = options.together(
    options.path("-distances", "DIR", "Take only pairs that are near in this matrix."),
    options.value("-maxRank most", "N", "How near.", click.IntRange(1)),
)


def _square(path: Path, names: list[str], source: Path) -> Any:
    """Another algorithm's distances between these images; one that is absent is the worst."""
    import numpy as np

    from csueval.core.samples import Samples
    from csueval.formats.scores.files import load_scores

    matrix, values = load_scores(path, needed=names), np.empty((len(names),) * 2)
    wanted = Samples(names, source=str(source))
    for positions, block in matrix.blocks(matrix.find_rows(wanted), matrix.find_columns(wanted)):
        values[positions] = np.where(np.isnan(block), np.inf, block)
    return values


@common.classic("csuBayesianTrain")
@common.paths("image_list")
@click.argument("prefix")
@common.image_folder
@click.option("-ni", "intra", type=int, default=100, help="Pairs of one person.")
@click.option("-ne", "extra", type=int, default=100, help="Pairs of two people.")
@_nearest
@common.cutoffs
def train(
    image_list: Path,
    prefix: str,
    images: Path,
    distances: Path | None,
    most: int | None,
    **flags: Any,
) -> None:
    """Write PREFIX.intra and PREFIX.extra."""
    from dataclasses import replace

    import numpy as np

    from csueval.algorithms.bayesian import HALVES, Bayesian
    from csueval.classic.training_files import encode_training_file
    from csueval.classic.two_stage import short_listed
    from csueval.formats.derived import require_replaceable
    from csueval.formats.images.folders import scan_images
    from csueval.formats.lists.samples import read_list
    from csueval.tools import training

    outputs = {half: Path(f"{prefix}.{half}") for half in HALVES}
    require_replaceable(outputs.values())
    model = training.untrained("bayesian", common.given(flags))
    listed = read_list(image_list)
    folder = scan_images(images)
    if distances:
        in_training_order = [
            name
            for _, name in sorted(zip(folder.full_names(listed.names, listed.source), listed.names))
        ]
        nearness = _square(distances, in_training_order, image_list)
        nearness[~short_listed(nearness, most or len(listed))] = np.inf
        model = replace(model, algorithm=model.algorithm.knowing({"nearness": nearness}))
    elif most and most < len(listed):
        raise UsageError("-maxRank cannot be honoured without -distances.")
    fitted = training.train(model, folder, listed, workers=workers(None)).algorithm
    assert isinstance(fitted, Bayesian)
    files = {}
    for half in HALVES:
        arrays = {key: fitted.state[f"{half}_{key}"] for key in ("values", "basis")}
        arrays["mean"] = np.zeros(len(fitted.state["origin"]))
        files[outputs[half]] = encode_training_file(
            arrays, fitted, False, image_list, command_line()
        )
    common.write_derived(files.items(), [image_list])


@common.classic("csuBayesianProject")
@common.paths("intra", "extra", "image_list", "ml_dir", "map_dir")
@common.image_folder
@_nearest
def project(
    intra: Path,
    extra: Path,
    image_list: Path,
    ml_dir: Path,
    map_dir: Path,
    images: Path,
    distances: Path | None,
    most: int | None,
) -> None:
    """Write the ML and MAP distance directories."""
    from dataclasses import replace

    import numpy as np

    from csueval.classic.two_stage import short_listed
    from csueval.core.scores import Matrix
    from csueval.formats.learned.csu_training import read_bayesian

    common.require_distinct([ml_dir, map_dir])
    model, (listed, spelling) = read_bayesian(intra, extra), common.spelled_list(image_list)
    common.require_free([ml_dir, map_dir], spelling)
    read = [intra, extra, image_list, images, *([distances] if distances else [])]
    # CSU scores one more than it is asked to.
    scored = (
        short_listed(_square(distances, list(listed.names), image_list), (most or 50) + 1)
        if distances
        else None
    )
    for measure, folder in (("ML", ml_dir), ("MAP", map_dir)):
        matrix = common.square_matrix(
            replace(model, algorithm=replace(model.algorithm, measure=measure)), images, listed
        )
        if scored is not None:
            values = np.where(scored, matrix.to_array(), np.inf)
            matrix = Matrix.from_array(
                values, matrix.rows, matrix.columns, provenance=matrix.provenance
            )
        common.write_distances(matrix, folder, spelling, read, "%.20e")
