"""Annotations as other tools and people write them."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from shapeext import Annotation, read_annotations, read_examples, read_image, write_annotations
from shapeext.io.outlines import Patch, Polygons

BOX = [20, 20, 100, 80]
WRITTEN = {"coco": "out.json", "csv": "out.csv", "voc": "labels", "labelme": "labels", "yolo": "labels"}


def only(path, **options):
    (annotation,) = read_annotations(path, **options)
    return annotation


def voc(filename="a.png", path="", name="nut", more=""):
    box = "<bndbox><xmin>21</xmin><ymin>21</ymin><xmax>100</xmax><ymax>80</ymax></bndbox>"
    thing = f"<object><name>{name}</name>{box}{more}</object>"
    return f"<annotation><filename>{filename}</filename><path>{path}</path>{thing}</annotation>"


def coco(name="nut", **entry):
    entry = {"image_id": 1, "category_id": 1, "bbox": [20, 20, 80, 60], **entry}
    parts = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": name}]}
    return json.dumps(parts | {"annotations": [entry]}, ensure_ascii=False)


@pytest.mark.parametrize("column", ["labels", "Class ID", "category_name", "class_id,class_name"])
def test_label_columns(put, column):
    put("a.png"), put("t.csv", f"file,{column},x0,y0,x1,y1\na.png,{'7,' * column.count(',')}nut,20,20,100,80")
    assert only("t.csv").labels.tolist() == ["nut"]


@pytest.mark.parametrize("value", ["nut", "3"])
def test_a_column_that_may_hold_labels_is_not_dropped_in_silence(put, value):
    put("a.png"), put("t.csv", f"id,file,Cell type,weight,x0,y0,x1,y1\n1,a.png,{value},2.5,20,20,100,80")
    with pytest.raises(ValueError, match="rename Cell type"):
        only("t.csv")
    assert only("t.csv", label_column="cell type").labels.tolist() == [value]
    assert only("t.csv", label_column="").labels.tolist() == ["object"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "t.csv",
            "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\na,x,n,1,.1,.5,.2,.8,-1",
        ),
        ("t.csv", "image,x_center,y_center,w,h\na.png,.3,.5,.4,.6"),
        ("t.csv", "image,cx,cy,width,height\na.png,60,50,80,60"),
        ("t.json", coco(bbox=[0.1, 0.2, 0.4, 0.6])),
    ],
)
def test_fractions_and_centres(put, name, text):
    put("a.png"), put(name, text)
    assert_allclose(only(name).boxes, [BOX])


def test_cvat_turns_boxes_clockwise(put):
    attribute = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    put("a.png"), put("a.xml", voc(more=attribute)), put("a.json", coco(attributes={"rotation": 90}))
    for name in "a.xml", "a.json":
        assert_allclose(only(name).boxes, [[30, 10, 90, 90]])
        assert_allclose(only(name).corners[0, 0], [90, 10])  # the top left corner goes to the top right


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "image;label;x0;y0;x1;y1\r\na.png;écrou;20;20;100;80\r\n"),
        ("t.json", coco("écrou")),
        ("a.xml", '<?xml version="1.0" encoding="utf-8"?>' + voc(name="écrou")),
        ("classes.txt", "écrou"),
        ("parts.yaml", "names: [écrou]"),
    ],
)
def test_unicode_needs_no_encoding_and_a_code_page_does(put, name, text):
    source = "a.txt" if name in ("classes.txt", "parts.yaml") else name
    put("a.png"), put("a.txt", "0 .3 .5 .4 .6")
    for encoding in "utf-8-sig", "utf-16-le", "utf-16-be":
        put(name, ("\ufeff" * ("16" in encoding) + text).encode(encoding))
        assert only(source).labels.tolist() == ["écrou"]
    put(name, text.replace("é", "e\u0301"))
    assert only(source).labels.tolist() == ["écrou"]
    put(name, text.encode("cp1252"))
    with pytest.raises(ValueError, match=r"not UTF-8.*give its encoding"):
        only(source)
    assert only(source, encoding="cp1252").labels.tolist() == ["écrou"]


@pytest.mark.parametrize(("folder", "images"), [("new", "new"), ("new/Annotations", "new/JPEGImages")])
def test_a_copied_set_reads_its_own_images(put, folder, images):
    stale = Path("old/a.png").absolute()
    put(stale, shade=9), put(f"{images}/a.png"), put(f"{folder}/a.xml", voc(path=stale))
    put(f"{folder}/a.json", json.dumps({"imagePath": str(stale), "shapes": []}))
    for format in "voc", "labelme":
        assert only(folder, format=format).path == Path(images, "a.png")
    Path(images, "a.png").unlink()
    assert only(folder, format="voc").path.samefile(stale)


@pytest.mark.parametrize(
    "names", [{"filename": "b.png"}, {"path": "../old/a.png"}, {"filename": "", "path": "b.png"}]
)
def test_a_voc_file_that_could_mean_two_images_is_an_error(put, names):
    put("new/a.png"), put("new/b.png"), put("old/a.png", shade=9), put("new/a.xml", voc(**names))
    with pytest.raises(ValueError, match=r"a\.xml: it could describe"):
        only("new")


def test_a_renamed_pair_stays_a_pair(put):
    put("old/a.png"), put("new/b.png"), put("new/b.xml", voc(path=Path("old/a.png").absolute()))
    assert only("new").path == Path("new/b.png")


def test_labelme_regions_to_ignore_and_embedded_images(put):
    put("a.png", shade=77)
    shapes = [
        {"label": name, "shape_type": "rectangle", "points": [BOX[:2], BOX[2:]]}
        for name in ("nut", "__ignore__")
    ]
    data = base64.b64encode(Path("a.png").read_bytes()).decode()
    put("a.json", json.dumps({"imagePath": "a.png", "imageData": data, "shapes": shapes}))
    assert only("a.json").path == Path("a.png") and only("a.json").ignored.tolist() == [False, True]
    Path("a.png").unlink()
    write_annotations(".", read_annotations("a.json"), "labelme")  # over the only copy of the image
    (example,) = read_examples("a.json")
    assert example.label == "nut" and (read_image(example.image) == 77).all()


def test_coco_area_is_that_of_the_outline(put):
    triangle = Polygons([[20, 20, 100, 20, 100, 80]])
    outlines = [triangle, triangle.patch(200, 100).run_lengths(200, 100), None]
    write_annotations("a.json", [Annotation("a.png", (200, 100), [BOX] * 3, outlines=outlines)], "coco")
    areas = [entry["area"] for entry in json.loads(Path("a.json").read_text())["annotations"]]
    assert areas == [2400, triangle.mask(200, 100).sum(), 4800]


@pytest.mark.parametrize("seed", range(20))
def test_any_mask_survives_run_lengths(seed):
    mask = np.random.default_rng(seed).random((4, 5)) < seed / 19
    assert_array_equal(Patch.around(mask).run_lengths(5, 4).mask(5, 4), mask)


@pytest.mark.parametrize(
    ("image", "masks", "label"),
    [
        ("set/x/images/x.png", "set/x/masks/f0{}.png", "object"),
        ("set/images/x.png", "set/masks/x/cell/{}.png", "cell"),
        ("set/images/x.jpg", "set/masks/x_{}.png", "object"),
    ],
)
def test_folders_of_one_mask_per_object(put, image, masks, label):
    put(image)
    drawn = np.zeros((2, 100, 200), np.uint8)
    drawn[0, 20:80, 20:100], drawn[1, :10, 150:] = 255, 1
    for number, mask in enumerate(drawn):
        put(masks.format(number))
        Image.fromarray(mask).save(masks.format(number))
    found = only("set")
    assert (found.path, found.boxes.tolist()) == (Path(image), [BOX, [150, 0, 200, 10]])
    assert_array_equal([example.mask for example in read_examples("set")], drawn > 0)
    assert set(found.labels) == {label}
    Image.fromarray(drawn[0] // 100 + drawn[1]).save(masks.format(0))
    with pytest.raises(ValueError, match="one mask for each object"):
        only("set")


def test_crops_may_have_a_class_called_masks(put):
    put("crops/masks/a.png"), put("crops/helmets/a.png")
    assert [example.label for example in read_examples("crops")] == ["helmets", "masks"]


@pytest.mark.parametrize("format", WRITTEN)
def test_pages_are_annotated_apart(put, format):
    put("images/a.tif")
    Image.new("L", (200, 100)).save("images/a.tif", save_all=True, append_images=[Image.new("L", (120, 90))])
    pages = [
        Annotation("images/a.tif#page=1", (200, 100), [BOX]),
        Annotation("images/a.tif#page=2", (120, 90)),
    ]
    for _ in range(2):
        write_annotations(WRITTEN[format], pages, format)
    read = read_annotations(WRITTEN[format])
    assert [(each.path, each.size, len(each)) for each in read] == [(p.path, p.size, len(p)) for p in pages]


@pytest.mark.parametrize("format", WRITTEN)
@pytest.mark.parametrize("name", ["caf\udce9 100%41.png", "a\x1b[2J.png", "100%41.png"])
def test_file_names_that_are_no_text_round_trip(put, format, name):
    try:
        put(f"images/{name}")
    except OSError:
        pytest.skip("this file system refuses the name")
    write_annotations(WRITTEN[format], [Annotation(f"images/{name}", (200, 100), [BOX])], format)
    assert only(WRITTEN[format]).path == Path("images", name)
