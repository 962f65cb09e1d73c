"""Files, bad input and pictures."""

import pickle

import numpy as np
import pytest

import shapeext as sx
from shapeext.plot.detections import plot_detections
from shapeext.plot.models import plot_model
from tests.recognition.rigid.shapes import BRACKET, CENTRE, example, placed, render

PLACED = placed(BRACKET, 120 + 130j, 1)


def test_files_and_pickles_give_the_same_model(bracket, tmp_path):
    bracket.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 200_000
    for copy in (sx.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(bracket))):
        assert copy.find(render(PLACED)) == bracket.find(render(PLACED))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("contour_points", lambda points: points * (9, 9, 1, 1)),
        ("contour_points", lambda points: points * (1, 1, 0, 0)),
        ("contour_points", lambda points: points[:, :, :100]),
        ("contour_points", lambda points: points * np.nan),
        ("contour_frames", lambda frames: frames * 0),
        ("contour_examples", lambda examples: examples + 1),
        ("appearance_layers", lambda layers: layers[:, 1:]),
        ("appearance_layers", lambda layers: 3 * layers),
        ("appearance_frames", lambda frames: frames * 0),
        ("patch_layouts", lambda layouts: layouts + 1),
        ("rule_output", lambda weights: weights[1:]),
    ],
)
def test_damaged_arrays_are_refused(bracket, name, damage):
    with pytest.raises(ValueError, match=name):
        type(bracket)(
            bracket.labels, 0.5, bracket.arrays | {name: damage(bracket.arrays[name])}, bracket.parameters
        )


def test_an_example_without_a_contour_is_refused_and_such_a_negative_ignored():
    ramp = np.tile(np.linspace(0, 1, 60), (60, 1))
    flat_part = sx.Example(ramp, box=(20, 20, 40, 40))
    with pytest.raises(ValueError, match=r"examples\[0\] has no contour"):
        sx.train([flat_part], "rigid")
    assert len(sx.train([example(BRACKET)], "rigid", [flat_part]).find(render(PLACED))) == 1


@pytest.mark.parametrize("scales", [(2, 1), (0, 1), 2, (1, np.nan)])
def test_bad_scale_ranges(bracket, scales):
    with pytest.raises((TypeError, ValueError), match="scale_range"):
        bracket.find(render(PLACED), scale_range=scales)


def test_pictures_put_the_contour_on_the_outline(bracket):
    learned = plot_model(bracket, [example(BRACKET)]).axes[0].lines[0].get_xydata()
    assert np.median(abs(BRACKET(learned @ (1, 1j) - CENTRE))) < 0.1
    found = bracket.find(render(PLACED))
    (axes,) = plot_detections(render(PLACED), found, contours=bracket.contours(found)).axes
    assert np.median(abs(PLACED(axes.lines[0].get_xydata() @ (1, 1j)))) < 0.1


def test_a_model_scores_by_its_own_stored_rule(bracket, tmp_path):
    weights = np.r_[0 * bracket.arrays["rule_output"][1:], np.log(3)]
    type(bracket)(bracket.labels, 0.5, bracket.arrays | {"rule_output": weights}, bracket.parameters).save(
        tmp_path / "model"
    )
    assert sx.load_model(tmp_path / "model").find(render(PLACED)).scores[0] == pytest.approx(0.75)
