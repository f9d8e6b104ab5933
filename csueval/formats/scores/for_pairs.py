"""Whatever scores a list of pairs: a matrix, embeddings, named scores, or scores in its order."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.lookup import in_order
from csueval.core.names import image_name
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.scores import PairScores, Scores, exact_floats
from csueval.formats.lists.pair_lists import stated_subjects
from csueval.formats.roles import FoundColumns
from csueval.formats.scores.array_files import Arrays, key_among, open_arrays
from csueval.formats.scores.features import FEATURE_ARRAYS, FeatureRows, read_feature_rows
from csueval.formats.scores.files import load_scores, scores_from, states_direction
from csueval.formats.scores.grid_text import read_labelled_matrix
from csueval.formats.scores.npz import spans_of_npy
from csueval.formats.scores.one_kind import read_one_column
from csueval.formats.scores.pair_headings import LABEL, ROLES, find_header, meaning
from csueval.formats.scores.pair_table import PairTable, read_pair_table
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.scores.score_lists import table_of_arrays
from csueval.formats.tables import Table, is_fraction, is_vector

log = logging.getLogger(__name__)
_GALLERY = {"gallery", "template", "gallery_subject"}
InOrder = Mapping[str, ScoresInOrder]  # by the name of the list


@dataclass
class PairReader:
    """`names` are those of the rows of embeddings."""

    lists: Mapping[str, PairList]
    reading: ReadOptions
    names: Path | None = None
    direction_used: bool = False

    def read(self, path: Path, columns: str | None) -> Scores | FeatureRows | InOrder:
        self.reading = replace(self.reading, columns=columns)
        if states_direction(path):
            return load_scores(path)
        if arrays := open_arrays(path):
            return self._of_arrays(arrays, path)
        table = Table(path, limits.SCORE_BYTES)
        if "features" in (columns or ""):
            return read_feature_rows(table, self.names, columns=columns)
        if _is_one_column(table, columns):
            values = read_one_column(table, self.reading)[0]
            return self._by_position(values.__getitem__, len(values), path)
        if not (found := find_header(table, columns)):
            layout = table.of_numbers()
            first, last = layout.sample[0].cells, layout.sample[-1].cells
            if self._are_images(first[1:]) and layout.width > 3:
                raw = replace(read_labelled_matrix(table), similarity=self._similarity(path))
                return scores_from(raw, ReadOptions(), path)
            fractions = sum(is_fraction(cell) and meaning(cell) is None for cell in last)
            if fractions > 1 or any(map(is_vector, last)) or layout.width > 6:
                _refuse_several_systems(first, path)
                return read_feature_rows(table, self.names)
        found = found and self._with_names(found, path)
        return self._of_table(read_pair_table(table, found, self.reading.similarity))

    def _with_names(self, found: FoundColumns, path: Path) -> FoundColumns:
        """Names under headings of the user's own must not be passed over for the order."""
        layout, at = found.layout, found.positions
        in_order_given = "=" not in (self.reading.columns or "=")
        if not layout.header or in_order_given or ("probe" in at and at.keys() & _GALLERY):
            return found
        taken = [i for role, i in at.items() if role not in ("probe", "gallery")]
        free = [i for i in range(layout.width) if i not in taken and layout.header.cells[i]]
        listed = [
            i for i in free if self._count_images(cells := layout.cells(i)[:50]) > len(cells) / 2
        ]
        words = [i for i in free if not layout.is_numeric(i) and len(set(layout.cells(i))) > 2]
        if len(names := listed if len(listed) == 2 else words) == 2:
            return replace(found, positions=at | dict(zip(("probe", "gallery"), names)))
        if len(names) > 2 or len(listed) > 2:
            raise InputError(
                f"{path}: which two columns name the pair? Head them probe and gallery."
            )
        return found

    def _count_images(self, cells: list[str]) -> int:
        names, known = list(map(image_name, cells)), self.lists.values()
        return max(sum(bool(pairs.samples.index.candidates(n)) for n in names) for pairs in known)

    def _are_images(self, cells: list[str]) -> bool:
        """Whether these headings are images of the lists, and do not just count the columns."""
        found = self._count_images([cell for cell in cells[:200] if not is_fraction(cell)])
        numbers = [int(cell) for cell in cells if cell.isdecimal()]
        counting = len(numbers) == len(cells) and (np.diff(numbers) == 1).all()
        return found > 2 and not counting

    def _of_arrays(self, arrays: Arrays, path: Path) -> Scores | FeatureRows | InOrder:
        shapes = arrays.shapes
        tables = {key: shape for key, shape in shapes.items() if len(shape) == 2 and min(shape) > 1}
        if tables.keys() & {"distances", "similarities"}:
            return load_scores(path)
        with_names = shapes.keys() >= {"probes", "gallery"} or (
            "names" in shapes and "scores" in tables
        )
        if tables and with_names:
            return load_scores(path, ReadOptions(similarity=self._similarity(path)))
        # Two columns are a score and a label.
        wide = any(len(shape) > 1 and sorted(shape)[-2] > 2 for shape in shapes.values())
        if wide or key_among(arrays, FEATURE_ARRAYS):
            self._check_labels_beside(arrays, path)
            return read_feature_rows(path, self.names, columns=self.reading.columns)
        key, shape = next(iter(shapes.items()), ("", ()))
        if len(shapes) == 1 and max(shape, default=0) == math.prod(shape):
            log.info("Read %s: %s scores.", path, f"{max(shape):,}")
            read = spans_of_npy(path) if not key else np.ravel(arrays.array(key)).__getitem__
            return self._by_position(read, max(shape), path)
        return self._of_table(table_of_arrays(arrays, path, self.reading.columns))

    def _check_labels_beside(self, arrays: Arrays, path: Path) -> None:
        """Embeddings in pair order may come with a label for each pair."""
        key = key_among(arrays, [*LABEL.split(), "label", "labels"])
        pairs, *others = self.lists.values()
        if key and not others and math.prod(arrays.shapes[key]) == len(pairs):
            labels = np.ravel(arrays.array(key))
            _require_same_labels(
                labels > 0 if np.isin(labels, (-1, 0, 1)).all() else None, pairs, path
            )

    def _similarity(self, path: Path) -> bool:
        if self.reading.similarity is None:
            raise UsageError(
                f"{path} does not say which way its scores run. Give {Option('similarity', False)} "
                f"if smaller is more alike, or {Option('similarity', True)} if larger is."
            )
        self.direction_used = True
        return self.reading.similarity

    def _by_position(
        self, scores: Callable[[slice], Array], count: int, path: Path, genuine: Array | None = None
    ) -> InOrder:
        name, pairs = only_list(self.lists, path)
        if count != len(pairs):
            raise InputError(
                f"{path} has {count:,} scores without names, and {pairs.source} has "
                f"{len(pairs):,} pairs. Give one for each, in order, and nan for a failure."
            )
        _require_same_labels(genuine, pairs, path)
        similarity = self._similarity(path)

        def read(span: slice) -> Array:
            return exact_floats(scores(span), str(path)) * (-1 if similarity else 1)

        return {name: ScoresInOrder(read, count, str(path), similarity, by_position=True)}

    def _of_table(self, table: PairTable) -> Scores | InOrder:
        texts, path = table.texts, table.path
        if table.found:
            table.found.tell(path, f"{len(table.scores):,} scores")
        genuine = table.genuine() if "label" in texts else None
        probes = texts.get("probe")
        gallery = texts.get("gallery") or texts.get("template") or texts.get("gallery_subject")
        if not (probes and gallery):
            return self._by_position(table.scores.__getitem__, len(table.scores), path, genuine)
        own = PairList.of(
            probes.different, probes.codes, gallery.different, gallery.codes, str(path)
        )
        if texts.keys() >= {"probe_subject", "gallery_subject"}:
            people = stated_subjects(
                own, texts["probe_subject"], texts["gallery_subject"], table.lines
            )
            own = replace(own, samples=replace(own.samples, subjects=people))
        cells = own.first * np.int64(len(own.samples)) + own.second
        order, similarity = np.argsort(cells, kind="stable"), self._similarity(path)
        distances = -table.scores[order] if similarity else table.scores[order]
        described = own.samples, own.samples, distances.dtype, cells[order]
        scores = PairScores(*described, distances, source=str(path), similarity=similarity)
        if genuine is not None:
            labels = replace(scores, distances=genuine[order].astype(distances.dtype))
            for name, found in in_order(labels, self.lists, "drop").items():
                _require_same_labels(found.distances, self.lists[name], path)
        return scores


