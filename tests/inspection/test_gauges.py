import numpy as np
import pytest
from skimage import transform

import shapeext as sx
from benchmarks import plates
from benchmarks.plates import cover, photograph, place


def read(model, scene, gauges, calibration=None, **options):
    return sx.measure(model, scene, model.find(scene, max_count=1, **options), gauges, calibration)


@pytest.mark.parametrize("degrees", [0, 7, 45, 90, 133, 251])
@pytest.mark.parametrize(("camera", "error"), [({}, 0.05), ({"blur": 1.2, "noise": 4, "uneven": 0.2}, 0.15)])
def test_widths_and_diameters(model, degrees, camera, error):
    rng, gauges = np.random.default_rng(degrees), plates.gauges()
    scene = photograph(cover(np.radians(degrees), rng.uniform(-1, 1, 2)), rng, **camera)
    assert read(model, scene, gauges).values == pytest.approx(list(gauges.values()), abs=error)


def test_the_part_is_measured_and_not_its_example(model):
    scene = photograph(cover(2, scale=1.1, swell=0.8), blur=0.8, tones=(200, 30))[:, ::-1]
    expected = 1.1 * (np.array(list(plates.gauges().values())) + 1.6 * np.array([1, 1, -1, -1, -1]))
    assert read(model, scene, plates.gauges(), mirror=True).values == pytest.approx(expected, abs=0.05)


def test_burrs_and_chips_move_no_size_but_show_in_straightness(model):
    gauges = [*plates.gauges(), sx.LineGauge("top", place((-35, -35)), place((50, -35)))]
    scene = photograph(
        cover(1, burrs=[(-20, -35.3, 5), (-40.2, 0, 5)], chips=[(-25, 15.2, 5), (60, 10, 6)]), blur=0.7
    )
    *sizes, straightness = read(model, scene, gauges).values
    assert sizes == pytest.approx(list(plates.gauges().values()), abs=0.06)
    assert straightness == pytest.approx(2.3, abs=0.4)


def test_distances_angles_and_arcs(model):
    gauges = [
        sx.CircleGauge("bore", place(plates.BORE_CENTRE), 30, arc=(90, 270)),
        sx.CircleGauge("pin", place(plates.PIN_CENTRE), 13),
        sx.LineGauge("top", place((-35, -35)), place((50, -35))),
        sx.LineGauge("bottom", place((-50, 35)), place((5, 35))),
        sx.LineGauge("chamfer", place((-57, -23)), place((-48, -32))),
        sx.DistanceGauge("pitch", "bore", "pin"),
        sx.DistanceGauge("margin", "pin", "top"),
        sx.DistanceGauge("across", "top", "bottom"),
        sx.AngleGauge("bevel", "top", "chamfer"),
    ]
    measured = read(model, photograph(cover(4), blur=0.7), gauges)
    assert measured.values[[0, 5, 6, 7]] == pytest.approx([30.4, 65, 19.3, 70.6], abs=0.06)
    assert (measured.values[8], measured.units[8]) == (pytest.approx(45, abs=0.3), "degrees")
    assert np.allclose(measured.ends[5], place([plates.BORE_CENTRE, plates.PIN_CENTRE], 4), atol=0.1)


def test_limits_in_millimetres_and_a_missing_hole(model):
    gauges = [
        sx.CircleGauge("in", place(plates.BORE_CENTRE), 30, limits=(3.03, 3.05)),
        sx.CircleGauge("out", place(plates.BORE_CENTRE), 30, limits=(2.9, 3.03)),
        sx.CircleGauge("undrilled", place(plates.PIN_CENTRE), 13),
        sx.DistanceGauge("pitch", "in", "undrilled"),
    ]
    scene = photograph(cover(1, burrs=[(*plates.PIN_CENTRE, 16)]), np.random.default_rng(0), 0.7, 5)
    measured = read(model, scene, gauges, 0.1)
    assert measured.passed.tolist() == [True, False, False, False]
    assert np.isnan(measured.values[2:]).all()
    assert set(measured.units) == {"mm"}


def test_a_tilted_camera_is_calibrated_away(model):
    tilt = transform.ProjectiveTransform(np.array([[1.05, 0.03, 2], [0, 0.97, 8], [2e-4, 1e-4, 1]]))
    scene = transform.warp(photograph(cover(0.4), blur=0.8), tilt.inverse, order=3, mode="edge")
    marks = np.array([(0, 0), (170, 0), (170, 170), (0, 170), (60, 90)])
    calibration = sx.Calibration.from_points(tilt(marks), marks / 10)
    assert calibration.error < 1e-9
    expected = np.array(list(plates.gauges().values())) / 10
    assert read(model, scene, plates.gauges(), calibration, affine=True).values == pytest.approx(
        expected, abs=0.006
    )


def test_gauges_reach_hits_of_other_examples_of_their_label_only():
    ring = photograph((5 - abs(np.hypot(*np.indices((176, 176)) - 88.0) - 50)).clip(0, 1))
    examples = [sx.Example(photograph(cover(angle))) for angle in (0, 2)] + [sx.Example(ring, label="ring")]
    model, scene = sx.train(examples, "rigid"), np.hstack([photograph(cover(2)), ring])
    found = model.find(scene)
    # The same pose, as the second example gives it.
    plate = sx.train(examples[1:2], "rigid").find(scene, max_count=1)
    found = sx.Detections.concatenate(
        [type(plate)(**plate.columns() | {"examples": [1]}), found[found.labels == "ring"]]
    )
    measured = sx.measure(model, scene, found, plates.gauges())
    assert set(measured.hits) == {0}
    assert measured.values == pytest.approx(list(plates.gauges().values()), abs=0.05)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        ([(0, 0), (9, 0), (9, 9)], "four or more"),
        ([(0, 0), (4, 0), (9, 0), (0, 9)], "on a line"),
        ([(0, 0), (9, 9), (9, 0), (0, 9)], "same order"),
    ],
)
def test_bad_calibrations_are_refused(pixels, message):
    with pytest.raises(ValueError, match=message):
        sx.Calibration.from_points(pixels, [(0, 0), (1, 0), (1, 1), (0, 1)])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{name: a, kind: circle, centre: [62, 87], diameter: 30, limit: [1, 2]}", "has 'limit'"),
        ("{name: a, kind: circle, centre: [62, 87]}", "needs diameter"),
        ("{name: a, kind: circle, centre: 62, diameter: 30}", "must be a point"),
        ("{name: a, kind: circle, centre: [62, 87], diameter: 8}", "has no edge"),
        ("{name: a, kind: circle, centre: [900, 87], diameter: 30}", "has no edge"),
        ("{name: a, kind: circle, centre: [62, 87], diameter: 30, example: 1}", "example of gauge"),
        ("{name: a, kind: line, start: [1, 1], end: [1, 1]}", "apart"),
        ("{name: a, kind: oval}", "one of line"),
        ("{name: a, kind: angle, first: b, second: c}", "no earlier line"),
        ("{name: [", "cannot read the gauges"),
    ],
)
def test_bad_gauges_are_named(model, tmp_path, entry, message):
    (tmp_path / "gauges.yaml").write_text(f"gauges: [{entry}]")
    with pytest.raises(ValueError, match=message):
        read(model, photograph(cover()), *sx.read_gauges(tmp_path / "gauges.yaml"))
