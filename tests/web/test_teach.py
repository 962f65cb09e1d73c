import csv
import io
import json
import time

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from skimage import data

import shapeext as sx
from benchmarks.drawings import symbol
from shapeext.cli.main import main
from shapeext.io.preparing import prepare_image
from shapeext.recognition.lessons import Mark
from shapeext.web.teach.app import Session, create_app
from shapeext.web.teach.suggestions import Suggester

COINS = (305, 15, 365, 73), (21, 30, 68, 78), (131, 28, 179, 74)


class Tab:
    def __init__(self, folder):
        self.file = folder / "lesson.json"
        self.app = create_app(Session(self.file, sorted(folder.glob("*.png")), 1))

    def ask(self, path, method="GET", json=None, **query):
        query["token"] = self.app.config["TOKEN"]
        return self.app.test_client().open(path, method=method, json=json, query_string=query)

    def edit(self, kind, key, before, after):
        return self.ask("/edit", "POST", [{"kind": kind, "key": key, "before": before, "after": after}])

    def mark(self, box, label="coin", rejected=False, image=0):
        return self.edit(
            "mark", None, None, {"image": image, "box": box, "label": label, "rejected": rejected}
        )

    def undo(self, answer):
        (change,) = answer.json["changes"]
        return self.edit(change["kind"], change["key"], change["after"], change["before"])

    def run(self):
        self.ask("/run", "POST")
        while (run := self.ask("/run").json["run"])["running"]:
            time.sleep(0.02)
        return run


@pytest.fixture
def tab(tmp_path):
    Image.fromarray(data.coins()).save(tmp_path / "a.png")
    Image.fromarray(data.coins()[::-1].astype(np.uint16) * 16).save(tmp_path / "b.png")
    return Tab(tmp_path)


def test_every_route_needs_the_token(tab):
    for rule in tab.app.url_map.iter_rules():
        if "static" not in rule.endpoint:
            path = rule.build(dict.fromkeys(rule.arguments, 0))[1]
            for method in rule.methods - {"OPTIONS"}:
                assert tab.app.test_client().open(path, method=method).status_code == 403


def test_the_file_is_ordinary_coco_and_resumes(tab, tmp_path):
    tab.mark((305.123, 15, 365, 73.7))
    tab.mark((100, 80, 140, 110), rejected=True)
    tab.edit("setting", "mirror", None, True)
    tab.edit("threshold", ["category", "coin"], None, 0.42)
    assert [each["bbox"] for each in COCO(tab.file).anns.values()] == [[305.12, 15, 59.88, 58.7]]
    assert sx.read_annotations(tab.file)[0].boxes.tolist() == [[305.12, 15, 365, 73.7]]
    assert Tab(tmp_path).ask("/lesson").json == tab.ask("/lesson").json | {"revision": 1}


@pytest.mark.parametrize("method", ["category", "rigid"])
def test_train_gives_the_model_that_the_page_saves(tab, tmp_path, method):
    tab.mark(COINS[0])
    tab.mark((21, 225, 68, 273), "small", image=1)
    tab.mark(COINS[1])
    tab.mark((60, 60, 120, 110), rejected=True)
    tab.edit("setting", "method", None, method)
    tab.edit("threshold", [method, "small"], None, 0.42)
    (tmp_path / "page.model").write_bytes(tab.ask("/model").data)
    assert main(["train", str(tab.file), "-o", str(tmp_path / "file.model")]) == 0
    page, file = (sx.load_model(tmp_path / name) for name in ("page.model", "file.model"))
    assert (file.method, file.labels, file.thresholds["small"]) == (method, page.labels, 0.42)
    assert file.thresholds == page.thresholds
    assert all(np.array_equal(file.arrays[name], page.arrays[name]) for name in page.arrays)


@pytest.mark.parametrize("same_server", [True, False])
def test_two_tabs_cannot_undo_each_others_work(tab, tmp_path, same_server):
    other = tab if same_server else Tab(tmp_path)
    first, second, third = tab.mark(COINS[0]), other.mark(COINS[1]), tab.mark(COINS[2])
    (change,) = first.json["changes"]
    assert (
        other.edit("mark", change["key"], change["after"], change["after"] | {"label": "cent"}).status_code
        == 200
    )
    assert tab.undo(first).status_code == 409
    assert tab.undo(third).status_code == 200
    assert second.status_code == 200
    assert sx.read_annotations(tab.file)[0].labels.tolist() == ["cent", "coin"]


def test_other_files_are_never_replaced(tab, tmp_path, capsys):
    tab.mark(COINS[0])
    document = json.loads(tab.file.read_text())
    document["annotations"][0]["segmentation"] = [[305, 15, 365, 15, 365, 73]]
    tab.file.write_text(json.dumps(document))
    sx.write_annotations(
        tmp_path / "theirs.json", [sx.Annotation(tmp_path / "a.png", (384, 303), COINS)], "coco"
    )
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "another program" in tab.mark(COINS[1]).json["error"]
    for name in "lesson.json", "theirs.json", "a.png":
        assert main(["teach", str(tmp_path), "-o", str(tmp_path / name), "--no-open"]) == 1
        assert "Name another file" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}

    notebook = Session(tmp_path / "new.json", []).notebook
    notebook.start_from(tmp_path / "theirs.json")
    assert np.array_equal(sx.read_annotations(tmp_path / "new.json")[0].boxes, COINS)
    with pytest.raises(ValueError, match="has boxes already"):
        notebook.start_from(tmp_path / "theirs.json")


