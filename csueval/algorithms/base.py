"""What an algorithm is: fit (optional), extract, compare."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from csueval.algorithms.blocks import gather_rows
from csueval.algorithms.measures import GENERAL_MEASURES, Measure
from csueval.algorithms.parameters import parameter
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.samples import Samples
from csueval.core.workers import Workers

State = Mapping[str, Array]


@dataclass(frozen=True)
class Training:
    """`faces` is float32, count × height × width, in name order; `subjects` counts from 0."""

    faces: Array
    subjects: Array
    names: Sequence[str]
    seed: int
    workers: Workers
    eyes: tuple[float, ...] | None = None  # x1, y1, x2, y2, if the faces are known to be aligned

    @property
    def subject_count(self) -> int:
        return int(self.subjects.max()) + 1

    def require_mates(self, what: str) -> None:
        if not 1 < self.subject_count < len(self.subjects):
            raise InputError(
                f"{what} needs at least two subjects, one of them with two images. In an .srt "
                "list, put each subject's images on one line."
            )

    def each(self, describe: Callable[[Array], Array]) -> Array:
        """Apply a function of a batch of faces to them all."""
        return gather_rows(
            lambda span: describe(self.faces[span]), len(self.faces), self.workers, "Training"
        )


@dataclass(frozen=True)
class Algorithm:
    """Subclass this as a frozen dataclass. Each field with a default is a parameter."""

    # What `fit` returned, and the contents of files that parameters name. A model stores it.
    state: State = field(default_factory=dict, compare=False, repr=False, kw_only=True)
    measure: str = parameter("Euclidean", "how features are compared", choices=GENERAL_MEASURES)
    # Whether faces come as RGB from 0 to 255, count × height × width × 3, and not in grey.
    takes_colour: ClassVar[bool] = False

    @property
    def faces_at_once(self) -> int | None:
        """How many faces a slow algorithm takes at once. It then gets each face only once."""
        return None

    @property
    def needs_training(self) -> bool:
        return type(self).fit is not Algorithm.fit

    def fit(self, training: Training) -> State:
        """Learn named arrays, which `extract` then finds in `self.state`."""
        return {}

    def extract(self, faces: Array) -> Array:
        """A row of features for each face. It is called on batches, from several threads."""
        raise NotImplementedError

    def check_faces(self, sample: Array) -> None:
        """Refuse, if a `sample` of the colour faces shows that the features would mean nothing."""

    def comparison(self) -> Measure:
        """How a block of probes is compared with a block of gallery."""
        return GENERAL_MEASURES[self.measure]

    def knowing(self, state: State) -> Self:
        return replace(self, state={**self.state, **state})

    def parameters(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "state"}


@dataclass(frozen=True)
class Model:
    """An algorithm that is ready to use, and the faces that it is meant for (None: any)."""

    name: str
    algorithm: Algorithm
    face_shape: tuple[int, int] | None = None
    preprocessing: Mapping[str, Any] | None = None
    training: Samples | None = field(default=None, repr=False)
    seed: int = 0
    face_pixels: int | None = None  # all that CSU's training files say of the size
