"""From a study to the steps that carry it out."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from csueval.algorithms.base import Algorithm
from csueval.algorithms.network import Network
from csueval.algorithms.parameters import declaration
from csueval.algorithms.registry import algorithm_class
from csueval.core.errors import InputError, UsageError, options_spelled
from csueval.core.metric_table import parsed_measure
from csueval.core.options import Options, as_flag
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.core.trainings import name_trainings
from csueval.formats.lists.protocol import open_protocol
from csueval.formats.scores.files import files_of
from csueval.formats.study import FIND, Study, Variant, as_key
from csueval.kernels.graphs import runtime_version_file
from csueval.preprocess.settings import PRESETS
from csueval.study.result_names import file_name, folder_name
from csueval.study.steps import Call, Step, code_of
from csueval.tools.analysis import analyses_for, paths_in, with_subject_folder
from csueval.tools.conversion import open_converted
from csueval.tools.distances import open_distances
from csueval.tools.training import parameter_files, untrained

# The keys of a study that the library calls otherwise.
_KEYWORDS = {"list": "listed", "from": "format"}
# The keys of [report] that no analysis has.
_OF_THE_PAGE = ("measures", "published", "figures", "faces", "title")


class _ProtocolFiles(NamedTuple):
    """What the planner must know of a protocol, which may not be written yet.

    The tests depend on the `files`.
    """

    protocol: Path | None
    files: list[Path]
    train: Path | None
    subjects: Path | None
    opened: Protocol


class _Planner:
    """For one protocol. It adds to the `steps` of any others."""

    def __init__(self, study: Study, output: Path, steps: list[Step]) -> None:
        self.study, self.data, self.output, self.steps = study, study.data, output, steps
        self.level = self.data.get("subject_folder")
        asked = {k: v for k, v in study.report.items() if k not in _OF_THE_PAGE}
        candidates = {*study.variants, *study.matrices} - {asked.get("baseline")}
        swept = any(variant.swept for variant in study.variants.values()) and len(candidates) > 1
        asked.setdefault("select", swept)
        self.asked = Options(**asked)
        # What the analysis is to count as failed, or to drop, must first get through the steps.
        self.failures = None if self.asked.failures == "refuse" else "miss"
        self.outsiders: list[Callable[[], tuple[Scores, Any]]] = []
        self.lists = self._made_lists() if "train_share" in self.data else self._given_lists()

    def _given_lists(self) -> _ProtocolFiles:
        protocol = open_protocol(self.data.get("protocol"), subject_folder=self.level)
        files = list(map(Path, replace(protocol, train=None).sources()[1:]))
        if Path(protocol.source).is_file():
            files.append(Path(protocol.source))
        train, subjects = (
            Path(e.source) if e else None for e in (protocol.train, protocol.subjects)
        )
        return _ProtocolFiles(self.data.get("protocol"), files, train, subjects, protocol)

    def _made_lists(self) -> _ProtocolFiles:
        """They follow the folder, as pictures come and go."""
        images, share = self.data["images"], self.data["train_share"]
        options = {
            "train_share": share,
            "subject_folder": self.level,
            "seed": self.data.get("seed"),
        }
        folder = self.add("lists", [images], self.output / "lists", [images], **options)
        self.level = None  # The lists state who is who.
        some = ImageList(["a", "b"], ["who", "who"])  # Only which parts it will have matters.
        parts = Protocol(some, {"probes": some}, some)
        train = folder / "train.csv" if share else None
        return _ProtocolFiles(folder, [folder], train, folder / "subjects.csv", parts)

    def add(
        self, tool: str, arguments: list[Any], target: Path, reads: list[Any], **options: Any
    ) -> Path:
        def call(output: Path) -> Call:
            return Call.of(
                tool, *arguments, **options, **({} if tool == "convert" else {"output": output})
            )

        # Another protocol may have made the same faces, or the same model.
        for step in self.steps:
            shared = tool in ("eyes", "preprocess") or (
                tool == "train" and step.writes[0].name == target.name
            )
            if target in step.writes or (shared and step.calls == [call(step.writes[0])]):
                return step.writes[0]
        self.steps.append(Step([call(target)], list(filter(None, reads)), [target]))
        return target

    def eyes(self) -> Path | None:
        images, model = self.data["images"], self.data.get("eye_model")
        if (eyes := self.data.get("eyes")) != FIND:
            return eyes
        reads = [images, model, runtime_version_file()]
        return self.add("eyes", [images], self.output / "eyes.csv", reads, model=model)

    def faces_for(self, algorithm: Algorithm, settings: Mapping[str, str]) -> Path:
        if not isinstance(algorithm, Network):
            return self.faces(settings)
        if "eyes" not in self.data and settings == {"preset": "arcface"}:
            return self.data["images"]  # They are aligned already.
        size = algorithm.face_size
        if size and size != PRESETS["arcface"].size:
            settings = {**settings, "size": settings.get("size", f"{size[0]}x{size[1]}")}
        return self.faces(settings)

    def faces(self, settings: Mapping[str, str]) -> Path:
        name = "-".join(["faces", *(f"{key}={value}" for key, value in sorted(settings.items()))])
        eyes = None if settings.get("preset", "").lower() == "resize" else self.eyes()
        images, options = self.data["images"], {"eyes": eyes, **settings, "contact_sheet": True}
        options |= {"columns": eyes and self.data.get("columns"), "failures": self.failures}
        return self.add(
            "preprocess", [images], self.output / file_name(name), [images, eyes], **options
        )

    def variant(self, label: str, variant: Variant, seed: int | None) -> Path:
        try:
            kind = algorithm_class(variant.algorithm)
            declared = {field.name: declaration(field) for field in fields(kind)}
            parameters: dict[str, str | Path] = {}
            for key, value in variant.parameters.items():
                rules = declared.get(key.lower().replace("-", "_"))
                is_file = rules and rules.file and value.lower() not in rules.choices
                parameters[key] = (self.study.path.parent / value).absolute() if is_file else value
            model = untrained(variant.algorithm, parameters)
            faces = self.faces_for(model.algorithm, variant.preprocess)
        except UsageError as error:
            raise InputError(f"{self.study.path}, {label}: {error.args[0]}") from None
        code, name = code_of(kind), f"{file_name(label)}.h5"
        if seed is not None and not model.algorithm.needs_training:
            raise InputError(f"{self.study.path}: {label} is not trained. Delete its seeds.")
        name = name if seed is None else f"{file_name(label)}+seed={seed}.h5"
        code = [file for file in code if file != self.study.path.resolve()]
        reads = [faces, *code, *parameter_files(model.algorithm)]
        reads += [runtime_version_file()] if isinstance(model.algorithm, Network) else []
        ready: str | Path = model.name
        if model.algorithm.needs_training:
            if not self.lists.train:
                raise InputError(
                    f"{self.lists.protocol} has no training list, which {label} needs. Give a "
                    'protocol file with train = "LIST", or a train_share above 0.'
                )
            lists = {"listed": self.lists.train, "subjects": self.lists.subjects}
            options = {
                "parameters": parameters,
                "images": faces,
                **lists,
                "subject_folder": self.level,
                "seed": self.data.get("seed") if seed is None else seed,
            }
            ready = self.add(
                "train",
                [ready],
                self.output / "models" / name,
                [*reads, *lists.values()],
                **options,
            )
            parameters, reads = {}, [faces, ready, *code]
        options = {"parameters": parameters, "images": faces, "protocol": self.lists.protocol}
        options |= {"subject_folder": self.level, "failures": self.failures}
        return self.add(
            "distances",
            [ready],
            self.output / "matrices" / name,
            [*reads, *self.lists.files],
            **options,
        )

    def outside(self, label: str, entries: Mapping[str, Any], number: int) -> Path:
        """`number` counts the trainings from 0."""
        name = f"{file_name(label)}+{number + 1}" if number else file_name(label)
        target = self.output / "matrices" / f"{name}.h5"
        options = {_KEYWORDS.get(key, key): value for key, value in entries.items()}
        reads = [value for value in entries.values() if isinstance(value, Path)]
        if "features" in options:
            options["parameters"] = (
                {"measure": options.pop("measure")} if "measure" in options else {}
            )
            options["protocol"] = self.lists.protocol
            options |= {"subject_folder": self.level, "failures": self.failures}
            options = dict(Call.of("", **options).options)
            self.outsiders.append(partial(open_distances, **options))
            if self.asked.distractors and len(entries) == 1:  # The analysis compares them.
                return entries["features"]
            return self.add("distances", [], target, reads + self.lists.files, **options)
        source = options.pop("path")
        reads += files_of(source, options.get("format")) if source.is_file() else []
        if "scores" in options:
            options["similarity"] = options.pop("scores") == "similarity"
        if (lists := self.lists.opened).pairs and not (lists.gallery or lists.permute):
            options |= {"protocol": self.lists.protocol}
            options |= {"failures": self.study.report.get("failures")}
            reads += self.lists.files
        self.outsiders.append(partial(open_converted, source, **options))
        return self.add("convert", [source, target], target, reads, **options)

    def analyses(self, matrices: Mapping[str, Path], for_table: bool) -> list[Path]:
        """Returns the files of results, if they are wanted `for_table`."""
        if any(label.startswith("-") for label in matrices):
            raise InputError(f"{self.study.path}: a label cannot start with a dash. Rename it.")
        report, self.chosen = self.study.report, self._chosen()
        first, *others = self.chosen
        tools = {"results": first}
        if others and self.lists.opened.pairs:
            tools["pairs"] = "verify"
        elif others and (
            self.chosen["verify"].require
            or self.asked.used_by("verify").given().keys() - self.chosen[first].given()
        ):
            tools["verification"] = "verify"
        calls = [
            Call.of(
                tool, matrices, **self.chosen[tool].given(), output=self.output / f"{name}.{kind}"
            )
            for name, tool in tools.items()
            for kind in ("txt", "json", "tsv")[: 2 + (for_table and name != "verification")]
        ]
        given = self.chosen[others[0]].given() if others else {}
        given.pop("allow_worse_than_chance", None)  # The report decides that again.
        given |= self.chosen[first].given() | {"details": None}
        given["require"] = [text for each in self.chosen.values() for text in each.require]
        figures = self.output / "figures" if report.get("figures") else None
        shown = self.data.get("images") if report.get("faces") and first != "verify" else None
        page = {"title": report.get("title"), "figures": figures, "images": shown}
        page["output"] = self.output / "report.html"
        calls.append(Call.of("report", matrices, **given, **page))
        reads = [*matrices.values(), *self.lists.files, *paths_in(report), *filter(None, [shown])]
        written = [call.options["output"] for call in calls]
        self.steps.append(Step(calls, reads, [*written, *filter(None, [figures])]))
        return [path for path in written if path.suffix == ".tsv"]

    def _chosen(self) -> dict[str, Options]:
        """Other people's scores are opened only if the lists leave the choice to them."""
        protocol, level = self.lists.opened, self.level
        settled = protocol.permute or protocol.pairs or self.asked.failures == "drop"
        systems = [] if settled else [opened()[0] for opened in self.outsiders]
        if systems or protocol.row_names():
            protocol = open_protocol(protocol, subjects=self.asked.subjects)
            protocol = with_subject_folder(protocol, level, systems)
        options = replace(self.asked, protocol=self.lists.protocol, subject_folder=level)
        chosen = analyses_for(protocol, systems, replace(options, seed=self.data.get("seed", 0)))
        if protocol.pairs and "verify" in chosen:  # Another protocol may have a use for a rank.
            others = [claim.text for claim in chosen["verify"].claims if not claim.of_ranks]
            chosen["verify"] = replace(chosen["verify"], rank=(1,), require=others)
        return chosen

    def everything(self, for_table: bool) -> list[Path]:
        study, no_seed = self.study, list[int | None]([None])
        matrices = {
            label: [self.variant(label, each, seed) for seed in [*each.seeds] or no_seed]
            for label, each in study.variants.items()
        }
        for label, trainings in study.matrices.items():
            matrices[label] = [self.outside(label, each, i) for i, each in enumerate(trainings)]
        baseline = study.report.get("baseline")
        if baseline is not None and baseline not in matrices:
            raise InputError(
                f"{study.path}: the baseline '{baseline}' is not among the labels: "
                f"{', '.join(matrices)}."
            )
        return self.analyses(name_trainings(matrices), for_table)


