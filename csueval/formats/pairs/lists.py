"""Lists of pairs, in each form that benchmarks give them."""

from pathlib import Path

from csueval.core import limits
from csueval.core.errors import InputError, Option
from csueval.core.pairs import PairList
from csueval.formats.pairs import benchmarks
from csueval.formats.pairs.headings import find_header
from csueval.formats.pairs.names import pair_list
from csueval.formats.pairs.table import read_pair_table, table_of_arrays
from csueval.formats.scores.array_files import open_arrays
from csueval.formats.text.tables import TextTable


def read_pair_lists(name: str, path: Path, columns: str | None = None) -> dict[str, PairList]:
    """By name. CFP's folder holds two."""
    arrays = None if path.is_dir() else open_arrays(path)
    if columns and (
        path.is_dir()
        or (arrays and max(map(len, arrays.shapes.values())) == len(arrays.shapes) == 1)
    ):
        raise InputError(f"{path} is no table. Leave out {Option('columns')}.")
    if path.is_dir():
        return {f"{name} {kind}".strip(): each for kind, each in benchmarks.read_cfp(path).items()}
    if arrays:
        return {name: pair_list(table_of_arrays(arrays, path, columns, scored=False))}
    table = TextTable(path, limits.SCORE_BYTES)
    if not columns and (pairs := benchmarks.read_lfw(table)):
        return {name: pairs}
    two_lines = not columns and benchmarks.heads_two_lines_a_pair(table)
    found = None if two_lines else find_header(table, columns, scored=False)
    return {name: pair_list(read_pair_table(table, found, scored=False))}
