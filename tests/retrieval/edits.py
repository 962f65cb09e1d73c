"""Edits that leave a photograph the same picture, but add to it or change its colours."""

import numpy as np
from PIL import Image, ImageDraw

from tests.retrieval.documents import font


def corner_credit(picture):
    marked = picture.convert("RGB")
    corner = marked.width - 12, marked.height - 12
    ImageDraw.Draw(marked).text(
        corner, "photo: example.org", "white", font(18), "rb", stroke_width=1, stroke_fill="black"
    )
    return marked


def date_stamp(picture):
    marked = picture.convert("RGB")
    ImageDraw.Draw(marked).text((14, marked.height - 14), "2019/07/14 16:32", "#ff9020", font(22), "lb")
    return marked


def caption(picture):
    marked = picture.convert("RGB")
    draw, letters = ImageDraw.Draw(marked), font(marked.width // 10)
    for y, anchor, text in ((8, "mt", "WHEN YOU FIND"), (marked.height - 8, "mb", "THE SAME PICTURE")):
        draw.text((marked.width / 2, y), text, "white", letters, anchor, stroke_width=3, stroke_fill="black")
    return marked


def watermark(picture):
    mask = Image.new("L", picture.size)
    for share in (0.25, 0.5, 0.75):
        place = picture.width / 2, picture.height * share
        ImageDraw.Draw(mask).text(place, "SAMPLE COPY", 100, font(picture.width // 8), "mm", stroke_width=1)
    return Image.composite(Image.new("RGB", picture.size, "white"), picture.convert("RGB"), mask.rotate(20))


def colour_filter(picture):
    """Sepia, with more contrast and darker corners."""
    sepia = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
    y, x = np.ogrid[-1 : 1 : picture.height * 1j, -1 : 1 : picture.width * 1j]
    toned = (np.asarray(picture.convert("RGB")) @ sepia.T - 128) * 1.1 + 120
    return Image.fromarray((toned * (1 - 0.15 * (x * x + y * y))[..., None]).clip(0, 255).astype(np.uint8))


EDITS = {
    "corner credit": corner_credit,
    "date stamp": date_stamp,
    "caption": caption,
    "translucent watermark": watermark,
    "colour filter": colour_filter,
}
