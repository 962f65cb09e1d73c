import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from shapeext.io.annotations import Annotation, read_annotations, write_annotations
from shapeext.io.formats import _parse
from shapeext.io.outlines import Polygons, RunLengths

FORMATS = ["coco", "voc", "yolo", "yolo-obb", "labelme", "csv"]
SIZE = (64, 48)
BOX = [10.5, 8, 30, 40]
HEADER = "image,label,x0,y0,x1,y1\n"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "images").mkdir()
    for name in "a.png", "é 馬.JPG":
        Image.new("L", SIZE).save(tmp_path / "images" / name)
    return tmp_path


def written(root, annotations, format):
    path = root / {"coco": "out.json", "csv": "out.csv"}.get(format, "labels")
    write_annotations(path, iter(annotations), format, scores=True)
    return path


def read_text(root, name, text, **options):
    (root / name).write_bytes(text.encode())
    return read_annotations(root / name, **options)


def coco(file_name="images/a.png", width=64, **entry):
    entry = {"image_id": 7, "category_id": 3, "bbox": [10.5, 8, 19.5, 32], **entry}
    image = {"id": 7, "file_name": file_name, "width": width, "height": 48}
    categories = [{"id": 3, "name": "cat"}, {"id": 9, "name": "ant"}]
    return json.dumps({"images": [image], "categories": categories, "annotations": [entry]}, indent=1)


def voc(xmin="11.5", ymin="9", width=64):
    return (
        f"<annotation>\n<filename>a.png</filename><size><width>{width}</width><height>48</height></size>\n"
        f"<object><name> cat </name><part><name>ear</name></part><bndbox><xmin>{xmin}</xmin>"
        f"<ymin>{ymin}</ymin><xmax>30</xmax><ymax>40.0</ymax></bndbox></object></annotation>"
    )


def labelme(*shapes):
    return json.dumps({"imagePath": "images\\a.png", "shapes": [{"label": "cat", **s} for s in shapes]})


@pytest.mark.parametrize("format", FORMATS)
def test_boxes_round_trip_exactly(root, format):
    rng = np.random.default_rng(0)
    fractional = np.hstack([rng.random((99, 2)), rng.random((99, 2)) + 1]) * 24
    boxes = [[0, 0, 64, 48], [0, 0, 1, 1] if "yolo" in format else [-1, -2.5, 66, 49], *fractional]
    labels = ["=cmd()", 'a, "b"; <c> & 馬', *["cat"] * 99]
    full = Annotation(root / "images/a.png", SIZE, boxes, labels, np.arange(101) == 1, rng.random(101))
    empty = Annotation(root / "images/é 馬.JPG", SIZE)
    first, second = read_annotations(written(root, [full, empty], format))
    assert (first.path, first.size, second.path, len(second)) == (full.path, SIZE, empty.path, 0)
    for column in ["boxes", "labels", "scores"] + ["ignored"] * ("yolo" not in format):
        assert_array_equal(getattr(first, column), getattr(full, column))


@pytest.mark.parametrize("format", ["coco", "yolo-obb", "labelme", "csv"])
def test_corners_round_trip(root, format):
    corners = [[[20, 1.1], [40, 21], [30, 31], [10, 11]]]
    rotated = Annotation(root / "images/a.png", SIZE, [[10, 1.1, 40, 31]], corners=corners)
    assert read_annotations(written(root, [rotated], format))[0].corners.tolist() == corners


CLEAN_AND_UNTIDY = [
    ("a.json", coco()),
    ("a.JSON", coco("C:\\Users\\me\\Images\\A.PNG", image_id="7", segmentation=[])),
    ("a.xml", voc()),
    ("a.xml", voc("11,5", width=0).replace("bndbox", "BndBox")),
    ("a.json", labelme({"shape_type": "rectangle", "points": [[30, 40], [10.5, 8]]})),
    ("a.txt", "\n0 0.31640625 0,5\t0.3046875 0.666666666667 \n\n"),
    ("a.csv", HEADER + "images\\A.png,cat,10.5,8,30,40\n"),
    ("a.csv", "Cats, 2024\n\nFile Name;Class;XMin;YMin;XMax;YMax\n;;;;;\n\na.png;cat;10,5;8;30;40\n"),
    ("a.csv", "filename, width, height, class, x1, y1, x2, y2\na.png, 64, 48, cat, 10.5, 8, 30, 40\n"),
    ("a.tsv", "image\tlabel\tx\ty\twidth\theight\na\tcat\t10.5\t8\t19.5\t32"),
]


@pytest.mark.parametrize(("name", "text"), CLEAN_AND_UNTIDY)
@pytest.mark.parametrize("windows", [False, True])
def test_files_as_people_save_them(root, name, text, windows):
    (root / "classes.txt").write_text("cat\n")
    (found,) = read_text(root, name, "\ufeff" + text.replace("\n", "\r\n") if windows else text)
    assert (found.path, found.size) == (root / "images/a.png", SIZE)
    assert (found.boxes.tolist(), found.labels.tolist()) == ([BOX], ["cat"])


