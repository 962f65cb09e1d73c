"""What all pictures share. Users' text is drawn with ``parse_math=False``, so that it stays text."""

import math
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from shapeext.features.regions import Regions
from shapeext.io.files import PathLike, as_path, atomic_write
from shapeext.io.images import ImageLike
from shapeext.io.plots import PLOT_MARK
from shapeext.io.preparing import prepare_image
from shapeext.io.text import printable

COLOURS = ("#00e676", "#ff4081", "#40c4ff", "#ffd740", "#e040fb", "#ff6e40", "#18ffff", "#c6ff00")
_LONGEST_SIDE = 2000  # more pixels than this cost memory and show nothing more
_DPI = 110


class Plot(Figure):
    """A figure whose files are marked as plots, so that searches of their folder leave them out."""

    def savefig(self, fname: Any, **options: Any) -> None:
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        format = options.get("format") or suffix or self.canvas.get_default_filetype()
        for name, marks in _marking(format.lower()).items():
            options[name] = marks | (options.get(name) or {})
        super().savefig(fname, **options)


def image_figure(image: ImageLike, inches: float = 9, footer: float = 0) -> tuple[Figure, Axes]:
    """Return a figure filled by the image but for `footer` inches, and axes in the image's coordinates.

    A large image gets more than `inches`, so that thin lines and small objects stay visible.
    """
    pixels = prepare_image(image).pixels
    shape = pixels.shape[:2]
    inches = max(inches, min(max(shape), _LONGEST_SIDE) / _DPI)
    width, height = np.maximum(np.array(shape[::-1]) * inches / max(shape), 1)
    figure = Plot(figsize=(width, height + footer))
    axes = figure.add_axes((0, footer / (height + footer), 1, height / (height + footer)))
    show_image(axes, pixels)
    return figure, axes


def show_image(axes: Axes, pixels: np.ndarray) -> None:
    """Draw a grey or RGB array, and fix the view on it."""
    height, width = pixels.shape[:2]
    _draw_pixels(axes, pixels, 0, 0)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    axes.set_axis_off()


def show_patch(axes: Axes, pixels: np.ndarray, centre: np.ndarray, reach: float) -> None:
    """Draw the square of a grey or RGB array that reaches `reach` from `centre`, in its coordinates."""
    left, top = (max(0, math.floor(value - reach)) for value in centre)
    patch = pixels[
        top : max(top, math.ceil(centre[1] + reach)) + 1, left : max(left, math.ceil(centre[0] + reach)) + 1
    ]
    if patch.size:
        _draw_pixels(axes, patch, left, top)
    axes.set(xlim=(centre[0] - reach, centre[0] + reach), ylim=(centre[1] + reach, centre[1] - reach))
    axes.set_axis_off()


def _draw_pixels(axes: Axes, pixels: np.ndarray, left: int, top: int) -> None:
    height, width = pixels.shape[:2]
    if (step := max(height, width) / _LONGEST_SIDE) > 1:
        size = max(1, round(width / step)), max(1, round(height / step))
        planes = map(Image.fromarray, np.moveaxis(np.atleast_3d(pixels), 2, 0))
        pixels = np.dstack([np.asarray(plane.resize(size, Image.Resampling.BOX)) for plane in planes])
    if pixels.shape[2:] == (3,) and pixels.dtype != np.uint8:  # Matplotlib stretches only grey
        pixels = (pixels - pixels.min()) / (np.ptp(pixels) or 1)
    axes.imshow(pixels, cmap="gray", extent=(left - 0.5, left + width - 0.5, top + height - 0.5, top - 0.5))


def draw_regions(axes: Axes, regions: Regions, colours: Any, width: float = 1.2) -> None:
    """Outline circles or ellipses."""
    around = np.linspace(0, math.tau, 64)
    outlines = np.c_[np.cos(around), np.sin(around)] @ (regions.shapes * regions.radii[:, None, None])
    lines = LineCollection(list(outlines + regions.centers[:, None]), colors=colours, linewidths=width)
    axes.add_collection(lines, autolim=False)


def draw_points(axes: Axes, points: np.ndarray, colour: str, size: float, marker: str = "o") -> None:
    """Mark (N, 2) points without changing the view."""
    axes.plot(
        *points.T, marker, color=colour, markersize=size, markeredgewidth=size / 8, scalex=False, scaley=False
    )


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure in the format that the extension names; a failed write leaves any old file whole."""
    path = as_path(path)
    format = path.suffix[1:].lower() or "png"
    for text in figure.findobj(Text):  # fonts refuse the bytes of a file name that are no text
        text.set_text("\n".join(map(printable, text.get_text().split("\n"))))
    with atomic_write(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in a script that the font lacks
        figure.savefig(file, format=format, dpi=_DPI)


def _marking(format: str) -> dict[str, Any]:
    """Return the options of `savefig` that put the mark of a plot in this format's metadata."""
    if format in ("png", "svg", "pdf", "eps", "ps"):
        return {"metadata": {"Software" if format == "png" else "Creator": PLOT_MARK}}
    tags = {"comment": PLOT_MARK, "software": PLOT_MARK, "xmp": PLOT_MARK.encode()}
    return {"pil_kwargs": tags} if format in ("jpg", "jpeg", "tif", "tiff", "webp") else {}
