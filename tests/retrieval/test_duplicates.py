import os
import shutil
import sqlite3
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from skimage import data

import shapeext as sx
from shapeext.retrieval.duplicates import tasks
from tests.retrieval.documents import KINDS
from tests.retrieval.edits import EDITS, corner_credit
from tests.retrieval.pictures import NAMES, blobs, photo, write_photos
from tests.systems import WINDOWS, symlink

CHANGES = {
    "recompressed": lambda picture: picture,
    "half": lambda picture: picture.reduce(2),
    "enlarged from a quarter": lambda picture: picture.reduce(4).resize(picture.size),
    "mirrored": lambda picture: picture.transpose(Image.TRANSPOSE),
    "turned": lambda picture: picture.rotate(17, Image.BILINEAR),
    "turned and mirrored": lambda picture: picture.rotate(-140, Image.BILINEAR, True).transpose(0),
    "cropped": lambda picture: picture.crop((0, 0, 0.84 * picture.width, 0.84 * picture.height)),
    "stretched": lambda picture: picture.resize((160, 120)),
    "brightened": lambda picture: ImageEnhance.Brightness(picture).enhance(1.25),
    "grey": lambda picture: picture.convert("L"),
    "bordered": lambda picture: ImageOps.expand(picture, 40, "white"),
}


def indexed(paths):
    index = sx.Index()
    index.add(paths)
    return index


def stems(groups):
    return [[Path(key).stem for key in group] for group in groups]


def names(groups):
    return [[Path(key).name for key in group] for group in groups]


@pytest.fixture
def work(monkeypatch):
    """Counts the tasks that are run, by name."""
    counts, attempt = Counter(), tasks._attempt
    monkeypatch.setattr(
        tasks, "_attempt", lambda task, *rest: counts.update([task.__name__]) or attempt(task, *rest)
    )
    return counts


@pytest.mark.parametrize("change", CHANGES)
def test_each_copy_joins_its_original(tmp_path, change):
    write_photos(tmp_path)
    for name in NAMES[:4]:
        CHANGES[change](photo(name)).save(tmp_path / f"{name}.jpg", quality=30)
    assert names(indexed(tmp_path).duplicates()) == [[f"{name}.png", f"{name}.jpg"] for name in NAMES[:4]]


def test_look_alikes_stay_apart(tmp_path):
    for name, pixels in zip(("left", "right"), data.stereo_motorcycle(), strict=False):
        Image.fromarray(pixels).save(tmp_path / f"{name}.jpg")
    Image.fromarray(data.brick()[:256]).save(tmp_path / "wall.png")
    Image.fromarray(data.brick()[256:]).save(tmp_path / "same wall.png")
    for name, text in enumerate(("Monday 14", "Friday 27")):
        poster = photo("coffee").copy()
        ImageDraw.Draw(poster).text((20, 170), text, "white", font_size=24)
        poster.save(tmp_path / f"poster {name}.png")
    assert indexed(tmp_path).duplicates() == []


def test_pages_of_one_layout_find_only_their_own_copies(tmp_path):
    random = np.random.default_rng(0)
    for number in range(9):
        page = Image.new("L", (425, 550), 255)
        lines = ["".join(random.choice(list("etaoinshr  "), 70)) for _ in range(32)]
        ImageDraw.Draw(page).text((40, 40), "\n".join(lines), 0)
        page.save(tmp_path / f"{number}.png")
    page.rotate(17, Image.BILINEAR, True).save(tmp_path / "8.jpg")
    assert stems(indexed(tmp_path).duplicates()) == [["8", "8"]]


def test_tiny_copies_group(tmp_path):
    for name in NAMES:
        photo(name).resize((32, 32)).save(tmp_path / f"{name}.png")
    photo("coffee").resize((32, 32)).transpose(0).save(tmp_path / "coffee.jpg", quality=80)
    assert stems(indexed(tmp_path).duplicates()) == [["coffee", "coffee"]]


