"""Image lists, in each form that they come in."""

from pathlib import Path

from csueval.core.errors import InputError, some
from csueval.core.lists import ImageList
from csueval.formats.image_folder import scan_images
from csueval.formats.streams import content_suffix, read_text, words_by_line
from csueval.formats.table import IMAGE_COLUMN, SUBJECT_COLUMN, parse_table

LIST_COLUMNS = {"image": IMAGE_COLUMN, "subject": SUBJECT_COLUMN}


def read_list(path: Path | str) -> ImageList:
    """Read an ``.srt`` file, a table with image and subject columns, or a folder of subjects."""
    path = Path(path)
    if path.is_dir():
        return _list_folder(path)
    text = read_text(path)
    if table := parse_table(text, LIST_COLUMNS, path):
        return ImageList(table.column("image"), table.column("subject"), str(path))
    if content_suffix(path) in (".csv", ".tsv"):
        raise InputError(
            f"{path} has no header with the columns image and subject. Add one as its first line."
        )
    return ImageList.from_groups((words for _, words in words_by_line(text)), str(path))


def _list_folder(path: Path) -> ImageList:
    names = scan_images(path, sources_only=True).names
    if loose := [name for name in names if "/" not in name]:
        raise InputError(
            f"{path} is given as a list, but some of its images are in no subfolder: "
            f"{some(loose)}. Put each subject's images in a subfolder, or give a list file."
        )
    return ImageList(names, [name.partition("/")[0] for name in names], str(path))
