"""Every way of storing a picture gives that picture."""

import sys
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from shapeext.io.files import list_images
from shapeext.io.images import as_grey, image_size, list_pages, read_image
from shapeext.io.pages import Page, split_page

GREY = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
DEEP = COLOUR + np.uint16(30000)  # nothing but the low bits varies
SMOOTH = np.dstack([*np.mgrid[:48, :64] * 4, np.full((48, 64), 90)]).astype(np.uint8)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("layout", [{}, {"compression": "lzw"}, {"tile": (16, 16), "bigtiff": True}])
def test_tiff_samples_of_every_type(dtype, byteorder, layout):
    stored = (GREY.astype(int) - (0 if dtype[0] == "u" else 128)).astype(dtype)
    tifffile.imwrite("a.tif", stored, byteorder=byteorder, **layout)
    assert_array_equal(read_image("a.tif"), stored, strict=True)
    tifffile.imwrite("a.tif", stored, byteorder=byteorder, photometric="miniswhite", **layout)
    assert_array_equal(read_image("a.tif").max() - read_image("a.tif") == 0, GREY.min() == GREY)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "group3"), ("1", "raw"), ("P", "tiff_lzw"), ("CMYK", "raw"), ("LA", "raw"),
     ("RGBA", "packbits"), ("YCbCr", "jpeg"), ("RGB", "jpeg"), ("LAB", "raw")],
)  # fmt: skip
def test_tiff_colour_spaces_agree_with_libtiff(mode, compression):
    Image.fromarray(SMOOTH).convert(mode).save("a.tif", compression=compression)
    with Image.open("a.tif") as picture:
        assert_allclose(read_image("a.tif"), as_grey(picture), atol=1)


def test_tiff_of_fewer_bits_and_more_bands():
    tifffile.imwrite("a.tif", GREY > 99, photometric="miniswhite")
    assert_array_equal(read_image("a.tif"), (GREY <= 99) * 255)
    tifffile.imwrite("a.tif", GREY >> 4, bitspersample=4)
    assert_array_equal(read_image("a.tif"), (GREY >> 4) * 17)
    Image.fromarray(SMOOTH).convert("YCbCr").save("a.tif")
    assert_allclose(read_image("a.tif", colour=True), SMOOTH, atol=3)
    tifffile.imwrite("a.tif", np.dstack([COLOUR, GREY * 0]), photometric="rgb", extrasamples=["unspecified"])
    assert_array_equal(read_image("a.tif", colour=True), COLOUR)  # infrared is not opacity
    half = np.dstack([COLOUR // 2, np.full_like(GREY, 128)])
    tifffile.imwrite("a.tif", half, photometric="rgb", extrasamples=["assocalpha"])
    assert_allclose(read_image("a.tif", colour=True)[..., :3], COLOUR, atol=2)


DEEP_WRITERS = {
    "a.png": imagecodecs.imwrite,
    "a.jp2": lambda name, pixels: name.write_bytes(imagecodecs.jpeg2k_encode(pixels, reversible=True)),
    "a.tif": tifffile.imwrite,
    "planes.tif": lambda name, pixels: tifffile.imwrite(
        name, np.moveaxis(pixels, 2, 0), photometric="rgb", planarconfig="separate"
    ),
    "a.ppm": lambda name, pixels: name.write_bytes(b"P6 64 48 65535\n" + pixels.byteswap().tobytes()),
}


@pytest.mark.parametrize("name", DEEP_WRITERS)
def test_deep_colour_keeps_every_bit(name, tmp_path):
    DEEP_WRITERS[name](tmp_path / name, DEEP)
    assert_array_equal(read_image(name, colour=True), DEEP, strict=True)
    assert read_image(name).dtype == np.uint16
    assert_allclose(read_image(name), DEEP @ [0.299, 0.587, 0.114], atol=0.51)
    assert_array_equal(as_grey(name), as_grey(DEEP))


def test_opaque_alpha_leaves_deep_grey_on_its_own_scale():
    imagecodecs.imwrite("a.png", np.dstack([DEEP[..., 0]] * 3 + [np.full(GREY.shape, 65535, np.uint16)]))
    assert_array_equal(read_image("a.png"), DEEP[..., 0], strict=True)


@pytest.mark.parametrize("name", ["a.avif", "a.jp2", "a.j2k", "a.tga", "a.qoi", "a.pcx", "a.ppm"])
def test_further_formats(name):
    Image.fromarray(SMOOTH).save(name, quality=100)
    assert [path.name for path in list_images(".")] == [name] and image_size(name) == (64, 48)
    assert_allclose(read_image(name, colour=True), SMOOTH, atol=8 * name.endswith("avif"))


@pytest.mark.parametrize("orientation", [2, 3, 6, 7])
@pytest.mark.parametrize("name", ["a.avif", "a.heic"])
def test_phone_formats_are_upright(name, orientation):
    picture = Image.fromarray(SMOOTH)
    picture.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(picture)
    if name == "a.heic":
        encoded = pytest.importorskip("pillow_heif").from_bytes("RGB", picture.size, picture.tobytes())
        encoded.save(name, quality=100, exif=picture.getexif().tobytes())
    else:
        picture.save(name, quality=100, exif=picture.getexif())
    assert image_size(name) == upright.size
    assert_allclose(read_image(name, colour=True), upright, atol=10)


@pytest.mark.parametrize(
    ("name", "advice"), [("a.heic", "pip install pillow-heif"), ("a.NEF", "install darktable")]
)
def test_a_picture_without_a_decoder_is_listed_and_says_what_to_install(name, advice, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    (path,) = list_pages(".")
    with pytest.raises(OSError, match=f"{name}.*{advice}"):
        read_image(path)


@pytest.mark.parametrize("name", ["a.tif", "a.avif", "a.jp2", "a.ppm", "a.pdf", "deep.png"])
def test_truncated_files(name, tmp_path):
    if name == "deep.png":
        imagecodecs.imwrite(name, DEEP)
    else:
        Image.fromarray(COLOUR).save(name, compression="jpeg")
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(OSError, match=name):
        read_image(name)


def test_overviews_are_not_pages():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(GREY[::4, ::4], subfiletype=1)
        file.write(GREY)
        file.write(GREY[::2, ::2], subfiletype=1)
    assert [path.name for path in list_pages(".")] == ["a.tif"]
    assert_array_equal(read_image("a.tif"), GREY)


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"imagej": True, "truncate": True}])
def test_each_slice_of_a_stack_is_a_page(options):
    stack = np.stack([DEEP[..., 0] + np.uint16(page) for page in range(5)])
    tifffile.imwrite("a.tif", stack, **options)
    assert_array_equal([read_image(page) for page in list_pages(".")], stack)
    with pytest.raises(ValueError, match=r"has 5 pages.*a\.tif#page=1"):
        as_grey("a.tif")
    with pytest.raises(ValueError, match="ends at #page=5"):
        as_grey("a.tif#page=6")


