"""Giving each photograph its line of the eye file."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from csueval.core.arrays import Array
from csueval.core.errors import InputError, counted, some
from csueval.formats.images.folders import ImageFolder
from csueval.formats.lists.eyes import read_eyes
from csueval.preprocess.geometry import Eyes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One image to normalise; `line` is its place in the eye file."""

    name: str
    path: Path
    eyes: Eyes | None = None
    line: int = 0
    fault: str | None = None
    picture_size: tuple[int, int] | None = None
    nose_and_mouth: Array | None = None


def plan_jobs(
    folder: ImageFolder,
    eye_file: Path | None,
    columns: str | None = None,
    failures: str | None = None,
    five_points: bool = False,
) -> list[Job]:
    """A job for each line of the eye file, or for each image if there is no such file.

    An image with no line is a fault, to "refuse" or to "miss" as `failures` says. CSU's command
    has no such choice (None): its eye file is its list of images. Nor is it refused under FERET's
    own coordinates, which cover only a part of that set.
    """
    if eye_file is None:
        return [_job(folder, name) for name in folder.names]
    lines, unreadable = read_eyes(eye_file, columns, five_points)
    jobs = [Job("", eye_file, None, number, fault) for number, fault in unreadable.items()]
    jobs = [] if failures == "miss" else jobs  # Their images are then among those with no line.
    usable = [line.eyes for line in lines if line.eyes and not line.eyes.fault()]
    mostly_reversed = 2 * sum(eyes.x1 > eyes.x2 for eyes in usable) > len(usable)
    first_line: dict[str, int] = {}
    for line in lines:
        eyes = line.eyes.swapped() if line.eyes and mostly_reversed else line.eyes
        found = folder.index.candidates(line.name)
        if len(found) > 1 and line.picture_size:
            # Color FERET keeps smaller copies beside the pictures that were marked.
            found = [i for i in found if "images" in folder.index.names[i].split("/")] or found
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
            _job(folder, folder.index.names[found[0]]),
            eyes=eyes,
            line=line.number,
            picture_size=line.picture_size,
            nose_and_mouth=line.nose_and_mouth,
        )
        if first_line.setdefault(job.name, line.number) != line.number:
            job = replace(job, fault=f"it is also on line {first_line[job.name]}")
        elif not eyes:
            job = replace(job, fault=line.failure)
        elif eyes.x1 > eyes.x2 and not eyes.fault():
            job = replace(job, fault="the eyes are swapped, compared with most other lines")
        jobs.append(job)
    lineless = [name for name in folder.names if name not in first_line]
    jobs.sort(key=lambda job: job.line)
    if failures == "miss":
        jobs = _of_found_pictures(jobs, first_line.keys(), lineless, eye_file)
    elif not failures or lines[0].picture_size:
        if lineless:
            count = counted(len(lineless), "image")
            log.info("Passing over %s with no line in %s: %s.", count, eye_file, some(lineless))
        return jobs
    elif any(job.name not in first_line for job in jobs):
        return jobs  # They will be refused, and the faulty lines may be those that are lacking.
    return jobs + [
        Job(name, eye_file, fault=f"it has no usable line in {eye_file}") for name in lineless
    ]


def _of_found_pictures(
    jobs: list[Job], found: Collection[str], lineless: list[str], eye_file: Path
) -> list[Job]:
    # A line that finds no picture is no failure to enrol. It may be misspelled.
    lost = [job for job in jobs if job.name not in found]
    if lost and lineless:
        raise InputError(
            f"{eye_file}, line {lost[0].line}: {lost[0].fault}, and there is no line for "
            f"{some(lineless)}. Correct or delete {counted(len(lost), 'such line')}."
        )
    if lost:
        log.warning("Passing over the lines of absent pictures: %s.", some(j.name for j in lost))
    return [job for job in jobs if job.name in found]


def _job(folder: ImageFolder, name: str) -> Job:
    try:
        return Job(name, folder.path(name))
    except InputError as error:
        return Job(name, folder.root, fault=str(error))
