"""From a study to the commands that carry it out."""

import hashlib
import inspect
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from csueval.algorithms.parameters import declaration
from csueval.algorithms.registry import algorithm_class
from csueval.core.errors import InputError, UsageError
from csueval.core.protocol import Protocol
from csueval.formats.lists.protocol import read_protocol
from csueval.formats.scores.files import files_of
from csueval.formats.study import Study, Variant
from csueval.study.training import untrained

# A word of a command line. A pair is NAME=PATH.
Word = str | Path | tuple[str, Path]


@dataclass(frozen=True)
class Step:
    """One tool's run. Its result depends only on its words and on the contents of `reads`."""

    tool: str
    words: Sequence[Word]
    reads: Sequence[Path]
    writes: Sequence[Path]

    @property
    def arguments(self) -> list[str]:
        return [f"{w[0]}={w[1]}" if isinstance(w, tuple) else _spelled(w) for w in self.words]

    @property
    def command(self) -> str:
        return shlex.join([f"csu-{self.tool}", *self.arguments])


def _spelled(word: str | Path) -> str:
    return f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)


def _options(entries: Mapping[str, Any]) -> Iterator[Word]:
    for key, value in entries.items():
        for one in value if isinstance(value, list) else [value]:
            if one is not False and one is not None:
                yield f"--{key.replace('_', '-')}"
                if one is not True:
                    yield one if isinstance(one, Path) else str(one)


