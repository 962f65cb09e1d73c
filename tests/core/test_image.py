"""The prepared image: its channels, its scale, and what it mends."""

import pickle

import numpy as np
import pytest
from PIL import Image
from skimage import data

from shapeext.core import scale_space
from shapeext.io.preparing import prepare_image

PHOTO = data.astronaut()[:201, 100:331]


def planes(pixels):
    channels = prepare_image(pixels).channels
    return np.array([channel.sample(channel.grid(2)) for channel in channels])


def terrain(seed, dtype="f4"):
    """Smooth relief from about 1000 to 1050, with a little noise."""
    y, x = np.indices((90, 120))
    noise = np.random.default_rng(seed).normal(0, 0.5, x.shape)
    return (1025 + 25 * np.sin(x / 15) * np.cos(y / 11) + noise).astype(dtype)


def test_channels_are_jpegs_ycbcr(instruction_set):
    pixels = np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8)
    pixels[0, :8] = 255 * np.indices((2, 2, 2)).reshape(3, -1).T
    red, green, blue = np.moveaxis(pixels, 2, 0) / 255
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    for given in (pixels, pixels / np.float32(255)):
        for channel, expected in zip(
            prepare_image(given).channels, [luma, (red - luma) / 1.402, (blue - luma) / 1.772], strict=True
        ):
            literal = prepare_image(np.float32(expected + 1) * 100).brightness  # the same sampling
            grid = channel.grid(1)
            np.testing.assert_allclose(channel.sample(grid), literal.sample(grid) * 2.55 - 1, atol=0.51 / 255)
    assert np.array_equal(prepare_image(pixels).grey, Image.fromarray(pixels).convert("L"))


@pytest.mark.parametrize(
    "convert",
    [
        lambda p: p / 255,
        lambda p: p.astype("f4"),
        lambda p: p.astype(">u2") * 257,
        lambda p: p[..., ::-1].copy()[..., ::-1],
        lambda p: np.asfortranarray(p),
        lambda p: np.dstack([p, np.full(p.shape[:2], 255, np.uint8)]),
    ],
)
def test_depth_and_layout_change_no_channel(convert):
    np.testing.assert_allclose(planes(convert(PHOTO)), planes(PHOTO), atol=0.51 / 255)
    assert prepare_image(convert(PHOTO)).quantum == pytest.approx(1 / 255, rel=1e-3)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
def test_rgb_that_is_grey_counts_as_grey(dtype):
    pixels = np.dstack([data.coins().astype(dtype)] * 3)
    image = prepare_image(pixels)
    assert not image.is_colour and len(image.channels) == 1 and np.array_equal(image.pixels, data.coins())
    pixels[-1, -1, 2] += 1
    assert prepare_image(pixels).is_colour


def test_large_octaves_in_bytes_differ_by_rounding(monkeypatch):
    exact = [channel.sample(channel.grid(3)) for channel in prepare_image(PHOTO).channels]
    monkeypatch.setattr(scale_space, "_LARGE_OCTAVE", 5000)
    for lean, expected in zip(prepare_image(PHOTO).channels, exact, strict=True):
        assert [lean.octave(number).plane.pixels.itemsize for number in range(3)] == [1, 1, 4]
        np.testing.assert_allclose(lean.sample(lean.grid(3)), expected, atol=0.5 / 255)


def test_bytes_are_not_copied_and_a_crop_keeps_the_scale():
    assert np.shares_memory(prepare_image(pixels := PHOTO.copy()).pixels, pixels)
    image = prepare_image(terrain(1))
    assert image.crop(5, 5, 20, 20).tones == image.tones == pickle.loads(pickle.dumps(image)).tones


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("f4", np.finfo("f4").min), ("f8", np.finfo("f8").max), ("f4", -9999), ("i2", -32768), ("u2", 65535)],
)
def test_no_data_takes_the_neighbours_value_or_stays_near_the_range(dtype, value):
    clean = terrain(2, dtype)
    pixels = clean.copy()
    pixels[0, 0] = pixels[5::17, 7::13] = pixels[30:32, 40:42] = pixels[:, 70] = pixels[60:, 90:] = value
    given, image = pixels.copy(), prepare_image(pixels)
    assert np.array_equal(pixels, given)
    scale = np.ptp(image.pixels[:60, :60]) / np.ptp(clean[:60, :60])
    error = (image.pixels - image.pixels[1, 1]) / scale + clean[1, 1] - clean
    assert abs(error[:58]).max() < 4 and abs(error[:, :88]).max() < 4
    assert abs(error[64:, 94:]).min() > 50 and abs(error).max() < 200
    assert (image.tones.white - image.tones.black) / scale == pytest.approx(50, rel=0.15)


def test_hot_pixels_of_any_value_and_channel_are_mended():
    rng, clean = np.random.default_rng(3), np.dstack([terrain(seed, "u2") for seed in range(3)])
    pixels = np.where(rng.random(clean.shape) < 0.005, rng.integers(2000, 65535, clean.shape), clean)
    assert abs(prepare_image(pixels.astype("u2")).pixels - clean).max() < 5


def test_small_bright_objects_and_thin_lines_are_content():
    y, x = np.indices((300, 400))
    sky = np.random.default_rng(4).normal(100, 2, x.shape) + 30_000 * (4.5 - np.hypot(x - 50, y - 50)).clip(
        0, 1
    )
    drawing = np.where(x < 200, 255, 250) * (y != 100) * 257
    for pixels in (sky.astype("u2"), drawing.astype("u2")):
        assert np.array_equal(prepare_image(pixels).pixels, pixels)


def test_no_data_beside_one_small_object_on_plain_ground():
    pixels = np.zeros((600, 600), "f4")
    pixels[100:110, 100:110], pixels[300, 300] = 0.5, np.finfo("f4").min
    assert np.array_equal(prepare_image(pixels).pixels, pixels.clip(0))


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), 1 / 255])
def test_a_hole_in_a_picture_has_no_rim(scale):
    y, x = np.indices((60, 80))
    pixels = np.dstack([40 + x, 200 - y, np.full(x.shape, 90), np.full(x.shape, 255)]).astype(np.uint8)
    pixels[20:35, 30:50] = 255, 0, 255, 0
    image = prepare_image(pixels * scale)
    assert np.array_equal(image.opacity, pixels[..., 3] / 255)
    assert max(abs(np.diff(image.pixels / image.tones.white, axis=axis)).max() for axis in (0, 1)) < 8 / 255


def test_line_art_and_shapes_drawn_in_alpha_keep_their_holes():
    distance = np.hypot(*np.indices((60, 60)) - 30)
    washer, outline = np.zeros((2, 60, 60, 4), np.uint8)
    washer[..., 3], outline[..., 3] = 255 * (abs(distance - 17) < 9), 255 * (abs(distance - 20) < 1.5)
    outline[:30, :, 0] = 200
    for pixels in (washer, outline):
        assert np.array_equal(prepare_image(pixels).grey == 255, pixels[..., 3] == 0)
