"""A list of images and their subjects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from csueval.core import limits
from csueval.core.errors import InputError, some
from csueval.core.names import distinct_names, image_name


@dataclass(frozen=True)
class ImageList:
    """Images, each with the label of its subject.

    `stated` says that the labels also hold outside this list, as a CSV's do. The lines of an
    ``.srt`` file only group its own images.
    """

    names: Sequence[str]
    subjects: Sequence[str]
    source: str = "the list"
    stated: bool = True

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= limits.LIST_IMAGES:
            raise InputError(
                f"{self.source} names {len(self.names):,} images; a list takes from 1 to "
                f"{limits.LIST_IMAGES:,}."
            )
        if len(self.subjects) != len(self.names):
            raise InputError(
                f"{self.source} has {len(self.names):,} images but {len(self.subjects):,} "
                "subjects. Give one subject for each image."
            )
        object.__setattr__(self, "names", distinct_names(self.names, self.source))
        object.__setattr__(self, "subjects", tuple(map(str, self.subjects)))

    @classmethod
    def from_groups(cls, groups: Iterable[Sequence[str]], source: str = "the list") -> "ImageList":
        """A list with one group of names for each subject, who is labelled by one of them."""
        names: list[str] = []
        subjects: list[str] = []
        for group in groups:
            names += group
            subjects += [min(map(image_name, group))] * len(group)
        return cls(names, subjects, source, stated=False)

    @classmethod
    def by_folder(cls, names: Sequence[str], source: str) -> "ImageList":
        if loose := [name for name in names if "/" not in name]:
            raise InputError(
                f"{source}: {some(loose)} are in no folder. Give a CSV with the columns image and "
                f"subject."
            )
        return cls(names, [name.rpartition("/")[0] for name in names], source)

    def __len__(self) -> int:
        return len(self.names)

    def groups(self) -> dict[str, list[str]]:
        """Each subject's images, in the order of the list."""
        groups: dict[str, list[str]] = {}
        for name, subject in zip(self.names, self.subjects):
            groups.setdefault(subject, []).append(name)
        return groups

    def in_name_order(self) -> "ImageList":
        """The same list in an order that does not depend on how it was written."""
        names, subjects = zip(*sorted(zip(self.names, self.subjects)))
        return ImageList(names, subjects, self.source, self.stated)
