import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import shapeext as sx
from shapeext.recognition.category.training.grouping import by_aspect
from tests.drawing import examples, scene
from tests.recognition.test_voting import BOXES, IMAGE, assert_finds


def test_the_default_threshold_keeps_the_objects_alone(ducks):
    assert_finds(ducks.find(IMAGE), BOXES[:2], 0.75)
    assert [len(ducks.find(photo())) for photo in (data.grass, data.brick, data.coffee, data.rocket)] == [
        0
    ] * 4


@pytest.mark.parametrize(
    ("duck", "shape"),
    [((400, 300, 0.55), (480, 640)), ((170, 122, 3), (220, 340)), ((30, 100, 1.2), (200, 300))],
    ids=["40 pixels high", "fills the image", "cut by the border"],
)
def test_sizes_and_borders(ducks, duck, shape):
    image, boxes = scene([("duck", *duck)], shape)
    found = ducks.find(image)
    assert_finds(found, boxes.clip(0))
    assert (found.visible[0] < 0.9) == (boxes.min() < -10)


def test_an_image_full_of_objects(ducks):
    image, boxes = scene(
        [("duck", 60 + 105 * x, 50 + 85 * y, 0.8) for x in range(7) for y in range(6)], (520, 760)
    )
    assert_finds(ducks.find(image), boxes)


def test_labels_share_a_model_and_long_thin_objects_work():
    model = sx.train(examples("duck") + examples("truck") + examples("key"))
    image, boxes = scene([("duck", 100, 70, 1.1), ("truck", 290, 90, 1.3), ("key", 200, 230, 1.6)])
    found = model.find(image)
    assert sorted(found.labels) == ["duck", "key", "truck"]
    for label, box in zip(model.labels, boxes, strict=True):
        assert_finds(found[found.labels == label], box[None])
    # One example of so plain a shape also fires, weakly, on other long edges.
    assert_finds(sx.train(examples("key", 1)).find(image, min_score=0.75), boxes[2:])


def test_one_label_may_mix_proportions_and_facings():
    mixed = examples("duck", 2) + examples("duck", 4, mirrored=True)[2:] + examples("key", 2)
    model = sx.train([sx.Example(example.image, example.box) for example in mixed])
    image, boxes = scene([("duck", 100, 70, 1.1), ("duck", 290, 90, 1.3, 0, True), ("key", 200, 230, 1.6)])
    found = model.find(image, max_count=3)
    assert_finds(found, boxes)
    assert found.scores.min() > 0.85
    assert (found.examples[np.argsort(found.positions[:, 0])] // 2).tolist() == [0, 2, 1]
    assert not found.mirrored.any()


def test_aspects_split_only_when_far_apart():
    assert [rows.tolist() for rows in by_aspect(np.array([1, 5, 1.4, 0.2, 4.5]))] == [[3], [0, 2], [1, 4]]


def test_more_examples_than_templates():
    assert_finds(sx.train(examples("duck", 13)).find(IMAGE), BOXES[:2], 0.75)


def test_negatives_silence_a_look_alike():
    def egg(seed):
        picture = Image.fromarray(scene([], (220, 300), seed)[0])
        ImageDraw.Draw(picture).ellipse((88, 94, 192, 152), 40)
        return picture

    assert len(sx.train(examples("duck", 1)).find(egg(1))) == 1
    model = sx.train(examples("duck", 1), negatives=[egg(2), egg(3), np.zeros((9, 9))])
    assert len(model.find(egg(1))) == 0
    assert_finds(model.find(IMAGE), BOXES[:2])


def test_wrong_boxes_raise_the_threshold_above_their_kind_but_one_alone_does_not():
    def shelf(seed):
        """Five rings, and in a second row five rings with a small gap."""
        random, picture = np.random.default_rng(seed), Image.new("L", (420, 200), 170)
        corners = np.array([(x, y) for y in (25, 125) for x in range(20, 400, 80)])
        boxes = np.c_[corners, corners + 44] + random.integers(-3, 4, (10, 4))
        for number, box in enumerate(boxes.tolist()):
            ImageDraw.Draw(picture).arc(box, 0, 360 if number < 5 else 310, 40, 6)
        return picture + random.normal(0, 4, (200, 420)), boxes

    (taught, boxes), (other, _) = shelf(0), shelf(1)
    rings, broken = ([sx.Example(taught, box) for box in row] for row in (boxes[:5], boxes[5:]))
    assert len(sx.train(rings).find(other)) == 10
    assert sx.train(rings, negatives=broken[:1]).threshold == 0.5
    found = sx.train(rings, negatives=broken).find(other)
    assert (found.positions[:, 1] < 100).tolist() == [True] * 5


def test_two_coins_find_the_other_coins():
    coins = data.coins()
    found = sx.train([sx.Example(coins, box) for box in [(305, 15, 365, 73), (21, 30, 68, 78)]]).find(coins)
    assert len(found) == 24


def test_small_plain_objects_are_found_at_their_example_s_size():
    y, x = np.indices((260, 260))
    packed = np.hypot((x + y // 42 % 2 * 20) % 42 - 20.5, y % 42 - 20.5)
    model = sx.train([sx.Example((20 - packed).clip(0, 1), (85, 85, 125, 125))])
    # Other neighbours change the descriptor of the whole disc, so the small features must vote.
    assert len(model.find((20 - np.hypot(x % 52 - 25.5, y % 52 - 25.5)).clip(0, 1))) == 25
