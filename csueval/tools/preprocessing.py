"""A folder of photographs to a folder of normalised faces."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, Option, UsageError, choose, counted
from csueval.core.limits import IMAGE_BYTES
from csueval.core.spreadsheet import one_line
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.images.files import (
    decode_image,
    encode_image,
    picture_checksum,
    read_image,
    stretched,
)
from csueval.formats.images.folders import FACES, FAILURES, scan_images
from csueval.formats.images.sfi import encode_sfi
from csueval.formats.output import protect_inputs, require_space
from csueval.formats.stored.folder import NewFolder, new_folder
from csueval.formats.text.streams import read_bytes
from csueval.formats.text.tables import join_line
from csueval.preprocess.normalise import inside_mask, normalise
from csueval.preprocess.settings import Settings, make_settings
from csueval.tools.earlier_faces import protect_other_faces, way_to
from csueval.tools.eye_lines import Job, plan_jobs

log = logging.getLogger(__name__)

_BATCH = 24
_FAULTS_SHOWN = 200
_ENCODERS: dict[str, Callable[[Array], bytes]] = {
    "sfi": encode_sfi,
    "nrm": lambda face: encode_sfi(face).partition(b"\n")[2],
    "pgm": lambda face: encode_image(stretched(face), "PPM"),
    "png": lambda face: encode_image(face if face.dtype == np.uint8 else stretched(face)),
}


def preprocess(
    images: Path,
    output: Path,
    *,
    eyes: Path | None = None,
    columns: str | None = None,
    failures: str = "refuse",
    png: bool = False,
    contact_sheet: bool = False,
    rerun: bool = False,
    workers: Workers = ALL_CORES,
    **look: Any,
) -> int:
    """Write a face for each image, or report every fault and write nothing.

    `look` has the arguments of `make_settings`. If `failures` are to be missed, a picture that
    gives no face is recorded instead. A `rerun` may replace the faces of other photographs.
    Returns the number of faces.
    """
    settings, images = make_settings(**look), workers.reachable(images)
    if (eyes is None) == (settings.geometry == "eyes"):
        raise UsageError(
            f"give {Option('eyes')} to align the faces, or {Option('preset', 'resize')} if they "
            'are already cropped; not both. csu-eyes finds them, as does eyes = "find" in a study.'
        )
    if columns and not eyes:
        raise UsageError(f"{Option('columns')} is for an eye file. Leave it out.")
    failures = choose(failures, ("refuse", "miss"), "failures")
    inside_mask(settings)
    protect_inputs(output, [images])
    jobs = plan_jobs(
        scan_images(images, sources_only=True), eyes, columns, failures, settings.colour
    )
    if any(job.nose_and_mouth is not None for job in jobs):
        settings = replace(settings, points=5)
    kinds = ["png"] if settings.colour else ["sfi", "png"] if png else ["sfi"]
    require_space(output, 4 * len(jobs) * settings.size[0] * settings.size[1])
    inputs = [job.path for job in jobs] + ([eyes] if eyes else [])
    with new_folder(output, FACES, settings.record(), inputs) as folder:
        folder.source = way_to(images, output)
        if not rerun:
            protect_other_faces(folder, {job.name: job.path for job in jobs})
        made = run_jobs(
            jobs, settings, dict.fromkeys(kinds, folder), eyes, workers, failures=failures
        )
        if contact_sheet:
            _write_sheets(made, kinds[0], settings, folder)
    aligned = f", aligned on {settings.points} points" if settings.colour else ""
    if settings.points == 5 and (two := sum(j.nose_and_mouth is None for j in jobs if j.eyes)):
        aligned += f" ({two:,} on the eyes alone)"
    log.info("Wrote %s to %s%s.", counted(len(made), "face"), output, aligned)
    if failed := len(jobs) - len(made):
        log.warning("Failures to enrol: %d, listed in %s.", failed, output / FAILURES)
    return len(made)


def run_jobs(
    jobs: list[Job],
    settings: Settings,
    folders: Mapping[str, NewFolder],
    eye_file: Path | None,
    workers: Workers,
    suffix: str = "",
    failures: str | None = None,
) -> list[str]:
    """Normalise each image and save it in each kind's folder. Returns the names of the faces.

    One error names all that fail, unless `failures` are to be missed. None is for tools that
    lack that choice.
    """
    kinds = list(folders)
    contested = {
        name.removesuffix(f"{suffix}.{kind}")
        for kind, folder in folders.items()
        for name in folder.contested(f"{job.name}{suffix}.{kind}" for job in jobs)
    }
    jobs = sorted(jobs, key=lambda job: job.name not in contested)

    def attempt(job: Job) -> tuple[str, list[bytes]] | str:
        try:
            if job.fault:
                raise InputError(job.fault)
            content = read_bytes(job.path, IMAGE_BYTES)
            face = _normalised(
                decode_image(content, job.path, colour=settings.colour), job, settings
            )
        except (InputError, OSError) as error:
            line = f"{eye_file}, line {job.line}" if job.line else ""
            return ": ".join(filter(None, [line, job.name, str(error)]))
        return picture_checksum(content), [_ENCODERS[kind](face) for kind in kinds]

    # Files are written here, not by the workers, so that a batch can safely be run twice.
    batches, faults = [jobs[span] for span in spans(len(jobs), _BATCH)], list[tuple[Job, str]]()
    made: list[str] = []
    outcomes = workers.map(lambda batch: list(map(attempt, batch)), batches, "Preprocessing")
    for outcome, job in zip(chain.from_iterable(outcomes), jobs):
        if isinstance(outcome, str):
            faults.append((job, outcome))
        elif not faults or failures == "miss":
            made.append(job.name)
            for kind, content in zip(kinds, outcome[1]):
                folders[kind].pictures[job.name + suffix] = outcome[0]
                folders[kind].write(f"{job.name}{suffix}.{kind}", content)
    # Two lines for one picture are a fault of the eye file, and not of the face.
    if faults and not (
        failures == "miss" and made and {job.name for job, _ in faults}.isdisjoint(made)
    ):
        raise _refusal(
            [text for _, text in faults],
            len(jobs),
            offer=failures == "refuse" and len(jobs) > len(faults),
        )
    if faults:
        rows = [("image", "cause"), *((job.name, one_line(text).strip()) for job, text in faults)]
        folders[kinds[0]].write(
            FAILURES, "".join(join_line(row, ",") + "\n" for row in rows).encode()
        )
    return made


def _refusal(faults: list[str], total: int, offer: bool) -> InputError:
    more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] if len(faults) > _FAULTS_SHOWN else []
    carry = (
        f", or carry them as failures to enrol with {Option('failures', 'miss')}" if offer else ""
    )
    return InputError(
        f"{len(faults):,} of {counted(total, 'image')} cannot be used, so nothing was written. "
        f"Correct or remove these{carry}:\n  " + "\n  ".join(faults[:_FAULTS_SHOWN] + more)
    )


def _normalised(image: Array, job: Job, settings: Settings) -> Array:
    if job.picture_size and image.shape[1::-1] != job.picture_size:
        width, height = job.picture_size
        raise InputError(
            f"these FERET coordinates are for {width}×{height} pictures, and this is "
            f"{image.shape[1]}×{image.shape[0]}; use the pictures of the same release"
        )
    if job.eyes and (fault := job.eyes.off_picture(image.shape[1::-1]) or job.eyes.fault()):
        raise InputError(fault)
    if job.eyes and settings.colour:
        from csueval.preprocess.colour import align_in_colour

        return align_in_colour(image, job.eyes, job.nose_and_mouth, settings)
    return normalise(image, job.eyes, settings)


def _write_sheets(names: list[str], kind: str, settings: Settings, folder: NewFolder) -> None:
    from csueval.report.contact_sheet import FACES_A_SHEET, contact_sheet

    eyes = settings.eye_targets if settings.geometry == "eyes" else ()
    for page, span in enumerate(spans(len(names), FACES_A_SHEET), 1):
        faces = [read_image(folder.written(f"{name}.{kind}"), colour=True) for name in names[span]]
        sheet = contact_sheet(faces, names[span], eyes)
        folder.write(f"contact-sheet-{page}.png", encode_image(sheet))
