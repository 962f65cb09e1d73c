from contextlib import suppress

import pytest

from shapeext.io.files import atomic_write, list_images


def test_list_images(tmp_path):
    root = tmp_path / "root"
    images = [root / name for name in ("A b.JPG", "sub/é.png", "馬.tiff")]
    strays = [root / name for name in ("notes.txt", "._A b.JPG", ".cache/a.png", "../neighbour.png")]
    for path in images + strays:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for link, target in {"sub/loop": root, "up": tmp_path, "self.png": "self.png", "alias": "sub"}.items():
        with suppress(OSError):  # Windows keeps links for administrators
            (root / link).symlink_to(target)
    assert list_images(root) == images
    assert list_images([strays[0], str(root), images[0]]) == [strays[0], *images]
    with pytest.raises(FileNotFoundError, match="absent"):
        list_images(root / "absent")
    with pytest.raises(TypeError, match="folder_or_paths"):
        list_images(3)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_old_file(tmp_path, error):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(error), atomic_write(path) as file:
        file.write(b"new")
        raise error
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]


def test_permissions_are_normal_or_kept(tmp_path):
    plain, path = tmp_path / "plain", tmp_path / "a"
    plain.touch()
    for _ in range(2):
        with atomic_write(path) as file:
            file.write(b"new")
        assert (path.read_bytes(), path.stat().st_mode) == (b"new", plain.stat().st_mode)
        for each in plain, path:
            each.chmod(0o640)


def test_a_write_protected_file_stays(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="write-protected"), atomic_write(path):
        pass
    assert path.read_bytes() == b"old"


def test_errors_name_the_destination(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent[/\\]+a'"), atomic_write(tmp_path / "absent/a"):
        pass
