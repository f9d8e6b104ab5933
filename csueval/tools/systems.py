"""Ways to compare images: a model with faces, or another program's features."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from csueval.algorithms.base import Model
from csueval.algorithms.blocks import Comparer, FeatureSource, gather_rows
from csueval.algorithms.distractors import count_distractors
from csueval.algorithms.measures import COSINE, GENERAL_MEASURES, Measure
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, choose, some
from csueval.core.limits import require_memory
from csueval.core.list_subjects import identify
from csueval.core.names import NameIndex
from csueval.core.options import DEFAULTS, Options
from csueval.core.protocol import Protocol
from csueval.core.same_picture import fingerprint, same_pictures
from csueval.core.samples import UNKNOWN_CONTENT, ImageList, Samples
from csueval.core.scores import (
    COMPARED_BY,
    AheadOfMates,
    Embeddings,
    Matrix,
    MatrixWithDistractors,
    exact_floats,
    row_blocks,
)
from csueval.core.selection import select
from csueval.core.workers import ALL_CORES, Workers, single_threaded_blas
from csueval.evaluate.search import Search
from csueval.formats.images.folders import ImageFolder
from csueval.formats.scores.features import Features, read_vectors
from csueval.tools.faces import Faces
from csueval.version import __version__


@dataclass(frozen=True)
class System:
    """A way to compare the images `available`: `source` gives the features of any of them.

    Those that `failed` to enrol have none, and all their comparisons fail.
    """

    available: NameIndex
    source: Callable[[Sequence[str]], FeatureSource]
    measure: Measure
    provenance: dict[str, str]
    training: Samples | None = None
    subjects: ImageList | None = None
    checksum: Callable[[str], str] | None = None
    failed: frozenset[str] = frozenset()
    embeddings: Features | None = None  # if they are at hand, and are compared by cosine

    def with_failures(self, absent: Sequence[str]) -> "System":
        available = NameIndex([*self.available.names, *absent], self.available.where)
        return replace(self, available=available, failed=self.failed.union(absent))

    def sides(self, protocol: Protocol) -> tuple[Samples, Samples]:
        """The rows and columns that `protocol` needs, or else everything against everything."""
        known = protocol.subjects or self.subjects
        rows, columns = select(self.available, replace(protocol, subjects=known))
        if known and self.failed and not rows.subjects:  # Only the lists know those who failed.
            rows, columns = select(self.available, replace(protocol, subjects=None))
        return rows, columns

    def matrix(self, protocol: Protocol, workers: Workers = ALL_CORES) -> Matrix:
        return self.between(*self.sides(protocol), workers)

    def extracted(self, protocol: Protocol, workers: Workers) -> tuple["System", Features]:
        """A system that holds all the features that `protocol` needs, and those features.

        A failure to enrol has a row of NaN.
        """
        rows, columns = self.sides(protocol)
        subjects = {
            n: s for side in (rows, columns) for n, s in zip(side.names, side.subjects or ())
        }
        names = sorted({*rows.names, *columns.names})
        samples = Samples(names, [subjects[name] for name in names] if subjects else None)
        samples = replace(samples, checksums=self.checksum and list(map(self.checksum, names)))
        source = self.source(self._enrolled(samples))
        values = gather_rows(source.features, source.count, workers, "Extracting", source.batch)
        if source.count < len(names):
            whole = np.full((len(names), values.shape[1]), np.nan, np.result_type(values, "f4"))
            whole[[name not in self.failed for name in names]] = values
            values = whole
        row_of = {name: row for row, name in enumerate(names)}

        def stored(chosen: Sequence[str]) -> FeatureSource:
            places = np.array([row_of[name] for name in chosen])
            return FeatureSource(lambda span: values[places[span]], len(chosen))

        return replace(self, source=stored), Features(
            values, samples, self.training, self.provenance
        )

    def between(self, rows: Samples, columns: Samples, workers: Workers) -> Matrix:
        """The work is done as the matrix is read."""
        probe_names, gallery_names = (self._enrolled(side) for side in (rows, columns))
        gallery = self.source(gallery_names)
        probes = gallery if probe_names == gallery_names else self.source(probe_names)
        comparer = Comparer(self.measure, probes, gallery, workers)
        stream, compute = comparer.stream, comparer.listed
        if len(probe_names) < len(rows) or len(gallery_names) < len(columns):
            has_row, has_column = (~np.isin(s.names, list(self.failed)) for s in (rows, columns))
            stream = partial(_with_failed, comparer, has_row, has_column)
            compute = partial(_listed_with_failed, comparer, has_row, has_column)
        if self.checksum:
            rows, columns = (
                replace(s, checksums=list(map(self.checksum, s.names))) for s in (rows, columns)
            )
        provenance = {**self.provenance, "version": __version__}
        return Matrix(
            rows,
            columns,
            comparer.dtype,
            stream,
            compute=compute,
            embeddings=self._embeddings(rows, columns, workers),
            training=self.training,
            provenance=provenance,
        )

    def _embeddings(self, rows: Samples, columns: Samples, workers: Workers) -> Embeddings | None:
        if not self.embeddings:
            return None
        values, known = exact_floats(self.embeddings.values, "features"), self.embeddings.samples
        if self.failed:  # They share a last row of NaN.
            values = np.vstack([values, np.full_like(values[:1], np.nan)])
        places = (np.array(_places(known, side.names)) for side in (rows, columns))
        return Embeddings(
            np.ascontiguousarray(values), next(places), next(places), lambda: nullcontext(workers)
        )

    def _enrolled(self, samples: Samples) -> list[str]:
        if not (names := [name for name in samples.names if name not in self.failed]):
            raise InputError(
                f"all of {some(samples.names)} failed to enrol, so nothing can be compared."
            )
        return names

    def among(
        self,
        distractors: FeatureSource,
        who: Samples | None,
        protocol: Protocol,
        workers: Workers,
        options: Options = DEFAULTS,
    ) -> Matrix:
        """The matrix of the probes and gallery, with each probe's count of nearer distractors.

        `who` they are is known only if they have names.
        """
        if not protocol.gallery:
            raise UsageError(
                f"distractors join a gallery. Give {Option('gallery')} and {Option('probes')}, "
                "or a protocol with them."
            )
        protocol = replace(protocol, permute=None)
        matrix = self.matrix(protocol, workers)
        tested = (matrix.rows, matrix.columns) if who else ()
        if shared := [
            name
            for side in tested
            for name, at in zip(side.names, same_pictures(side, who or side))
            if at >= 0
        ]:
            raise InputError(
                f"the distractors include probes or gallery images: {some(shared)}. Leave those "
                f"out."
            )
        # Every row gets its counts, be it a copy of another or not.
        with_copies = replace(matrix, rows=replace(matrix.rows, checksums=None))
        lists = identify(protocol, [with_copies], id_width=options.id_width)
        probes, checksums = lists.all_probes(), matrix.rows.checksums
        probes = replace(
            probes, checksums=checksums and [checksums[i] for i in matrix.find_rows(probes)]
        )
        search = Search(matrix, probes, lists.gallery, Options(failures="miss"))
        search.require_mates()
        rows, columns, distances = _mates(search, options.needs_map)
        scored = np.flatnonzero(distances < np.inf)  # A failure comes after everybody.
        sample = distractors.prepared(self.measure, slice(0, 1))
        require_memory(
            4 * len(scored) * sample.nbytes,
            "the probes' features",
            "Search with fewer probes at a time.",
        )
        with single_threaded_blas():
            probe_rows, mate_rows = (
                self.source([names[i] for i in own[scored]]).prepared(
                    self.measure, slice(0, len(scored))
                )
                for names, own in ((matrix.probes, rows), (matrix.gallery, columns))
            )
        nearer, tied = np.outer([distractors.count, 0], np.ones(len(rows), np.int64))
        (nearer[scored], tied[scored]), (losers, rivals) = count_distractors(
            self.measure, probe_rows, mate_rows, distances[scored], distractors, workers
        )
        if who:  # Another system may meet them in another order.
            rivals = np.argsort(sorted(range(len(who)), key=who.names.__getitem__))[rivals]
        known = np.array([scored[losers], rivals])[:, np.lexsort((rivals, losers))]
        nearest = np.diff(rows, prepend=-1) > 0
        of_nearest = known[:, nearest[known[0]]]
        return MatrixWithDistractors(
            **matrix.described(),
            stream=matrix.stream,
            distractors=distractors.count,
            who=fingerprint(who) if who else (),
            mate=distances[nearest],
            nearer=nearer[nearest],
            tied=tied[nearest],
            rivals=np.array([rows[of_nearest[0]], of_nearest[1]]),
            of_mates=AheadOfMates(rows, distances, nearer, known) if options.needs_map else None,
        )


def _mates(search: Search, every: bool) -> tuple[Array, Array, Array]:
    """The row, the column and the distance of each probe's nearest, or of `every` one, in order."""
    found = []
    for positions, block in search.blocks():
        for probe, distances in zip(positions.tolist(), block):
            own = search.mates(probe)
            own = own[np.argsort(distances[own], kind="stable")][: None if every else 1]
            found.append(
                (np.full(len(own), search.rows[probe]), search.columns[own], distances[own])
            )
    rows, columns, distances = map(np.concatenate, zip(*found))
    return rows, columns, distances


