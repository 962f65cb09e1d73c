"""Argument checks whose errors name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    if not (math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be {_describe(low, high)}, not {value}")
    return float(value)


def integer(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be {_describe(low, high)}, not {value}")
    return int(value)


def interval(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> tuple[float, float]:
    """Return `value` as an ordered pair of numbers, each from `low` to `high`."""
    try:
        first, last = value
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a pair (smallest, largest), not {value!r}") from None
    first, last = number(name, first, low, high), number(name, last, low, high)
    if first > last:
        raise ValueError(f"{name} must be (smallest, largest), not ({first:g}, {last:g})")
    return first, last


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Return `value`, if it is one of `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return value


def _describe(low: float, high: float) -> str:
    if high < math.inf:
        return f"from {low:g} to {high:g}"
    return f"at least {low:g}" if low > -math.inf else "finite"
