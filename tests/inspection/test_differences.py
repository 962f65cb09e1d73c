import gc
import weakref

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, draw

import shapeext as sx
from benchmarks import plates
from benchmarks.plates import cover, photograph, place
from shapeext.inspection._sampling import warp


def inspect(model, scene, **options):
    found = model.find(scene, max_count=1, **options)
    assert len(found) == 1
    return model.differences(scene, found)


def test_warping_agrees_with_scipy():
    rng = np.random.default_rng(0)
    image, shifts = rng.random((40, 50), np.float32), rng.normal(0, 1, (2, 30, 150)).astype(np.float32)
    transform = np.array([[0.4, -0.7, 9.3], [0.6, 0.5, -20.0]])
    points = np.einsum("ij,jyx->iyx", transform[:, :2], np.indices((30, 150))[::-1] + shifts)
    expected = ndimage.map_coordinates(
        image, (points + transform[:, 2, None, None])[::-1], order=1, mode="nearest"
    )
    assert np.allclose(warp(image, transform, (30, 150), shifts), expected, atol=1e-4)


def test_rectify_undoes_a_turn_and_keeps_colour():
    image = data.astronaut()[:300, :400]
    model = sx.train([sx.Example(image, (150, 50, 290, 200))], "rigid")
    turned = np.rot90(image)
    (view,) = model.rectify(turned, model.find(turned, max_count=1))
    assert view.dtype == np.uint8
    assert abs(view.astype(int) - image[50:200, 150:290]).mean() < 1.5


@pytest.mark.parametrize("seed", range(8))
def test_good_parts_pass_whatever_the_light_noise_stroke_and_bend(model, seed):
    rng = np.random.default_rng(seed)
    covered = cover(
        rng.uniform(0, 6.3), (1.3, -0.4), rng.uniform(0.7, 1.1), swell=rng.uniform(-1, 1), bend=0.8
    )
    tones = (60, 180) if seed % 2 else (170, 70)
    assert len(inspect(model, photograph(covered, rng, rng.uniform(0.5, 1.5), 5, 0.2, tones))) == 0


@pytest.mark.parametrize("seed", range(8))
def test_a_small_chip_is_found_where_it_is(model, seed):
    rng = np.random.default_rng(seed)
    angle, point = rng.uniform(0, 6.3), plates.point_on_outline(rng, inset=1)
    faults = inspect(model, photograph(cover(angle, chips=[(*point, 4)]), rng, 1.0, 5, 0.2))
    assert np.linalg.norm(faults.positions - place(point, angle), axis=1) == pytest.approx([0], abs=2)


def test_kinds_areas_and_order(model):
    scene = photograph(cover(chips=[(5, -15, 16)], burrs=[(-25, 0, 8)]), blur=0.7)
    scene[draw.disk(place((42, 15))[::-1], 5)] = 215
    faults = inspect(model, scene)
    assert faults.kinds[:2].tolist() == ["missing", "extra"]
    assert len(faults) == 3
    assert faults.areas[0] == pytest.approx(np.pi * 8**2, rel=0.1)
    assert np.allclose(faults.positions, place([(5, -15), (-25, 0), (42, 15)]), atol=1)
    assert np.allclose(faults.boxes[0, 2:] - faults.boxes[0, :2], 16, atol=3)


def test_a_large_loss_is_not_taken_for_light_or_distortion(model):
    faults = inspect(model, photograph(cover(0.5, chips=[(60, 35, 70)]), blur=1))
    assert faults.kinds.tolist() == ["missing"]
    assert faults.areas[0] == pytest.approx(np.pi * 35**2 / 4, rel=0.1)


def test_faults_name_their_hits_for_any_number_of_workers(model):
    scene = photograph(np.hstack([cover(1), cover(2, chips=[(0, 35, 8)]), cover(3)]), blur=0.8)
    found = model.find(scene)
    faults = model.differences(scene, found, workers=1)
    assert found.angles[faults.hits] == pytest.approx([2], abs=0.01)
    assert faults == model.differences(scene, found, workers=3)
    assert sorted(sx.verdicts(model, scene, found, faults)) == ["fail", "pass", "pass"]
    assert len(model.differences(scene, found, min_score=1)) == len(model.differences(scene, found[:0])) == 0