def _with_failed(
    comparer: Comparer, has_row: Array, has_column: Array, rows: Array
) -> Iterator[Array]:
    """These rows, with NaN wherever a face is absent."""
    wanted = (np.cumsum(has_row) - 1)[rows[has_row[rows]]]
    computed = chain.from_iterable(comparer.stream(wanted) if len(wanted) else ())
    for chosen in row_blocks(rows, len(has_column)):
        block = np.full((len(chosen), len(has_column)), np.nan, comparer.dtype)
        for values, distances in zip(compress(block, has_row[chosen]), computed):
            values[has_column] = distances
        yield block


def _listed_with_failed(
    comparer: Comparer, has_row: Array, has_column: Array, rows: Array, columns: Array
) -> Array:
    found, both = np.full(len(rows), np.nan, comparer.dtype), has_row[rows] & has_column[columns]
    places = np.cumsum(has_row)[rows[both]] - 1, np.cumsum(has_column)[columns[both]] - 1
    found[both] = comparer.listed(*places)
    return found


def face_system(model: Model, folder: ImageFolder, protocol: Protocol) -> tuple[System, Model]:
    """The system, and the model held to faces like the first that `protocol` names."""
    places = (i for name in protocol.column_names() for i in folder.index.candidates(name))
    names = [name for i in places if (name := folder.index.names[i]) in folder.files]
    names = list(dict.fromkeys(names)) or folder.names
    first = Faces.of(folder, names[:1])
    first.require_like(model)
    if model.algorithm.takes_colour:
        faces = Faces.of(folder, names, colour=True)
        faces.require_colour()
        with single_threaded_blas():
            model.algorithm.check_faces(faces.sample())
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
        failed=frozenset(folder.failed).difference(folder.files),
    ), model


