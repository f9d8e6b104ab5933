"""BEE's signature sets: XML lists of images and their subjects."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from csueval.core import limits
from csueval.core.errors import InputError
from csueval.formats.scores.raw import Labels
from csueval.formats.streams import read_bytes


def read_sigset(path: Path) -> Labels:
    from defusedxml import ElementTree as SafeTree

    try:
        root = SafeTree.fromstring(read_bytes(path, limits.LIST_BYTES).lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"{path} is truncated or not XML ({error}). Save it again.") from None
    except ValueError:
        raise InputError(
            f"{path} declares XML entities or a rare encoding. Save it as plain UTF-8."
        ) from None
    pairs = [
        (shown.get("file-name", ""), signature.get("name", ""))
        for signature in root.iterfind(".//{*}biometric-signature")
        for shown in signature.iterfind(".//{*}presentation")
    ]
    if not pairs or not all(map(all, pairs)):
        raise InputError(
            f"{path} is not a whole sigset: each biometric-signature needs a name, and "
            "presentations that have a file-name."
        )
    return Labels(*zip(*pairs))


def encode_sigset(names: Sequence[str], subjects: Sequence[str]) -> bytes:
    root = ElementTree.Element("biometric-signature-set")
    for name, subject in zip(names, subjects):
        if re.search("[\x00-\x1f\ufffe\uffff]", name + subject):
            raise InputError(f"a sigset cannot hold the control characters in {name!r}. Write .h5.")
        signature = ElementTree.SubElement(root, "biometric-signature", name=subject)
        ElementTree.SubElement(signature, "presentation", {"file-name": name})
    ElementTree.indent(root, "\t")
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
