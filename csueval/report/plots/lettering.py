"""Fonts for users' labels, in any script."""

import logging
from collections.abc import Iterable

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

log = logging.getLogger(__name__)

_OWN_FONT = "DejaVu Sans"  # It comes with matplotlib.
_LONGEST, _AVERAGE_LETTER = 44, 0.55  # in letters, and in ems


class Lettering:
    """The installed `fonts` that the labels need. A label that none can draw gets a number."""

    def __init__(self, labels: Iterable[str]) -> None:
        labels = list(dict.fromkeys(labels))
        lacking = _lacking(
            {c for label in labels for c in label if c.isprintable()}, findfont(_OWN_FONT)
        )
        self.fonts = [_OWN_FONT]
        for font in sorted(fontManager.ttflist, key=lambda font: font.fname):
            # Last Resort has a box for every letter.
            usable = font.style == "normal" and "Last Resort" not in font.name
            if lacking and usable and (left := _lacking(lacking, font.fname)) != lacking:
                self.fonts, lacking = [*self.fonts, font.name], left
        undrawable = [label for label in labels if lacking & set(label)]
        self.numbers = {label: f"[{n}]" for n, label in enumerate(undrawable, 1)}
        if undrawable:
            log.warning(
                "No installed font has the letters %s, so the plots number those labels, and their "
                "captions give them. Install a font that has them, such as Noto Sans.",
                "".join(sorted(lacking)[:8]),
            )

    def __call__(self, label: str, length: int = _LONGEST) -> str:
        """No wider than so many average letters. A difference keeps something of both its sides."""
        text = "".join(c if c.isprintable() else " " for c in self.numbers.get(label, label))
        sides = text.split(" − ", 1)
        for most in range(min(max(map(len, sides)), 2 * length), 2, -1):
            text = " − ".join(_shortened(side, most) for side in sides)
            if self.width(text) <= length:
                break
        return text

    def width(self, text: str) -> float:
        """In average letters."""
        font = FontProperties(family=self.fonts, size=1 / _AVERAGE_LETTER)
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    def key(self, labels: Iterable[str]) -> str:
        """For a caption."""
        numbered = (label for label in dict.fromkeys(labels) if label in self.numbers)
        return "".join(f" {self.numbers[label]} {label}." for label in numbered)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}…{text[(2 - length) // 2 :]}"


def _lacking(letters: set[str], file: str) -> set[str]:
    try:
        font = get_font(file)
    except (OSError, RuntimeError):  # It was listed once, and is gone or damaged.
        return letters
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
