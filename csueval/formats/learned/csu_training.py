"""CSU's training files: 255 lines of text, then a mean, eigenvalues and a basis."""

import re
from pathlib import Path

import numpy as np

from csueval.algorithms.base import Model
from csueval.algorithms.bayesian import HALVES
from csueval.algorithms.registry import make_algorithm
from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.text.streams import read_bytes

MAGIC = b"TRAINING_COMMAND"
HEADER_LINES = 255


def _read(path: Path) -> tuple[dict[str, str], dict[str, Array]]:
    *header, body = read_bytes(path, limits.SCORE_BYTES).split(b"\n", HEADER_LINES)
    facts = dict(
        re.findall(r"^(\w+) *= (.*?)\s*$", b"\n".join(header[:10]).decode("latin-1"), re.MULTILINE)
    )
    arrays: dict[str, Array] = {}
    try:
        start = 0
        for key in ("mean", "values", "basis"):
            count = int(np.frombuffer(body, ">i4", 1, start)[0])
            shape = (count, len(arrays["mean"])) if key == "basis" else (count,)
            if count < 1:
                raise ValueError
            arrays[key] = (
                np.frombuffer(body, ">f8", int(np.prod(shape)), start + 4)
                .reshape(shape)
                .astype(np.float64)
            )
            start += 4 + arrays[key].nbytes
        whole = start == len(body) and len(arrays["basis"]) <= len(arrays["values"])
        if not (
            whole and "USE_LDA" in facts and all(np.isfinite(a).all() for a in arrays.values())
        ):
            raise ValueError
    except ValueError:
        raise InputError(
            f"{path} is truncated, damaged, or not a training file of CSU 5.0. Train again."
        ) from None
    # CSU's LDA can leave eigenvalues of rounding error just below 0.
    return facts, arrays | {"values": np.maximum(arrays["values"], 0)}


def read_subspace(path: Path) -> Model:
    facts, state = _read(path)
    name = "lda" if facts["USE_LDA"] == "YES" else "pca"
    return Model(name, make_algorithm(name, {}).knowing(state), face_pixels=len(state["mean"]))


def read_bayesian(intra: Path, extra: Path) -> Model:
    state: dict[str, Array] = {}
    for half, path in zip(HALVES, (intra, extra)):
        facts, arrays = _read(path)
        state |= {f"{half}_{key}": values for key, values in arrays.items()}
        dropped = facts.get("DROPPED_FROM_FRONT", "")
        pairs = len(arrays["values"]) + 1 + (int(dropped) if dropped.isdecimal() else 0)
        state[f"{half}_pairs"] = np.array([pairs])
    pixels = len(state["intra_mean"])
    if len(state["extra_mean"]) != pixels:
        raise InputError(
            f"{intra} and {extra} are for images of different sizes. Give a matching pair."
        )
    return Model(
        "bayesian",
        make_algorithm("bayesian", {}).knowing({**state, "origin": np.zeros(pixels)}),
        face_pixels=pixels,
    )


def read_training_file(path: Path) -> Model:
    """Either half of a Bayesian pair stands for both."""
    if path.suffix[1:] in HALVES:
        return read_bayesian(*(path.with_suffix(f".{half}") for half in HALVES))
    return read_subspace(path)
