"""NIST's own files for the two releases of FERET."""

import re
from pathlib import Path

from csueval.core.errors import InputError
from csueval.core.names import base_name, image_name
from csueval.formats.scores.raw import Labels

GREY_SIZE, COLOUR_SIZE = (256, 384), (512, 768)
_GREY_NAME = re.compile(r"\d{5}[a-z]{2}\d{3}[a-z]?_\d{6}")
_COLOUR_NAME = re.compile(r"\d{5}_\d{6}_[a-z]{2}(_[a-z])?")

# The lists of each kind of folder, as patterns. Color FERET has no fc, and only CSU says what to
# train on.
_FOLDERS: list[dict[str, str]] = [
    {"gallery": "feret_gallery.srt", "train": "feret_training.srt", "permute": "list640.srt"}
    | {"fb": "fafb.srt", "fc": "fafc.srt", "dupI": "dup1.srt", "dupII": "dup2.srt"},
    {"gallery": "gallery.names", "fb": "probe_fafb*.names", "fc": "probe_fafc*.names"}
    | {"dupI": "probe_dup1*.names", "dupII": "probe_dup2*.names"},
    {"gallery": "fa.txt", "fb": "fb.txt", "dupI": "dup1.txt", "dupII": "dup2.txt"},
]
# What the grey release's discs call them. Other files that fit a pattern are then no rivals.
_ON_THE_DISCS = {
    "probe_fafb_expression.names",
    "probe_fafc_diffcamera_diffillum.names",
    "probe_dup1_temporal_zero_to_34_months.names",
    "probe_dup2_at_least_18_months.names",
}


def feret_lists(folder: Path) -> dict[str, str]:
    """The file for each role and probe set in CSU's or NIST's folder of lists."""
    patterns = next((kind for kind in _FOLDERS if (folder / kind["gallery"]).exists()), _FOLDERS[0])
    found = {}
    for role, pattern in patterns.items():
        files = {path.name for path in folder.glob(pattern)}
        found[role] = files & _ON_THE_DISCS or files
    if unclear := [patterns[role] for role, files in found.items() if len(files) != 1]:
        raise InputError(
            f"{folder} is not a folder of FERET lists: it needs one each of {', '.join(unclear)}. "
            "Name CSU's or NIST's folder, or a protocol file."
        )
    return {role: file for role, (file,) in found.items()}


def partition(lines: list[list[str]], suffix: str) -> Labels | None:
    """The images and subjects of one of NIST's partition files; None for any other list."""
    names = [words[-1] for words in lines]
    bare = [base_name(image_name(name)) for name in names[:1]]
    if not bare or not (_GREY_NAME.fullmatch(bare[0]) or _COLOUR_NAME.fullmatch(bare[0])):
        return None
    bare = [base_name(image_name(name)) for name in names]
    grey = (
        suffix == ".names"
        and all(len(words) == 1 for words in lines)
        and all(map(_GREY_NAME.fullmatch, bare))
    )
    colour = all(words[:-1] == [name[:5]] for words, name in zip(lines, bare))
    return Labels(names, [name[:5] for name in bare]) if grey or colour else None


def is_colour_picture(name: str) -> bool:
    return _COLOUR_NAME.fullmatch(name) is not None


def ground_truth_eyes(text: str) -> list[str] | None:
    """From a Color FERET name_value file, x and y of the eye on the picture's left, then the
    other."""
    values = dict(re.findall(r"^(left|right)_eye_coordinates=(.*)$", text, re.MULTILINE))
    # NIST's left is the person's own.
    return [*values["right"].split(), *values["left"].split()] if len(values) == 2 else None
