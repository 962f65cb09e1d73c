import numpy as np
import pytest
from PIL import Image

import shapeext as sx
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
