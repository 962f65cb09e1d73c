import errno
import multiprocessing
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.retrieval.describing import signatures
from tests.retrieval.pictures import NAMES, blobs, photo, write_photos
from tests.systems import WINDOWS, allowed_name, symlink


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "root" / "photos")


@pytest.fixture
def index(folder):
    with sx.Index(folder.parent / "photos.db") as index:
        index.add(folder, label=lambda path: path.stem.upper())
        yield index


def outcomes(changes):
    return {Path(key).stem: outcome for key, outcome in zip(changes.keys, changes.outcomes, strict=True)}


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_an_index_finds_its_images_silently(capfd, index, folder):
    with sx.Index(index.path) as reopened:
        assert len(reopened) == len(NAMES)
        for name in NAMES:
            hits = reopened.search(photo(name).rotate(90, expand=True).reduce(2), k=2)
            assert (hits.keys[0], hits.labels[0]) == (str(folder / f"{name}.png"), name.upper())
    assert sorted(path.name for path in folder.parent.iterdir()) == ["photos", "photos.db"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("route", ["link", "photos/../photos"])
def test_a_second_run_reads_only_what_changed(index, folder, route):
    class Counting(ThreadPoolExecutor):
        count = 0

        def submit(self, *arguments):
            self.count += 1
            return super().submit(*arguments)

    blobs(0).save(folder / "coins.png")
    blobs(1).save(folder / "new.png")
    if route == "link":
        symlink(folder, folder.parent / route)
    with Counting(1) as executor:
        changes = index.add(folder.parent / route, executor=executor)
    assert executor.count == 2
    assert outcomes(changes) == {**dict.fromkeys(NAMES, "unchanged"), "coins": "updated", "new": "added"}
    assert index.search(blobs(0), 1).labels.tolist() == ["COINS"]
    index.add(folder / "camera.png", label="relabelled")
    assert index.search(photo("camera"), 1).labels.tolist() == ["relabelled"]


def test_workers_and_executors_change_nothing(index, folder):
    keys = index.entries().keys
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        for options in ({"workers": 1}, {"workers": 7}, {"executor": processes}):
            other = sx.Index()
            other.add(folder, **options)
            assert other.entries().keys.tolist() == keys.tolist()
            assert np.array_equal(other.signatures(keys), index.signatures(keys))


def test_bad_files_are_listed_and_match_nothing(index, folder):
    (folder / "empty.jpg").touch()
    (folder / "coins.png").write_bytes((folder / "coins.png").read_bytes()[:900])
    Image.new("L", (64, 64), 9).save(folder / "blank.png")
    for _ in range(2):
        assert list(outcomes(index.add(folder)).values()).count("skipped") == 3
    reasons = {Path(row.keys[0]).stem: row.reasons[0] for row in index.skipped()}
    for name, word in {"empty": "empty", "blank": "blank", "coins": "truncated"}.items():
        assert word in reasons[name]
    assert len(index) == len(index.search(photo("coins"), 99)) == len(NAMES) - 1
    write_photos(folder, ["coins"])
    index.add(folder)
    assert index.search(photo("coins"), 1).labels.tolist() == ["COINS"]


def test_a_passing_fault_loses_nothing_and_is_retried(index, folder, monkeypatch):
    def refuse(path, *arguments, **options):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    os.utime(folder / "coins.png", (1, 1))
    blobs(0).save(folder / "new.png")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        first = outcomes(index.add(folder))
    assert (first["coins"], first["new"], len(index)) == ("kept", "skipped", len(NAMES))
    second = outcomes(index.add(folder))
    assert (second["coins"], second["new"]) == ("updated", "added")


def test_an_unlistable_subfolder_is_reported_and_keeps_its_entries(index, folder, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":  # permissions would not stop root
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path)

    locked = write_photos(folder / "locked", ["coins"])
    index.add(folder)
    blobs(0).save(folder / "new.png")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        changes = index.add(folder)
        assert index.prune(whole_folders=True) == []
        # Nothing else could report these.
        for call in (lambda: index.add(locked), lambda: sx.extract_many(folder)):
            with pytest.raises(PermissionError, match="locked"):
                call()
    assert outcomes(changes) == {**dict.fromkeys(NAMES, "unchanged"), "new": "added", "locked": "skipped"}
    assert (changes.keys[-1], changes.reasons[-1]) == (str(locked), "cannot open it: Permission denied")
    assert locked / "coins.png" in index
    assert set(index.add(folder).outcomes) == {"unchanged"}


def test_pruning_spares_what_may_be_unmounted(index, folder):
    index.add_signatures(["named"], np.ones((1, 128)))
    (folder / "coins.png").unlink()
    index.add(folder)
    assert folder / "coins.png" in index
    assert index.prune() == [str(folder / "coins.png")]
    shutil.rmtree(folder)
    assert index.prune() == []
    folder.mkdir()
    assert index.prune() == []
    assert len(index.prune(whole_folders=True)) == len(NAMES) - 1
    assert index.entries().keys.tolist() == ["named"]


def test_removal_takes_keys_files_and_folders(index, folder):
    index.add(write_photos(folder.parent / "photos 2", ["coins"]))
    assert index.remove(str(folder / "coins.png")) == 1
    assert index.remove(["unknown", "", 5]) == 0
    assert index.remove(folder) == len(NAMES) - 1
    assert len(index) == 1
    assert len(list(folder.iterdir())) == len(NAMES)


@pytest.mark.parametrize("moved", ["both", "copied", "index alone"])
def test_an_index_survives_a_move(index, folder, tmp_path, moved):
    index.close()
    target = tmp_path / "deeper" / "down"
    if moved == "index alone":
        target.mkdir(parents=True)
        shutil.move(index.path, target)
    else:
        (shutil.move if moved == "both" else shutil.copytree)(folder.parent, target)
        folder = target / "photos"
    for name in ("new", "newer"):
        with sx.Index(target / "photos.db") as reopened:
            assert reopened.search(photo("coins")).keys[0] == str(folder / "coins.png")
            blobs(len(name)).save(folder / f"{name}.png")
            changed = [key for key, what in outcomes(reopened.add(folder)).items() if what != "unchanged"]
            assert changed == [name]


def test_any_name_stays_as_it_is(tmp_path):
    names = ["'); DROP TABLE entries; --", allowed_name("é 漢字 %_?#")]
    names.append("latin \udce9" if sys.platform == "linux" else "latin")  # only there are names any bytes
    for seed, name in enumerate(names):
        blobs(seed).save(tmp_path / f"{name}.PNG")
    with sx.Index(tmp_path / allowed_name("what?mode=ro#.db")) as index:
        index.add(tmp_path, label=lambda path: path.stem)
        index.add_signatures([names[0], "7", 7], np.eye(3, 128))
        assert [Path(index.search(blobs(seed)).keys[0]).stem for seed in range(3)] == names
        assert [index.search(row).keys[0] for row in np.eye(3, 128)] == [names[0], "7", 7]
        assert index.remove(index.entries().keys) == 6


@pytest.mark.parametrize("home", [b"C:\\Users\\me", b"/home/caf\xe9"])
def test_an_index_from_another_system_opens_without_its_images(index, folder, home, monkeypatch):
    sql(index.path, f"UPDATE meta SET value = x'{home.hex()}' WHERE name = 'home'")
    sql(index.path, "UPDATE entries SET key = x'e92e706e67' WHERE label = 'COINS'")  # in Latin-1
    folder = folder.rename(folder.with_name("elsewhere"))
    with sx.Index(index.path) as moved:
        assert moved.search(photo("coins")).keys[0].endswith("\udce9.png")
        moved.add(folder / "rocket.png", label="new")
        monkeypatch.chdir(folder)
        entries = moved.entries()
        assert list(map(Path, entries.keys[entries.labels == "new"])) == [folder / "rocket.png"]


def test_signatures_never_mix_and_can_be_migrated(index, folder, tmp_path, monkeypatch):
    index.add_signatures(["named"], np.ones((1, 128)))
    with pytest.raises(ValueError, match="cannot mix"):
        sx.Index(index.path, spectrum=sx.SpectrumSettings())
    monkeypatch.setattr(signatures, "VERSION", signatures.VERSION + 1)
    before = index.path.read_bytes()
    with sx.Index(index.path) as old, sx.Index(tmp_path / "new.db") as new:
        for call in (lambda: old.add(folder), lambda: old.search(photo("coins"))):
            with pytest.raises(ValueError, match="migrate"):
                call()
        assert outcomes(new.migrate(index.path)) == {**dict.fromkeys(NAMES, "added"), "named": "skipped"}
        assert new.entries() == old.entries()[:-1]
    assert index.path.read_bytes() == before


def test_a_spectrum_index_remembers_its_settings(folder, tmp_path):
    settings = sx.SpectrumSettings(sigma=3, metric="lp", p=np.inf)
    with sx.Index(tmp_path / "plain.db", spectrum=settings) as index:
        index.add(folder)
    with sx.Index(tmp_path / "plain.db") as index:
        hits = index.search(photo("coins"))
    spectra = [sx.shape_spectrum(key, sigma=3) for key in hits.keys]
    np.testing.assert_allclose(hits.distances, abs(spectra - spectra[0]).max(axis=1), atol=1e-7)


def test_a_file_written_as_the_format_page_says_opens(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "index-format.md").read_text("utf-8")
    with closing(sqlite3.connect(tmp_path / "by hand.db")) as connection, connection:
        for block in page.split("```sql")[1:]:
            connection.executescript(block.split("```")[0])
        row = b"a/b.png", np.arange(128, dtype="<f4").tobytes()
        connection.execute("INSERT INTO entries (key, label, signature) VALUES (?, 'x', ?)", row)
    with sx.Index(tmp_path / "by hand.db") as index:
        assert index.search(np.arange(128)) == sx.Hits([str(Path("/home/me/a/b.png"))], [0], ["x"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("some text, and no database" * 9), "not a database"),
        (lambda path: path.write_text("x"), "not a database" if WINDOWS else "not a shapeext index"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "malformed"),
        (lambda path: sql(path, "PRAGMA application_id = 0"), "not a shapeext index"),
        (lambda path: sql(path, "PRAGMA user_version = 2"), "newer"),
        (lambda path: sql(path, "DELETE FROM meta"), "damaged"),
        (lambda path: sql(path, "UPDATE entries SET signature = x'00' WHERE id = 2"), "damaged"),
    ],
)
def test_foreign_and_damaged_files_are_refused_and_left_alone(index, spoil, message):
    spoil(index.path)
    before = index.path.read_bytes()
    with pytest.raises((ValueError, OSError), match=rf"photos\.db.*{message}"):
        sx.Index(index.path).search(np.ones(128))
    assert index.path.read_bytes() == before


