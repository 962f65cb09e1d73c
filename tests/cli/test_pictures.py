"""Pictures can be read: nothing that matters is covered, cut off or left out."""

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.io.plots import is_plot
from shapeext.plot.canvas import image_figure, save_figure
from shapeext.plot.detections import plot_detections
from shapeext.plot.evaluation import plot_errors
from shapeext.plot.models import plot_model
from shapeext.plot.sheets import plot_contact_sheet
from tests.drawing import examples, scene


@pytest.fixture(scope="module")
def model():
    return sx.train(examples("duck"))


@pytest.fixture(scope="module")
def ducks():
    return scene([("duck", 100, 90, 1.4), ("duck", 290, 210, 0.9)])[0]


def test_captions_leave_objects_clear_and_the_key_counts_them(model, ducks):
    figure = plot_detections(ducks, model.find(ducks))
    (axes,) = figure.axes
    for caption, box in zip(axes.texts, axes.patches, strict=True):
        assert caption.get_window_extent().y0 >= box.get_window_extent().y1 - 1
    (key,) = figure.legends
    assert [text.get_text() for text in key.get_texts()] == [f"2 x {model.labels[0]}"]
    assert key.get_window_extent().y1 <= axes.bbox.y0


def test_captions_stay_inside_the_picture(model, ducks):
    found = model.find(ducks, max_count=1)
    left, top = found.boxes[0, :2].astype(int)
    (axes,) = plot_detections(ducks[: top + 200, : left + 2], found).axes
    assert axes.texts[0].get_window_extent().x1 <= axes.bbox.x1 + 1
    cut = ducks[top + 2 :]
    (axes,) = plot_detections(cut, model.find(cut)).axes
    assert len(axes.texts) == 2
    assert all(text.get_window_extent().y1 <= axes.bbox.y1 + 1 for text in axes.texts)


def test_a_large_image_keeps_its_pixels(tmp_path):
    save_figure(image_figure(np.eye(550, 1760))[0], tmp_path / "large.png")
    assert Image.open(tmp_path / "large.png").size == (1760, 550)


def test_a_model_is_drawn_with_its_boxes(model):
    box = plot_model(model, examples("duck")).axes[0].patches[0].get_bbox()
    assert box.extents + 0.5 == pytest.approx(examples("duck")[0].box)


def test_a_miss_without_a_score_says_so(model, tmp_path):
    Image.new("L", (90, 90)).save(tmp_path / "blank.png")
    truth = sx.Annotation(tmp_path / "blank.png", (90, 90), [(10, 10, 70, 70)], model.labels[0])
    (axes,) = plot_errors(sx.evaluate(model, [truth]), 0.5).axes
    assert axes.get_title().endswith("no candidate")


def test_a_sheet_packs_short_rows_and_splits_none():
    (axes,) = plot_contact_sheet([[(None, [str(group)])] * 2 for group in range(50)]).axes
    assert (axes.get_xlim(), axes.get_ylim()) == ((0, 10), (10, 0))
    assert len(axes.patches) == 100


def test_a_sheet_says_what_it_leaves_out():
    (axes,) = plot_contact_sheet([[(None, [""])] * 6] * 42).axes
    assert axes.texts[-1].get_text() == "and 12 more images"


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.svg", "a.pdf", "a.tif", "a.webp"])
def test_a_figure_that_a_program_saves_is_known_as_a_plot(tmp_path, name):
    image_figure(np.eye(8), inches=1)[0].savefig(tmp_path / name)
    assert is_plot(tmp_path / name)


def test_a_programs_own_metadata_is_saved_too(tmp_path):
    image_figure(np.eye(8), inches=1)[0].savefig(str(tmp_path / "a"), metadata={"Title": "Eight"})
    assert is_plot(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.info["Title"] == "Eight"
