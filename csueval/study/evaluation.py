"""Opening the matrices that an analysis is given."""

from collections.abc import Sequence

from csueval.core.matrix import Matrix
from csueval.core.protocol import Protocol
from csueval.formats.matrices import label_matrices, load_matrix


def open_matrices(arguments: Sequence[str], protocol: Protocol) -> dict[str, Matrix]:
    """Open each ``PATH`` or ``NAME=PATH``, for the probes that `protocol` needs."""
    needed = protocol.row_names()
    return {label: load_matrix(path, needed) for label, path in label_matrices(arguments).items()}
