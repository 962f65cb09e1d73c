import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from shapeext.io.images import as_grey, as_mask, image_size, read_image

DATA = Path(os.environ.get("SHAPEEXT_DATA", Path(__file__).parents[2] / "../shared/data"))
SCENE = (np.random.default_rng(0).integers(0, 52, (24, 32)) * 5).astype(np.uint8)
SHAPE = np.pad(np.ones((8, 12), bool), ((6, 10), (4, 16)))


def unit(image):
    image = image.astype(np.float64)
    return (image - image.min()) / np.ptp(image)


def saved(path, image, **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def shared(name, pattern):
    if not (DATA / name).is_dir():
        pytest.skip(f"the {name} images are not here")
    return sorted((DATA / name).glob(pattern))


ARRAYS = {
    "uint16": SCENE * np.uint16(257),
    "12 bits": SCENE * np.uint16(16),
    "int64": SCENE.astype(np.int64),
    "int64 offset": SCENE.astype(np.int64) - 2**62,
    "int64 full range": (SCENE.astype(np.int64) - 128) * 2**56,
    "float 0-1": SCENE / 255,
    "float 0-255": SCENE.astype(np.float32),
    "float16": SCENE.astype(np.float16),
    "float offset": SCENE + 1e12,
    "float huge": (SCENE / 127.5 - 1) * 1.7e308,
    "float tiny": SCENE * 1e-300,
    "faint": SCENE // 5,
    "one channel": SCENE[..., None],
    "rgb": np.dstack([SCENE] * 3),
    "float rgb": np.dstack([SCENE / 255] * 3),
    "float rgba": np.dstack([SCENE / 255] * 3 + [np.ones(SCENE.shape)]),
    "fortran": np.asfortranarray(SCENE),
    "fortran rgb": np.asfortranarray(np.dstack([SCENE] * 3)),
    "negative strides": SCENE[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": SCENE.astype(">u2"),
    "big-endian float": SCENE.astype(">f4"),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_read_only_arrays_of_every_kind_give_the_scene(name):
    array = ARRAYS[name].view()
    array.flags.writeable = False
    grey = as_grey(array)
    assert grey.dtype in (np.uint8, np.float32) and grey.flags.c_contiguous
    assert np.abs(grey).max() <= 1e6
    assert_allclose(unit(grey), unit(SCENE), atol=1e-6)


def test_grey_bytes_are_not_copied(tmp_path):
    assert as_grey(SCENE) is SCENE
    np.save(tmp_path / "scene.npy", SCENE)
    assert_array_equal(as_grey(np.load(tmp_path / "scene.npy", mmap_mode="r")), SCENE)


def test_booleans_match_a_one_bit_file(tmp_path):
    assert_array_equal(as_grey(SHAPE), SHAPE * 255)
    assert_array_equal(as_grey(saved(tmp_path / "a.png", SHAPE)), SHAPE * 255)


@pytest.mark.parametrize("shape", [(1, 1), (4, 4), (1, 5000), (4, 4, 3), (1, 1, 4)])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float64])
def test_blank_and_tiny_images_stay_blank(shape, dtype):
    grey = as_grey(np.zeros(shape, dtype))
    assert grey.shape == shape[:2] and np.ptp(grey) == 0


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", mode) for mode in ("L", "LA", "RGB", "RGBA", "P")]
    + [("a.tif", "CMYK"), ("A B.BMP", "RGB"), ("é.webp", "RGB"), ("馬.gif", "L"), ("a.pgm", "L")],
)
def test_files_and_pil_images_give_the_scene(tmp_path, name, mode):
    picture = Image.fromarray(SCENE).convert(mode)
    path = saved(tmp_path / name, picture, lossless=True)
    for grey in read_image(path), as_grey(str(path)), as_grey(picture):
        assert_array_equal(grey, SCENE, strict=True)
    assert image_size(path) == (32, 24)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_colour_is_the_same_from_every_source(tmp_path, name):
    path = saved(tmp_path / name, np.dstack([SCENE, SCENE[::-1], 255 - SCENE]))
    with Image.open(path) as picture:
        colour = np.asarray(picture)
        assert_array_equal(as_grey(path), as_grey(picture))
    assert_array_equal(as_grey(path), as_grey(colour))
    assert_allclose(as_grey(path), as_grey(colour.astype(float)), atol=0.51)


@pytest.mark.parametrize(
    ("name", "dtype"), [("a.png", "u2"), ("a.pgm", "u2"), ("a.tif", "u2"), ("a.tif", ">u2"), ("a.tif", "f4")]
)
def test_deep_files_keep_their_depth(tmp_path, name, dtype):
    deep = (SCENE * 16.0).astype(dtype)
    assert_array_equal(read_image(saved(tmp_path / name, deep)), deep.astype(dtype[-2:]), strict=True)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("channels", [1, 3])