def test_groups_depend_on_neither_order_nor_workers_and_change_no_file(tmp_path):
    for name in NAMES[:2]:
        for title, change in CHANGES.items():
            change(photo(name)).save(tmp_path / f"{name} {title}.jpg")
    before = {path: path.read_bytes() for path in sorted(tmp_path.iterdir())}
    expected = indexed(list(before)).duplicates(workers=1)
    assert list(map(sorted, expected)) == [
        [str(path) for path in before if path.name.startswith(name)] for name in NAMES[:2]
    ]
    assert indexed(list(before)[::-1]).duplicates(workers=7) == expected
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_folder_against_folder_lists_only_leaks(tmp_path):
    train, test = write_photos(tmp_path / "train", NAMES[:4]), write_photos(tmp_path / "test", NAMES[3:])
    photo("camera").save(train / "camera again.jpg")
    shutil.copy(test / "rocket.png", test / "rocket again.png")
    CHANGES["cropped"](photo("astronaut")).save(test / "leak.jpg")
    groups = indexed(train).duplicates(against=indexed(test))
    assert stems(groups) == [["astronaut", "leak"], ["coffee", "coffee"]]
    assert [Path(key).parent for key in groups[1]] == [train, test]


def test_crowds_cost_few_comparisons_and_hide_nothing(tmp_path, work):
    for number in range(200):
        blobs(0).save(tmp_path / f"same {number}.png")
    for number in range(20):
        photo("camera").save(tmp_path / f"whole {number}.jpg", quality=60 + number)
        CHANGES["cropped"](photo("camera")).save(tmp_path / f"part {number}.jpg", quality=60 + number)
    assert sorted(map(len, indexed(tmp_path).duplicates(workers=1))) == [40, 200]
    assert 238 <= work["compare_files"] < 2 * 240


def test_a_moved_file_is_not_its_own_duplicate(tmp_path):
    index = indexed(write_photos(tmp_path, ["coins"]))
    (tmp_path / "coins.png").rename(tmp_path / "moved.png")
    index.add(tmp_path)
    assert index.duplicates() == []


def test_a_file_rewritten_at_the_same_size_is_no_longer_a_copy(tmp_path):
    for name in "abc":
        blobs(0).save(tmp_path / f"{name}.bmp")
    index = indexed(tmp_path)
    blobs(1).save(tmp_path / "c.bmp")
    for name in "bc":
        os.utime(tmp_path / f"{name}.bmp", (1, 1))
    assert stems(index.duplicates()) == [["b", "a"]]


def test_entries_without_files_group_only_when_equal():
    index, row = sx.Index(), sx.signature(photo("coins"))
    assert index.duplicates() == []
    index.add_signatures(
        ["b", "a", 3, "near", "blank", "void"], [row, row, row, row + 1e-3, *np.zeros((2, 128))]
    )
    assert index.duplicates() == [[3, "a", "b"]]


