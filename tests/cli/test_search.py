import csv
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from shapeext.cli.main import main
from tests.retrieval.pictures import photo, write_photos

ODD_NAME = "=$a_$ <b>\x1b.jpg"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    write_photos(tmp_path / "photos")
    photo("coffee").reduce(2).save(tmp_path / "photos" / ODD_NAME)
    (tmp_path / "photos" / "broken.png").write_text("no picture")
    return run


def test_index_reports_what_it_did(run):
    report = run("index", "my.db", "photos", "--label-by-folder")
    assert "broken.png  cannot read" in report
    assert "my.db: 7 images, 7 added, 1 skipped" in report
    Path("photos/coins.png").unlink()
    report = json.loads(run("index", "my.db", "photos", "--prune", "--remove", "photos/camera.png", "--json"))
    assert [report[name] for name in ("images", "unchanged", "pruned", "removed")] == [5, 6, 1, 1]
    assert "5 added" in run("index", "plain.db", "--migrate", "my.db", "--spectrum", "hellinger")
    assert json.loads(run("search", "plain.db", "photos/rocket.png", "--json"))[0]["label"] == "photos"


def test_search_prints_every_format(run):
    run("index", "my.db", "photos", "--label", "=1+1")
    arguments = "search", "my.db", "photos/coffee.png"
    hits = json.loads(run(*arguments, "-k", "2", "--json", "--plot", "sheet.png"))
    assert [Path(hit["key"]).name for hit in hits] == ["coffee.png", ODD_NAME]
    assert Image.open("sheet.png").size == (3 * 187, 187)
    rows = list(csv.DictReader(run(*arguments, "--radius", "0.5", "--csv").splitlines()))
    assert [(row["rank"], row["label"]) for row in rows] == [("1", "'=1+1"), ("2", "'=1+1")]
    table = run(*arguments)
    assert len(table.splitlines()) == 8
    assert "\x1b" not in table


def test_duplicates_of_a_folder_and_against_another(run):
    rows = json.loads(run("duplicates", "photos", "--json", "--plot", "sheet.svg"))
    assert [(row["group"], Path(row["key"]).name) for row in rows] == [(1, ODD_NAME), (1, "coffee.png")]
    assert "b" not in {element.tag.split("}")[-1] for element in ElementTree.parse("sheet.svg").iter()}
    write_photos(Path("test"), ["coins"])
    rows = run("duplicates", "photos", "--against", "test", "--csv").splitlines()
    assert rows == ["group,key", *(f"1,{Path(name, 'coins.png').resolve()}" for name in ("photos", "test"))]
    assert run("duplicates", "test", "--json", "--plot", "empty.png") == "[]\n"


@pytest.mark.parametrize(
    "command",
    [
        "search gone.db photos",
        "duplicates gone.db",
        "index gone.db",
        "index photos",
        "search photos/coins.png photos",
    ],
)
def test_mistakes_are_one_line_and_make_no_file(run, command, capsys):
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert command.split()[1] in line
    assert not Path("gone.db").exists()


def test_a_folder_without_queries_is_an_error(run, capsys):
    Path("empty").mkdir()
    assert main(["search", "photos", "empty"]) == 1
    assert "no images in empty" in capsys.readouterr().err


def test_search_imports_nothing_slow(tmp_path):
    path, folder = tmp_path / "my.db", write_photos(tmp_path, ["coins"])
    main(["index", str(path), str(folder)])
    script = "import sys; from shapeext.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script, "search", path, folder], text=True).split()
    assert "numpy" in words
    assert not {"scipy", "matplotlib", "skimage", "tqdm", "flask"} & set(words)
