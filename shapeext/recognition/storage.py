"""The model file: a zip of NumPy arrays and a JSON header, with no pickles."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from shapeext.io.files import PathLike, as_path, atomic_write

FORMAT = "shapeext-model"
VERSION = 2
MAX_BYTES = 1 << 30
_LARGEST_VALUE = 1e9

# Each array's dtype, then its axes: a length, or a name that stands for one length throughout.
Schema = Mapping[str, tuple[str | int, ...]]

_DAMAGE = (
    ValueError, KeyError, TypeError, EOFError, OSError, OverflowError, MemoryError, RuntimeError, SyntaxError,
    zipfile.BadZipFile, zlib.error, tokenize.TokenError,
)  # fmt: skip


def write_model(path: PathLike, header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Replace the file at `path` in one step."""
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}).encode()
    members: dict[str, Any] = {"header": np.frombuffer(text, np.uint8), **arrays}
    if sum(array.nbytes + 1024 for array in members.values()) > MAX_BYTES:
        raise ValueError(f"{path} would pass the limit of {MAX_BYTES:,} bytes for a model")
    with atomic_write(path) as file:
        np.savez_compressed(file, **members)


def read_model(path: PathLike) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and the arrays, which the caller must still check against its schema."""
    with as_path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != FORMAT or not isinstance(header["version"], int) or header["version"] < 1:
                raise ValueError("it has another format")
        except _DAMAGE as error:
            raise ValueError(f"{path} is not a shapeext model, or is damaged: {error}") from error
    if header["version"] > VERSION:
        raise ValueError(f"{path} has model format {header['version']}, and needs a newer shapeext")
    return header, arrays


def checked_arrays(arrays: Mapping[str, np.ndarray], schema: Schema) -> dict[str, np.ndarray]:
    """Return read-only, contiguous copies of the arrays, if they fit `schema` and are of sane size."""
    if set(arrays) != set(schema):
        raise ValueError(f"its arrays differ from those expected in {sorted(set(arrays) ^ set(schema))}")
    lengths: dict[str, int] = {}
    checked = {}
    for name, (dtype, *axes) in schema.items():
        array = np.asarray(arrays[name])
        expected = [
            lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            for axis, length in zip(axes, array.shape, strict=False)
        ]
        if array.ndim != len(axes) or list(array.shape) != expected:
            raise ValueError(f"{name} has the wrong shape, {array.shape}")
        if not np.can_cast(array.dtype, str(dtype), "same_kind"):
            raise ValueError(f"{name} has the wrong type, {array.dtype}")
        if array.size and not -_LARGEST_VALUE <= float(array.min()) <= float(array.max()) <= _LARGEST_VALUE:
            raise ValueError(f"{name} has values out of range")
        checked[name] = np.array(array, str(dtype), order="C")
        checked[name].flags.writeable = False
    return checked


def check_indexes(name: str, indexes: np.ndarray, count: int) -> None:
    """Refuse indexes that do not point into `count` rows."""
    if indexes.size and not 0 <= indexes.min() <= indexes.max() < count:
        raise ValueError(f"{name} points past the {count} rows there are")
