"""Gauges and their calibration in a YAML or JSON file."""

from dataclasses import MISSING, fields
from typing import Any

import yaml

from shapeext.core import checks
from shapeext.inspection.calibration import Calibration
from shapeext.inspection.gauges import AngleGauge, CircleGauge, DistanceGauge, Gauge, LineGauge, WidthGauge
from shapeext.io.files import PathLike, as_path

_KINDS: dict[str, type[Gauge]] = {
    "line": LineGauge,
    "width": WidthGauge,
    "circle": CircleGauge,
    "distance": DistanceGauge,
    "angle": AngleGauge,
}


def read_gauges(path: PathLike) -> tuple[list[Gauge], Calibration | None]:
    """Return a file's gauges and calibration, which are the last two arguments of `measure`.

    Examples
    --------
    >>> text = "gauges: [{name: bore, kind: circle, centre: [50, 50], diameter: 30}]"
    >>> from pathlib import Path
    >>> _ = Path("gauges.yaml").write_text(text)
    >>> read_gauges("gauges.yaml")[0][0].diameter
    30
    """
    try:
        content = yaml.safe_load(as_path(path).read_bytes())
        _check_keys("the file", content, {"gauges"}, {"calibration"})
        if not isinstance(content["gauges"], list):
            raise ValueError("gauges must be a list")
        return list(map(_gauge, content["gauges"])), _calibration(content.get("calibration"))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise ValueError(f"cannot read the gauges in {path}: {error}") from None


def _gauge(entry: Any) -> Gauge:
    if not isinstance(entry, dict):
        raise ValueError("each gauge must be a mapping with a name and a kind")
    name = f"gauge {entry.get('name')!r}"
    kind = _KINDS[checks.choice(f"the kind of {name}", entry.pop("kind", None), _KINDS)]
    needed = {field.name for field in fields(kind) if field.default is MISSING}
    _check_keys(name, entry, needed, {field.name for field in fields(kind)})
    return kind(**entry)


def _calibration(entry: Any) -> Calibration | None:
    if not isinstance(entry, dict):
        return None if entry is None else Calibration.from_scale(entry)
    _check_keys("calibration", entry, {"pixels", "millimetres"}, set())
    return Calibration.from_points(**entry)


def _check_keys(name: str, entry: Any, needed: set[str], allowed: set[str]) -> None:
    """A misspelt `limits` must not let every part pass."""
    keys = set(entry) if isinstance(entry, dict) else set()
    if unknown := keys - needed - allowed:
        raise ValueError(f"{name} has {unknown.pop()!r}, but takes {', '.join(sorted(needed | allowed))}")
    if needed - keys:
        raise ValueError(f"{name} needs {', '.join(sorted(needed - keys))}")
