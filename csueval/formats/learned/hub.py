"""Other people's trained models, by name, from the Hugging Face hub and its cache."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from csueval.core.errors import InputError, Option
from csueval.formats.ownership import file_digest

log = logging.getLogger(__name__)


class Published(NamedTuple):
    repository: str
    file: str
    sha256: str


MODELS = {
    "yunet": Published(
        "opencv/face_detection_yunet",
        "face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
    "sface": Published(
        "opencv/face_recognition_sface",
        "face_recognition_sface_2021dec.onnx",
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    ),
}


def fetch(name: str, naming: str | Option) -> Path:
    """The file in the cache. `naming` is how users give one of their own."""
    from huggingface_hub import hf_hub_download

    repository, file, sha256 = MODELS[name]
    with suppress(OSError):
        cached = Path(hf_hub_download(repository, file, local_files_only=True))
        if file_digest(cached) == sha256:
            return cached
    log.info("Downloading %s from the Hugging Face hub.", file)
    try:
        cached = Path(hf_hub_download(repository, file, force_download=True))
        fault = "" if file_digest(cached) == sha256 else "what came has the wrong checksum"
    except Exception as error:  # Each version of the library lets other kinds through.
        fault = " ".join(str(error.__cause__ or error).split()).partition(". ")[0].rstrip(".")
        fault = fault or type(error).__name__
    if fault:
        raise InputError(
            f"{file} could not be downloaded ({fault}). Get it from "
            f"https://huggingface.co/{repository}, and name it with {naming}."
        )
    return cached
