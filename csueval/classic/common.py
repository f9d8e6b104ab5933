"""What CSU's commands share: the style of their flags, their lists and their directories."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from csueval.cli import options
from csueval.cli.tool import Tool, workers
from csueval.core.errors import UsageError

if TYPE_CHECKING:
    from csueval.algorithms.base import Model
    from csueval.core.samples import ImageList
    from csueval.core.scores import Matrix


class _Classic(Tool):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        # click would take an unknown -flag for a run of one-letter options, and name only the
        # first.
        known = {name.lower() for option in self.get_params(context) for name in option.opts}
        for argument in arguments:
            if re.match("--?[A-Za-z]", argument) and argument.lower() not in known:
                raise click.UsageError(
                    f"the flag {argument} cannot be honoured. See -help.", context
                )
        return super().parse_args(context, arguments)

    def repeated(self, option: str, context: click.Context) -> None:
        click.echo(f"{option} is given twice. As in CSU, the last one counts.", err=True)


def classic(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command whose flags have one dash and any letter case."""

    def declare(function: Callable[..., None]) -> click.Command:
        settings = {
            "help_option_names": ["-help", "--help"],
            "token_normalize_func": str.lower,
            "max_content_width": 100,
        }
        command = click.command(name, cls=_Classic, context_settings=settings)(function)
        options.switch("-quiet", "No messages or progress bars.")(command)
        return click.option("-debuglevel", type=int, expose_value=False, hidden=True)(command)

    return declare


def paths(*names: str) -> Callable[[Any], Any]:
    return options.together(*(click.argument(name, type=options.PATH) for name in names))


image_folder = options.path("-imDir images", "DIR", "The folder of faces.", default=".")
cutoffs = options.together(
    click.option("-dropNVectors", "drop", type=int, help="Leading components to leave out."),
    options.value("-cutOffMode cutoff_mode", "MODE", "NONE, SIMPLE, ENERGY, STRETCH or CLASSES."),
    click.option("-cutOff", "cutoff", type=float, help="A percentage."),
)


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were used, as parameters. CSU ignores a cutoff that its mode has no use
    for."""
    unused = (flags.get("cutoff_mode") or "").lower() in ("none", "classes")
    return {
        key: value
        for key, value in flags.items()
        if value is not None and not (unused and key == "cutoff")
    }


def spelled_list(path: Path) -> tuple["ImageList", dict[str, str]]:
    """A list, and how it spells each name: CSU names its outputs so."""
    from csueval.core.names import image_name
    from csueval.formats.lists.samples import read_list
    from csueval.formats.text.streams import read_text
    from csueval.formats.text.tables import words_by_line

    images = read_list(path)
    words = [] if images.stated else [w for _, line in words_by_line(read_text(path)) for w in line]
    return images, {name: f"{name}.sfi" for name in images.names} | {
        image_name(w): w for w in words
    }


def in_pairs(words: Sequence[str], what: str) -> list[tuple[str, str]]:
    if len(words) % 2:
        raise UsageError(f"'{words[-1]}' stands alone. Give {what}, for each matrix.")
    return list(zip(words[::2], words[1::2]))


def require_distinct(folders: Sequence[Path | str]) -> None:
    if len({Path(folder).resolve() for folder in folders}) < len(folders):
        raise UsageError("two matrices would be written into one directory. Give each its own.")


def square_matrix(model: "Model", images: Path, listed: "ImageList") -> "Matrix":
    from dataclasses import replace

    from csueval.core.protocol import Protocol
    from csueval.core.samples import Samples
    from csueval.formats.images.folders import scan_images
    from csueval.tools.systems import face_system

    folder = scan_images(images)
    found = Samples(folder.full_names(listed.names, listed.source))
    system, _ = face_system(model, folder, Protocol(permute=listed))
    matrix = system.between(found, found, workers(None))
    as_listed = replace(matrix.rows, names=listed.names)
    return replace(matrix, rows=as_listed, columns=as_listed)


def write_distances(
    matrix: "Matrix",
    output: Path | str,
    spelling: Mapping[str, str],
    read: Sequence[Path],
    number_format: str = "%.16e",
) -> None:
    from csueval.formats.output import protect_inputs
    from csueval.formats.scores.csu_directory import write_csu_directory

    protect_inputs(Path(output), read)
    write_csu_directory(matrix, Path(output), read, spelling=spelling, number_format=number_format)


def require_free(folders: Sequence[Path | str], spelling: Mapping[str, str]) -> None:
    """Refuse a later distance directory before the first is written, which has its own check."""
    from csueval.formats.stored.folder import require_replaceable
    from csueval.formats.stored.manifest import DISTANCES

    for folder in folders[1:]:
        require_replaceable(Path(folder), DISTANCES, spelling.values())


def write_named(path: Path, content: bytes, read: Sequence[Path]) -> None:
    from csueval.formats.output import new_file, protect_inputs

    protect_inputs(path, read)
    with new_file(path) as scratch:
        scratch.write_bytes(content)


def write_derived(files: Iterable[tuple[Path, bytes]], read: Sequence[Path]) -> None:
    """Files that the user did not name. None replaces its old version before all are written."""
    from csueval.formats.derived import derived_files
    from csueval.formats.output import protect_inputs

    inputs = {path.resolve() for path in read}

    def checked() -> Iterator[tuple[Path, list[bytes]]]:
        for path, content in files:
            protect_inputs(path, inputs & {path.resolve()})
            yield path, [content]

    with derived_files(checked()):
        pass
