import numpy as np
import pytest

import shapeext as sx
from shapeext import _kernels
from shapeext.core.geometry import box_overlaps, transform_points
from tests.drawing import examples, scene

IMAGE, BOXES = scene([("duck", 100, 90, 1.4), ("duck", 290, 210, 0.9), ("truck", 110, 235, 1)])


def assert_finds(found, boxes, overlap=0.6):
    assert len(found) == len(boxes)
    assert (box_overlaps(found.boxes[:, None], boxes).max(axis=0) > overlap).all()


def test_objects_are_the_best_detections_once_each(voting_model):
    found = voting_model.find(IMAGE, min_score=0)
    assert_finds(found[:2], BOXES[:2])
    assert (np.diff(found.scores) <= 0).all()
    assert 0 <= found.scores[-1] < found.scores[0] <= 1
    assert set(found.labels) == {"duck"}


def test_the_transform_carries_the_example_to_the_detection(voting_model):
    found = voting_model.find(IMAGE, min_score=0, max_count=1)
    box = np.reshape(examples("duck")[found.examples[0]].box, (2, 2))
    np.testing.assert_allclose(transform_points(found.transforms[0], box - 0.5).ravel() + 0.5, found.boxes[0])
    np.testing.assert_allclose(found.positions[0], found.boxes[0].reshape(2, 2).mean(axis=0) - 0.5)


@pytest.mark.parametrize(("angle", "mirrored"), [(0, True), (1.0, False), (-2.6, True)])
def test_mirror_and_rotation_give_the_pose(voting_model, angle, mirrored):
    image, boxes = scene([("duck", 150, 120, 1.3, angle, mirrored)], (240, 300))
    found = voting_model.find(image, rotation=bool(angle), mirror=True, min_score=0, max_count=1)
    assert_finds(found, boxes, 0.5)
    assert found.mirrored.tolist() == [mirrored]
    assert found.angles[0] == pytest.approx(angle, abs=0.2)
    assert found.scales[0] == pytest.approx(1.3 / 1.2, rel=0.2)
    plain = voting_model.find(image, min_score=0)
    assert not plain.mirrored.any()
    assert not plain.angles.any()
    assert plain.scores.max(initial=0) < found.scores[0]


def test_limits_on_angle_size_place_and_overlap(voting_model):
    assert_finds(voting_model.find(IMAGE, min_score=0, size_range=(70, 120), max_count=1), BOXES[1:2])
    mask = np.zeros(IMAGE.shape, bool)
    mask[150:, 200:] = True
    assert_finds(voting_model.find(IMAGE, min_score=0, mask=mask, max_count=1), BOXES[1:2])
    turned = voting_model.find(IMAGE, rotation=(0.5, 1.2), min_score=0)
    assert 0.5 - 1e-9 <= turned.angles.min() <= turned.angles.max() <= 1.2 + 1e-9
    assert len(voting_model.find(IMAGE, min_score=0, max_overlap=1)) > len(
        voting_model.find(IMAGE, min_score=0, max_overlap=0)
    )


def test_supporters_are_regions_on_the_object(voting_model):
    found = voting_model.find(IMAGE, min_score=0, max_count=2)
    for box, votes in zip(
        found.boxes, voting_model.supporters(voting_model.votes(IMAGE), found), strict=True
    ):
        assert len(votes) >= 4
        assert ((votes.regions.centers > box[:2] - 30) & (votes.regions.centers < box[2:] + 30)).all()


@pytest.mark.parametrize("workers", [2, 7])
def test_workers_and_instruction_sets_change_nothing(voting_model, workers, instruction_set):
    found = voting_model.find(IMAGE, mirror=True, min_score=0, workers=workers)
    _kernels.use_instruction_set(_kernels.instruction_sets()[-1])
    assert found == voting_model.find(IMAGE, mirror=True, min_score=0, workers=1)


@pytest.mark.parametrize(
    "options",
    [
        {"rotation": (0, 360)},
        {"rotation": 3},
        {"min_score": 2},
        {"size_range": (9, 1)},
        {"max_overlap": -1},
        {"max_count": 0.5},
        {"colour": 1},
    ],
)
def test_bad_arguments_are_named(ducks, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        ducks.find(IMAGE, **options)


def test_the_papers_method_refuses_negatives():
    with pytest.raises(ValueError, match="negatives"):
        sx.train(examples("duck", 1), "jurie-schmid", [IMAGE])
