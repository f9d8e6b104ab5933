"""From a study to the steps that carry it out."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from csueval.algorithms.parameters import declaration
from csueval.algorithms.registry import algorithm_class
from csueval.core.errors import InputError, UsageError
from csueval.formats.lists.protocol import open_protocol
from csueval.formats.scores.files import files_of
from csueval.formats.study import Study, Variant
from csueval.study.steps import Call, Step, code_of
from csueval.study.training import untrained

# The keys of a study that the library calls otherwise.
_KEYWORDS = {"list": "listed", "from": "format"}


def _file_name(label: str) -> str:
    """Safe in any folder, and different for different labels."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.=-]*( [a-z0-9_.=-]+)*", label) and len(label) < 100:
        return label.replace(" ", ",")
    plain = re.sub(r"[^A-Za-z0-9_=-]+", "_", label)[:60].strip("-")
    return f"{plain}+{hashlib.sha256(label.encode()).hexdigest()[:8]}"


class _Planner:
    def __init__(self, study: Study, output: Path) -> None:
        self.study, self.data, self.output, self.steps = study, study.data, output, list[Step]()
        self.level = self.data.get("subject_folder")
        # What the analysis is to count as failed must first get through the other steps.
        self.failures = "miss" if study.report.get("failures", "").lower() == "miss" else None
        protocol = self.protocol = open_protocol(
            self.data.get("protocol"), subject_folder=self.level
        )
        tested = (protocol.gallery, *protocol.probes.values(), protocol.permute, protocol.subjects)
        self.lists = [Path(images.source) for images in tested if images]
        if Path(protocol.source).is_file():
            self.lists.append(Path(protocol.source))

    def add(
        self, tool: str, arguments: list[Any], target: Path, reads: list[Any], **options: Any
    ) -> Path:
        if all(target not in step.writes for step in self.steps):
            call = Call.of(
                tool, *arguments, **options, **({} if tool == "convert" else {"output": target})
            )
            self.steps.append(Step([call], list(filter(None, reads)), [target]))
        return target

    def faces(self, settings: Mapping[str, str]) -> Path:
        name = "-".join(["faces", *(f"{key}={value}" for key, value in sorted(settings.items()))])
        eyes = None if settings.get("preset", "").lower() == "resize" else self.data.get("eyes")
        images, options = self.data["images"], {"eyes": eyes, **settings, "contact_sheet": True}
        options |= {"columns": eyes and self.data.get("columns"), "failures": self.failures}
        return self.add(
            "preprocess", [images], self.output / _file_name(name), [images, eyes], **options
        )

    def variant(self, label: str, variant: Variant) -> Path:
        try:
            kind = algorithm_class(variant.algorithm)
            declared = {field.name: declaration(field) for field in fields(kind)}
            parameters: dict[str, str | Path] = {}
            for key, value in variant.parameters.items():
                rules = declared.get(key.lower().replace("-", "_"))
                is_file = rules and rules.file and value.lower() not in rules.choices
                parameters[key] = (self.study.path.parent / value).absolute() if is_file else value
            model = untrained(variant.algorithm, parameters)
        except UsageError as error:
            raise InputError(f"{self.study.path}, {label}: {error}") from None
        code, faces, name = code_of(kind), self.faces(variant.preprocess), f"{_file_name(label)}.h5"
        code = [file for file in code if file != self.study.path.resolve()]
        reads = [faces, *code, *(given for given in parameters.values() if isinstance(given, Path))]
        ready: str | Path = model.name
        if model.algorithm.needs_training:
            if not self.protocol.train:
                raise InputError(
                    f"{self.protocol.source} has no training list, which {label} needs. Add train "
                    '= "LIST".'
                )
            known = self.protocol.subjects
            lists = {
                "listed": Path(self.protocol.train.source),
                "subjects": known and Path(known.source),
            }
            options = {
                "parameters": parameters,
                "images": faces,
                **lists,
                "subject_folder": self.level,
                "seed": self.data.get("seed"),
            }
            ready = self.add(
                "train",
                [ready],
                self.output / "models" / name,
                [*reads, *lists.values()],
                **options,
            )
            parameters, reads = {}, [faces, ready, *code]
        options = {"parameters": parameters, "images": faces, "protocol": self.data.get("protocol")}
        options |= {"subject_folder": self.level, "failures": self.failures}
        return self.add(
            "distances", [ready], self.output / "matrices" / name, [*reads, *self.lists], **options
        )

    def outside(self, label: str, entries: Mapping[str, Any]) -> Path:
        target = self.output / "matrices" / f"{_file_name(label)}.h5"
        options = {_KEYWORDS.get(key, key): value for key, value in entries.items()}
        reads = [value for value in entries.values() if isinstance(value, Path)]
        if "features" in options:
            options["parameters"] = (
                {"measure": options.pop("measure")} if "measure" in options else {}
            )
            options["protocol"] = self.data.get("protocol")
            options |= {"subject_folder": self.level, "failures": self.failures}
            return self.add("distances", [], target, reads + self.lists, **options)
        source = options.pop("path")
        reads += files_of(source, options.get("format")) if source.is_file() else []
        if "scores" in options:
            options["similarity"] = options.pop("scores") == "similarity"
        return self.add("convert", [source, target], target, reads, **options)

    def analyses(self, matrices: Mapping[str, Path]) -> None:
        if any(label.startswith("-") for label in matrices):
            raise InputError(f"{self.study.path}: a label cannot start with a dash. Rename it.")
        options = {
            "protocol": self.data.get("protocol"),
            "subject_folder": self.level,
            **self.study.report,
            "seed": self.data.get("seed"),
        }
        figures = self.output / "figures" if options.pop("figures", False) else None
        shown = self.data.get("images") if options.pop("faces", False) else None
        tool = "permute" if self.protocol.permute else "rank"
        if tool == "rank":
            options |= {"trials": None, "seed": None}
        text, data, page = (
            self.output / name for name in ("results.txt", "results.json", "report.html")
        )
        calls = [
            Call.of(tool, matrices, **options, output=text),
            Call.of(tool, matrices, **options, output=data),
            Call.of("report", matrices, **options, figures=figures, images=shown, output=page),
        ]
        reads = [*matrices.values(), *self.lists, *filter(None, [options.get("covariates"), shown])]
        self.steps.append(Step(calls, reads, [text, data, page, *filter(None, [figures])]))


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
