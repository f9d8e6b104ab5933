"""From photographs to distances."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from csueval.algorithms.base import Model
from csueval.api.given import Data, Several, sources
from csueval.core.protocol import Protocol
from csueval.core.scores import Scores
from csueval.core.workers import Workers
from csueval.formats.images.folders import scan_images
from csueval.formats.lists.protocol import open_protocol
from csueval.tools import training
from csueval.tools.distances import open_distances


def find_eyes(
    images: Path | str,
    output: Path | str,
    *,
    model: Path | str | None = None,
    jobs: int | None = None,
) -> int:
    """Write the eye file of photographs, as csu-eyes. Returns the number that gave a face.

    Parameters
    ----------
    images, output : path
        The folder of photographs, and the CSV to write.
    model : path, optional
        YuNet's ONNX file; by default it is downloaded once.
    jobs : int, optional
        Threads; by default, all cores.

    Examples
    --------
    >>> csueval.find_eyes("photos", "eyes.csv", model="yunet.onnx")
    80
    """
    from csueval.tools import eye_finding

    return eye_finding.find_eyes(
        Path(images), Path(output), model=Path(model) if model else None, workers=Workers(jobs)
    )


def preprocess_images(
    images: Path | str,
    output: Path | str,
    *,
    eyes: Data = None,
    columns: str | None = None,
    failures: str = "refuse",
    preset: str = "csu",
    light: str | None = None,
    size: tuple[int, int] | None = None,
    eye_targets: Sequence[float] | None = None,
    mask: Sequence[float] | str | None = None,
    jobs: int | None = None,
) -> int:
    """Align, mask, equalise and standardise photographs, as csu-preprocess. Returns their number.

    Parameters
    ----------
    images, output : path
        The folder of photographs, and that for the faces.
    eyes : path, optional
        The eye coordinates.
    columns : str, optional
        The roles of that file's columns, as ``image,-,left_x,left_y,right_x,right_y``.
    failures : {"refuse", "miss"}
        Refuse images that give no face, or record them as failures to enrol.
    preset : {"csu", "ebgm", "resize", "arcface"}
    light : {"equalise", "tan-triggs", "none"}, optional
    size : (width, height), optional
    eye_targets : (x1, y1, x2, y2), optional
    mask : (x, y, a, b), "ellipse" or "none", optional
    jobs : int, optional
        Threads; by default, all cores.

    Examples
    --------
    >>> csueval.preprocess_images("photos", "small", eyes="eyes.csv", size=(65, 75))
    64
    """
    given = sources(locals())
    from csueval.tools.preprocessing import preprocess

    folders = Path(given.pop("images")), Path(given.pop("output"))
    return preprocess(*folders, workers=Workers(given.pop("jobs", None)), **given)


def train(
    algorithm: str,
    images: Path | str,
    *,
    listed: Data = None,
    protocol: Protocol | Path | str | None = None,
    parameters: Mapping[str, object] | None = None,
    subject_folder: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Fit an algorithm to faces, as csu-train. The model is for `distances` and `save`.

    Parameters
    ----------
    algorithm : str
    images : path
        The folder of faces.
    listed : ImageList or path, optional
        The images to train on.
    protocol : Protocol or path, optional
        One with a training list, in place of that.
    parameters : dict, optional
        Those that ``csueval algorithms`` lists.
    subject_folder : int, optional
        As for `read_list`.
    seed : int
    jobs : int, optional

    Examples
    --------
    >>> model = csueval.train("pca", "faces", protocol="lists", parameters={"drop": 1})
    >>> len(model.training)
    32
    """
    model = training.untrained(algorithm, parameters or {})
    opened = open_protocol(protocol, subject_folder=subject_folder)
    chosen = training.training_list(
        model, sources({"listed": listed}).get("listed"), opened, subject_folder
    )
    return training.train(
        model, scan_images(Path(images)), chosen, seed=seed, workers=Workers(jobs)
    )


def distances(
    model: Model | Path | str | None = None,
    images: Path | str | None = None,
    *,
    features: Data = None,
    names: Data = None,
    protocol: Protocol | Path | str | None = None,
    listed: Data = None,
    gallery: Data = None,
    probes: Several = None,
    pairs: Several = (),
    templates: Several = (),
    parameters: Mapping[str, object] | None = None,
    columns: str | None = None,
    folders_are_subjects: bool = False,
    subject_folder: int | None = None,
    failures: str = "refuse",
    distractors: Data = None,
    save_features: Data = None,
    jobs: int | None = None,
) -> Scores:
    """The distances between faces, as csu-distances. They are computed each time they are read.

    Parameters
    ----------
    model : model, path or str
        A model, its file, or the name of an algorithm that needs no training.
    images : path
        The folder of faces.
    features, names : path, optional
        In place of both: a file of embeddings, and the names of its rows if it has none.
    protocol, listed, gallery, probes : optional
        What to compare; by default, everything with everything.
    pairs : path, or a list of them
        Lists of pairs. Only those are scored, at once, and the result is a list too.
    templates : path, or a list of them
        As for `rank`.
    parameters : dict, optional
    columns : str, optional
        The roles of the embeddings' columns, as ``image,subject,features`` or ``image=shot``.
    folders_are_subjects : bool
        Take the folder of each name, as in ann/1.jpg, as its subject.
    subject_folder : int, optional
        Which of several folders that is, as for `rank`.
    failures : {"refuse", "miss"}
        Refuse listed images that are absent, or take them as failures to enrol.
    distractors : path, optional
        Faces or embeddings of other subjects, to enlarge the gallery.
    save_features : path, optional
        An .npz file to write each face's features to, at once.
    jobs : int, optional

    Examples
    --------
    >>> csueval.distances("lbp", "faces", protocol="lists")
    <Matrix: 32 probes × 32 gallery images, float32>
    """
    given = sources(locals())
    given |= {key: Path(given[key]) for key in given.keys() & {"images", "save_features"}}
    return open_distances(workers=Workers(given.pop("jobs", None)), **given)[0]
