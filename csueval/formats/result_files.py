"""Which format the name of a file of results asks for."""

import re
from pathlib import Path

from csueval.core.errors import UsageError
from csueval.formats.text.streams import content_suffix

_STYLES = {".tex": "latex", ".md": "markdown", ".tsv": "tsv", ".csv": "csv", ".json": "json"}
_PAGES = (".html", ".htm")
# Any other name, such as run.log or fmr-0.01, gets the plain table.
_OTHER_FORMATS = re.compile(
    r"\.(xls[xm]?|od[st]|docx?|rtf|pdf|png|jpe?g|svg|eps|parquet|feather|arrow|h5|hdf5|np[yz]|mat|mtx"
    r"|pkl|pickle|pt|rds|db|sqlite|xml|ya?ml|toml|jsonl|ndjson|ipynb|rst|zip|tar|tgz|zst|7z)"
)


def style_of(path: Path | None, given: str | None = None) -> str:
    suffix = content_suffix(path) if path else ""
    if suffix in _PAGES or _OTHER_FORMATS.fullmatch(suffix):
        page = " For a page, use csu-report." if suffix in _PAGES else ""
        raise UsageError(
            f"these results cannot be written as {suffix}. End {path} in .txt or "
            f"{', '.join(_STYLES)}.{page}"
        )
    return given or _STYLES.get(suffix, "table")


def require_page(path: Path) -> None:
    if (suffix := content_suffix(path)) in _STYLES or _OTHER_FORMATS.fullmatch(suffix):
        raise UsageError(f"the report is a page, and cannot be {suffix}. End {path} in .html.")