def test_alpha_shows_the_shape_and_hides_the_rest(tmp_path, ink, channels):
    for colour in np.full_like(SCENE, ink), np.where(SHAPE, ink, SCENE):
        pixels = np.dstack([colour] * channels + [SHAPE * 255]).astype(np.uint8)
        for image in pixels, pixels / 255, pixels * np.uint16(257), saved(tmp_path / "a.png", pixels):
            assert_allclose(unit(as_grey(image)), SHAPE if ink else ~SHAPE, atol=1e-6)


def test_palette_transparency_is_alpha(tmp_path):
    picture = Image.fromarray(SHAPE.astype(np.uint8))
    picture.putpalette([0] * 6)
    assert_array_equal(read_image(saved(tmp_path / "a.png", picture, transparency=0)), ~SHAPE * 255)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(tmp_path / name, SCENE, exif=exif)
    with path.open("rb") as file:
        assert_array_equal(as_grey(Image.open(file)), read_image(path))
        assert_array_equal(read_image(path), ImageOps.exif_transpose(Image.open(file)).convert("L"))
    assert image_size(path) == ((24, 32) if orientation > 4 else (32, 24))


def test_jpeg_draft(tmp_path):
    path = saved(tmp_path / "a.jpg", Image.new("RGB", (800, 400), "grey"))
    assert [as_grey(path, at_least=n).shape for n in (90, 101, 300)] == [(100, 200), (200, 400), (400, 800)]


def test_pages(tmp_path):
    more = {"save_all": True, "append_images": [Image.fromarray(SCENE.T.copy())]}
    path = saved(tmp_path / "a.tif", SCENE, **more)
    assert_array_equal(read_image(path, page=0), SCENE)
    assert_array_equal(read_image(path, page=1), SCENE.T)
    with pytest.raises(ValueError, match=r"a\.tif has 2 pages"):
        as_grey(path)
    with pytest.raises(ValueError, match="page must be from 0 to 1"):
        read_image(path, page=2)
    assert read_image(saved(tmp_path / "phone.jpg", SCENE, format="MPO", **more)).shape == SCENE.shape


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (np.array([[1, np.nan]]), ValueError, "NaN"),
        (np.full((2, 2, 3), np.inf), ValueError, "infinity"),
        (np.zeros((0, 5)), ValueError, "no pixels"),
        (np.zeros((3, 20, 20)), ValueError, "channel-first"),
        (np.zeros((1, 20, 20, 3)), ValueError, "shape"),
        (np.broadcast_to(0.0, (30000, 30000)), ValueError, "limit"),
        (np.zeros((2, 2), complex), TypeError, "real"),
        (None, TypeError, "NoneType"),
    ],
)
def test_bad_arrays(image, error, message):
    with pytest.raises(error, match=f"scene.*{message}"):
        as_grey(image, "scene")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp", "gif", "webp", "pgm"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_truncated_files(tmp_path, suffix, share):
    path = saved(tmp_path / f"cut.{suffix}", SCENE)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(OSError, match=f"cut.{suffix}"):
        read_image(path)


def test_pixel_limit_is_checked_from_the_header(tmp_path):
    data = bytearray(saved(tmp_path / "a.png", SCENE).read_bytes())
    data[16:24] = struct.pack(">II", 30000, 30000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(ValueError, match="500 megapixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.filterwarnings("error")
def test_a_200_megapixel_scan(tmp_path):
    limit = Image.MAX_IMAGE_PIXELS
    path = saved(tmp_path / "scan.tif", Image.new("L", (16000, 12500), 7), compression="packbits")
    scan = read_image(path)
    assert scan.shape == (12500, 16000) and scan[-1, -1] == 7
    assert limit == Image.MAX_IMAGE_PIXELS


def test_masks(tmp_path):
    black, grey = np.zeros_like(SCENE), SHAPE * np.uint8(255)
    for mask in (
        SHAPE,
        SHAPE * 0.5,
        Image.fromarray(SHAPE),
        saved(tmp_path / "blue.png", np.dstack([black, black, grey // 255])),
        saved(tmp_path / "alpha.png", np.dstack([black, grey])),
        saved(tmp_path / "lossy.jpg", grey),
    ):
        assert_array_equal(as_mask(mask, SHAPE.shape), SHAPE, strict=True)
    with pytest.raises(ValueError, match=r"mask has shape \(32, 24\)"):
        as_mask(SHAPE.T, SHAPE.shape)


def test_pngsuite():
    images = {path.stem: read_image(path) for path in shared("pngsuite", "[!x]*.png")}
    assert len(images) > 150
    for name, image in images.items():
        assert image.shape[::-1] == image_size(DATA / "pngsuite" / f"{name}.png")
        assert np.ptp(image) > 0 or name.startswith(("s01", "s02")), name
        if name[3] == "i" and name.startswith(("bas", "s")):  # Interlacing changes no pixel.
            assert_array_equal(image, images.get(f"{name[:3]}n{name[4:]}"))
    assert images["basn0g16"].dtype == np.uint16


def test_exif_photographs_are_upright():
    first, *others = (read_image(path).astype(float) for path in shared("exif", "Landscape_*.jpg"))
    assert len(others) == 7
    assert max(np.abs(other - first).mean() for other in others) < 4