def only_list(lists: Mapping[str, PairList], path: Path) -> tuple[str, PairList]:
    if len(lists) > 1:
        raise InputError(
            f"{path} has no names, so it can follow only one list of pairs. Give one of "
            f"{some(pairs.source for pairs in lists.values())}."
        )
    return next(iter(lists.items()))


def _is_one_column(table: Table, columns: str | None) -> bool:
    """Or one row, or one beside pandas's index."""
    if columns:
        return set(columns.split(",")) <= {"score", "-"}
    layout = table.of_numbers()
    indexed = layout.width == 2 and not layout.sample[0].cells[0]
    return layout.width == 1 or indexed or (len(layout.sample) == 1 and layout.width > 6)


def _refuse_several_systems(headings: list[str], path: Path) -> None:
    if ROLES.positions(headings, {}).keys() >= {"probe", "gallery"}:
        raise InputError(
            f"{path} has a line for each pair, and several columns that could be its scores. "
            f"Choose with {Option('columns', f'score={headings[-1]}')} or the like."
        )


def _require_same_labels(labels: Array | None, pairs: PairList, path: Path) -> None:
    """A label may be NaN, if the pair is missing."""
    if labels is None or pairs.genuine is None:
        return
    if (wrong := np.where(pairs.genuine, labels == 0, labels == 1)).any():
        raise InputError(
            f"{path} and {pairs.source} have different labels for "
            f"{some(pairs.examples(wrong), int(wrong.sum()))}. Give the list that the scores were "
            "made from."
        )