def test_mirrored_enlarged_and_deep_images(model):
    scene = ndimage.zoom(
        photograph(cover(1, chips=[(0, 35, 6)]), blur=0.7) * 200.0, 2, order=3, grid_mode=True, mode="nearest"
    )
    faults = inspect(model, scene.astype(np.uint16)[:, ::-1], mirror=True)
    x, y = 2 * place((0, 34), 1) + 0.5
    assert np.linalg.norm(faults.positions - (351 - x, y), axis=1) == pytest.approx([0], abs=3)


def test_several_examples_teach_what_may_vary(tmp_path):
    rng = np.random.default_rng(0)

    def stamped(angle, **shape):
        covered = cover(angle, **shape)
        for spot in rng.uniform((0, -24), (20, -8), (12, 2)):
            covered[draw.disk(place(spot, angle)[::-1], 2)] = 0.4
        return photograph(covered, rng, 0.8, 2)

    examples = [sx.Example(stamped(angle)) for angle in (0, 0, 1, 2, 3)]
    sx.train(examples, "rigid").save(tmp_path / "five.model")
    one, five, good = sx.train(examples[:1], "rigid"), sx.load_model(tmp_path / "five.model"), stamped(4)
    assert len(inspect(one, good)) > 0
    assert len(inspect(five, good)) == 0
    faults = inspect(five, stamped(4, chips=[(42, 15, 6)]))
    assert np.linalg.norm(faults.positions - place((42, 15), 4), axis=1) == pytest.approx([0], abs=2)


def test_a_change_of_colour_alone_is_found_and_a_colour_cast_is_not():
    good = np.rint(40 + cover()[..., None] * (150, 90, 40)).astype(np.uint8)
    model, stained = sx.train([sx.Example(good, plates.BOX)], "rigid"), good.copy()
    stained[draw.disk(place((42, 15))[::-1], 6)] = 100, 160, 160
    assert inspect(model, stained).kinds.tolist() == ["changed"]
    assert inspect(model, good[..., ::-1]).scores[0] > 0.9
    assert len(inspect(model, (good * (0.9, 1.0, 1.15)).astype(np.uint8))) == 0


def test_a_mask_leaves_out_the_background(model):
    masked = sx.train([sx.Example(photograph(cover()), plates.BOX, cover() > 0.5)], "rigid")
    scene = photograph(cover(burrs=[(-25, 0, 8)], chips=[(0, 35, 8)]))
    assert sorted(inspect(model, scene).kinds) == ["extra", "missing"]
    assert inspect(masked, scene).kinds.tolist() == ["missing"]


def test_a_neighbour_in_the_box_is_no_fault(model):
    scene = photograph(np.pad(cover(), ((0, 77), (0, 0))) + np.pad(cover(), ((77, 0), (0, 0))), blur=0.7)
    found = model.find(scene)
    assert len(found) == 2
    assert len(model.differences(scene, found)) == 0
    assert model.differences(scene, found[0]).kinds.tolist() == ["extra"]


def test_a_part_that_the_border_cuts_neither_passes_nor_fails(model):
    scene = photograph(cover(0.3), blur=1)[:, :135]
    found = model.find(scene, max_count=1)
    assert sx.verdicts(model, scene, found, model.differences(scene, found)).tolist() == ["cut"]


def test_a_blank_where_the_part_was_fails(model):
    found = model.find(photograph(cover()))
    assert model.differences(np.full((176, 176), 60, np.uint8), found).scores[0] > 0.9


def test_missing_contours_follow_the_lost_edge(model):
    scene = photograph(cover(1, chips=[(-15, 35, 24)]), blur=0.8)
    (stretch,) = sx.missing_contours(model, scene, model.find(scene))
    assert stretch.length == pytest.approx(24, abs=4)
    ends = stretch.points[[0, -1]][np.argsort(stretch.points[[0, -1], 0])]
    assert np.allclose(ends, place([(-27, 35.3), (-3, 35.3)], 1), atol=2.5)
    good = photograph(cover(1), blur=0.8)
    assert sx.missing_contours(model, good, model.find(good)) == []


def test_another_models_detections_are_refused(model):
    scene = photograph(cover())
    other = sx.train([sx.Example(scene, label="other")], "rigid")
    with pytest.raises(ValueError, match="another model"):
        model.differences(scene, other.find(scene))
    with pytest.raises(TypeError, match="Detections"):
        model.rectify(scene, [])


def test_inspecting_does_not_keep_a_model_alive():
    scene = photograph(cover())
    model = sx.train([sx.Example(scene)] * 2, "rigid")
    inspect(model, scene)
    watch, model = weakref.ref(model), None
    gc.collect()
    assert watch() is None
