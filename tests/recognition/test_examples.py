import pickle
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.io.outlines import Polygons
from shapeext.recognition.examples import SkippedExample, fit_usable, load_specimens
from tests.drawing import disc, examples

DISC = disc(80, (40, 40), 20)


@pytest.mark.parametrize("method", ["category", "rigid", "jurie-schmid"])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (sx.Example(np.full((50, 50), 7)), "blank"),
        (sx.Example(np.random.default_rng(0).normal(100, 1, (60, 60))), "contour"),
        (sx.Example(DISC, (60, 10, 20, 70)), "inverted"),
        (sx.Example(DISC, (70, 70, 150, 150)), "outside"),
        (sx.Example(DISC, (20, 38, 22, 42)), "too small"),
        (sx.Example(DISC, (1, 2, 3)), "4 numbers"),
        (sx.Example(DISC, (0, 0, np.nan, 9)), "finite"),
        (sx.Example(DISC, mask=np.zeros((80, 80))), "empty"),
        (sx.Example(DISC, mask=np.ones((8, 8))), "shape"),
        (sx.Example(DISC, label=3), "string"),
        (DISC, "must be an Example"),
    ],
)
def test_an_unusable_example_is_named(bad, reason, method):
    with pytest.raises((ValueError, TypeError), match=r"examples\[1\]") as error:
        sx.train([sx.Example(DISC), bad], method)
    assert reason in str(error.value)


def test_no_examples_and_unknown_methods_are_errors():
    with pytest.raises(ValueError, match="examples is empty"):
        sx.train([])
    with pytest.raises(ValueError, match="method must be one of"):
        sx.train([sx.Example(DISC)], "neural")


def test_a_mask_gives_the_box():
    model = sx.train([sx.Example(DISC, mask=DISC > 0.5, reference=(40, 20))])
    found = model.find(np.roll(np.pad(DISC, 40), 15, axis=1))
    np.testing.assert_allclose(found.boxes[0], [76, 61, 115, 100], atol=3)
    np.testing.assert_allclose(found.positions[0], [95, 60], atol=3)


def test_examples_come_from_crops_or_annotations(tmp_path):
    for kind in ("duck", "key"):
        (tmp_path / "crops" / kind).mkdir(parents=True)
        Image.fromarray(examples(kind, 1)[0].image).save(tmp_path / "crops" / kind / "a.png")
    assert [example.label for example in sx.read_examples(tmp_path / "crops")] == ["duck", "key"]
    marked = sx.Annotation(
        tmp_path / "crops/key/a.png", (240, 180), [[1, 2, 90, 80], [5, 5, 20, 20]], "key", [False, True]
    )
    sx.write_annotations(tmp_path / "marked.json", [marked], "coco")
    assert [list(example.box) for example in sx.read_examples(tmp_path / "marked.json")] == [[1, 2, 90, 80]]


def test_boxes_share_their_image_and_keep_only_their_own_pixels(tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (1000, 1000), np.uint8)).save(
        tmp_path / "a.png"
    )
    corners = 40 * np.transpose(np.divmod(np.arange(200), 20))
    outlines = [Polygons([[x, y, x + 20, y, x + 20, y + 10, x, y + 10]]) for x, y in corners]
    boxes = np.c_[corners, corners + np.array([20, 10])]
    marked = sx.Annotation(tmp_path / "a.png", (1000, 1000), boxes, outlines=outlines)
    sx.write_annotations(tmp_path / "a.json", [marked], "coco")
    tracemalloc.start()
    try:
        read = [example.relabelled("cell") for example in sx.read_examples(tmp_path / "a.json")]
        specimens = load_specimens(read)
        assert tracemalloc.get_traced_memory()[1] < 20 * 10**6  # a mask for each would take 200 MB
    finally:
        tracemalloc.stop()
    assert len({id(specimen.image) for specimen in specimens}) == 1
    for mask in specimens[21].mask, pickle.loads(pickle.dumps(read[21])).mask:
        assert mask.shape == (1000, 1000) and mask.sum() == mask[40:50, 40:60].sum() == 200


def test_unusable_boxes_of_a_file_are_named_and_skipped(tmp_path):
    Image.fromarray(np.pad(DISC * 255, (0, 60)).astype(np.uint8)).save(tmp_path / "a.png")
    boxes = ["15,15,65,65", "0,0,2,30", "60,10,20,70", "300,0,350,50", "90,90,130,130", "14,14,66,66"]
    (tmp_path / "a.csv").write_text("image,x0,y0,x1,y1\n" + "".join(f"a.png,{box}\n" for box in boxes))
    with pytest.warns(UserWarning) as caught:
        specimens = load_specimens(sx.read_examples(tmp_path / "a.csv"))
    assert [specimen.box[0] for specimen in specimens] == [15, 14]
    for warning, reason in zip(caught, ["inverted", "outside", "too small", "blank"], strict=True):
        assert reason in str(warning.message) and "a.png" in str(warning.message)

    def fit(given):
        if given[0].box[0] == 15:
            raise ValueError(f"{given[0].name} has no contour")
        return len(given)

    with pytest.warns(SkippedExample, match="no contour"):
        assert fit_usable(fit, specimens) == 1
