"""A folder of photographs to a folder of normalised faces."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, Option, UsageError, counted, some
from csueval.core.limits import IMAGE_BYTES
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.images.files import (
    decode_image,
    encode_image,
    picture_checksum,
    read_image,
    stretched,
)
from csueval.formats.images.folders import FACES, ImageFolder, scan_images
from csueval.formats.images.sfi import encode_sfi
from csueval.formats.lists.eyes import read_eyes
from csueval.formats.output import protect_inputs, require_space
from csueval.formats.stored.folder import NewFolder, new_folder
from csueval.formats.streams import read_bytes
from csueval.preprocess.geometry import Eyes
from csueval.preprocess.normalise import inside_mask, normalise
from csueval.preprocess.settings import Settings, make_settings
from csueval.study.earlier_faces import protect_other_faces, way_to

log = logging.getLogger(__name__)

_BATCH = 24
_FAULTS_SHOWN = 200
_ENCODERS: dict[str, Callable[[Array], bytes]] = {
    "sfi": encode_sfi,
    "nrm": lambda face: encode_sfi(face).partition(b"\n")[2],
    "pgm": lambda face: encode_image(stretched(face), "PPM"),
    "png": lambda face: encode_image(stretched(face)),
}


@dataclass(frozen=True)
class Job:
    """One image to normalise; `line` is its place in the eye file."""

    name: str
    path: Path
    eyes: Eyes | None = None
    line: int = 0
    fault: str | None = None
    picture_size: tuple[int, int] | None = None


def preprocess(
    images: Path,
    output: Path,
    *,
    eyes: Path | None = None,
    png: bool = False,
    contact_sheet: bool = False,
    rerun: bool = False,
    workers: Workers = ALL_CORES,
    **look: Any,
) -> int:
    """Write an ``.sfi`` file for each image, or report every fault and write nothing.

    `look` has the arguments of `make_settings`. A `rerun` may replace the faces of other
    photographs. Returns the number of faces.
    """
    settings, images = make_settings(**look), workers.reachable(images)
    if (eyes is None) == (settings.geometry == "eyes"):
        raise UsageError(
            f"give {Option('eyes')} to align the faces, or {Option('preset', 'resize')} if they "
            "are already cropped; not both."
        )
    inside_mask(settings)
    protect_inputs(output, [images])
    jobs = plan_jobs(scan_images(images, sources_only=True), eyes)
    require_space(output, 4 * len(jobs) * settings.size[0] * settings.size[1])
    inputs = [job.path for job in jobs] + ([eyes] if eyes else [])
    with new_folder(output, FACES, settings.record(), inputs) as folder:
        folder.source = way_to(images, output)
        if not rerun:
            protect_other_faces(folder, {job.name: job.path for job in jobs})
        run_jobs(
            jobs,
            settings,
            dict.fromkeys(("sfi", "png") if png else ("sfi",), folder),
            eyes,
            workers,
        )
        if contact_sheet:
            _write_sheets([job.name for job in jobs], settings, folder)
    log.info("Wrote %s to %s.", counted(len(jobs), "face"), output)
    return len(jobs)


def plan_jobs(folder: ImageFolder, eye_file: Path | None) -> list[Job]:
    """A job for each line of the eye file, or else for each image."""
    if eye_file is None:
        return [_job(folder, name) for name in folder.names]
    lines, unreadable = read_eyes(eye_file)
    jobs = [Job("", eye_file, None, number, fault) for number, fault in unreadable.items()]
    usable = [line.eyes for line in lines if not line.eyes.fault()]
    mostly_reversed = 2 * sum(eyes.x1 > eyes.x2 for eyes in usable) > len(usable)
    first_line: dict[str, int] = {}
    for line in lines:
        eyes = line.eyes.swapped() if mostly_reversed else line.eyes
        found = folder.index.candidates(line.name)
        if len(found) > 1 and line.picture_size:
            # Color FERET keeps smaller copies beside the pictures that were marked.
            found = [i for i in found if "images" in folder.names[i].split("/")] or found
        if len(found) != 1:
            # A near miss is slow to find, and the first few show the pattern.
            fault = (
                folder.index.complaint(line.name)
                if len(jobs) - len(first_line) < 5
                else "no single image has this name"
            )
            jobs.append(Job(line.name, eye_file, None, line.number, fault))
            continue
        job = replace(
            _job(folder, folder.names[found[0]]),
            eyes=eyes,
            line=line.number,
            picture_size=line.picture_size,
        )
        if first_line.setdefault(job.name, line.number) != line.number:
            job = replace(job, fault=f"it is also on line {first_line[job.name]}")
        elif eyes.x1 > eyes.x2 and not eyes.fault():
            job = replace(job, fault="the eyes are swapped, compared with most other lines")
        jobs.append(job)
    if passed_over := [name for name in folder.names if name not in first_line]:
        count = counted(len(passed_over), "image")
        log.info("Passing over %s with no line in %s: %s.", count, eye_file, some(passed_over))
    return sorted(jobs, key=lambda job: job.line)


def _job(folder: ImageFolder, name: str) -> Job:
    try:
        return Job(name, folder.path(name))
    except InputError as error:
        return Job(name, folder.root, fault=str(error))


def run_jobs(
    jobs: list[Job],
    settings: Settings,
    folders: Mapping[str, NewFolder],
    eye_file: Path | None,
    workers: Workers,
    suffix: str = "",
) -> None:
    """Normalise each image and save it in each kind's folder; then raise one error for all that
    failed."""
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
            face = _normalised(decode_image(content, job.path), job, settings)
        except (InputError, OSError) as error:
            place = [f"{eye_file}, line {job.line}"] * bool(job.line) + [job.name] * bool(job.name)
            return ": ".join([*place, str(error)])
        return picture_checksum(content), [_ENCODERS[kind](face) for kind in kinds]

    # Files are written here, not by the workers, so that a batch can safely be run twice.
    batches, faults = [jobs[span] for span in spans(len(jobs), _BATCH)], []
    outcomes = workers.map(lambda batch: list(map(attempt, batch)), batches, "Preprocessing")
    for outcome, job in zip(chain.from_iterable(outcomes), jobs):
        if isinstance(outcome, str):
            faults.append(outcome)
        elif not faults:
            for kind, content in zip(kinds, outcome[1]):
                folders[kind].pictures[job.name + suffix] = outcome[0]
                folders[kind].write(f"{job.name}{suffix}.{kind}", content)
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] * (len(faults) > _FAULTS_SHOWN)
        raise InputError(
            f"{len(faults):,} of {counted(len(jobs), 'image')} cannot be used, so nothing was "
            "written. Correct or remove these:\n  " + "\n  ".join(faults[:_FAULTS_SHOWN] + more)
        )


def _normalised(image: Array, job: Job, settings: Settings) -> Array:
    if job.picture_size and image.shape[::-1] != job.picture_size:
        width, height = job.picture_size
        raise InputError(
            f"these FERET coordinates are for {width}×{height} pictures, and this is "
            f"{image.shape[1]}×{image.shape[0]}; use the pictures of the same release"
        )
    if job.eyes:
        job.eyes.require_inside(image)
        if fault := job.eyes.fault():
            raise InputError(fault)
    return normalise(image, job.eyes, settings)


def _write_sheets(names: list[str], settings: Settings, folder: NewFolder) -> None:
    from csueval.report.contact_sheet import FACES_A_SHEET, contact_sheet

    eyes = settings.eye_targets if settings.geometry == "eyes" else ()
    for page, span in enumerate(spans(len(names), FACES_A_SHEET), 1):
        faces = [stretched(read_image(folder.written(name + ".sfi"))) for name in names[span]]
        sheet = contact_sheet(faces, names[span], eyes)
        folder.write(f"contact-sheet-{page}.png", encode_image(sheet))
