"""The weights that an ONNX graph keeps in files beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from csueval.core.errors import InputError


def nested_graphs(graph: Any) -> Iterator[Any]:
    """The graph, and the bodies of its branches and loops."""
    yield graph
    for attribute in (each for node in graph.node for each in node.attribute):
        for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield from nested_graphs(inner)


def weight_files(model: Any, path: Path) -> list[Path]:
    """Those that are there."""
    locations = {entries["location"] for _, entries in _external(model)}
    return sorted(filter(None, (_found(location, path) for location in locations)))


def embed_weights(model: Any, path: Path) -> None:
    """onnx's own loader refuses links, of which the hub's cache is made.

    Raises ValueError if the graph and its weights do not fit together.
    """
    for tensor, entries in _external(model):
        file, offset = _file(entries["location"], path), int(entries.get("offset", 0))
        left = file.stat().st_size - offset
        length = int(entries.get("length", 0)) or left
        if offset < 0 or not 0 <= length <= left:
            raise ValueError("the weights are cut short")
        with file.open("rb") as stream:
            stream.seek(offset)
            tensor.raw_data = stream.read(length)
        tensor.data_location = tensor.DEFAULT
        del tensor.external_data[:]


def _external(model: Any) -> Iterator[tuple[Any, dict[str, str]]]:
    """Each tensor that lies in a file, with its location, offset and length."""
    for graph in nested_graphs(model.graph):
        attributes = [each for node in graph.node for each in node.attribute]
        for tensor in (*graph.initializer, *(t for a in attributes for t in (a.t, *a.tensors))):
            if tensor.data_location == tensor.EXTERNAL:
                yield tensor, {"location": ""} | {e.key: e.value for e in tensor.external_data}


def _found(location: str, path: Path) -> Path | None:
    """Beside the graph or, if that is a link, beside its target."""
    places = (graph.parent / str(location) for graph in (path, path.resolve()))
    return next(filter(Path.is_file, places), None)


def _file(location: str, path: Path) -> Path:
    """A stored model holds the weights, so a graph may not name just any file of the user's."""
    file, folders = _found(location, path), (path.parent, path.resolve().parent)
    if not file:
        raise InputError(
            f"{path} keeps its weights in {location!r}, which is missing or a broken link. Put "
            "that file beside it."
        )
    if not any(file.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise InputError(
            f"{path} keeps its weights in {file}, a link or path that leads out of its folder. "
            "Copy the graph and its weights into one folder."
        )
    return file
