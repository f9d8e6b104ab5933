"""Pictures or templates, and what is known of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from csueval.core import limits
from csueval.core.errors import InputError
from csueval.core.names import NameIndex, Names, distinct_names, image_name

UNKNOWN_CONTENT = "-"  # in place of the checksum of a picture that could not be had
OF_AN_EMBEDDING = "="  # before the checksum of an embedding that recurs
OF_A_FACE = "~"  # before the checksum of a preprocessed face, whose photograph's is not known


@dataclass(frozen=True)
class Samples:
    """Each one's name and, where they are known, its subject and the checksum of its content."""

    names: Sequence[str]
    subjects: Sequence[str] | None = None
    source: str = "the list"
    checksums: Sequence[str] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", distinct_names(self.names, self.source))
        for key in ("subjects", "checksums"):
            if (given := getattr(self, key)) is not None:
                labels = tuple(map(str, given))
                if len(labels) != len(self) or "" in labels:
                    raise InputError(
                        f"{self.source} has {len(self):,} images but "
                        f"{len(labels) - labels.count(''):,} {key}. Give one for each image."
                    )
                object.__setattr__(self, key, labels)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.names, self.source)

    @property
    def depths(self) -> set[int]:
        """In how many folders the names lie."""
        assert isinstance(self.names, Names)
        return self.names.depths

    def take(self, rows: Sequence[int]) -> Self:
        def chosen(values: Sequence[str]) -> list[str]:
            return [values[row] for row in rows]

        names = chosen(self.names)
        return replace(
            self,
            names=Names(names) if len(set(rows)) == len(names) else names,
            subjects=self.subjects and chosen(self.subjects),
            checksums=self.checksums and chosen(self.checksums),
        )

    def in_name_order(self) -> Self:
        """The same samples in an order that does not depend on how they were written."""
        return self.take(sorted(range(len(self)), key=self.names.__getitem__))


@dataclass(frozen=True)
class ImageList(Samples):
    """Images, each with the label of its subject, for a part in a protocol.

    Parameters
    ----------
    names : sequence of str
    subjects : sequence of str
        A label for each name.
    source : str
        What messages call the list.
    stated : bool
        Whether the labels also hold outside this list, as a CSV's do. The lines of an ``.srt``
        file only group its own images.
    checksums : sequence of str, optional
        Of each image's content.

    Examples
    --------
    >>> csueval.ImageList(["a1.jpg", "a2.jpg", "b1.jpg"], ["Ann", "Ann", "Bo"]).groups()
    {'Ann': ['a1', 'a2'], 'Bo': ['b1']}
    """

    subjects: Sequence[str] = ()
    stated: bool = True

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= limits.LIST_IMAGES:
            raise InputError(
                f"{self.source} names {len(self.names):,} images; a list takes from 1 to "
                f"{limits.LIST_IMAGES:,}."
            )
        super().__post_init__()

    @classmethod
    def from_groups(cls, groups: Iterable[Sequence[str]], source: str = "the list") -> "ImageList":
        """A list with one group of names for each subject, who is labelled by one of them."""
        names: list[str] = []
        subjects: list[str] = []
        for group in groups:
            names += group
            subjects += [min(map(image_name, group))] * len(group)
        return cls(names, subjects, source, stated=False)

    def groups(self) -> dict[str, list[str]]:
        """Each subject's images, in the order of the list."""
        groups: dict[str, list[str]] = {}
        for name, subject in zip(self.names, self.subjects):
            groups.setdefault(subject, []).append(name)
        return groups

    def grouped(self) -> "ImageList":
        """With each subject's images together, in an order that depends only on the names."""
        first_name = {subject: min(names) for subject, names in self.groups().items()}
        keys = [(first_name[subject], name) for name, subject in zip(self.names, self.subjects)]
        return self.take(sorted(range(len(self)), key=keys.__getitem__))

    def subjects_of(self, samples: Samples) -> list[str]:
        return [self.subjects[row] for row in self.index.find_all(samples.names, samples.source)]
