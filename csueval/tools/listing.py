"""From a folder or a list to the lists of a protocol."""

import logging
from dataclasses import replace
from pathlib import Path

from csueval.core.errors import InputError, Option, UsageError, counted, some
from csueval.core.names import base_name
from csueval.core.same_person import by_folder, prefix_rule, require_clear_labels
from csueval.core.same_picture import Kind, without_copies
from csueval.core.samples import ImageList
from csueval.core.splitting import draw_pair_folds, split_by_subject
from csueval.core.workers import ALL_CORES
from csueval.formats.images.folders import scan_images
from csueval.formats.lists.protocol import write_protocol
from csueval.formats.lists.samples import read_list
from csueval.formats.output import protect_inputs

log = logging.getLogger(__name__)


def write_lists(
    source: Path,
    *,
    output: Path,
    train_share: float,
    pairs: bool = False,
    seed: int = 0,
    id_width: int | None = None,
    subject_folder: int | None = None,
    columns: str | None = None,
) -> None:
    protect_inputs(output, [source])
    images = list_images(source, id_width, subject_folder, columns)
    protocol = split_by_subject(images, train_share, seed)
    folds = draw_pair_folds(protocol.permute, seed) if pairs and protocol.permute else ()
    write_protocol(protocol, output, [source], folds)
    trained, tested = (
        len(part.groups()) if part else 0 for part in (protocol.train, protocol.gallery)
    )
    log.info(
        "Wrote %s: %d people to train on, and %d in the gallery with %d probes.",
        output / "protocol.toml",
        trained,
        tested,
        len(protocol.probes["probes"]),
    )


def list_images(
    source: Path, id_width: int | None, subject_folder: int | None, columns: str | None
) -> ImageList:
    """Each picture once, with its subject."""
    if id_width and subject_folder is not None:
        raise UsageError(f"give {Option('id_width')} or {Option('subject_folder')}, not both.")
    folder = scan_images(source, sources_only=True) if source.is_dir() and not columns else None
    listed = None if folder else read_list(source, columns=columns)
    names = folder.index.names if folder else listed.names if listed else ()
    if id_width:
        if len(set(map(base_name, names))) < len(names):
            raise InputError(
                f"{source} has files of one name in several folders, so their names do not tell "
                f"the subject. Leave out {Option('id_width')}."
            )
        listed = ImageList(names, list(map(prefix_rule(id_width), names)), str(source))
    elif not listed or subject_folder is not None:
        listed = ImageList(names, by_folder(names, str(source), subject_folder), str(source))
    require_clear_labels(listed, listed)
    if not folder:
        return listed
    return each_picture_once(replace(listed, checksums=folder.picture_checksums(names, ALL_CORES)))


def each_picture_once(samples: Kind) -> Kind:
    kept = without_copies(samples)
    if copies := [name for name in samples.names if name not in kept.index]:
        log.info(
            "Leaving out %s, as copies of others: %s.",
            counted(len(copies), "picture"),
            some(copies),
        )
    return kept
