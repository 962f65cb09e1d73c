"""Windows of HOG cells (Dalal and Triggs, 2005), from whichever channel shows each window best."""

import numpy as np

from shapeext.core.geometry import boxes_around
from shapeext.core.image import PreparedImage
from shapeext.recognition.category._hog import ORIENTATIONS, hog_windows
from shapeext.recognition.category._patches import cut_patches
from shapeext.recognition.frames import Frames

MAX_CELLS = 64  # along one side of a box
_FLAT = 2e-4  # of white; far below a level of a byte, so that exposure changes nothing
_GLANCE = 16  # samples a side, over a box and as much again round it
_CHROMA_HANDICAP = 0.5  # chroma is blurred and noisy, so it is used only where it shows far more


def cell_grid(aspect: float, cells: float, most: int = MAX_CELLS) -> tuple[int, int]:
    """Return rows and columns for about ``cells**2`` square cells in a box of this width over height."""
    rows, columns = (min(max(round(cells * aspect**power), 2), most) for power in (-0.5, 0.5))
    return rows, columns


def hog_cells(
    image: PreparedImage,
    frames: Frames,
    grid: tuple[int, int],
    margin: int,
    samples: int,
    mean: np.ndarray,
    faint: float,
) -> np.ndarray:
    """Return (N, orientations, rows, columns) cells of `samples` a side, less their `mean` in clutter.

    Each box is divided into `grid` rows and columns, with `margin` more on every side. Cells outside
    the image are zero, which says nothing for or against an object. Gradients below the share `faint` of
    the contrast round a box are not amplified.
    """
    upright = Frames.of_boxes(boxes_around(frames.centres, frames.sizes[:, None]))
    glances = cut_patches(image.channels, upright.sampling(_GLANCE / 2, _GLANCE / 2), _GLANCE, _GLANCE)
    contrasts = glances.std(axis=(2, 3))
    chosen = (contrasts * np.array([1, _CHROMA_HANDICAP, _CHROMA_HANDICAP])[: len(image.channels)]).argmax(
        axis=1
    )
    floors = faint * contrasts[np.arange(len(frames)), chosen] + _FLAT
    return hog_windows(
        image.channels,
        chosen.astype(np.longlong),
        frames.sampling(grid[0] * samples, grid[1] * samples),
        grid[0] + 2 * margin,
        grid[1] + 2 * margin,
        samples,
        floors.astype(np.float32),
        mean.astype(np.float32),
    )


def mirrored_cells(cells: np.ndarray) -> np.ndarray:
    """Return the (..., orientations, rows, columns) cells of the left-right mirror image."""
    return cells[..., -np.arange(ORIENTATIONS), :, ::-1]