@pytest.mark.parametrize("kind", KINDS)
def test_print_that_differs_in_one_word_finds_only_its_own_copy(tmp_path, kind):
    for number in range(6):
        page = KINDS[kind](number)
        if number < 5:
            page.save(tmp_path / f"{number}.png", compress_level=1)
        if number > 1:
            page.resize((page.width // 2, page.height // 2)).save(tmp_path / f"{number}.jpg")
    assert names(indexed(tmp_path).duplicates()) == [[f"{n}.png", f"{n}.jpg"] for n in (2, 3, 4)]


def test_forms_are_not_edits_of_each_other_but_a_stamped_one_is(tmp_path):
    for number in (3, 8, 123):
        KINDS["invoice"](number).save(tmp_path / f"{number}.png")
    assert indexed(tmp_path).duplicates(edited=True) == []
    EDITS["date stamp"](KINDS["invoice"](8)).save(tmp_path / "stamped.png")
    assert names(indexed(tmp_path).duplicates(edited=True)) == [["8.png", "stamped.png"]]


def shirt(colour):
    folds = np.asarray(blobs(0, 200)) / 1000 + 0.745
    mask = Image.new("L", (200, 200))
    ImageDraw.Draw(mask).polygon(
        [(60, 30), (140, 30), (185, 75), (145, 85), (145, 180), (55, 180), (55, 85), (15, 75)], 255
    )
    cloth = Image.fromarray((folds[..., None] * colour).astype(np.uint8))
    return Image.composite(cloth, Image.new("RGB", mask.size, (245, 245, 245)), mask)


def test_other_colours_are_not_copies(tmp_path):
    # Red and green are equally bright, and so are two that are all but black.
    colours = (200, 40, 40), (30, 130, 30), (20, 24, 50), (20, 40, 24), (130, 130, 130), (190, 190, 190)
    for colour in colours:
        shirt(colour).save(tmp_path / f"{colour}.jpg", quality=85)
    assert indexed(tmp_path).duplicates() == []


def test_a_stretched_shape_is_another_shape(tmp_path):
    for width in (50, 58, 70):
        sign = Image.new("L", (400, 400), 255)
        ImageDraw.Draw(sign).ellipse((200 - 2 * width, 60, 200 + 2 * width, 340), 0)
        sign.reduce(4).save(tmp_path / f"{width}.png")
    assert indexed(tmp_path).duplicates() == []


@pytest.mark.parametrize("seed", range(6))
def test_odd_shapes_and_modes_never_mix_two_pictures(tmp_path, seed):
    random = np.random.default_rng(seed)
    size = random.choice([8, 9, 13, 33, 150, 900], 2, replace=False)
    for number in range(10):
        picture = blobs(number % 2, 64).resize((size * random.choice([1, 1, 1.5, 2])).astype(int).tolist())
        picture = picture.transpose(random.integers(7)).convert(
            random.choice(["L", "RGB", "RGBA", "P", "I;16", "F"])
        )
        picture.save(tmp_path / f"{number % 2} {number}.tif")
    with warnings.catch_warnings(action="error"):
        groups = stems(indexed(tmp_path).duplicates(edited=bool(seed % 2)))
    assert groups
    assert all(len({name[0] for name in group}) == 1 for group in groups)


def test_a_pan_is_no_chain(tmp_path):
    wide = np.hstack([np.asarray(blobs(seed, 120)) for seed in range(5)])
    for left in range(0, 400, 20):
        Image.fromarray(wide[:, left : left + 200]).save(tmp_path / f"{left}.png")
    assert indexed(tmp_path).duplicates() == []
    groups = stems(indexed(tmp_path).duplicates(edited=True))
    assert groups
    assert all(abs(int(left) - int(group[0])) <= 80 for group in groups for left in group)


def test_neither_stays_for_the_other_if_each_shows_more(tmp_path):
    photo("astronaut").reduce(2).save(tmp_path / "whole but small.png")
    photo("astronaut").crop((20, 20, 290, 290)).save(tmp_path / "sharp but cropped.png")
    photo("coffee").reduce(2).save(tmp_path / "colour but small.png")
    photo("coffee").convert("L").save(tmp_path / "large but grey.png")
    framed = ImageOps.expand(photo("chelsea"), 30, "white")
    ImageDraw.Draw(framed).text((40, 8), "Tom, 1998", "black")
    framed.reduce(2).save(tmp_path / "named but small.png")
    photo("chelsea").save(tmp_path / "large but nameless.png")
    assert indexed(tmp_path).duplicates() == []
    assert list(map(len, indexed(tmp_path).duplicates(edited=True))) == [2, 2, 2]


def test_the_first_is_the_better_file_however_young(tmp_path):
    photo("coffee").reduce(2).save(tmp_path / "a.png")
    photo("coffee").convert("L").save(tmp_path / "b.png")
    photo("coffee").save(tmp_path / "c.jpg", quality=40)
    photo("coffee").save(tmp_path / "d.png")
    deep = np.asarray(photo("camera")) * np.uint16(16) + np.random.default_rng(0).integers(
        16, size=(320, 320), dtype=np.uint16
    )
    photo("camera").save(tmp_path / "e.png")
    Image.fromarray(deep).save(tmp_path / "f.png")
    assert stems(indexed(tmp_path).duplicates()) == [["d", "a", "b", "c"], ["f", "e"]]


def test_an_enlargement_is_a_copy_of_its_source(tmp_path):
    photo("astronaut").reduce(2).save(tmp_path / "source.png")
    photo("astronaut").reduce(2).resize((400, 400)).save(tmp_path / "enlarged.png")
    assert stems(indexed(tmp_path).duplicates()) == [["source", "enlarged"]]


def test_opacity_counts(tmp_path):
    logo = Image.merge(
        "RGBA", [*Image.new("RGB", (96, 96), "navy").split(), blobs(0, 96).point(lambda v: 255 * (v > 128))]
    )
    logo.save(tmp_path / "logo.png")
    Image.alpha_composite(Image.new("RGBA", logo.size, "white"), logo).convert("RGB").save(
        tmp_path / "flat.jpg", quality=90
    )
    os.utime(tmp_path / "flat.jpg", (1, 1))
    assert stems(indexed(tmp_path).duplicates()) == [["logo", "flat"]]
    (tmp_path / "flat.jpg").unlink()
    for name, left in (("logo", 4), ("other", 50)):
        patch = Image.new("RGBA", logo.size)
        ImageDraw.Draw(patch).rectangle((left, 10, left + 30, 80), "white")
        Image.alpha_composite(patch, logo).save(tmp_path / f"{name}.png")
    assert indexed(tmp_path).duplicates() == []


def test_a_hot_pixel_does_not_make_deep_pictures_alike(tmp_path):
    for number in range(2):
        pixels = np.asarray(blobs(0, 128), np.uint16) + 1000
        pixels[5, 5], pixels[60:66, 60:66] = 65535, 1100 + 40 * number
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    assert len(index := indexed(tmp_path)) == 2
    assert index.duplicates() == []


def test_a_document_is_not_a_copy_of_its_picture(tmp_path):
    pages = [photo("camera").copy(), photo("coins").copy()]
    photo("coins").save(tmp_path / "coins.png")
    pages[0].save(tmp_path / "scan.tif", save_all=True, append_images=pages[1:])
    assert names(indexed(tmp_path).duplicates()) == [["scan.tif#page=2", "coins.png"]]


@pytest.mark.parametrize("link", [os.link, symlink])
def test_a_link_is_no_spare_copy_but_is_a_leak(tmp_path, link):
    train, test = write_photos(tmp_path / "train", ["coins"]), write_photos(tmp_path / "test", ["rocket"])
    link(train / "coins.png", test / "a link.png")
    assert indexed(tmp_path).duplicates() == indexed(tmp_path).duplicates(edited=True) == []
    assert indexed(train).duplicates(indexed(test)) == indexed(train).duplicates(indexed(train)) == []
    assert stems(indexed(train).duplicates(indexed(test), edited=True)) == [["coins", "a link"]]


@pytest.mark.parametrize("edit", EDITS)
def test_edits_group_only_on_request(tmp_path, edit):
    write_photos(tmp_path)
    for name in NAMES[:4]:
        EDITS[edit](photo(name)).save(tmp_path / f"{name}.jpg", quality=80)
    index = indexed(tmp_path)
    assert index.duplicates() == []
    assert stems(index.duplicates(edited=True)) == [[name, name] for name in NAMES[:4]]


def test_the_report_says_how_and_where_members_differ(tmp_path):
    write_photos(tmp_path, ["astronaut"])
    marked = photo("astronaut").crop((30, 10, 310, 290)).transpose(Image.FLIP_LEFT_RIGHT)
    marked.reduce(2).save(tmp_path / "copy.png")
    ImageDraw.Draw(marked).rectangle((200, 20, 239, 49), "lime")
    marked.save(tmp_path / "edit.png")
    report = indexed(tmp_path).duplicate_report(edited=True)
    assert report.groups.tolist() == [1, 1, 1]
    assert report.relations.tolist() == ["keep", "copy", "edit"]
    assert report.changes.tolist() == ["", "reduced, mirrored, cropped", "mirrored, cropped, marked"]
    assert report.sizes.tolist() == [Path(key).stat().st_size for key in report.keys]
    assert report.resolutions.tolist() == [[320, 320], [140, 140], [280, 280]]
    expected = [np.eye(2, 3), [[-2, 0, 308.5], [0, 2, 10.5]], [[-1, 0, 309], [0, 1, 10]]]
    np.testing.assert_allclose(report.transforms, expected, atol=0.1)
    assert report.differences[:2].tolist() == [(), ()]
    np.testing.assert_allclose(report.differences[2], [(200, 20, 240, 50)], atol=12)
    assert len(sx.Index().duplicate_report()) == 0


def test_a_second_run_does_only_what_is_new(tmp_path, work):
    folder = write_photos(tmp_path / "photos")
    photo("coffee").reduce(2).save(folder / "half.jpg")

    def run():
        work.clear()
        with sx.Index(tmp_path / "index.db") as index:
            index.add(folder)
            return stems(index.duplicates(workers=1))

    assert run() == run() == [["coffee", "half"]]
    assert not work
    photo("coins").reduce(2).save(folder / "small.jpg")
    assert run() == [["coffee", "half"], ["coins", "small"]]
    assert work["compare_files"] == 1
    assert work["read_sketch"] <= 1
    with sx.Index(tmp_path / "index.db") as index, closing(sqlite3.connect(index.path)) as client:
        assert client.execute("SELECT count(*) FROM memos").fetchone()[0] > len(NAMES)
        index.remove(folder)
        assert client.execute("SELECT count(*) FROM memos").fetchone() == (0,)


@pytest.mark.skipif(WINDOWS, reason="os.stat has no time of the last change of status there")
def test_a_verdict_does_not_outlive_a_change_that_hides_its_time(tmp_path):
    for name in "ab":
        photo("coffee").save(tmp_path / f"{name}.bmp")
    index, status = indexed(tmp_path), (tmp_path / "b.bmp").stat()
    index.duplicates()
    photo("coffee").save(tmp_path / "c.bmp")
    index.add(tmp_path)
    assert stems(index.duplicates()) == [["a", "b", "c"]]
    corner_credit(photo("coffee")).save(tmp_path / "b.bmp")
    os.utime(tmp_path / "b.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stems(index.duplicates()) == [["a", "c"]]


def test_a_read_only_index_still_groups(tmp_path):
    photo("coins").save(write_photos(tmp_path, ["coins", "rocket"]) / "coins.jpg")
    index = indexed(tmp_path)
    index._store._database.rows("PRAGMA query_only = ON")  # permissions would not stop root
    assert stems(index.duplicates()) == [["coins", "coins"]]


def test_a_file_damaged_since_it_was_added_is_named(tmp_path):
    photo("coins").save(write_photos(tmp_path, ["coins"]) / "coins.jpg")
    index = indexed(tmp_path)
    (tmp_path / "coins.png").write_text("lost")
    with pytest.warns(UserWarning, match=r"not compared.*coins\.png"):
        assert index.duplicates() == []


@pytest.mark.parametrize("kind", ["processes", "dask"])
def test_any_executor_can_compare(tmp_path, kind):
    CHANGES["cropped"](photo("coins")).save(write_photos(tmp_path) / "coins.jpg")
    if kind == "dask":
        distributed = pytest.importorskip("distributed")
        executor = distributed.Client(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            set_as_default=False,
        )
    else:
        executor = ProcessPoolExecutor(1, get_context("spawn"))
    with executor:
        assert names(indexed(tmp_path).duplicates(executor=executor)) == [["coins.png", "coins.jpg"]]


def test_plain_spectra_are_refused():
    with pytest.raises(ValueError, match="default signature"):
        sx.Index(spectrum=sx.SpectrumSettings()).duplicates()