def face_source(model: Model, folder: ImageFolder, names: Sequence[str]) -> FeatureSource:
    faces = Faces.of(folder, names, model.algorithm.takes_colour)
    faces.require_like(model)

    def extracted(span: slice) -> Array:
        features = np.asarray(model.algorithm.extract(faces.read(span)))
        if features.ndim < 2 or len(features) != span.stop - span.start:
            raise InputError(
                f"{model.name} gave features of shape {features.shape}; it must give a row for "
                f"each face."
            )
        return features.reshape(len(features), -1)

    return FeatureSource(extracted, len(names), model.algorithm.faces_at_once or faces.batch)


def feature_measure(word: object) -> str:
    return choose(str(word), GENERAL_MEASURES, "measure for features")


def feature_system(features: Features, measure: str) -> System:
    measure = feature_measure(measure)
    samples, index = features.samples, features.samples.index
    checksums = dict(zip(samples.names, samples.checksums or ()))
    return System(
        index,
        lambda chosen: vector_source(features.values, np.array(_places(samples, chosen))),
        GENERAL_MEASURES[measure],
        {"algorithm": "features", "parameters": json.dumps({"measure": measure})}
        | {**features.provenance, COMPARED_BY: measure},
        features.training,
        checksum=(lambda name: checksums.get(name, UNKNOWN_CONTENT)) if checksums else None,
        subjects=ImageList(samples.names, samples.subjects, samples.source)
        if samples.subjects
        else None,
        embeddings=features if GENERAL_MEASURES[measure] is COSINE else None,
    )


def _places(samples: Samples, names: Sequence[str]) -> Sequence[int]:
    """Of names as they are spelled there, or -1."""
    if tuple(names) == samples.names:
        return range(len(names))
    places = dict(zip(samples.names, range(len(samples))))
    return [places.get(name, -1) for name in names]


def distractor_rows(path: Path, like: Features) -> tuple[FeatureSource, Samples | None]:
    """Their embeddings, and any names."""
    values, labels = read_vectors(path, like)
    return vector_source(values), Samples(labels, source=str(path)) or None


def vector_source(values: Array, places: Array | None = None) -> FeatureSource:
    """All the rows, or those at these `places`."""

    def vectors(span: slice) -> Array:
        stored = values[span if places is None else places[span]]
        chosen = stored.astype(np.float64)
        if not np.isfinite(stored).all():  # These faces failed to enrol.
            chosen[~np.isfinite(chosen).all(axis=1)] = np.nan
        return chosen

    return FeatureSource(vectors, len(values if places is None else places), 256)
