"""Names for a study's files and folders, from labels that may hold anything."""

import hashlib
import re

from csueval.formats.study import Study


def file_name(label: str) -> str:
    """Safe in any folder, and different for different labels."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.=-]*( [a-z0-9_.=-]+)*", label) and len(label) < 100:
        return label.replace(" ", ",")
    return _hashed(label)


def _hashed(label: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_=-]+", "_", label)[:60].strip("-")
    return f"{plain}+{hashlib.sha256(label.encode()).hexdigest()[:8]}"


def folder_name(protocol: str, study: Study) -> str:
    """Benchmarks are spelled in capitals, which is safe if no other differs only by them."""
    alone = [name.lower() for name in study.parts].count(protocol.lower()) == 1
    if alone and re.fullmatch(r"\w[\w-]{,99}", protocol, re.ASCII):
        return protocol
    return _hashed(protocol)
