"""A folder of photographs to a file of their eyes."""

import logging
from itertools import chain
from pathlib import Path

from csueval.core.arrays import spans
from csueval.core.errors import InputError, counted, some
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.images.files import read_image
from csueval.formats.images.folders import scan_images
from csueval.formats.learned.networks import read_detector
from csueval.formats.lists.eyes import encode_eyes
from csueval.formats.output import protect_inputs, require_writable, write_lines
from csueval.formats.text.tables import join_line
from csueval.preprocess.finding import find_main_face
from csueval.preprocess.geometry import MainFace, NoFace

log = logging.getLogger(__name__)

_BATCH = 8


def find_eyes(
    images: Path, output: Path, *, model: Path | None = None, workers: Workers = ALL_CORES
) -> int:
    """Write a line for each picture. Returns the number that gave a face."""
    folder = scan_images(workers.reachable(images), sources_only=True)
    paths = list(map(folder.path, folder.names))
    files = [path.relative_to(folder.root).as_posix() for path in paths]
    join_line(files, ",")  # A name that cannot be written is refused before the work.
    protect_inputs(output, [*paths, *filter(None, [model])])
    require_writable(output)
    detector = read_detector(model)

    def attempt(path: Path) -> MainFace | NoFace:
        try:
            pixels = read_image(path, colour=True)
        except (InputError, OSError) as error:
            return NoFace(str(error).replace(str(path), "the file").rstrip("."), 0)
        return find_main_face(pixels, detector)

    batches = [paths[span] for span in spans(len(paths), _BATCH)]
    done = workers.map(lambda batch: list(map(attempt, batch)), batches, "Finding eyes")
    outcomes = list(zip(files, chain.from_iterable(done), strict=True))
    failed = [f"{file} ({face.cause})" for file, face in outcomes if isinstance(face, NoFace)]
    if len(failed) == len(files):
        raise InputError(
            f"no picture in {images} has a face that can be used: {some(failed)}. Give upright "
            "photographs that show the whole head."
        )
    write_lines(output, encode_eyes(outcomes))
    log.info("Wrote %s: the eyes of %s.", output, counted(len(files) - len(failed), "face"))
    if several := [f for f, face in outcomes if isinstance(face, MainFace) and face.faces > 1]:
        log.warning(
            "Pictures with several faces, of which the largest was taken: %d (%s).",
            len(several),
            some(several),
        )
    if failed:
        log.warning(
            "Failures to enrol: %d, with no eyes in the file: %s.", len(failed), some(failed)
        )
    return len(files) - len(failed)
