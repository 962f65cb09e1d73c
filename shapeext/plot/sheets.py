"""Contact sheets: rows of captioned pictures."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from shapeext.plot.previews import preview

_COLUMNS = 8
_MOST_LINES = 40
_CELL_INCHES = 1.7
_CAPTION_LETTERS = 24

# An image file, or None for an entry without one, and the lines to write under it.
Cell = tuple[Path | None, Sequence[str]]


def plot_contact_sheet(rows: Sequence[Sequence[Cell]]) -> Figure:
    """Draw each row on a band of its own, wrapping long ones. Past 40 lines, say how many are left out."""
    lines = [
        (number, row[start : start + _COLUMNS])
        for number, row in enumerate(rows)
        for start in range(0, len(row), _COLUMNS)
    ]
    left_out = sum(len(cells) for _, cells in lines[_MOST_LINES:])
    note = f"and {left_out} more images" if left_out else "" if lines else "nothing found"
    lines = lines[:_MOST_LINES]
    width, height = max((len(cells) for _, cells in lines), default=1), len(lines) + bool(note)
    figure = Figure(figsize=(width * _CELL_INCHES, height * _CELL_INCHES))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for y, (number, cells) in enumerate(lines):
        axes.axhspan(y, y + 1, color=("white", "#e6e9ee")[number % 2], zorder=-1)
        for x, (path, caption) in enumerate(cells):
            try:
                picture = preview(path, 192).convert("RGBA") if path else None
            except (OSError, ValueError):
                picture = None
            if picture is None:
                axes.text(x + 0.5, y + 0.4, "no picture", ha="center", color="grey", size=8)
            else:
                across, down = (0.37 * side / max(picture.size) for side in picture.size)
                axes.imshow(
                    picture, extent=(x + 0.5 - across, x + 0.5 + across, y + 0.41 + down, y + 0.41 - down)
                )
            text = "\n".join(map(_shortened, caption))
            axes.text(x + 0.5, y + 0.81, text, ha="center", va="top", size=7, parse_math=False)
    axes.text(width / 2, height - 0.5, note, ha="center")
    axes.set(xlim=(0, width), ylim=(height, 0))
    return figure


def _shortened(text: str) -> str:
    return text if len(text) <= _CAPTION_LETTERS else "…" + text[1 - _CAPTION_LETTERS :]
