"""Regions, and matches with their patches."""

from matplotlib import colormaps
from matplotlib.figure import Figure

from shapeext.features.matching import Matches
from shapeext.features.regions import Regions
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.plot.canvas import COLOURS, Plot, draw_regions, image_figure, show_image, show_patch


def plot_regions(image: ImageLike, regions: Regions) -> Figure:
    """Outline regions on their image, from magenta for the weakest to yellow for the strongest."""
    figure, axes = image_figure(image)
    above = regions.scores - regions.scores.min(initial=1)
    draw_regions(axes, regions[::-1], colormaps["spring"](above[::-1] / above.max(initial=1e-9)))
    return figure


def plot_matches(
    first: ImageLike,
    second: ImageLike,
    first_regions: Regions,
    second_regions: Regions,
    matches: Matches,
    count: int = 12,
) -> Figure:
    """Show the best `count` matches on both images, and below them each pair of patches."""
    pictures, pairs = (
        (prepare_image(first, "first").pixels, prepare_image(second, "second").pixels),
        matches.pairs[:count],
    )
    matched = first_regions[pairs[:, 0]], second_regions[pairs[:, 1]]
    colours = [COLOURS[i % len(COLOURS)] for i in range(len(pairs))]
    figure = Plot(figsize=(12, 7), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=(5, 2))[:, 0]
    patches = bottom.subplots(2, max(len(pairs), 1), squeeze=False)
    for axes, row, grey, regions in zip(top.subplots(1, 2), patches, pictures, matched, strict=True):
        show_image(axes, grey)
        draw_regions(axes, regions, colours, 2)
        row[0].set_axis_off()
        for i, region in enumerate(regions):
            axes.text(
                *region.centers[0], str(i + 1), color=colours[i], ha="center", va="center", weight="bold"
            )
            show_patch(row[i], grey, region.centers[0], 2 * region.radii[0])
            draw_regions(row[i], region, colours[i], 2)
    for i, distance in enumerate(matches.distances[:count]):
        patches[0, i].set_title(f"{i + 1}: {distance:.3f}", fontsize=9)
    return figure
