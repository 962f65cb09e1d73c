import errno
import subprocess
import sys

import numpy as np
import pytest

import shapeext as sx
from shapeext.retrieval.index import indexing
from tests.retrieval.crashes import is_sound, kill_repeatedly, start_indexer, write_blobs


def test_kills_lose_no_committed_entry(tmp_path):
    assert kill_repeatedly(tmp_path, 8)[1:] == (0, 0)


def test_an_interrupted_add_keeps_its_work(tmp_path, monkeypatch):
    def label(path):
        if path.stem == "00020":
            raise KeyboardInterrupt

    monkeypatch.setattr(indexing, "_COMMIT_SECONDS", 0)
    folder = write_blobs(tmp_path / "images", range(30))
    with sx.Index(tmp_path / "index.db") as index:
        with pytest.raises(KeyboardInterrupt):
            index.add(folder, label=label, workers=1)
        assert 15 <= (kept := len(index)) <= 20
        assert index.add(folder).outcomes.tolist() == ["unchanged"] * kept + ["added"] * (30 - kept)


def test_two_writers_make_and_fill_one_index(tmp_path):
    folders = [write_blobs(tmp_path / name, range(60)) for name in "ab"]
    for indexer in [start_indexer(tmp_path / "index.db", folder) for folder in folders]:
        assert len(indexer.communicate()[0].splitlines()) == 60
    with sx.Index(tmp_path / "index.db") as index:
        assert len(index) == 120
    assert is_sound(tmp_path / "index.db")


def test_a_full_disk_undoes_only_the_last_write(tmp_path):
    rows = np.random.default_rng(0).normal(size=(900, 128))
    with sx.Index(tmp_path / "index.db") as index:
        index.add_signatures(range(50), rows[:50])
        index._store._database.rows("PRAGMA max_page_count = 20")  # SQLite reports this as a full disk
        with pytest.raises(OSError, match=r"index\.db") as caught:
            index.add_signatures(range(900), -rows)
        assert caught.value.errno == errno.ENOSPC
        np.testing.assert_allclose(index.signatures(index.entries().keys), rows[:50], rtol=1e-6)


def test_the_command_resumes_after_the_system_refuses_a_write(tmp_path):
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of a process's files")
    path, folder = tmp_path / "index.db", write_blobs(tmp_path / "images", range(20))
    with sx.Index(path) as index:
        index.add(folder)
    write_blobs(folder, range(20, 150))
    limit = path.stat().st_size + 10_000
    failed = subprocess.run(
        [sys.executable, "-m", "shapeext", "index", path, folder],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    with sx.Index(path) as index:
        assert 20 <= len(index) < 150
        index.add(folder)
        assert len(index) == 150
    assert is_sound(path)
