import ntpath
import os
from pathlib import Path

from PIL import Image

import shapeext as sx
from shapeext.retrieval.index.keys import FileKey, Home
from tests.retrieval.pictures import photo


def test_routes_on_windows_use_slashes_and_cross_drives():
    home = Home(r"C:\Users\me\indexes", ntpath)
    routes = {
        r"C:\Users\me\photos\a.jpg": b"../photos/a.jpg",
        r"D:\photos\a.jpg": b"D:/photos/a.jpg",
        r"\\server\share\photos\a.jpg": b"//server/share/photos/a.jpg",
    }
    for path, route in routes.items():
        assert home.key(path) == FileKey(route)
        assert home.path(FileKey(route)) == path
    keys = [home.key(path) for path in (*routes, r"D:\photos2\a.jpg")]
    assert home.within(r"d:\Photos", keys) == [keys[1]]
    assert home.within("D:\\", keys) == [keys[1], keys[3]]


def test_pages_are_entries_that_follow_their_file(tmp_path):
    def write(*names):
        first, *rest = (photo(name).convert("L") for name in names)
        first.save(file, save_all=True, append_images=rest)
        os.utime(file, (len(names), len(names)))
        return index.add(tmp_path).outcomes.tolist()

    file, index = tmp_path / "scan.tif", sx.Index()
    write("coins")
    index.add(file, label="mine")
    assert write("coins", "camera", "rocket") == ["added"] * 3
    assert index.entries().labels.tolist() == ["mine"] * 3
    assert index.add(tmp_path).outcomes.tolist() == ["unchanged"] * 3
    assert Path(index.search(photo("camera")).keys[0]).name == "scan.tif#page=2"
    assert index.prune() == []
    assert write("coins", "camera") == ["updated"] * 2
    assert index.prune() == [f"{file}#page=3"]
    assert index.remove(str(file)) == 2


def test_an_unreadable_file_is_tried_again(tmp_path, monkeypatch):
    photo("coins").save(tmp_path / "coins.gif")
    index = sx.Index()
    with monkeypatch.context() as patch:
        patch.setattr(Image, "open", None)  # as if its decoder were missing
        assert index.add(tmp_path).outcomes.tolist() == ["skipped"]
    assert index.add(tmp_path).outcomes.tolist() == ["added"]
