"""Finding image files, and writing a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from shapeext.io.pages import split_page
from shapeext.io.plots import is_plot
from shapeext.io.text import composed

PathLike: TypeAlias = str | os.PathLike[str]
OnError: TypeAlias = Callable[[OSError], object]

IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jif", ".jfif", ".mpo", ".bmp", ".dib", ".webp", ".gif"}
    | {".avif", ".heic", ".heif", ".hif", ".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pfm", ".tga", ".pcx", ".ico", ".psd", ".qoi", ".dds", ".sgi"}
    | {".tif", ".tiff", ".btf", ".tf8", ".svs", ".ndpi", ".lsm"}
)
PAGED_SUFFIXES = frozenset({".pdf", ".tif", ".tiff", ".btf", ".tf8", ".lsm"})
# Pictures that are not read, each with a program that converts it. They are listed, so that users are told.
FOREIGN_SUFFIXES = {
    suffix: tool
    for tool, suffixes in {
        "darktable": ".dng .cr2 .cr3 .nef .nrw .arw .orf .rw2 .raf .pef .srw",
        "Inkscape": ".svg .svgz .eps .emf .wmf",
        "ImageMagick": ".jxl .jxr .exr .hdr .xcf .fits .dcm .dicom .djvu .xpm .xbm .icns",
        "Fiji": ".czi .nd2 .lif",
    }.items()
    for suffix in suffixes.split()
}
PICTURE_SUFFIXES = IMAGE_SUFFIXES | PAGED_SUFFIXES | frozenset(FOREIGN_SUFFIXES)


def fold(name: str) -> str:
    """Return a name as Windows and macOS compare it."""
    return composed(name).casefold()


def as_path(value: Any, name: str = "path") -> Path:
    """Return `value` as a `Path`, or raise an error that names the argument."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {type(value).__name__}")
    if value == "":
        raise ValueError(f"{name} must not be empty")
    return Path(value)


def list_images(
    folder_or_paths: PathLike | Iterable[PathLike], *, on_error: OnError | None = None, plots: bool = False
) -> list[Path]:
    """List the images in folders, and files named outright.

    Parameters
    ----------
    folder_or_paths : path or iterable of paths
        A folder is searched recursively for the extensions of pictures and PDFs in any letter case,
        leaving out hidden files and folders. A file is kept as given, whatever its name.
    on_error : function, optional
        Is given the `OSError` of each subfolder or link that cannot be opened, and the search goes on.
        By default that error is raised.
    plots : bool
        Keep the plots that shapeext drew, which saves opening each file to tell.

    Returns
    -------
    list of Path
        In the order of the arguments, each folder's images sorted, with no path repeated.

    Raises
    ------
    OSError
        If a path does not exist or a folder cannot be listed.
    """
    if isinstance(folder_or_paths, str | bytes) or not isinstance(folder_or_paths, Iterable):
        given: Iterable[Any] = [folder_or_paths]
    else:
        given = folder_or_paths
    found: list[Path] = []
    for item in given:
        path = as_path(item, "folder_or_paths")
        if path.is_dir():
            found += [
                file for file in list_files(path, PICTURE_SUFFIXES, on_error) if plots or not is_plot(file)
            ]
        elif split_page(path).file.exists():
            found.append(path)
        else:
            raise FileNotFoundError(errno.ENOENT, "No such file or folder", str(path))
    return list(dict.fromkeys(found))


def list_files(folder: Path, suffixes: Iterable[str], on_error: OnError | None = None) -> list[Path]:
    """Return the visible files under `folder` that end in one of the lower-case `suffixes`, sorted."""

    @contextmanager
    def reporting(path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if on_error is None or path == folder:
                raise
            on_error(OSError(error.errno, error.strerror, str(path)))

    endings = tuple(suffixes)
    found = []
    visited = set()
    folders, links = [folder], list[Path]()
    while folders or links:
        # Links wait their turn, so that a folder reachable both ways is listed under its real name.
        current = (folders or links).pop()
        if (real := current.resolve()) in visited:
            continue
        visited.add(real)
        entries = []
        with reporting(current), os.scandir(current) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
        for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
            path = current / entry.name
            with reporting(path):
                if entry.is_symlink() and _is_broken(entry):
                    continue
                if entry.is_dir():
                    # A link to an ancestor would pull in the folder's neighbours.
                    if not entry.is_symlink():
                        folders.append(path)
                    elif not real.is_relative_to(path.resolve()):
                        links.append(path)
                elif entry.name.lower().endswith(endings) and entry.is_file():
                    found.append(path)
    return sorted(found)


def _is_broken(link: os.DirEntry[str]) -> bool:
    try:
        link.stat()
    except OSError as error:
        # A target that is only out of reach is the caller's to report.
        return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
    return False


def check_writable(path: Path) -> None:
    """Raise the `OSError` that keeps a file from being written at `path`, once missing folders are made."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(path))
    if path.exists() and not path.is_file():
        return
    _refuse_protected(path)
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, "it is a file, not a folder", str(folder))
    _refuse_protected(folder)


def _refuse_protected(path: Path) -> None:
    # Replacing a file takes only the folder's permission, and an administrator needs none.
    if path.exists() and not (os.access(path, os.W_OK) and (path.is_dir() or path.stat().st_mode & 0o222)):
        raise PermissionError(errno.EACCES, "it is write-protected", str(path))


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only once the block has ended without an error.

    Parameters
    ----------
    path : path
        Its folder must exist. A link is written through, and an existing file keeps its permissions.
        A write-protected one is refused. A device or a pipe cannot be replaced, so it is written
        directly.

    Yields
    ------
    BinaryIO
    """
    path = as_path(path)
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    _refuse_protected(path)
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(OSError):  # There may be no old file, or no permissions on this file system.
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()
