"""The files that a command writes, and the checks that keep them from replacing anything of value."""

import os
import zipfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from shapeext.io.files import PICTURE_SUFFIXES, check_writable, fold
from shapeext.io.pages import split_page
from shapeext.io.plots import is_plot

# Those of Matplotlib's formats that can carry the mark of a plot.
PLOT_SUFFIXES = ".png", ".jpg", ".jpeg", ".svg", ".pdf", ".eps", ".ps", ".tif", ".tiff", ".webp"


class Kind(NamedTuple):
    """A kind of output. It replaces only its own kind, and a `precious` one only with ``--overwrite``."""

    noun: str
    matches: Callable[[Path], bool]
    precious: bool = False


def _is_model(path: Path) -> bool:
    from shapeext.recognition.storage import FORMAT

    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as header:
            return FORMAT.encode() in header.read(1024)
    except (zipfile.BadZipFile, KeyError):
        return False


def _is_text_data(path: Path) -> bool:
    if path.suffix.lower() in (".json", ".csv", ".tsv", ".xml", ".txt"):
        return not (_is_model(path) or _head(path).startswith(b"SQLite format"))
    return _head(path).startswith((b'{"info"', b"image,"))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


PLOT = Kind("a plot", is_plot)
MODEL = Kind("a model", _is_model)
ANNOTATIONS = Kind("annotations", _is_text_data, precious=True)
TABLE = Kind("a table", _is_text_data, precious=True)


class _Output(NamedTuple):
    option: str
    kind: Kind
    folder: bool
    updates: str | None


def add_output_path(
    parser: ArgumentParser,
    *flags: str,
    kind: Kind,
    folder: bool = False,
    updates: str | None = None,
    **rest: Any,
) -> None:
    """Add an option that names something to write. Every other `Path` argument counts as an input.

    With `folder`, it may be a folder, and the command makes any that are missing. `updates` is the one
    argument whose file it may replace. The `rest` goes to `add_argument`.
    """
    name = parser.add_argument(*flags, type=Path, **{"metavar": "PATH", **rest}).dest
    outputs = parser.get_default("outputs") or {}
    if kind.precious and not any(other.kind.precious for other in outputs.values()):
        parser.add_argument("--overwrite", action="store_true", help=f"let {flags[-1]} replace {kind.noun}")
    parser.set_defaults(outputs=outputs | {name: _Output(flags[-1], kind, folder, updates)})


def writes_files(arguments: Namespace) -> bool:
    return any(getattr(arguments, name) for name in getattr(arguments, "outputs", ()))


def check_outputs(
    arguments: Namespace, reads: Iterable[Path] = (), writes: Mapping[str, Iterable[Path]] | None = None
) -> None:
    """Stop before the work if an output could not be written, or would replace what it must not.

    `main` checks what the arguments name. A command calls this again once it knows more: `reads` are inputs
    reached through folders or annotations, and `writes` gives the files that a `folder` output stands for.
    """
    outputs: dict[str, _Output] = getattr(arguments, "outputs", {})
    planned = []
    for name, output in outputs.items():
        path = getattr(arguments, name)
        if writes is not None and name in writes:
            planned += [(output, file) for file in writes[name]]
        elif path is not None and not (output.folder and path.is_dir()):
            planned.append((output, path))

    owners: dict[str, str] = {}
    existing = [(output, path) for output, path in planned if path.is_file()]
    inputs = _inputs(arguments, outputs, reads) if existing else {}
    for output, path in existing:
        if inputs.get(_identity(path), set()) - {output.updates}:
            raise ValueError(f"{output.option} would overwrite {path}, which this command reads")
        _check_replaceable(output, path, getattr(arguments, "overwrite", False))
    for output, path in planned:
        _check_name(output, path)
        owner = owners.setdefault(fold(os.path.realpath(path)), output.option)
        if owner != output.option and not path.is_char_device():
            raise ValueError(f"{owner} and {output.option} would both write {path}")


def plot_paths(plot: Path, images: list[Path], ending: str = ".found.png") -> dict[Path, Path]:
    """Name each image's plot: `plot` itself if that is a file, or else one in that folder."""
    if plot.suffix and not plot.is_dir():
        if len(images) > 1:
            raise ValueError(f"--plot must be a folder for {len(images)} images, not {plot}")
        return {images[0]: plot}
    whole = {path: Path(os.path.abspath(path)) for path in images}  # noqa: PTH100 (links keep their names)
    root = os.path.commonpath([path.parent for path in whole.values()])
    return {path: plot / f"{whole[path].relative_to(root)}{ending}" for path in images}


def _inputs(
    arguments: Namespace, outputs: Iterable[str], reads: Iterable[Path]
) -> dict[tuple[int, int] | None, set[str]]:
    """Return the names of the arguments through which each file is read."""
    given = {name: value if isinstance(value, list) else [value] for name, value in vars(arguments).items()}
    inputs: dict[tuple[int, int] | None, set[str]] = {}
    for name, paths in (*given.items(), ("", reads)):
        for path in paths:
            if isinstance(path, Path) and name not in outputs:
                inputs.setdefault(_identity(split_page(path).file), set()).add(name)
    return inputs


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _check_replaceable(output: _Output, path: Path, overwrite: bool) -> None:
    # An empty file is a placeholder, unless it is YOLO's way to say that an image has no objects.
    if not path.stat().st_size and not (output.kind is ANNOTATIONS and path.suffix == ".txt"):
        return
    if not output.kind.matches(path):
        raise ValueError(
            f"{output.option} would overwrite {path}, which is not {output.kind.noun} of shapeext: "
            "delete it, or choose another name"
        )
    if output.kind.precious and not overwrite:
        raise ValueError(f"{output.option} would replace {path}: add --overwrite, or choose another place")


def _check_name(output: _Output, path: Path) -> None:
    suffix = path.suffix.lower()
    if output.kind is PLOT and suffix and suffix not in PLOT_SUFFIXES:
        raise ValueError(f"{output.option} cannot draw {path}: use .png, .jpg, .svg or .pdf")
    if output.kind is not PLOT and suffix in PICTURE_SUFFIXES:
        raise ValueError(f"{output.option} {path} names an image, not {output.kind.noun}")
    if not output.folder and not path.parent.is_dir():
        raise ValueError(f"{output.option} cannot write {path}: there is no folder {path.parent}")
    try:
        check_writable(path)
    except OSError as error:
        raise OSError(f"{output.option} cannot write {error.filename}: {error.strerror}") from None