@pytest.fixture
def plan():
    """Letter-size pages, each with a black square of one inch that lies one inch further to the right."""
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    with PdfPages("plan.pdf") as file:
        for page in range(3):
            figure = Figure((8.5, 11))
            figure.add_artist(Rectangle((page, 9), 1, 1, color="k", lw=0, transform=figure.dpi_scale_trans))
            file.savefig(figure)


@pytest.mark.parametrize("dpi", [None, 50, 150])
def test_pdf_pages_at_a_resolution(plan, dpi):
    inch = dpi or 200
    with ThreadPoolExecutor(3) as pool:
        sheets = list(pool.map(read_image, list_pages(".", dpi=dpi)))
    assert len(sheets) == 3
    for page, sheet in enumerate(sheets):
        assert sheet.shape == (11 * inch, 8.5 * inch) == image_size(list_pages(".", dpi=dpi)[page])[::-1]
        rows, columns = np.nonzero(sheet < 128)
        box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert_allclose(box, np.array([page, 1, page + 1, 2]) * inch, atol=1)
        assert_array_equal(read_image("plan.pdf", page, dpi=dpi), sheet)


def test_a_pdf_page_past_the_limit_is_refused(plan):
    with pytest.raises(ValueError, match="500 megapixels"):
        read_image("plan.pdf", 0, dpi=5000)


def test_a_file_that_is_named_like_a_page_is_a_file(tmp_path):
    Image.fromarray(GREY).save("a#page=2", "PNG")
    assert split_page("a#page=2").page is None and read_image("a#page=2").shape == GREY.shape
    assert split_page(Page(tmp_path / "a#1.pdf", 0, 72.5).path) == (tmp_path / "a#1.pdf", 0, 72.5)


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"progressive": True}, {"keep_rgb": True}])
def test_a_jpeg_gives_the_bits_that_pillow_gives(options, tmp_path):
    thumbnail = b"Exif\0\0II*\0\x08\0\0\0\0\0\0\0\0\0\xff\xd8\xff\xd9"  # its end is not the picture's
    Image.fromarray(COLOUR[:45, :61]).save("a.jpg", exif=thumbnail, **options)
    with Image.open("a.jpg") as picture:
        assert_array_equal(read_image("a.jpg", colour=True), picture)
        assert_array_equal(read_image("a.jpg"), picture.convert("L"))
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-200])
    with pytest.raises(OSError, match="truncated"):
        read_image("a.jpg")
