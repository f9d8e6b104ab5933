"""What a file that is given as a system holds: a matrix, embeddings, or scores of pairs."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.lookup import OpenedSystem, require_same_labels
from csueval.core.names import image_name
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.same_picture import refuse_hidden_self_matches
from csueval.core.scores import exact_floats
from csueval.formats.in_memory import InMemory
from csueval.formats.scores.array_files import Arrays, key_among, open_arrays
from csueval.formats.scores.features import FEATURE_ARRAYS, FeatureRows, read_feature_rows
from csueval.formats.scores.files import load_scores, scores_from, states_direction
from csueval.formats.scores.npz import spans_of_npy
from csueval.formats.scores.raw import ReadOptions, scores_at
from csueval.formats.text.tables import TextTable, is_fraction, is_vector

if TYPE_CHECKING:
    from csueval.formats.pairs.table import PairTable

log = logging.getLogger(__name__)
# By the heading of each system, which is empty for an only one.
Found = Mapping[str, OpenedSystem | FeatureRows]


@dataclass
class SystemReader:
    """What the user says of the systems' files. They are to score any `lists`.

    `names` are those of the rows of embeddings, which a bare table is where they are `expected`.
    """

    lists: Mapping[str, PairList]
    similarity: bool | None = None
    columns: str | None = None
    names: Path | None = None
    expected: bool = False
    probes: Sequence[str] = ()  # that will be read, if not all
    direction_used: bool = False
    columns_used: bool = False
    _last: "tuple[PairTable, PairList] | None" = None

    def open_system(self, path: Path, as_list: bool = False) -> Found:
        """`as_list` if the user says that it has a line for each pair."""
        stated = states_direction(path)
        if arrays := open_arrays(path):
            return self._of_arrays(arrays, path, as_list)
        if stated:
            return {"": load_scores(path, needed=self.probes)}
        if not (self.lists or as_list) and self.expected:
            return {"": self._embeddings(path)}
        if not (self.lists or as_list or self.columns) and self.similarity is None:
            if isinstance(path, InMemory):
                raise UsageError(
                    f"{path} could hold scores or embeddings. Make it a matrix with csueval.load "
                    "or csueval.from_features."
                )
            return {"": load_scores(path)}  # which says how to convert it
        return self._of_table(TextTable(path, limits.SCORE_BYTES), as_list)

    def direction(self, source: object) -> bool:
        """Whether scores that do not say so themselves are similarities."""
        if self.similarity is None:
            raise UsageError(
                f"{source} does not say which way its scores run. Give "
                f"{Option('similarity', False)} if smaller is more alike, or "
                f"{Option('similarity', True)} if larger is."
            )
        self.direction_used = True
        return self.similarity

    def reading(self, source: object) -> ReadOptions:
        self.columns_used = True
        return ReadOptions(similarity=self.direction(source), columns=self.columns)

    def _embeddings(self, file: Path | TextTable) -> FeatureRows:
        self.columns_used = True
        rows = read_feature_rows(file, self.names, columns=self.columns)
        arrays = open_arrays(rows.path)
        nameless = self.lists and not any(pairs.named for pairs in self.lists.values())
        if len(set(rows.values.shape)) == 1 and not (
            nameless or (arrays and key_among(arrays, FEATURE_ARRAYS))
        ):
            raise InputError(
                f"{rows.path} is square, so it could hold scores or embeddings. Convert it first, "
                f"with {Option('listed', tool='convert')} or "
                f"{Option('features', tool='distances')}."
            )
        return rows

    def _of_arrays(self, arrays: Arrays, path: Path, as_list: bool) -> Found:
        shapes, of_pairs = arrays.shapes, bool(self.lists or as_list or self.similarity is not None)
        tables = [key for key, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
        directed = key_among(arrays, ("distances", "similarities"))
        if directed and (directed in tables or not of_pairs):
            return {"": load_scores(path)}
        with_names = shapes.keys() >= {"probes", "gallery"} or (
            "names" in shapes and "scores" in tables
        )
        if tables and with_names and of_pairs:
            return {"": load_scores(path, ReadOptions(similarity=self.direction(path)))}
        # Two columns are a score and a label.
        wide = any(len(shape) > 1 and sorted(shape)[-2] > 2 for shape in shapes.values())
        bare = (
            wide
            if self.lists
            else (self.expected or (isinstance(path, InMemory) and not of_pairs)) and not as_list
        )
        if bare or key_among(arrays, FEATURE_ARRAYS):
            self._check_labels_beside(arrays, path)
            return {"": self._embeddings(path)}
        if not of_pairs:
            return {"": load_scores(path)}  # which says what it lacks
        key, shape = next(iter(shapes.items()), ("", ()))
        if self.lists and len(shapes) == 1 and max(shape, default=0) == math.prod(shape):
            log.info("Read %s: %s scores.", path, f"{max(shape):,}")
            on_disk = path.suffix.lower() == ".npy"
            read = spans_of_npy(path) if on_disk else np.ravel(arrays.array(key)).__getitem__
            return {"": self._in_order(read, max(shape), path)}
        from csueval.formats.pairs.one_kind import KIND_KEYS, read_two_kinds
        from csueval.formats.pairs.table import table_of_arrays

        if all(key_among(arrays, keys) for keys in KIND_KEYS):
            return {"": read_two_kinds(path, path, self.reading(path))}
        return self._of_pairs(table_of_arrays(arrays, path, self.reading(path).columns))

    def _of_table(self, table: TextTable, as_list: bool) -> Found:
        # These load polars, which is slow to start.
        from csueval.formats.pairs.headings import ROLES, find_header, meaning
        from csueval.formats.pairs.layouts import with_spare_scores
        from csueval.formats.pairs.one_kind import read_one_column
        from csueval.formats.pairs.several_systems import system_columns
        from csueval.formats.pairs.table import read_pair_table
        from csueval.formats.scores.grid_text import read_labelled_matrix
        from csueval.formats.scores.text import is_matrix

        path, columns = table.path, self.columns
        if "features" in (columns or ""):
            return {"": self._embeddings(table)}
        if self.lists and _is_one_column(table, columns):
            values = read_one_column(table, self.reading(path))
            return {"": self._in_order(values.__getitem__, len(values), path)}
        systems = system_columns(table, columns) if not columns or "=" in columns else {}
        if systems:
            columns = ",".join(filter(None, [columns, f"score={next(iter(systems))}"]))
        found = find_header(table, columns, listed=self._is_listed if self.lists else None)
        if not found and not as_list:
            layout = table.of_numbers()
            first, last = layout.sample[0].cells, layout.sample[-1].cells
            if (
                (self._are_images(first[1:]) and layout.width > 3)
                if self.lists
                else is_matrix(table)
            ):
                raw = replace(read_labelled_matrix(table), similarity=self.direction(path))
                return {"": scores_from(raw, ReadOptions(), path)}
            fractions = sum(is_fraction(cell) and meaning(cell) is None for cell in last)
            fractions = 0 if with_spare_scores(layout) else fractions
            if self.lists and (fractions > 1 or any(map(is_vector, last)) or layout.width > 6):
                if ROLES.positions(first, {}).keys() >= {"probe", "gallery"}:
                    raise InputError(
                        f"{path} has a line for each pair, and several columns that could be its "
                        f"scores. Choose with {Option('columns', f'score={first[-1]}')} or the "
                        "like."
                    )
                return {"": self._embeddings(table)}
        similarity = self.reading(path).similarity
        return self._of_pairs(read_pair_table(table, found, similarity, systems=systems))

    def _of_pairs(self, table: "PairTable") -> Found:
        from csueval.formats.pairs.names import APART, lists_best_candidates, pair_list

        names = [each.samples.names for each in self.lists.values() if each.named]
        apart = any(each[-1].endswith(APART) for each in names) if self.lists else None
        pairs, found = replace(pair_list(table, apart, self._last), own=True), {}
        self._last = replace(table, scores={}), pairs
        for heading, scores in table.scores.items():
            _refuse_hidden_self_matches(pairs, scores)
            found[heading if len(table.scores) > 1 else ""] = replace(
                self._in_order(scores.__getitem__, len(scores), table.path),
                pairs=pairs,
                stored=pairs.samples or None,
                by_position=False,
                best_candidates=lists_best_candidates(pairs, scores),
            )
        return found

    def _in_order(self, scores: Callable[[slice], Array], count: int, path: Path) -> ScoresInOrder:
        similarity = self.direction(path)

        def read(span: slice) -> Array:
            return exact_floats(scores(span), str(path)) * (-1 if similarity else 1)

        about = count, str(path), similarity
        return ScoresInOrder(
            read, *about, by_position=True, may_be_untrained=isinstance(path, InMemory)
        )

    def _is_listed(self, cell: str) -> bool:
        return any(
            pairs.samples.index.candidates(image_name(cell)) for pairs in self.lists.values()
        )

    def _are_images(self, cells: list[str]) -> bool:
        """Whether these headings are images of the lists, and do not just count the columns."""
        found = sum(self._is_listed(cell) for cell in cells[:200] if not is_fraction(cell))
        numbers = [int(cell) for cell in cells if cell.isdecimal()]
        counting = len(numbers) == len(cells) and (np.diff(numbers) == 1).all()
        return found > 2 and not counting

    def _check_labels_beside(self, arrays: Arrays, path: Path) -> None:
        """Embeddings in pair order may come with a label for each pair."""
        if len(self.lists) != 1:
            return
        from csueval.formats.pairs.headings import LABEL

        key, (pairs,) = key_among(arrays, [*LABEL.split(), "label", "labels"]), self.lists.values()
        if key and math.prod(arrays.shapes[key]) == len(pairs):
            labels = np.ravel(arrays.array(key))
            require_same_labels(
                labels > 0 if np.isin(labels, (-1, 0, 1)).all() else None, pairs, path
            )


def _refuse_hidden_self_matches(pairs: PairList, scores: Array) -> None:
    if not (sides := pairs.sides):
        return

    def listed(rows: Array, columns: Array) -> Array:
        return scores_at(scores, (pairs.first, pairs.second), sides[0][rows], sides[1][columns])

    probes, gallery = ([pairs.samples.names[i] for i in side.tolist()] for side in sides)
    refuse_hidden_self_matches(probes, gallery, listed, scores, pairs.source)


def _is_one_column(table: TextTable, columns: str | None) -> bool:
    """Or one row, or one beside pandas's index."""
    if columns:
        return set(columns.split(",")) <= {"score", "-"}
    layout = table.of_numbers()
    indexed = layout.width == 2 and not layout.sample[0].cells[0]
    return layout.width == 1 or indexed or (len(layout.sample) == 1 and layout.width > 6)
