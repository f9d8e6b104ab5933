"""BEE's signature sets: XML lists of images and their subjects."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from csueval.core import limits
from csueval.core.errors import InputError
from csueval.core.names import has_image_extension, image_name
from csueval.formats.scores.raw import Labels
from csueval.formats.text.streams import read_bytes


def read_sigset(path: Path, count: int | None = None) -> Labels:
    """Each picture and its subject; or each signature, if there are `count` of those.

    In FRGC a signature can be several pictures that get one row of a matrix together.
    """
    from defusedxml import ElementTree as SafeTree

    try:
        root = SafeTree.fromstring(read_bytes(path, limits.LIST_BYTES).lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"{path} is truncated or not XML ({error}). Save it again.") from None
    except ValueError:
        raise InputError(
            f"{path} declares XML entities or a rare encoding. Save it as plain UTF-8."
        ) from None
    signatures = [
        (_pictures(signature), signature.get("name", ""))
        for signature in _elements(root, "biometric-signature")
    ]
    if not signatures or not all(files and all(files) and name for files, name in signatures):
        raise InputError(
            f"{path} is not a whole sigset: each biometric-signature needs a name, and "
            "presentations that have a file-name."
        )
    if len(signatures) == count:
        return Labels(*zip(*((_joint_name(files), name) for files, name in signatures)))
    return Labels(*zip(*((file, name) for files, name in signatures for file in files)))


def _elements(parent: ElementTree.Element, tag: str) -> list[ElementTree.Element]:
    """The simple and the complex ones, in the file's order and in any namespace."""
    tags = tag, f"complex-{tag}"
    return [element for element in parent.iter() if element.tag.rpartition("}")[2] in tags]


def _pictures(signature: ElementTree.Element) -> list[str]:
    found = []
    for shown in _elements(signature, "presentation"):
        # The components of a presentation are one capture, such as a shape and its texture.
        files = [part.attrib["file-name"] for part in shown.iter() if "file-name" in part.attrib]
        found.append(next(filter(has_image_extension, files), files[0] if files else ""))
    return found


def _joint_name(files: list[str]) -> str:
    return files[0] if len(files) == 1 else "+".join(sorted(map(image_name, files)))


def encode_sigset(names: Sequence[str], subjects: Sequence[str]) -> bytes:
    root = ElementTree.Element("biometric-signature-set")
    for name, subject in zip(names, subjects):
        if re.search("[\x00-\x1f\ufffe\uffff]", name + subject):
            raise InputError(f"a sigset cannot hold the control characters in {name!r}. Write .h5.")
        signature = ElementTree.SubElement(root, "biometric-signature", name=subject)
        ElementTree.SubElement(signature, "presentation", {"file-name": name})
    ElementTree.indent(root, "\t")
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