def _file_name(label: str) -> str:
    """Safe in any folder, and different for different labels."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.=-]*( [a-z0-9_.=-]+)*", label) and len(label) < 100:
        return label.replace(" ", ",")
    plain = re.sub(r"[^A-Za-z0-9_=-]+", "_", label)[:60].strip("-")
    return f"{plain}+{hashlib.sha256(label.encode()).hexdigest()[:8]}"


class _Planner:
    def __init__(self, study: Study, output: Path) -> None:
        self.study, self.output, self.steps = study, output, list[Step]()
        self.protocol = (
            read_protocol(study.data["protocol"]) if "protocol" in study.data else Protocol()
        )
        self.on_protocol = list(_options({"protocol": study.data.get("protocol")}))
        tested = (
            self.protocol.gallery,
            *self.protocol.probes.values(),
            self.protocol.permute,
            self.protocol.subjects,
        )
        self.lists = [Path(self.protocol.source)] * Path(self.protocol.source).is_file() + [
            Path(images.source) for images in tested if images
        ]
        self.seed = list(_options({"seed": study.data.get("seed")}))

    def add(self, tool: str, words: Sequence[Word], target: Path, reads: Sequence[Path]) -> Path:
        if all(target not in step.writes for step in self.steps):
            self.steps.append(Step(tool, [*words, "-o", target], reads, [target]))
        return target

    def faces(self, settings: Mapping[str, str]) -> Path:
        name = _file_name(
            "-".join(["faces", *(f"{key}={value}" for key, value in sorted(settings.items()))])
        )
        eyes = (
            None if settings.get("preset", "").lower() == "resize" else self.study.data.get("eyes")
        )
        images = self.study.data["images"]
        words = [images, *_options({"eyes": eyes, **settings}), "--contact-sheet"]
        return self.add("preprocess", words, self.output / name, [images, *filter(None, [eyes])])

    def variant(self, label: str, variant: Variant) -> Path:
        try:
            kind = algorithm_class(variant.algorithm)
            declared = {field.name: declaration(field) for field in fields(kind)}
            parameters: dict[str, str | Path] = {}
            for key, value in variant.parameters.items():
                rules = declared.get(key.lower().replace("-", "_"))
                is_file = rules and rules.file and value.lower() not in rules.choices
                parameters[key] = self.study.path.parent / value if is_file else value
            model = untrained(
                variant.algorithm, {key: _as_parameter(value) for key, value in parameters.items()}
            )
        except UsageError as error:
            raise InputError(f"{self.study.path}, {label}: {error}") from None
        words: list[Word] = [model.name]
        for key, given in parameters.items():
            words += [
                "-p",
                (key, given.absolute()) if isinstance(given, Path) else f"{key}={given}",
            ]
        code, faces, name = (
            _code_of(kind),
            self.faces(variant.preprocess),
            f"{_file_name(label)}.h5",
        )
        reads = [faces, *code, *(given for given in parameters.values() if isinstance(given, Path))]
        if model.algorithm.needs_training:
            if not self.protocol.train:
                raise InputError(
                    f"{self.protocol.source} has no training list, which {label} needs. Add train "
                    f'= "LIST".'
                )
            train = Path(self.protocol.train.source)
            words += ["--images", faces, "--list", train, *self.seed]
            trained = self.add("train", words, self.output / "models" / name, [*reads, train])
            words, reads = [trained], [faces, trained, *code]
        return self.add(
            "distances",
            [*words, "--images", faces, *self.on_protocol],
            self.output / "matrices" / name,
            [*reads, *self.lists],
        )

    def outside(self, label: str, entries: Mapping[str, Any]) -> Path:
        target, options = self.output / "matrices" / f"{_file_name(label)}.h5", dict(entries)
        reads = [value for value in entries.values() if isinstance(value, Path)]
        if "features" in options:
            measure = ["-p", f"measure={options.pop('measure')}"] if "measure" in options else []
            return self.add(
                "distances",
                [*_options(options), *measure, *self.on_protocol],
                target,
                reads + self.lists,
            )
        source = options.pop("path")
        reads += files_of(source, options.get("from")) if source.is_file() else []
        if "scores" in options:
            options[options.pop("scores")] = True
        self.steps.append(Step("convert", [source, target, *_options(options)], reads, [target]))
        return target

    def analyses(self, matrices: Mapping[str, Path]) -> None:
        report = dict(self.study.report)
        figures = self.output / "figures" if report.pop("figures", False) else None
        shown = self.study.data.get("images") if report.pop("faces", False) else None
        extras = {key: report.pop(key, None) for key in ("covariates", "by")}
        random = [*_options({"trials": report.pop("trials", None)}), *self.seed]
        labelled: list[Word] = [
            path if path.stem == label else (label, path) for label, path in matrices.items()
        ]
        if any(label.startswith("-") for label in matrices):
            raise InputError(f"{self.study.path}: a label cannot start with a dash. Rename it.")
        common, reads = (
            [*self.on_protocol, *labelled, *_options(report)],
            [*matrices.values(), *self.lists],
        )
        tool, words = ("permute", common + random) if self.protocol.permute else ("rank", common)
        self.add(tool, words, self.output / "results.txt", reads)
        self.add(tool, [*words, "--format", "json"], self.output / "results.json", reads)
        page = self.output / "report.html"
        words = [
            *common,
            *random,
            *_options({**extras, "figures": figures, "images": shown}),
            "-o",
            page,
        ]
        self.steps.append(
            Step(
                "report",
                words,
                [*reads, *filter(None, [extras["covariates"], shown])],
                [page, *filter(None, [figures])],
            )
        )


def _as_parameter(value: str | Path) -> str:
    return str(value.absolute()) if isinstance(value, Path) else value


def _code_of(kind: type) -> list[Path]:
    """The source of another package's algorithm. Ours is part of every step's version."""
    package = sys.modules[kind.__module__.partition(".")[0]]
    if package.__name__ == "csueval":
        return []
    if hasattr(package, "__path__"):
        return sorted(file for folder in package.__path__ for file in Path(folder).rglob("*.py"))
    # A single module, with those beside it that it uses.
    modules, folder = [package], Path(inspect.getfile(package)).parent
    for module in modules:
        for used in map(inspect.getmodule, list(vars(module).values())):
            if (
                used
                and used not in modules
                and Path(getattr(used, "__file__", None) or "/").parent == folder
            ):
                modules.append(used)
    return [Path(inspect.getfile(module)) for module in modules]


def plan(study: Study, output: Path) -> list[Step]:
    planner = _Planner(study, output)
    matrices = {label: planner.variant(label, variant) for label, variant in study.variants.items()}
    matrices |= {
        label: planner.outside(label, entries) for label, entries in study.matrices.items()
    }
    baseline = study.report.get("baseline")
    if baseline is not None and baseline not in matrices:
        raise InputError(
            f"{study.path}: the baseline '{baseline}' is not among the labels: "
            f"{', '.join(matrices)}."
        )
    planner.analyses(matrices)
    given = [
        value
        for entries in (study.data, study.report, *study.matrices.values())
        for value in entries.values()
        if isinstance(value, Path)
    ]
    written = [path.resolve() for step in planner.steps for path in step.writes]
    for path in given:
        inside = (
            path.is_dir()
            and output.resolve().is_relative_to(path.resolve())
            and path != study.data.get("protocol")
        )
        if inside or any(path.resolve().is_relative_to(target) for target in written):
            raise UsageError(
                f"the results in {output} would mix with the input {path}. Write somewhere else."
            )
    return planner.steps
