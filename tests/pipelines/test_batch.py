import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from tests.pipelines.scenes import SIZE, box, scene

EXECUTORS = {
    "none": nullcontext,
    "threads": lambda: ThreadPoolExecutor(3),
    "processes": lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
}


@pytest.mark.parametrize("kind", EXECUTORS)
def test_results_come_in_order_and_bad_images_fail_alone(kind, model, files, tmp_path):
    (tmp_path / "text.png").write_text("no picture")
    bad = [tmp_path / "text.png", tmp_path / "missing.png", 7]
    good = [str(files[0]), files[1], scene(2), Image.fromarray(scene(3))]
    images = [*good[:2], *bad, *good[2:]]
    with EXECUTORS[kind]() as executor:
        results = list(sx.find_many(model, images, executor=executor))
    assert all(result.source is image for result, image in zip(results, images, strict=True))
    for number, result in enumerate(results[:2] + results[5:]):
        assert (result.error, result.size) == (None, SIZE)
        assert result.value.boxes[0] == pytest.approx(box(number), abs=6)
    for result, word in zip(results[2:5], ["text.png", "missing.png", "int"], strict=True):
        assert (result.value, result.size) == (None, None)
        assert word in result.error


def test_large_and_small_images_give_the_features_of_single_calls():
    images = [scene(0), np.tile(scene(1), (5, 5)), scene(2)]
    values = [result.value for result in sx.extract_many(images, oriented=True, workers=2)]
    assert values == [sx.extract_features(image, oriented=True) for image in images]


def test_a_folder_stands_for_its_images(files):
    assert [result.source for result in sx.extract_many(files[0].parent)] == files


@pytest.mark.parametrize("kind", ["none", "threads"])
def test_an_endless_stream_is_read_only_a_little_ahead(kind):
    numbers = itertools.count()
    with EXECUTORS[kind]() as executor:
        results = sx.extract_many(map(scene, numbers), executor=executor, workers=2)
        assert next(numbers) == 0
        assert len(list(itertools.islice(results, 30))) == 30
        results.close()
    assert next(numbers) <= 1 + 30 + 12


@pytest.mark.parametrize(
    "options",
    [{"min_score": 2}, {"colour": 1}, {"workers": 0}, {"executor": 4}, {"mask": "missing.png"}],
    ids=str,
)
def test_bad_options_raise_before_any_image_is_read(model, options):
    with pytest.raises((ValueError, TypeError, OSError), match=r"min_score|colour|workers|executor|missing"):
        sx.find_many(model, [], **options)


def test_a_single_image_is_not_taken_for_its_rows():
    with pytest.raises(TypeError, match="in a list"):
        sx.extract_many(scene(0))


def test_a_mask_fails_only_the_images_of_another_size():
    fitting, other = sx.extract_many([scene(0), scene(0)[:50]], mask=np.ones(SIZE[::-1], bool))
    assert len(fitting.value)
    assert "mask" in other.error
    assert other.size == (128, 50)