@pytest.mark.parametrize(
    ("call", "error", "name"),
    [
        (lambda index: index.add("no such folder"), OSError, "no such folder"),
        (lambda index: index.add([], label=3), TypeError, "label"),
        (lambda index: index.add([], executor=3), TypeError, "executor"),
        (lambda index: index.add_signatures(["a"], np.ones((1, 5))), ValueError, "array"),
        (lambda index: index.add_signatures(["a"], np.full((1, 128), np.nan)), ValueError, "array"),
        (lambda index: index.add_signatures(["a"], np.ones((2, 128))), ValueError, "keys"),
        (lambda index: index.add_signatures("ab", np.ones((2, 128))), TypeError, "keys"),
        (lambda index: index.add_signatures(["a", None], np.ones((2, 128))), TypeError, "key"),
        (lambda index: index.search(np.ones(5)), ValueError, "query"),
        (lambda index: index.search(np.ones(128), k=-1), ValueError, "k must"),
        (lambda index: index.search(np.ones(128), radius=-1), ValueError, "radius"),
        (lambda index: index.signatures(["unknown"]), ValueError, "unknown"),
        (lambda index: sx.Index("no such folder/index.db"), OSError, "no such folder"),
    ],
)
def test_bad_arguments_are_named_and_store_nothing(call, error, name):
    index = sx.Index()
    with pytest.raises(error, match=name):
        call(index)
    assert len(index) == 0


def test_a_closed_index_says_so(index):
    index.close()
    with pytest.raises(ValueError, match="closed"):
        len(index)
