"""The files that name a YOLO data set's classes. Reading and writing look for them in the same way."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shapeext.io.files import fold
from shapeext.io.formats import _parse
from shapeext.io.text import composed

YAML_SUFFIXES = ".yaml", ".yml"
MAX_CLASSES = 1_000_000

_USUAL_NAMES = "classes.txt", "obj.names", "classes.names", "data.yaml", "data.yml", "dataset.yaml"
_OTHER_ENDINGS = *YAML_SUFFIXES, ".names", "_darknet.labels"
_NAMES_KEY = re.compile(rb"""(?:^|[{,]\s*|\xbf)["']?names["']?\s*:""", re.MULTILINE)


@dataclass
class Classes:
    """The `names` by number, the `files` that list them, and the other `settings` of a YAML among those."""

    names: dict[int, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def numbers(self) -> dict[str, int]:
        """The first number of each name."""
        return {name: key for key, name in sorted(self.names.items(), reverse=True) if name}


def find_classes(folder: Path, encoding: str | None = None) -> Classes:
    """Read the names that are nearest to a folder of labels, which need not exist yet."""
    folder = Path(os.path.normpath(folder.absolute()))
    # The deepest usual layout is labels/train/ or train/labels/ under the data set's root.
    classes = Classes()
    for level in (folder, *folder.parents[:2]):
        if not classes.files:
            classes = read_classes(_class_files(level), encoding)
        elif is_within_labels(folder, level):
            # labelImg's list beside the labels does not replace the set's YAML, as long as the two agree.
            with suppress(ValueError):
                classes = read_classes(classes.files + _class_files(level), encoding)
    return classes


def is_within_labels(folder: Path, root: Path) -> bool:
    """Say whether `folder` is where a data set at `root` would keep its labels."""
    return "labels" in map(fold, folder.relative_to(root).parts)


def read_classes(files: list[Path], encoding: str | None = None) -> Classes:
    """Read lists of names, which must not contradict each other."""
    classes = Classes(files=files)
    for file in files:
        with _parse.reading(file):
            text = _parse.read_text(file, _parse.MAX_SIDECAR_BYTES, encoding)
            if file.suffix.lower() in YAML_SUFFIXES:
                classes.settings = _load_yaml(text)
                names = _yaml_names(classes.settings)
            else:
                names = {key: composed(name.strip()) for key, name in enumerate(text.strip().splitlines())}
        for key, name in names.items():
            if classes.names.setdefault(key, name) != name:
                raise ValueError(
                    f"{files[0]} calls class {key} {classes.names[key]!r}, and {file} calls it {name!r}: "
                    "remove one, or read the YAML itself"
                )
    return classes


def extended(file: Path, names: dict[int, str]) -> bytes:
    """Return a class file that lists `names`. The rest of a YAML stays as it was written."""
    if file.suffix.lower() not in YAML_SUFFIXES:
        return "".join(f"{name}\n" for name in _listed(names)).encode(errors="backslashreplace")
    import yaml

    text = _parse.read_text(file, _parse.MAX_SIDECAR_BYTES)
    document: Any = yaml.compose(text, yaml.BaseLoader)
    entries = {key.value: value for key, value in document.value}
    node, listed = entries["names"], _listed(names)
    if isinstance(node, yaml.ScalarNode):
        raise ValueError(f"{file} has no list of names to add to")
    old = _yaml_names(_load_yaml(text))
    is_mapping = isinstance(node, yaml.MappingNode)
    added = [
        (f"{key}: " if is_mapping else "" if node.flow_style else "- ") + json.dumps(name, ensure_ascii=False)
        for key, name in enumerate(listed)
        if key not in old
    ]
    if not node.value:
        edits = [(node.end_mark.index - 1, node.end_mark.index - 1, ", ".join(added))]
    else:
        end = (node.value[-1][1] if is_mapping else node.value[-1]).end_mark.index
        if node.flow_style:
            edits = [(end, end, "".join(f", {entry}" for entry in added))]
        else:  # after the last entry's comment, with its indentation
            end += len(re.split(r"[\r\n]", text[end:], maxsplit=1)[0])
            first = node.value[0][0] if is_mapping else node.value[0]
            line = text[first.start_mark.index - first.start_mark.column :]
            start = ("\r\n" if "\r\n" in text else "\n") + " " * (len(line) - len(line.lstrip(" ")))
            edits = [(end, end, "".join(start + entry for entry in added))]
    if "nc" in entries:
        edits.append((entries["nc"].start_mark.index, entries["nc"].end_mark.index, str(len(listed))))
    for first_changed, last_changed, new in sorted(edits, reverse=True):
        text = text[:first_changed] + new + text[last_changed:]
    with _parse.reading(f"cannot add classes to {file}"):
        if _yaml_names(_load_yaml(text)) != dict(enumerate(map(composed, listed))):
            raise ValueError(f"add {', '.join(listed[len(old) :])} to its names")
    return text.encode(errors="backslashreplace")


def _listed(names: dict[int, str]) -> list[str]:
    """A number without a name is its own."""
    return [names.get(key) or str(key) for key in range(max(names, default=-1) + 1)]


def _class_files(folder: Path) -> list[Path]:
    """Return a folder's class files: those with the usual names, or else any others."""
    try:
        names = [name for name in sorted(os.listdir(folder)) if not name.startswith(".")]  # noqa: PTH208
    except OSError:
        return []
    usual = [folder / name for name in names if name.lower() in _USUAL_NAMES]
    others = [folder / name for name in names if name.lower().endswith(_OTHER_ENDINGS)]
    return list(filter(_names_classes, usual)) or list(filter(_names_classes, others))


def _names_classes(file: Path) -> bool:
    """Tell a data set's YAML from that of a training run or of another program."""
    if fold(file.suffix) not in YAML_SUFFIXES:
        return file.is_file() and file.stat().st_size > 0
    try:
        # Without its zero bytes, the key reads the same in UTF-16.
        content = _parse.read_bytes(file, _parse.MAX_SIDECAR_BYTES).replace(b"\0", b"").lstrip(b"\xff\xfe")
    except (OSError, ValueError):
        return False
    return _NAMES_KEY.search(content) is not None


def _load_yaml(text: str) -> dict[str, Any]:
    import yaml

    try:
        # This loader keeps every value as text, so a class called "no" is not False.
        settings = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise ValueError("not the description of a data set, which has train, val and names")
    return settings


def _yaml_names(settings: dict[str, Any]) -> dict[int, str]:
    names = settings.get("names") or []
    pairs = list(enumerate(names) if isinstance(names, list) else names.items())
    if not all(isinstance(name, str) for _, name in pairs):
        raise ValueError("names must list a name for each class")
    return {class_number(key): composed(name.strip()) for key, name in pairs}


def class_number(text: Any) -> int:
    """Parse a class number, which sets the length of the list of names."""
    if (key := _parse.whole(text, "the class")) >= MAX_CLASSES:
        raise ValueError(f"class {key} is above the limit of {MAX_CLASSES} classes")
    return key
