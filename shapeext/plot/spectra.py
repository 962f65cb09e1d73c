"""Shape spectra as curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from shapeext.plot.canvas import Plot

_SHAPES = {0: "cup", 0.25: "rut", 0.5: "saddle", 0.75: "ridge", 1: "dome"}


def plot_spectra(spectra: ArrayLike, names: Sequence[object]) -> Figure:
    """Draw each of the (N, 101) `spectra` under its name."""
    rows = np.atleast_2d(spectra)
    if len(rows) != len(names):
        raise ValueError(f"names must have one name for each of the {len(rows)} spectra, not {len(names)}")
    figure = Plot(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    curves = axes.plot(np.linspace(0, 1, rows.shape[1]), rows.T)
    axes.set_xticks(list(_SHAPES), [f"{index}\n{shape}" for index, shape in _SHAPES.items()])
    axes.set(xlim=(0, 1), ylim=(0, None), xlabel="shape index", ylabel="share of curved pixels")
    for text in axes.legend(curves, map(str, names), fontsize="small").get_texts():
        text.set_parse_math(False)
    return figure
