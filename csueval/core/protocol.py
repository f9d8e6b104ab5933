"""Which images play which part in an experiment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from csueval.core.errors import UsageError
from csueval.core.pairs import PairList, Templates
from csueval.core.samples import ImageList, Samples


@dataclass(frozen=True)
class Protocol:
    """Which images play which part. All the parts are optional.

    Parameters
    ----------
    gallery : ImageList
    probes : dict of ImageList
        The probe sets, by name.
    permute : ImageList
        Two or more images of each subject, for the permutation test.
    train : ImageList
    subjects : ImageList
        Who is who, across the other lists.
    source : str
        What messages call the protocol.
    pairs, templates, galleries
        Lists of pairs by name, the images of each template, and the parts of `gallery` that are
        searched one by one. `read_protocol` and the analyses fill them in from files.

    Examples
    --------
    >>> gallery = csueval.ImageList(["a1", "b1"], ["Ann", "Bo"])
    >>> probes = csueval.ImageList(["a2", "b2"], ["Ann", "Bo"])
    >>> csueval.Protocol(gallery, {"later": probes}).row_names()
    ['a2', 'b2']
    """

    gallery: ImageList | None = None
    probes: Mapping[str, ImageList] = field(default_factory=dict)
    permute: ImageList | None = None
    train: ImageList | None = None
    subjects: ImageList | None = None
    source: str = "the protocol"
    pairs: Mapping[str, PairList] = field(default_factory=dict, kw_only=True)
    templates: Templates | None = field(default=None, kw_only=True)
    galleries: Mapping[str, ImageList] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        if (self.gallery is None) != (not self.probes):
            raise UsageError("a gallery and probes go together: give both, or neither.")

    def with_gallery(self) -> "Protocol":
        """If it has only a list to permute, each image of that is a probe against all the
        others."""
        if self.gallery or not self.permute:
            return self
        return replace(
            self,
            gallery=self.permute,
            probes={"all": self.permute},
            subjects=self.subjects or self.permute,
        )

    def sources(self) -> list[str]:
        """The files that it was read from."""
        lists = [self.gallery, *self.probes.values(), self.permute, self.train, self.subjects]
        listed = [*filter(None, lists), *self.galleries.values(), *self.pair_samples()]
        templates = self.templates.files if self.templates else ()
        return [self.source, *(images.source for images in listed), *templates]

    def pair_samples(self) -> list[Samples]:
        return [pairs.samples for pairs in self.pairs.values()]

    def row_names(self) -> list[str]:
        """The images that a matrix needs as probes."""
        return _union([*self.probes.values(), self.permute, *self.pair_samples()])

    def column_names(self) -> list[str]:
        """The images that a matrix needs as gallery."""
        return _union([self.gallery, self.permute, *self.pair_samples()])


def _union(lists: Iterable[Samples | None]) -> list[str]:
    return list(dict.fromkeys(name for images in lists if images for name in images.names))
