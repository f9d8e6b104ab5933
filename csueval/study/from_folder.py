"""A study of photographs: a folder with a subfolder for each person, or a table of who is who."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from csueval.core.errors import InputError, UsageError, counted
from csueval.core.splitting import split_by_subject
from csueval.formats.derived import derived_files
from csueval.formats.learned.networks import read_detector
from csueval.formats.lists.protocol import write_protocol
from csueval.formats.study import FIND, Study, read_study
from csueval.study.from_table import listed_photographs
from csueval.tools.earlier_faces import way_to
from csueval.tools.listing import list_images
from csueval.tools.training import untrained

log = logging.getLogger(__name__)

_FEWEST_TO_TRAIN = 20  # people with two pictures, of whom half are then left to test on
_TRAINED = {"pca": {}, "lbp": {}, "lbp-wpca": dict[str, str]()}
_UNTRAINED = {"lbp": {}, "lbp-weighted": {"algorithm": "lbp", "weights": "paper"}}


def lay_out_study(
    source: Path,
    output: Path,
    *,
    eye_model: Path | None,
    subject_folder: int | None,
    parameters: Mapping[str, str],
) -> Study:
    """Write study.toml into `output`. With any `parameters`, onnx takes part.

    The study of a folder makes its lists as it runs. Those of a table are written here.
    """
    if is_table := not source.is_dir():
        photos, images = listed_photographs(source)
    else:
        photos, images = source, list_images(source, None, subject_folder, None)
    if output.resolve().is_relative_to(photos.resolve()):
        raise UsageError(f"the results in {output} would mix with {photos}. Write somewhere else.")
    mated = sum(len(names) > 1 for names in images.groups().values())
    if mated < 2:
        cure = "List more." if is_table else "Give a subfolder for each."
        raise InputError(f"{source} has fewer than 2 people with two or more pictures. {cure}")
    # What is missing is said before anything is written.
    read_detector(eye_model)
    trains = mated >= _FEWEST_TO_TRAIN
    share = 0.5 if trains else 0.0
    algorithms = dict(_TRAINED if trains else _UNTRAINED)
    if parameters:
        model = untrained("onnx", parameters).algorithm.parameters()["model"]
        way = model if model == "sface" else way_to(Path(model), output)
        algorithms["network"] = {"algorithm": "onnx", **parameters, "model": way}
    data = {
        "images": way_to(photos, output),
        "subject_folder": subject_folder,
        "eyes": FIND,
        "eye_model": eye_model and way_to(eye_model, output),
        **({"protocol": "lists"} if is_table else {"train_share": share}),
    }
    tables: dict[str, Mapping[str, object]] = {
        "data": data,
        **{f"algorithms.{label}": each for label, each in algorithms.items()},
    }
    title = f"Algorithms compared on the photographs of “{source.resolve().name}”"
    text = _as_toml(tables | {"report": {"failures": "miss", "title": title}})
    with derived_files([(output / "study.toml", [text.encode(errors="backslashreplace")])]):
        log.info("Found %s of %d people.", counted(len(images), "picture"), len(images.groups()))
        if is_table:
            write_protocol(split_by_subject(images, share, 0), output / "lists", [source], ())
    log.info("Wrote %s. To try more, edit it and give it to csu-run.\n", output / "study.toml")
    study = read_study(output / "study.toml")
    as_spelled = {"images": photos} | ({"eye_model": eye_model} if eye_model else {})
    return replace(study, data={**study.data, **as_spelled})


def _as_toml(tables: Mapping[str, Mapping[str, object]]) -> str:
    """JSON's strings and numbers are TOML's too."""
    lines = []
    for name, table in tables.items():
        given = {key: value for key, value in table.items() if value is not None}
        entries = (f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in given.items())
        lines += [f"[{name}]", *entries, ""]
    return "\n".join(lines)
