"""Contact sheets: rows of captioned pictures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from shapeext.plot.canvas import Plot
from shapeext.plot.previews import preview

_COLUMNS = 11  # a query and its ten results
_BANDS = "#dfe6f0", "#f5eedc"
_MOST_LINES = 40
_CELL_INCHES = 1.7
_CAPTION_LETTERS = 24

# An image file, or None for an entry without one, and the lines to write under it.
Cell = tuple[Path | None, Sequence[str]]


def plot_contact_sheet(rows: Sequence[Sequence[Cell]]) -> Figure:
    """Draw each row on a band of its own: short ones side by side, and long ones wrapped.

    Past 40 lines, say how many images are left out.
    """
    places = list(_places(rows))
    shown = [place for place in places if place[1] < _MOST_LINES]
    left_out = len(places) - len(shown)
    note = f"and {left_out} more images" if left_out else "" if shown else "nothing found"
    width = max((x + 1 for x, *_ in shown), default=1)
    height = max((y + 1 for _, y, *_ in shown), default=0) + bool(note)
    figure = Plot(figsize=(width * _CELL_INCHES, height * _CELL_INCHES))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for x, y, number, cell in shown:
        band = Rectangle((x, y + 0.02), 1, 0.96, color=_BANDS[number % 2], linewidth=0, zorder=-1)
        axes.add_patch(band)
        _draw_cell(axes, x, y, cell)
    axes.text(width / 2, height - 0.5, note, ha="center")
    axes.set(xlim=(0, width), ylim=(height, 0))
    return figure


def _places(rows: Sequence[Sequence[Cell]]) -> Iterator[tuple[int, int, int, Cell]]:
    """Yield each cell after its column, its line and its row's number."""
    place = 0
    for number, row in enumerate(rows):
        if place % _COLUMNS + len(row) > _COLUMNS:
            place += -place % _COLUMNS
        for cell in row:
            yield place % _COLUMNS, place // _COLUMNS, number, cell
            place += 1


def _draw_cell(axes: Axes, x: int, y: int, cell: Cell) -> None:
    path, caption = cell
    try:
        picture = preview(path, 192).convert("RGBA") if path else None
    except (OSError, ValueError):
        picture = None
    if picture is None:
        axes.text(x + 0.5, y + 0.4, "no picture", ha="center", color="grey", size=8)
    else:
        across, down = (0.37 * side / max(picture.size) for side in picture.size)
        axes.imshow(picture, extent=(x + 0.5 - across, x + 0.5 + across, y + 0.41 + down, y + 0.41 - down))
    text = "\n".join(map(_shortened, caption))
    axes.text(x + 0.5, y + 0.81, text, ha="center", va="top", size=7, parse_math=False)


def _shortened(text: str) -> str:
    return text if len(text) <= _CAPTION_LETTERS else "…" + text[1 - _CAPTION_LETTERS :]
