"""Writing CSU's training files, which every tool can read as models."""

import time
from collections.abc import Mapping
from pathlib import Path

from csueval.algorithms.subspace import Truncating
from csueval.core.arrays import Array
from csueval.formats.learned.csu_training import HEADER_LINES


def encode_training_file(
    arrays: Mapping[str, Array], settings: Truncating, lda: bool, listed: Path, command: str
) -> bytes:
    mean, values, basis = arrays["mean"], arrays["values"], arrays["basis"]
    header = [
        f"TRAINING_COMMAND = {command}",
        f"DATE          = {time.ctime()}",
        f"FILE_LIST     = {listed}",
        f"VECTOR_LENGTH = {len(mean)}",
        f"USE_LDA       = {'YES' if lda else 'NO'}",
        f"CUTOFF_MODE   = "
        f"{'UNKNOWN' if settings.cutoff_mode == 'classes' else settings.cutoff_mode.upper()}",
        f"CUTOFF_PERCENTAGE  = {settings.percent:f}",
        f"BASIS_VALUE_COUNT  = {len(values)}",
        f"BASIS_VECTOR_COUNT = {len(basis)}",
        f"DROPPED_FROM_FRONT = {settings.drop}",
    ]
    lines = [line.replace("\n", " ").encode(errors="replace")[:500] for line in header]
    text = b"\n".join(lines) + b"\n" * (HEADER_LINES + 1 - len(lines))
    return text + b"".join(
        len(a).to_bytes(4, "big") + a.astype(">f8").tobytes() for a in (mean, values, basis)
    )
