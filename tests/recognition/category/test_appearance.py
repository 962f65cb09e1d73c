"""What sliding windows, colour and the examples' own surroundings bring."""

import pickle
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import shapeext as sx
from tests.drawing import examples, scene
from tests.recognition.test_voting import BOXES, IMAGE, assert_finds


def discs(kinds, ground=(215, 220, 200)):
    """Draw a row of (radius, colour), and return it with the boxes."""
    picture = Image.new("RGB", (100 * len(kinds) + 20, 150), ground)
    boxes = [(60 + 100 * i - r, 75 - r, 60 + 100 * i + r, 75 + r) for i, (r, _) in enumerate(kinds)]
    for box, (_, colour) in zip(boxes, kinds, strict=True):
        ImageDraw.Draw(picture).ellipse(box, colour)
    return np.asarray(picture), np.array(boxes)


def spots(across, seed):
    """Draw dim spots of 9 pixels in noise, and return them with their boxes."""
    random = np.random.default_rng(seed)
    centres = 20 + 22 * np.indices((across, across)).reshape(2, -1).T + random.integers(-4, 5, (across**2, 2))
    picture = np.zeros((22 * across + 20,) * 2)
    picture[centres[:, 1], centres[:, 0]] = 1000
    picture = 40 + ndimage.gaussian_filter(picture, 2.5) + random.normal(0, 1.5, picture.shape)
    return np.uint8(picture), np.c_[centres - 4, centres + 5]


def test_size_and_colour_tell_labels_apart():
    kinds = {"a": (17, (190, 120, 60)), "b": (38, (60, 140, 130)), "c": (17, (90, 160, 90))}
    image, boxes = discs([kinds[label] for label in "abccab"])
    model = sx.train([sx.Example(image, box, label=label) for box, label in zip(boxes, "abc", strict=False)])
    found = model.find(image)
    assert "".join(found.labels[np.argsort(found.positions[:, 0])]) == "abccab"


def test_a_colour_model_searches_a_grey_image_and_the_reverse():
    image, boxes = discs([(25, (200, 60, 60))] * 4)
    grey = np.asarray(Image.fromarray(image).convert("L"))
    for taught, searched in (image, grey), (grey, image):
        assert_finds(sx.train([sx.Example(taught, box) for box in boxes[:2]]).find(searched), boxes, 0.8)


def test_small_dim_objects_are_counted_across_tiles_though_most_were_not_boxed():
    image, boxes = spots(8, 0)
    model = sx.train([sx.Example(image, box) for box in boxes[::13]])
    image, boxes = spots(20, 1)
    assert_finds(model.find(image), boxes, 0.5)


def test_many_examples_set_the_bar_where_they_count_well():
    image, boxes = spots(7, 2)
    model = sx.train([sx.Example(image, box) for box in boxes])
    image, boxes = spots(8, 3)
    assert_finds(model.find(image), boxes, 0.5)


def test_examples_may_lie_at_any_angle_in_upright_boxes():
    angles = [0, np.pi / 2, 0, -np.pi / 4, np.pi / 2]
    drawn = [scene([("truck", 110, 110, 1.1, angle)], (220, 220), seed) for seed, angle in enumerate(angles)]
    model = sx.train([sx.Example(image, boxes[0]) for image, boxes in drawn])
    learned = model.voter.frames.angles
    np.testing.assert_allclose(np.exp(1j * (learned - learned[0])), np.exp(1j * np.array(angles)), atol=0.01)

    image, boxes = scene([("truck", 100, 100, 1.2, 2.2), ("truck", 290, 190, 1.1, np.pi / 2)], seed=9)
    found = model.find(image, rotation=True)
    assert_finds(found, boxes, 0.65)
    found = found[np.argsort(found.positions[:, 0])]
    turns = np.exp(1j * (found.angles + np.take(angles, found.examples)))
    np.testing.assert_allclose(turns, np.exp(1j * np.array([2.2, np.pi / 2])), atol=0.2)
    # Without rotation, only the angles that the examples show are sought.
    upright = model.find(image)
    assert_finds(upright, boxes[1:], 0.65)
    np.testing.assert_allclose(upright.angles, 0, atol=1e-9)