@contextmanager
def study_keys(study: Study) -> Iterator[None]:
    """Messages name the keys of a study, in place of flags or keywords."""
    with options_spelled(lambda option: as_key(option) or as_flag(option)):
        try:
            yield
        except UsageError as error:
            raise InputError(f"{study.path} has a step that cannot run: {error.args[0]}") from None


def plan(study: Study, output: Path) -> list[Step]:
    """Each of several protocols has a folder of its own, and one table joins their results."""
    with study_keys(study):
        steps = _steps(study, output)
    for part in study.parts.values() or [study]:
        _refuse_mixing(part, output, steps)
    return steps


def _steps(study: Study, output: Path) -> list[Step]:
    steps, saved = list[Step](), dict[str, Path]()
    planners = {
        n: _Planner(part, output / folder_name(n, study), steps) for n, part in study.parts.items()
    }
    planners = planners or {"": _Planner(study, output, steps)}
    for name, planner in planners.items():
        if name:  # The mean is then over the protocols, in their table.
            planner.asked = replace(planner.asked, mean=False)
        saved |= dict(zip([name, f"{name} pairs"], planner.everything(for_table=bool(name))))
    planner.asked.refuse_unused(own for p in planners.values() for own in p.chosen.values())
    judged = {c for p in planners.values() for own in p.chosen.values() for c in own.require}
    if unjudged := [claim for claim in planner.asked.require if claim not in judged]:
        raise InputError(f"{study.path}: no protocol has ranks, for '{unjudged[0]}'. Delete it.")
    if study.report.get("faces") and all(list(p.chosen) == ["verify"] for p in planners.values()):
        raise InputError(f"{study.path}: only a closed-set search has a use for faces. Delete it.")
    if saved:
        tables = [output / name for name in ("results.txt", "table.md", "table.tex")]
        for measure in study.report.get("measures", ()):
            parsed_measure(measure)
        shown = {key: study.report.get(key) for key in ("measures", "mean", "published")}
        calls = [Call.of("table", saved, **shown, output=table) for table in tables]
        steps.append(Step(calls, [*saved.values(), *paths_in(shown)], tables))
    return steps


def _refuse_mixing(study: Study, output: Path, steps: list[Step]) -> None:
    given = paths_in([study.data, study.report, study.matrices])
    written = [path.resolve() for step in steps for path in step.writes]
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