def test_zero_based_voc(root):
    assert read_text(root, "a.xml", voc("0", "8"))[0].boxes.tolist() == [[0, 8, 30, 40]]
    assert read_text(root, "a.xml", voc("10.5", "8"), format="voc-0-based")[0].boxes.tolist() == [BOX]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", coco(bbox=[30, 8, -5, 5]), "inverted"),
        ("a.json", coco(bbox=[70, 8, 5, 5]), "outside"),
        ("a.json", coco(bbox=[1, 2, 3, float("nan")]), "bbox must be a number"),
        ("a.json", coco(width=65), "says 65x48.*is 64x48"),
        ("a.json", coco(category_id=4), "no category has the id 4"),
        ("a.json", coco()[:50], "not valid JSON"),
        ("a.json", "", "not valid JSON"),
        ("a.json", "[]", "not a COCO data set"),
        ("a.xml", voc(width=65), "says 65x48"),
        ("a.xml", voc()[:50], "line 2"),
        ("a.xml", "<!DOCTYPE annotation>" + voc(), "DOCTYPE"),
        ("a.txt", "0 20 20 10 10", "line 1.*fractions"),
        ("b.txt", "0 .5 .5 .1 .1", "cannot find the image"),
        ("a.csv", "a.png,cat,1,2,3,4", "no header"),
        ("a.csv", HEADER + "a.png,cat,10,5,8,30,40", "line 2.*7 cells"),
        ("a.csv", HEADER + "a.png,cat,10,8,30", "line 2.*y1"),
        ("a.csv", HEADER + 'a.png,cat,"1,234",8,30,40', "1,234 is ambiguous"),
        ("a.csv", 'width,height,image,x0,y0,x1,y1\n"2,000","1,500",b.png,1,2,3,4', "1,500.*thousands"),
    ],
)
def test_errors_name_the_file_and_the_cause(root, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_text(root, name, text)


def test_size_limits(root):
    with (root / "a.json").open("wb") as file:
        file.truncate(_parse.MAX_DATASET_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 1024 MiB"):
        read_annotations(root / "a.json")
    with pytest.raises(ValueError, match="megapixels"):
        read_text(root, "b.json", coco("absent.png", width=10**8))


def test_a_folder_of_several_formats_needs_one_named(root):
    (root / "a.xml").write_text(voc())
    (root / "a.json").write_text(coco())
    with pytest.raises(ValueError, match="give the format"):
        read_annotations(root)
    assert read_annotations(root, "voc")[0].boxes.tolist() == [BOX]


def test_yolo_data_set(root):
    (root / "labels").mkdir()
    (root / "labels/a.txt").write_text("1 0 0 .5 0 .5 .25 .5 .5 0 .5\n")
    (root / "README.txt").write_text("About the data")
    (root / "data.yaml").write_text("names:\n  0: cat\n  1: no\n")
    first, unlabelled = read_annotations(root)
    assert (first.labels.tolist(), first.mask(0).sum(), len(unlabelled)) == (["no"], 32 * 24, 0)
    (root / "images").rename(root / "elsewhere")
    assert read_annotations(root / "labels", images=root / "elsewhere")[0].path == root / "elsewhere/a.png"


def test_labelme_shapes(root):
    halves = [{"group_id": 1, "points": [[x, 2], [x + 4, 2], [x + 4, 9], [x, 9]]} for x in (0, 10)]
    circle = {"shape_type": "circle", "points": [[20, 20], [20, 30]]}
    point = {"shape_type": " Point ", "points": [[1, 1]]}
    (found,) = read_text(root, "a.json", labelme(*halves, circle, point))
    assert found.boxes.tolist() == [[0, 2, 14, 9], [10, 10, 30, 30]]
    assert found.mask(0).sum() == 56 and found.mask(0)[2:9, 10:14].all()
    assert found.mask(1).sum() == pytest.approx(np.pi * 100, rel=0.02)
    for format in "labelme", "coco":
        assert_array_equal(read_annotations(written(root, [found], format))[0].mask(0), found.mask(0))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_masks_agree_with_pycocotools(root):
    tools = pytest.importorskip("pycocotools.mask")
    polygon = [[-3, 4.2, 50.3, 10, 20, 22, 40.7, 50]]
    (packed,) = tools.frPyObjects(polygon, 48, 64)
    expected = tools.decode(packed).astype(bool)
    assert (Polygons(polygon).mask(*SIZE) != expected).sum() < 0.03 * expected.sum()
    segmentation = {"size": [48, 64], "counts": packed["counts"].decode()}
    assert_array_equal(read_text(root, "a.json", coco(segmentation=segmentation))[0].mask(0), expected)


def test_plain_run_lengths():
    assert RunLengths((1, 2, 3)).mask(3, 2).tolist() == [[False, True, False], [True, False, False]]
    with pytest.raises(ValueError, match="do not cover"):
        RunLengths((1, 10**15)).mask(3, 2)


def test_detections_keep_coco_ids(root):
    (truth,) = read_text(root, "a.json", coco(iscrowd=1))
    assert truth.ignored.tolist() == [True] and truth.mask(0) is None
    assert pickle.loads(pickle.dumps(truth)) == truth
    found = truth.with_objects([BOX] * 3, ["cat", "ant", "new"], scores=[0.5] * 3)
    write_annotations(root / "found.json", [found], "coco-results")
    results = json.loads((root / "found.json").read_text())
    assert [(r["image_id"], r["category_id"]) for r in results] == [(7, 3), (7, 9), (7, 10)]


@pytest.mark.parametrize("format", ["voc", "yolo", "labelme"])
def test_images_never_share_a_file(root, format):
    def blank(*names):
        return [Annotation(root / name, SIZE) for name in names]

    with pytest.raises(ValueError, match="would share"):
        written(root, blank("a.png", "A.jpg"), format)
    assert not (root / "labels").exists()
    assert len(list(written(root, blank("x/a.png", "y/a.png"), format).glob("[xy]/a.*"))) == 2
    if format != "yolo":
        with pytest.raises(ValueError, match="it describes"):
            written(root, blank("x/a.jpg", "y/b.png"), format)


def test_yolo_keeps_the_class_numbers_of_earlier_files(root):
    for name, label in ("a.png", "zebra"), ("é 馬.JPG", "ant"):
        path = written(root, [Annotation(root / "images" / name, SIZE, [BOX], label)], "yolo")
    assert [found.labels[0] for found in read_annotations(path)] == ["zebra", "ant"]