def test_hits_of_a_slanting_example_have_rectangles_that_fit():
    angles = [0, 0, -np.pi / 4]
    drawn = [scene([("truck", 110, 110, 1.1, angle)], (220, 220), seed) for seed, angle in enumerate(angles)]
    model = sx.train([sx.Example(image, boxes[0]) for image, boxes in drawn])
    level = np.diff(drawn[0][1][0].reshape(2, 2), axis=0)[0]

    image = scene([("truck", 110, 110, 1.1, angles[2])], (220, 220), 5)[0]
    found = model.find(image, max_count=1)
    assert found.examples.tolist() == [2]
    np.testing.assert_allclose(found.corners[0, [0, 2]].ravel(), found.boxes[0])
    assert sx.Annotation("a.png", (220, 220)).with_detections(found).corners is None

    image = scene([("truck", 110, 110, 1.1, angles[2] - 0.35)], (220, 220), 5)[0]
    found = model.find(image, rotation=(-0.5, -0.2), max_count=1)
    assert found.examples.tolist() == [2]
    along, across = np.diff(found.corners[0, :3], axis=0)
    assert along @ across == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(
        np.hypot(*np.c_[along, across]), level, rtol=0.25
    )  # the upright box is 40% off


def test_a_wrong_box_on_a_true_object_costs_no_object(ducks):
    wrong = sx.Example(IMAGE, BOXES[0] + (45, 0, 45, 0), label="duck")
    model = sx.train(examples("duck"), negatives=[wrong])
    assert model.threshold == ducks.threshold
    assert_finds(model.find(IMAGE), BOXES[:2])


def test_each_label_has_its_threshold(tmp_path):
    model = sx.train(examples("duck", 2) + examples("truck", 2))
    assert sorted(model.find(IMAGE).labels) == ["duck", "duck", "truck"]
    model.with_threshold({"duck": 1}).save(tmp_path / "m")
    strict = sx.load_model(tmp_path / "m")
    assert dict(strict.thresholds) == {"duck": 1, "truck": 0.5}
    assert list(strict.find(IMAGE).labels) == ["truck"]
    assert list(model.find(IMAGE, min_score={"truck": 1}).labels) == ["duck", "duck"]
    with pytest.raises(ValueError, match="goose"):
        model.find(IMAGE, min_score={"goose": 0})


def test_detections_keep_their_evidence(ducks):
    found = ducks.find(IMAGE)
    assert min(found.evidence.shape.min(), found.evidence.appearance.min(), found.evidence.figure.min()) > 2
    for box, marks in zip(found.boxes, ducks.marks(found), strict=True):
        assert len(marks.circles) >= 4
        assert ((marks.circles[:, :2] > box[:2] - 30) & (marks.circles[:, :2] < box[2:] + 30)).all()


@dataclass(frozen=True)
class Darkness:
    digest: str = "1"
    name = "darkness"
    cells, cell_size, margin = 6, 2, 2

    def __call__(self, patches):
        return (patches.rgb < 0.3).astype(np.float32)


def test_own_features_are_a_cue_and_a_file_asks_for_the_same(tmp_path):
    model = sx.train(examples("duck"), features=Darkness())
    found = model.find(IMAGE)
    assert_finds(found, BOXES[:2])
    assert found.evidence.network.min() > 2
    model.with_threshold(0.5).save(tmp_path / "m")
    assert sx.load_model(tmp_path / "m", features=Darkness()).find(IMAGE) == found
    assert pickle.loads(pickle.dumps(model)).find(IMAGE) == found
    with pytest.raises(ValueError, match="other weights of 'darkness'"):
        sx.load_model(tmp_path / "m", features=Darkness("2"))


def test_features_need_a_category_model_and_a_network_needs_its_extra(monkeypatch):
    with pytest.raises(ValueError, match="category"):
        sx.train(examples("duck", 1), "rigid", features=Darkness())
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"shapeext\[network\]"):
        sx.train(examples("duck", 1), features="microsoft/resnet-18")
