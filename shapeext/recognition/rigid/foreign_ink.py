"""What a box on a drawing takes in beside its symbol: rules that cross it, and bits of its neighbours."""

import numpy as np

_SAME_TONE, _INK_TONE = 0.1, 0.3  # differences from the paper, as shares of the contrast
_LEAST_PAPER = 0.6  # of what lies round the box, if it is on a drawing
_LEAST_MARGIN = 3  # pixels beyond the box that a rule must be seen in
_MOST_FOREIGN = 0.5  # of the ink in the box


def without_foreign_ink(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Paint paper over the ink that evidently belongs to the surroundings, which differ at every symbol."""
    left, top, right, bottom = np.rint(box).astype(int).clip(0)
    inside = np.zeros(pixels.shape[:2], bool)
    inside[top:bottom, left:right] = True
    if inside.all():
        return pixels
    paper = np.median(pixels[~inside], axis=0)
    apart = np.atleast_3d(abs(pixels - paper)).max(axis=2)
    ink, is_paper = apart > _INK_TONE * apart[inside].max(), apart <= _SAME_TONE * apart[inside].max()
    if not ink[~inside].any() or is_paper[~inside].mean() < _LEAST_PAPER:
        return pixels

    from scipy import ndimage  # slow to import

    rules = np.zeros_like(ink)
    if min(left, ink.shape[1] - right) >= _LEAST_MARGIN:
        rules |= _horizontal_rules(ink, (bottom - top) / 4)
    if min(top, ink.shape[0] - bottom) >= _LEAST_MARGIN:
        rules |= _horizontal_rules(ink.T, (right - left) / 4).T
    # Within an outline, a line may be the symbol's own.
    rules &= ~ndimage.binary_fill_holes(ink & ~rules)
    pieces = ndimage.label(ink & ~rules, np.ones((3, 3)))[0]
    is_neighbour = np.bincount(pieces.ravel(), inside.ravel()) < 0.4 * np.bincount(pieces.ravel())
    foreign = rules | (pieces > 0) & is_neighbour[pieces]
    if (foreign & inside).sum() > _MOST_FOREIGN * (ink & inside).sum():
        return pixels
    square = np.ones((3, 3), bool)
    with_rims = foreign | ndimage.binary_dilation(foreign, square) & ~ndimage.binary_dilation(
        ink & ~foreign, square
    )
    cleaned = pixels.copy()
    cleaned[with_rims] = paper
    return cleaned


def _horizontal_rules(ink: np.ndarray, thickest: float) -> np.ndarray:
    """Return the ink of rows that are full from side to side, in the columns where nothing touches it."""
    rules, padded = np.zeros_like(ink), np.pad(ink, ((2, 2), (0, 0)))
    for first, end in np.flatnonzero(np.diff(ink.all(axis=1), prepend=False, append=False)).reshape(-1, 2):
        if end - first <= thickest:
            rows, is_alone = np.s_[max(first - 1, 0) : end + 1], ~padded[first] & ~padded[end + 3]
            rules[rows] = ink[rows] & is_alone
    return rules
