"""Other people's face networks, run with onnxruntime."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from csueval.algorithms import likeness
from csueval.algorithms.base import Algorithm
from csueval.algorithms.measures import GENERAL_MEASURES, unit_rows
from csueval.algorithms.parameters import parameter
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, Option, UsageError, choose
from csueval.kernels.graphs import OnnxGraph

log = logging.getLogger(__name__)


class Convention(NamedTuple):
    """A network is given (pixels - mean) / std."""

    side: int
    channels: str
    mean: str
    std: str


CONVENTIONS = {
    "arcface": Convention(112, "rgb", "127.5", "127.5"),
    "sface": Convention(112, "rgb", "0", "1"),
    "adaface": Convention(112, "bgr", "127.5", "127.5"),
    "facenet": Convention(160, "rgb", "127.5", "128"),
}
_MIXES = {"rgb": np.eye(3), "bgr": np.eye(3)[::-1], "grey": np.array([[0.299], [0.587], [0.114]])}
# A graph that multiplies by less than the first takes pixels up to 255. One that subtracts a mean
# between the second and 1 takes them up to 1.
_SHRINKS, _DARKEST_MEAN = 0.1, 0.2


def _setting(key: str, value: object) -> Option:
    return Option("parameters", f"{key}={value}")


def _levels(text: str) -> str:
    number, text = r"(\d{1,9}\.?\d*|\.\d+)", text.lower().strip("()[]")
    if not re.fullmatch(rf"auto|{number}|{number}(, ?{number}){{2}}", text):
        raise UsageError(f"mean and std take one number, or three with commas, not '{text}'.")
    return text


def _size(text: str) -> str:
    size = re.sub(r", ?", "x", text.lower().strip("()[]"))
    if not re.fullmatch(r"auto|[1-9]\d{0,2}(x[1-9]\d{0,2})?", size):
        raise UsageError(f"a size is width by height in pixels, such as 96x112, not '{text}'.")
    return size


@dataclass(frozen=True)
class Network(Algorithm):
    """A face network in an ONNX file, on aligned colour faces."""

    takes_colour: ClassVar[bool] = True

    measure: str = parameter("Cosine", "how features are compared", choices=GENERAL_MEASURES)
    model: str = parameter("sface", "the network", choices=["sface"], file="network")
    convention: str = parameter("auto", "how it takes its faces", choices=["auto", *CONVENTIONS])
    channels: str = parameter("auto", "their order", choices=["auto", *_MIXES])
    mean: str = parameter("auto", "subtracted from 0 to 255; or one a channel", parse=_levels)
    std: str = parameter("auto", "what that is divided by; or one a channel", parse=_levels)
    size: str = parameter("auto", "resize the faces to this, such as 112 or 96x112", parse=_size)
    output: str = parameter("auto", "the name of the output that is the embedding")
    mirror: bool = parameter(False, "average with the mirror image's features")
    batch: int = parameter(8, "faces at once, unless the graph fixes that", between=(1, 1024))
    allow_alike: bool = parameter(False, "accept a network whose cosines are all nearly 1")

    @property
    def faces_at_once(self) -> int:
        return self.batch

    @cached_property
    def _graph(self) -> OnnxGraph:
        return OnnxGraph(self.state["graph"], self.model, on_gpu=True)

    @cached_property
    def _convention(self) -> Convention:
        """With the user's settings in it. It is never guessed, since most wrong ones still run."""
        name = "sface" if (self.model, self.convention) == ("sface", "auto") else self.convention
        given = {key: getattr(self, key) for key in ("channels", "mean", "std")}
        given = {key: value for key, value in given.items() if value != "auto"}
        if name == "auto" and len(given) < 3:
            raise UsageError(
                f"say how {self.model} takes its faces: {_setting('convention', 'arcface')}, "
                "sface, adaface or facenet; or set channels, mean and std."
            )
        if name == "adaface" and "channels" not in given and not self._has_norm:
            raise UsageError(
                f"{self.model} does not give an embedding and its norm, as AdaFace's checkpoints "
                f"of 2022 do. Give {_setting('channels', 'bgr')} if it is one of those, or "
                f"{_setting('channels', 'rgb')} if it is from CVLface."
            )
        known = CONVENTIONS.get(name, Convention(0, "", "", ""))
        if self._own_scaling[0] > 1:
            known = known._replace(mean="0", std="1")
        return known._replace(**given)

    @property
    def _has_norm(self) -> bool:
        return self.convention == "adaface" and len(self._graph.outputs) == 2

    @cached_property
    def _own_scaling(self) -> tuple[float, float]:
        """The graph starts with (x - mean) * scale. Models of release 0.2 lack the scale."""
        mean, scale = self.state["own_mean"], self.state.get("own_scale", np.empty(0))
        return mean.max() if len(mean) else 0, abs(scale).max() if len(scale) else 1

    @cached_property
    def _mean_and_std(self) -> tuple[Array, Array]:
        _, channels, *levels = self._convention
        mean, std = (np.array(text.split(","), np.float32) for text in levels)
        if std.min() < 1:
            raise UsageError("mean and std are for pixels from 0 to 255. Multiply both by 255.")
        if channels == "grey" and mean.size + std.size > 2:
            raise UsageError("grey takes one mean and one std.")
        self._refuse_scaling_twice(mean, std)
        return mean, std

    def _refuse_scaling_twice(self, mean: Array, std: Array) -> None:
        own_mean, own_scale = self._own_scaling
        if own_mean > 1:
            top, fits = 255, not mean.any() and std.max() == 1
        elif own_scale < _SHRINKS:  # It leaves the mean to us.
            top, fits = 255, std.max() == 1
        else:
            top, fits = 1, own_mean < _DARKEST_MEAN or (not mean.any() and std.min() >= 255)
        if not fits:
            raise UsageError(
                f"{self.model} scales its own input, which it takes from 0 to {top}. Give it "
                f"that with {_setting('mean', 0)} and {_setting('std', 255 // top)}."
            )

    @cached_property
    def _channels_last(self) -> bool:
        shape = self._graph.shape
        if len(shape) != 4 or {1, 3, None}.isdisjoint(shape[1::2]):
            raise InputError(
                f"{self.model} does not declare a batch of pictures as its input. Give a face "
                "network."
            )
        return shape[3] in (1, 3) and shape[1] not in (1, 3)

    @cached_property
    def face_size(self) -> tuple[int, int] | None:
        """The width and height that the network takes. None if nothing says."""
        height, width = self._graph.shape[1:3] if self._channels_last else self._graph.shape[2:]
        fixed, side = (width, height) if width and height else None, self._convention.side
        sides = [side] if self.size == "auto" else list(map(int, self.size.split("x")))
        stated = (sides[0], sides[-1]) if sides[0] else None
        if fixed and stated and fixed != stated:
            raise UsageError(
                f"{self.model} takes faces of {_by(fixed)}, not {_by(stated)}. Choose "
                f"another convention, or give {_setting('size', f'{width}x{height}')}."
            )
        return fixed or stated

    @cached_property
    def _output(self) -> str:
        names = self._graph.outputs
        if self.output != "auto":
            return choose(self.output, names, "output")
        if names[1:] and not self._has_norm:
            raise UsageError(
                f"{self.model} has the outputs {', '.join(names)}. Name the one that is the "
                f"embedding with {_setting('output', 'NAME')}."
            )
        return names[0]

    def settled(self) -> Self:
        """Refuse now whatever the graph shows to be wrong or missing among the parameters."""
        _ = self._mean_and_std, self.face_size, self._output
        return self

    def extract(self, faces: Array) -> Array:
        faces = self._resized(faces)
        features = self._run(faces)
        return (features + self._run(faces[:, :, ::-1])) / 2 if self.mirror else features

    def _resized(self, faces: Array) -> Array:
        from PIL import Image

        size, wanted = faces.shape[2:0:-1], self.face_size
        if not wanted or size == wanted:
            return faces
        if self.size == "auto":
            resize = _setting("size", f"{wanted[0]}x{wanted[1]}")
            alike = size[0] * wanted[1] == size[1] * wanted[0]
            raise InputError(
                f"{self.model} takes faces of {_by(wanted)}, and these are {_by(size)}. Make them "
                f"in that size with {Option('preset', 'arcface', 'preprocess')}"
                + (f" or, if they are aligned already, resize them with {resize}" if alike else "")
                + "."
            )
        pictures = map(Image.fromarray, faces.astype(np.uint8))
        return np.array([each.resize(wanted, Image.Resampling.BILINEAR) for each in pictures])

    def _run(self, faces: Array, scaling: tuple[float, float] | None = None) -> Array:
        mean, std = scaling or self._mean_and_std
        pixels = (faces @ _MIXES[self._convention.channels].astype(np.float32) - mean) / std
        pixels = pixels if self._channels_last else pixels.transpose(0, 3, 1, 2)
        # Every batch is full, since the runtime may round otherwise for another size.
        count = self._graph.shape[0] or self.batch
        padded = np.resize(pixels, (count * -(-len(faces) // count), *pixels.shape[1:]))
        batches = [self._embed(padded[span]) for span in spans(len(padded), count)]
        return np.concatenate(batches)[: len(faces)]

    def _embed(self, batch: Array) -> Array:
        batched = not self._graph.shape[0] and self.batch > 1
        alone = f", or give {_setting('batch', 1)}" if batched else ""
        cure = f"Check its channels and size{alone}."
        others = [name for name in self._graph.outputs if self._has_norm and name != self._output]
        features, *norms = self._graph.run([self._output, *others], batch, cure)
        # Tokens or a feature map would give rates too, if flattened, but not the network's.
        if np.shape(features)[:1] != (len(batch),) or np.squeeze(features[0]).ndim != 1:
            raise InputError(
                f"{self.model} gave the shape {np.shape(features)} for a batch of {len(batch)}, "
                "and not a row of features for each face. Choose another output, or export it "
                f"with the layer that makes its embedding{alone}."
            )
        features = features.reshape(len(batch), -1).astype(np.float32)
        return self._with_norms(features, *norms) if norms else features

    def _with_norms(self, features: Array, norms: Array) -> Array:
        """AdaFace's own evaluation weighs mirror images, and a template's faces, by the norm."""
        if np.size(norms) != len(features) or (norms < 0).any():
            raise InputError(
                f"the other output of {self.model} is not AdaFace's norm, a length for each face. "
                "Leave out the convention, and set channels, mean, std and output."
            )
        return (unit_rows(features) * norms.reshape(-1, 1)).astype(np.float32)

    def check_faces(self, faces: Array) -> None:
        features = self.extract(faces)
        _, channels, mean, std = self._convention
        how = f"{channels.upper()} as (x - {mean}) / {std}"
        own = ", which it scales itself" if len(self.state["own_mean"]) else ""
        log.info("Running %s on the %s, with %s%s.", self.model, self._graph.device, how, own)
        rows = unit_rows(features)
        cure = (
            f"Try another convention, or {_setting('mean', 0)} and {_setting('std', 1)} if it "
            "scales its own input"
        )
        if not np.isfinite(rows).all(axis=1).any():
            raise InputError(f"{self.model} gives only zeros or NaN for {how}. {cure}.")
        if rows[0] @ unit_rows(self.extract(faces[:1]))[0] < 0.9999:
            raise InputError(
                f"{self.model} gives one face different features in different batches, as if it "
                "were still training. Export it for inference or, if it is quantised, set batch "
                "to 1."
            )
        if len(rows) >= likeness.FEWEST_TO_JUDGE and not self.allow_alike:
            self._refuse_alike(faces, likeness.median_cosine(features), how, cure)

    def _refuse_alike(self, faces: Array, cosine: float, how: str, cure: str) -> None:
        better = self._better_scaling(faces, cosine) if cosine > likeness.DOUBTFUL else None
        said = (
            f"{self.model} finds nearly all faces alike (a median cosine of {cosine:.3f}), so it "
            f"probably does not take {how}."
        )
        if better:
            other, mean, std = better
            if cosine <= likeness.NEARLY_ALIKE:
                log.warning("%s With mean=%s and std=%s that is %.3f.", said, mean, std, other)
                return
            cure = (
                f"Try another convention: with {_setting('mean', mean)} and "
                f"{_setting('std', std)} that cosine is {other:.3f}"
            )
        if better or cosine > likeness.ALIKE:
            raise InputError(
                f"{said} {cure}. If it is right, give {_setting('allow_alike', 'true')}."
            )

    def _better_scaling(self, faces: Array, cosine: float) -> tuple[float, float, float] | None:
        """The lowest median cosine of the usual scalings, with its mean and std, if it is less
        than half of `cosine`."""
        found, faces = [], self._resized(faces)
        for mean, std in likeness.USUAL_SCALINGS:
            with suppress(InputError):  # The graph does not take it.
                self._refuse_scaling_twice(np.array(mean), np.array(std))
                found.append((likeness.median_cosine(self._run(faces, (mean, std))), mean, std))
        return min((each for each in found if each[0] < cosine / 2), default=None)


def _by(size: tuple[int, ...]) -> str:
    return f"{size[0]}×{size[1]}"
