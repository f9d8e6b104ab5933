"""Every setting of an analysis. The commands, Python, the report and a study all build these."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from pathlib import Path
from typing import Any

from csueval.core.claims import Claim
from csueval.core.errors import Option, UsageError, choose
from csueval.core.trainings import system_of

ANALYSES = ("rank", "permute", "crossval", "verify")
_COMPARING = "rank permute verify"


def _input(used_by: str, kind: type, default: Any = None, flag: str = "") -> Any:
    """A field that says what the data are. `kind` is the type of a value, or of each of several."""
    about = {"used_by": used_by.split() or ANALYSES, "kind": kind, "flag": flag, "asks": False}
    return field(default=default, metadata=about)


def _question(used_by: str, kind: type, default: Any = None, flag: str = "") -> Any:
    """A field that asks for something in the tables."""
    about = _input(used_by, kind, default, flag).metadata
    return field(default=default, metadata=about | {"asks": True})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is named as its Python keyword, where it is documented. It names the analyses that
    use it, unless all do. Its flag, and its key in a study, are spelled alike unless it says so."""

    protocol: Any = _input(_COMPARING, Path)
    gallery: Any = _input("rank verify", Path)
    probes: Any = _input("rank verify", Path)
    listed: Any = _input("permute crossval", Path, flag="list")
    pairs: Mapping[str, Any] | None = _input("verify", Path)
    names: Any = _input("", Path)
    templates: Sequence[Any] = _input("", Path, ())
    subjects: Sequence[Any] = _input("", Path, ())
    subject_folder: int | None = _input("", int)
    id_width: int | None = _input("", int)
    scores: Mapping[str, Any] | None = _input("verify", Path)
    genuine: Mapping[str, Any] | None = _input("verify", Path)
    impostor: Sequence[Any] = _input("verify", Path, ())
    histogram: bool = _input("verify", bool, False)
    dev: Sequence[tuple[str | None, Any]] = _question("verify", Path, ())  # with any labels
    similarity: bool | None = _input("verify", bool)
    columns: Sequence[str] = _input(_COMPARING, str, ())
    covariates: Any = _input(_COMPARING, Path)
    failures: str = _input("", str, "refuse")
    allow_worse_than_chance: bool = _input("", bool, False)

    rank: Sequence[int] = _question(_COMPARING, int, (1,))
    map: bool = _question("rank permute", bool, False)
    exclude_same: str | None = _input("rank", str)
    rules: str | None = _input("rank", str)
    ranked: str | None = _input("rank permute", str)
    gallery_size: Sequence[int] = _question("rank permute", int, ())
    distractors: Sequence[tuple[str | None, Any]] = _input("rank", Path, ())  # with any labels
    trials: int = _input("permute", int, 10_000)
    seed: int = _input("permute crossval", int, 0)
    folds: int = _input("crossval", int, 10)
    runs: int = _input("crossval", int, 20)
    k: int = _input("crossval", int, 1)
    fmrs: Sequence[float] = _question("verify", float, (), "fmr")
    fars: Sequence[float] = _question("verify", float, (), "far")
    fpirs: Sequence[float] = _question("verify", float, (), "fpir")
    dcfs: Sequence[float] = _question("verify", float, (), "dcf")
    threshold: float | Mapping[str, float] | None = _question("verify", float)
    cllr: bool = _question("verify", bool, False)
    llr: str | None = _question("verify", str)
    suspects: bool = _question("verify", bool, False)
    by: Sequence[str] = _question(_COMPARING, str, ())
    baseline: str | None = _question("", str)
    confidence_level: float = _question("", float, 0.95)
    gap: float | None = _question("", float)
    mean: bool = _question(_COMPARING, bool, False)
    select: bool = _question(_COMPARING, bool, False)
    require: Sequence[str] = _question(_COMPARING, str, ())

    details: bool = _input("", bool, False)
    curve: bool = _input(_COMPARING, bool, False)
    per_probe: bool = _input("rank permute", bool, False)
    jobs: int | None = _input("", int)
    scheduler: str | None = _input("rank verify", str)

    # These two are the program's own. A report needs the rows that its figures are drawn from.
    for_report: bool = False
    where_possible: bool = False  # A target of less than one case is passed over, not refused.

    def __post_init__(self) -> None:
        for name, declared in SETTINGS.items():
            value, default = getattr(self, name), declared.default
            value = value if declared.metadata["kind"] is Path else _plain(value)
            if value is None or (isinstance(value, tuple | list | dict) and not value):
                value = default
            elif isinstance(default, tuple) and declared.metadata["kind"] is not Path:
                several = isinstance(value, Iterable) and not isinstance(value, str)
                value = tuple(dict.fromkeys(map(_plain, value if several else [value]))) or default
            object.__setattr__(self, name, value)
        object.__setattr__(self, "rank", tuple(sorted(self.rank)))
        chosen = choose(self.failures, ("refuse", "miss", "drop"), "failures")
        object.__setattr__(self, "failures", chosen)
        self._check()

    def _check(self) -> None:
        if self.id_width is not None and self.id_width < 1:
            raise UsageError(f"{Option('id_width')} must be at least 1.")
        if self.rank[0] < 1 or any(rank % 1 for rank in self.rank):
            raise UsageError(f"{Option('rank')} counts from 1, in whole numbers.")
        each = self.threshold.values() if isinstance(self.threshold, Mapping) else [self.threshold]
        if self.threshold is not None and not all(map(_is_finite, each)):
            raise UsageError("each threshold must be a finite number.")
        for text in self.require:
            Claim.of(text)
        if self.llr is not None:
            object.__setattr__(self, "llr", choose(str(self.llr), ("e", "10"), "base"))
            if self.similarity is False:
                raise UsageError(
                    "a larger likelihood ratio is more alike. Leave out "
                    f"{Option('similarity', False)}."
                )
        if self.rules:
            choose(self.rules, ["market1501"], "rules")
        if self.ranked:
            kinds = ["images"] if self.rules else ["subjects", "images"]
            object.__setattr__(self, "ranked", choose(self.ranked, kinds, "kind of rank"))
        if self.gallery_size and self.ranks_images:
            raise UsageError(
                f"{Option('gallery_size')} draws subjects, so it cannot rank images. Leave it out."
            )
        if self.distractors and (self.rules or self.exclude_same):
            raise UsageError(
                f"these rules need each image's camera or session. Leave out "
                f"{Option('distractors')}, and put those images in the gallery."
            )
        if len(self.genuine or ()) != len(self.impostor) or (self.histogram and not self.impostor):
            raise UsageError(f"each {Option('genuine')} needs one {Option('impostor')}.")

    @property
    def fmr_targets(self) -> list[float]:
        """A FAR is an FMR."""
        return list(dict.fromkeys([*self.fmrs, *self.fars]))

    @property
    def claims(self) -> list[Claim]:
        return list(map(Claim.of, self.require))

    def claimed(self, measure: str) -> list[float]:
        """The targets at which a requirement needs it to be measured."""
        return [claim.at for claim in self.claims if claim.measure == measure and claim.at]

    def is_claimed(self, *measures: str) -> bool:
        return any(claim.measure in measures for claim in self.claims)

    @property
    def calibrates(self) -> bool:
        return bool(self.cllr or self.llr) or self.is_claimed("cllr", "min_cllr")

    @property
    def ranks_images(self) -> bool:
        return bool(self.rules) or self.ranked == "images"

    @property
    def needs_map(self) -> bool:
        return bool(self.map or self.rules) or self.is_claimed("map")

    @property
    def ranks(self) -> list[int]:
        """Those that were asked for or are required."""
        return sorted({*self.rank, *map(int, self.claimed("rate"))})

    def threshold_of(self, run: str) -> float | None:
        """On that system's own scale."""
        given = self.threshold
        return float(given[system_of(run)]) if isinstance(given, Mapping) else given

    @property
    def asks_more(self) -> bool:
        """Whether the user asked for anything that only the usual tables show."""
        return any(SETTINGS[name].metadata["asks"] for name in self.given())

    def given(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        values = ((name, getattr(self, name), each.default) for name, each in SETTINGS.items())
        return {name: value for name, value, default in values if not _is(value, default)}

    def used_by(self, kind: str) -> "Options":
        used = {k: v for k, v in self.given().items() if kind in SETTINGS[k].metadata["used_by"]}
        return Options(**used, for_report=self.for_report)

    def refuse_unused(self, analyses: Iterable["Options"]) -> None:
        """No option is ignored: one of these `analyses` must have each."""
        used = {name for each in analyses for name in each.given()}
        if unused := [name for name in self.given() if name not in used]:
            raise UsageError(
                f"no analysis of these scores has a use for {Option(unused[0])}. Leave it out."
            )


def _plain(value: Any) -> Any:
    """Python's own numbers and lists, in place of numpy's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _is(value: object, default: object) -> bool:
    return value is None if default is None else value == default


SETTINGS = {each.name: each for each in fields(Options) if each.metadata}
DEFAULTS = Options()
# The keywords, of any tool, that the shell and a study spell otherwise.
_SPELLINGS = {"format": "from", "measures": "measure"} | {
    name: each.metadata["flag"] for name, each in SETTINGS.items() if each.metadata["flag"]
}
_LETTERS = {"output": "-o", "parameters": "-p", "k": "-k"}


def key_of(keyword: str) -> str:
    """How a study spells it."""
    return _SPELLINGS.get(keyword, keyword)


def flag(keyword: str) -> str:
    return _LETTERS.get(keyword, "--" + key_of(keyword).replace("_", "-"))


def as_flag(option: Option) -> str:
    """How the shell spells an option that a message names."""
    name = "distance" if option[:2] == ("similarity", "False") else option.name
    value = "" if option.value in ("True", "False") else str(option.value)
    return " ".join(filter(None, [option.tool and f"csu-{option.tool}", flag(name), value]))
