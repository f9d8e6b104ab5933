"""Sizes past which input is refused. docs/formats.md lists them for users."""

from csueval.core.errors import InputError
from csueval.core.machine import available_memory

PHOTOGRAPH_PIXELS = 150_000_000
FACE_PIXELS = 4_000_000
IMAGE_BYTES = 1 << 30
LIST_IMAGES = 5_000_000
LIST_BYTES = 512 << 20
SCORE_BYTES = 8 << 30
LINE_BYTES = 128 << 20
NETWORK_BYTES = 2_000_000_000  # A graph is passed as one message, and those end at 2 GiB.
TRIALS = 1_000_000
MASK_SIDE = 255
SYSTEMS = 200  # in one study or analysis, where each training counts
LEVELS = 50
FOLDS = 100
RUNS = 1_000
NEIGHBOURS = 100
PERMUTED_SUBJECTS = 10_000


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def require_memory(size: float, what: str, cure: str) -> None:
    """Refuse at once what could only end in swapping or in being killed."""
    memory, whose = available_memory()
    if size > memory:
        raise InputError(
            f"{what} would need {size_text(size)} of memory, and {whose} {size_text(memory)}. "
            f"{cure}"
        )


def require_few_systems(count: int) -> None:
    """Every two of them are compared."""
    if count > SYSTEMS:
        raise InputError(
            f"{count:,} algorithms and runs are past the limit of {SYSTEMS}. Give fewer."
        )