def test_bad_edits_change_nothing(tab):
    tab.mark(COINS[0])
    before = tab.file.read_bytes()
    refused = [
        tab.mark((5, 5, 6, 6)),
        tab.mark((900, 5, 960, 60)),
        tab.mark((5, 5, 60)),
        tab.mark(COINS[1], label=" "),
        tab.mark(COINS[1], image=2),
        tab.edit("setting", "method", None, "magic"),
        tab.edit("setting", "mirror", None, "yes"),
        tab.edit("threshold", ["rigid", "coin"], None, 7),
        tab.ask("/edit", "POST", {"kind": "mark"}),
    ]
    assert {answer.status_code for answer in refused} == {400}
    assert tab.file.read_bytes() == before


def test_an_edit_that_cannot_be_saved_is_not_kept(tab):
    tab.mark(COINS[0])
    tab.file.chmod(0o444)
    assert "write-protected" in tab.mark(COINS[1]).json["error"]
    assert len(tab.ask("/lesson").json["marks"]) == 1


def test_answered_matches_are_not_offered_again(tab):
    tab.mark(COINS[0])
    questions = tab.ask("/review").json["questions"]
    assert len(questions) == 5
    for number, question in enumerate(questions):
        assert tab.mark(question["box"], rejected=number % 2 == 1, image=question["image"]).status_code == 200
    again = tab.ask("/review").json["questions"]
    assert not {(each["image"], *each["box"]) for each in questions} & {
        (each["image"], *each["box"]) for each in again
    }


def test_a_window_gives_matches_in_the_images_own_pixels(tab):
    tab.mark(COINS[0])
    best = tab.ask("/matches/0", window="150,160,384,303").json["matches"][0]["box"]
    whole = np.array([match["box"] for match in tab.ask("/matches/0").json["matches"]])
    assert best[1] >= 160
    assert abs(whole - best).max(axis=1).min() < 8


def test_a_run_exports_counts_and_boxes_and_names_broken_images(tab, tmp_path):
    (tmp_path / "c.png").write_text("no picture")
    tab = Tab(tmp_path)
    tab.mark(COINS[0], "=1+1")
    assert tab.ask("/export/counts.csv").status_code == 409
    first, second, error = tab.run()["results"]
    header, *rows = csv.reader(io.StringIO(tab.ask("/export/counts.csv").text))
    assert header == ["image", "'=1+1", "error"]
    assert rows == [["a.png", str(first), ""], ["b.png", str(second), ""], ["c.png", "", error]]
    for name in "boxes.csv", "boxes.json":
        (tmp_path / name).write_bytes(tab.ask(f"/export/{name}").data)
        assert list(map(len, sx.read_annotations(tmp_path / name))) == [first, second]
    tab.mark(COINS[1])
    assert tab.ask("/export/counts.csv").status_code == 409


def test_tiles_cover_the_image(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (600, 1100, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "wide.png")
    tab = Tab(tmp_path)

    def tile(path):
        return np.asarray(Image.open(io.BytesIO(tab.ask(f"/images/0/{path}").data)))

    assert np.array_equal(tile("0/2/1"), pixels[512:, 1024:])
    assert abs(tile("1/1/0") - pixels[:, 1024:].reshape(300, 2, 38, 2, 3).mean(axis=(1, 3))).max() <= 1
    assert tab.ask("/images/0/0/3/0").status_code == tab.ask("/images/0/99/0/0").status_code == 400


def suggested(tmp_path, pictures):
    marks = []
    for number, picture in enumerate(pictures):
        Image.fromarray(np.pad(picture, 30, "edge")).save(path := tmp_path / f"{number}.png")
        marks.append(Mark.checked(path, (30, 30, 30 + picture.shape[1], 30 + picture.shape[0]), "thing"))
    return Suggester(prepare_image).suggest(marks)


def test_suggestions_follow_the_boxes(tmp_path):
    picture = Image.new("L", (70, 70), 255)
    ImageDraw.Draw(picture).text((12, -6), "R", 0, font_size=66)
    letter, faces = (
        np.asarray(picture),
        np.rint(255 * data.lfw_subset()[:4]).astype(np.uint8).repeat(2, 1).repeat(2, 2),
    )
    photograph = data.camera()[120:200, 230:330]
    assert suggested(tmp_path, [symbol("pump")]) == ("rigid", True, False)
    assert suggested(tmp_path, [letter, letter[:, ::-1]]) == ("rigid", True, True)
    assert suggested(tmp_path, [photograph, np.rot90(photograph)]).method == "rigid"
    assert suggested(tmp_path, faces)[:2] == ("category", False)
    assert suggested(tmp_path, [data.coins()[20:70, 20:120], data.camera()[100:200, 230:280]])[:2] == (
        "category",
        True,
    )
