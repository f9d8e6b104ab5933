"""csuPreprocessNormalize."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from csueval.classic.common import classic, paths
from csueval.cli import options
from csueval.cli.tool import workers
from csueval.core.errors import UsageError
from csueval.preprocess.settings import Settings

_CSU = Settings()


def _switch(*names: str, default: bool, help: str) -> Callable[[Any], Any]:
    return click.option(*names, type=bool, default=default, metavar="YES|NO", help=help)


@classic("csuPreprocessNormalize")
@paths("eye_file", "input_dir")
@options.path("-sfi", "DIR", "Write .sfi files there.")
@options.path("-nrm", "DIR", "Write .nrm files there.")
@options.path("-pgm", "DIR", "Write .pgm files there.")
@click.option("-size", type=int, nargs=2, default=_CSU.size, metavar="W H")
@click.option(
    "-eye-target", "eyes", type=float, nargs=4, default=_CSU.eye_targets, metavar="LX LY RX RY"
)
@_switch("-mask", default=True, help="The elliptical mask.")
@click.option("-mask-param", "ellipse", type=float, nargs=4, default=_CSU.mask, metavar="X Y A B")
@click.option(
    "-hist", type=options.one_of("none", "pre", "post"), default="post", help="When to equalise."
)
@_switch("-geometric", default=True, help="NO takes the top left of the source.")
@_switch("-pixelNorm", "-postNorm", "standardise", default=True, help="Standardise the face.")
@_switch("-preNorm", "standardise_source", default=False, help="Standardise the source.")
@options.value(
    "-preEdge fade_source", "N", "Fade the source's border.", click.IntRange(0), default=0
)
@options.value("-postEdge fade", "N", "Fade the face's border.", click.IntRange(0), default=0)
@_switch("-reflect", default=False, help="Mirror the face.")
@options.value(
    "-scale",
    "F",
    "Scale the size, the eyes and the mask.",
    click.FloatRange(0.001, 1000),
    default=1.0,
)
@options.switch("-half", "-scale 0.5.")
@options.value("-shift", "DX DY", "Added to the source's eyes.", float, nargs=2, default=(0, 0))
@options.value(
    "-noise",
    "S",
    "Gaussian noise, as a share of the range.",
    click.FloatRange(0, 1000),
    default=0.0,
)
@options.switch("-configSuffix suffixed", "Add a code for the settings to each name.")
def normalize(eye_file: Path, input_dir: Path, **flags: Any) -> None:
    """Normalise the images that EYE_FILE names."""
    folders = {kind: folder for kind in ("sfi", "nrm", "pgm") if (folder := flags[kind])}
    if not folders:
        raise UsageError("give at least one of -sfi, -nrm and -pgm.")
    scale = 0.5 if flags["half"] else flags["scale"]
    if not all(map(math.isfinite, (scale, flags["noise"], *flags["shift"]))):
        raise UsageError("-scale, -noise and -shift take finite numbers.")

    def scaled(key: str) -> Any:
        return tuple(scale * value for value in flags[key])

    settings = Settings(
        size=(int(scaled("size")[0] + 0.5), int(scaled("size")[1] + 0.5)),
        geometry="eyes" if flags["geometric"] else "crop",
        eye_targets=scaled("eyes"),
        mask=scaled("ellipse") if flags["mask"] else None,
        light="equalise" if flags["hist"] == "post" else "none",
        equalise_source=flags["hist"] == "pre",
        smooth=False,
        **{
            key: flags[key]
            for key in (
                "standardise",
                "standardise_source",
                "fade",
                "fade_source",
                "reflect",
                "shift",
                "noise",
            )
        },
    )
    suffix = _suffix(flags, scale) if flags["suffixed"] else ""
    _write_faces(input_dir, eye_file, settings, folders, suffix)


def _write_faces(
    images: Path, eyes: Path, settings: Settings, folders: dict[str, Path], suffix: str
) -> None:
    """`folders` says where each of sfi, nrm and pgm goes. What earlier runs put there stays."""
    from contextlib import ExitStack

    from csueval.formats.images.folders import FACES, scan_images
    from csueval.formats.output import protect_inputs
    from csueval.formats.stored.folder import new_folder
    from csueval.preprocess.normalise import inside_mask
    from csueval.tools.earlier_faces import protect_other_faces, way_to
    from csueval.tools.eye_lines import plan_jobs
    from csueval.tools.preprocessing import run_jobs

    inside_mask(settings)
    for place in folders.values():
        protect_inputs(place, [images])
    jobs = plan_jobs(scan_images(images, sources_only=True), eyes)
    with ExitStack() as stack:
        opened = {
            place: stack.enter_context(
                new_folder(place, FACES, settings.record(), [eyes], keep_earlier=True)
            )
            for place in {place.resolve() for place in folders.values()}
        }
        for folder in opened.values():
            folder.source = way_to(images, folder.path)
            protect_other_faces(folder, {job.name + suffix: job.path for job in jobs})
        writers = {kind: opened[place.resolve()] for kind, place in folders.items()}
        run_jobs(jobs, settings, writers, eyes, workers(None), suffix)


def _suffix(flags: dict[str, Any], scale: float) -> str:
    hist = ("none", "pre", "post").index(flags["hist"])
    digits = (
        flags["mask"],
        flags["standardise"],
        flags["geometric"],
        hist,
        flags["noise"] != 0,
        scale == 0.5,
        flags["reflect"],
    )
    shift = "".join(
        f"{letters[d < 0]}{math.ceil(abs(d))}"
        for letters, d in zip(("lr", "ud"), flags["shift"])
        if d
    )
    return (
        "_"
        + "".join(f"{letter}{digit:d}" for letter, digit in zip("cfghnxm", digits))
        + (shift or "t0")
    )
