import csv
import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from shapeext.cli.main import main
from tests.retrieval.edits import corner_credit
from tests.retrieval.pictures import photo, write_photos
from tests.systems import WINDOWS, allowed_name

ODD_NAME = allowed_name("=$a_$ <b>\x1b.jpg")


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
    assert [(row["group"], Path(row["key"]).name) for row in rows] == [(1, "coffee.png"), (1, ODD_NAME)]
    assert [rows[1][name] for name in ("relation", "changes", "width", "differences")] == [
        "copy",
        "reduced",
        160,
        [],
    ]
    assert "b" not in {element.tag.split("}")[-1] for element in ElementTree.parse("sheet.svg").iter()}
    write_photos(Path("test"), ["coins"])
    rows = run("duplicates", "photos", "--against", "test", "--csv").splitlines()
    assert [(row["key"], row["changes"]) for row in csv.DictReader(rows)] == [
        (str(Path("photos/coins.png").resolve()), ""),
        (str(Path("test/coins.png").resolve()), "identical"),
    ]
    assert run("duplicates", "test", "--json", "--plot", "empty.png") == "[]\n"


def test_edits_are_listed_on_request_and_a_sheet_is_not_indexed(run):
    corner_credit(photo("rocket")).save("photos/credited.png")
    assert "credited" not in run("duplicates", "photos", "--plot", "photos/sheet.png")
    assert "sheet" not in run("search", "photos", "photos/coins.png", "-k", "99")
    assert re.search(
        r"credited.png +edit +marked .* \d+,\d+,\d+,\d+", run("duplicates", "photos", "--edited")
    )


def test_an_unreadable_query_costs_the_others_nothing(run, capsys):
    assert main(["search", "photos", "photos/broken.png", "photos/coins.png", "-k", "1", "--json"]) == 1
    output, errors = capsys.readouterr()
    assert [Path(hit["key"]).name for hit in json.loads(output)] == ["coins.png"]
    assert f"cannot read {Path('photos/broken.png')}" in errors


@pytest.mark.skipif(WINDOWS, reason="Windows sends Ctrl-C to a whole console, not to one process")
@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_command_says_that_it_waits_for_a_lock_and_can_be_stopped(run, lock):
    run("index", "my.db", "photos/coins.png")
    command = [sys.executable, "-m", "shapeext", "index", "my.db", "photos"]
    options = {
        "stderr": subprocess.PIPE,
        "text": True,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with closing(sqlite3.connect("my.db", isolation_level=None)) as other:
        other.execute(f"BEGIN {lock}")
        with subprocess.Popen(command, **options) as stopped, subprocess.Popen(command, **options) as patient:
            try:
                for waiting in (stopped, patient):
                    assert "waiting for index my.db" in waiting.stderr.readline()
                stopped.send_signal(signal.SIGINT)
                assert stopped.wait(30) == 130
            finally:
                other.execute("ROLLBACK")
            assert patient.wait(60) == 0
    assert "7 images" in run("index", "my.db")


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
    assert str(Path(command.split()[1])) in line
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
