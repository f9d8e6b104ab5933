"""Many faces on one page, for checking their alignment by eye."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from csueval.core.arrays import Array

FACES_A_SHEET = 120
_ACROSS, _THUMBNAIL_WIDTH, _GAP, _CAPTION = 12, 130, 6, 14


def contact_sheet(faces: Sequence[Array], names: Sequence[str], eyes: Sequence[float]) -> Array:
    """Named thumbnails of 8-bit faces, with a cross where each eye should be."""
    height, width = faces[0].shape[:2]
    scale = min(_THUMBNAIL_WIDTH / width, 2 * _THUMBNAIL_WIDTH / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    step_x, step_y = _THUMBNAIL_WIDTH + _GAP, size[1] + _CAPTION + _GAP
    across, down = min(_ACROSS, len(faces)), -(-len(faces) // _ACROSS)
    sheet = Image.new("RGB", (across * step_x + _GAP, down * step_y + _GAP), "white")
    draw = ImageDraw.Draw(sheet)
    for position, (face, name) in enumerate(zip(faces, names)):
        left, top = _GAP + position % _ACROSS * step_x, _GAP + position // _ACROSS * step_y
        sheet.paste(Image.fromarray(face).resize(size), (left, top))
        for x, y in np.reshape(eyes, (-1, 2)) * scale + (left, top):
            draw.line([(x - 4, y), (x + 4, y)], fill="orange")
            draw.line([(x, y - 4), (x, y + 4)], fill="orange")
        name = " ".join(name.split())
        while draw.textlength(name) > _THUMBNAIL_WIDTH:
            name = "…" + name[2:]
        draw.text((left, top + size[1] + 1), name, fill="black")
    return np.asarray(sheet)
