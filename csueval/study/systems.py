"""Ways to compare images: a model with faces, or another program's features."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from csueval import __version__
from csueval.algorithms.base import Model
from csueval.algorithms.blocks import Comparer, Source
from csueval.algorithms.distractors import count_distractors
from csueval.algorithms.measures import GENERAL_MEASURES, Measure
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, choose, some
from csueval.core.identity import identify
from csueval.core.limits import require_memory
from csueval.core.names import NameIndex
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList, Samples
from csueval.core.scores import Matrix, MatrixWithDistractors
from csueval.core.selection import select
from csueval.core.workers import ALL_CORES, Workers, single_threaded_blas
from csueval.evaluate.search import STRICT, Search
from csueval.formats.images.folders import ImageFolder
from csueval.formats.scores.features import Features
from csueval.study.faces import Faces


@dataclass(frozen=True)
class System:
    """A way to compare the images `available`: `source` gives the features of any of them."""

    available: NameIndex
    source: Callable[[Sequence[str]], Source]
    measure: Measure
    provenance: dict[str, str]
    training: Samples | None = None
    subjects: ImageList | None = None
    checksum: Callable[[str], str] | None = None

    def matrix(self, protocol: Protocol, workers: Workers = ALL_CORES) -> Matrix:
        """What `protocol` needs, or else everything against everything."""
        rows, columns = select(
            self.available, replace(protocol, subjects=protocol.subjects or self.subjects)
        )
        return self.between(rows, columns, workers)

    def between(self, rows: Samples, columns: Samples, workers: Workers) -> Matrix:
        """The work is done as the matrix is read."""
        gallery = self.source(columns.names)
        probes = gallery if rows.names == columns.names else self.source(rows.names)
        comparer = Comparer(self.measure, probes, gallery, workers)
        if self.checksum:
            rows, columns = (
                replace(s, checksums=list(map(self.checksum, s.names))) for s in (rows, columns)
            )
        provenance = {**self.provenance, "version": __version__}
        return Matrix(
            rows,
            columns,
            comparer.dtype,
            comparer.stream,
            training=self.training,
            provenance=provenance,
        )

    def among(
        self, distractors: Source, names: Sequence[str], protocol: Protocol, workers: Workers
    ) -> Matrix:
        """The matrix of the probes and gallery, with each probe's count of nearer distractors.

        `names` are the distractors', if they have any.
        """
        if not protocol.gallery:
            raise UsageError(
                f"distractors join a gallery. Give {Option('gallery')} and {Option('probes')}, "
                "or a protocol with them."
            )
        protocol = replace(protocol, permute=None)
        matrix = self.matrix(protocol, workers)
        if shared := sorted({*matrix.probes, *matrix.gallery}.intersection(names)):
            raise InputError(
                f"the distractors include probes or gallery images: {some(shared)}. Leave those "
                f"out."
            )
        lists = identify(protocol, [matrix])
        search = Search(matrix, lists.all_probes(), lists.gallery, STRICT)
        search.require_mates()
        ranked = search.unchecked()[np.argsort(search.rows)]
        mates = [matrix.gallery[column] for column in search.columns[ranked.mate_column]]
        sample = distractors.prepared(self.measure, slice(0, 1))
        require_memory(
            4 * len(mates) * sample.nbytes,
            "the probes' features",
            "Search with fewer probes at a time.",
        )
        with single_threaded_blas():
            probe_rows, mate_rows = (
                self.source(side).prepared(self.measure, slice(0, len(side)))
                for side in (matrix.probes, mates)
            )
        nearer, tied = count_distractors(
            self.measure, probe_rows, mate_rows, ranked.mate, distractors, workers
        )
        counts = {"mate": ranked.mate, "nearer": nearer, "tied": tied}
        return MatrixWithDistractors(
            **matrix.described(), stream=matrix.stream, distractors=distractors.count, **counts
        )


def face_system(model: Model, folder: ImageFolder, protocol: Protocol) -> tuple[System, Model]:
    """The system, and the model held to faces like the first that `protocol` names."""
    first = Faces.of(folder, select(folder.index, protocol)[1].names[:1])
    first.require_like(model)
    model = replace(model, face_shape=first.shape, preprocessing=first.preprocessing)
    provenance = {
        "algorithm": model.name,
        "parameters": json.dumps(model.algorithm.parameters()),
        "preprocessing": json.dumps(first.preprocessing),
        "seed": str(model.seed),
    }
    with single_threaded_blas():
        measure = model.algorithm.comparison()
    return System(
        folder.index,
        partial(face_source, model, folder),
        measure,
        provenance,
        model.training,
        checksum=cache(folder.picture_checksum),
    ), model


def face_source(model: Model, folder: ImageFolder, names: Sequence[str]) -> Source:
    faces = Faces.of(folder, names)
    faces.require_like(model)

    def extracted(span: slice) -> Array:
        features = np.asarray(model.algorithm.extract(faces.read(span)))
        if features.ndim < 2 or len(features) != span.stop - span.start:
            raise InputError(
                f"{model.name} gave features of shape {features.shape}; it must give a row for "
                f"each face."
            )
        return features.reshape(len(features), -1)

    return Source(extracted, len(names), faces.batch)


def feature_system(features: Features, measure: str) -> System:
    measure = choose(measure, GENERAL_MEASURES, "measure for features")
    samples, index = features.samples, features.samples.index
    return System(
        index,
        lambda chosen: vector_source(
            features.values[[index.candidates(name)[0] for name in chosen]]
        ),
        GENERAL_MEASURES[measure],
        {"algorithm": "features", "parameters": json.dumps({"measure": measure})},
        subjects=ImageList(samples.names, samples.subjects, samples.source)
        if samples.subjects
        else None,
    )


def vector_source(values: Array) -> Source:
    def vectors(span: slice) -> Array:
        chosen = values[span].astype(np.float64)
        if not np.isfinite(values[span]).all():  # These faces failed to enrol.
            chosen[~np.isfinite(chosen).all(axis=1)] = np.nan
        return chosen

    return Source(vectors, len(values), 256)
