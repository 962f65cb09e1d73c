"""The numbers that a model searches with. Its file stores them, so new defaults change no old model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from shapeext.core import checks


def parameter(default: Any, low: float, high: float) -> Any:
    """Declare a field of `Parameters` with the range in which a search is safe; files are held to it."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Each method adds fields with `parameter`. An integer default makes an integer field."""

    def __post_init__(self) -> None:
        for each in fields(self):
            check = checks.integer if isinstance(each.default, int) else checks.number
            value = check(each.name, getattr(self, each.name), *each.metadata["range"])
            object.__setattr__(self, each.name, value)

    @classmethod
    def from_stored(cls, values: Mapping[str, Any]) -> Self:
        """Check the parameters of a file, none of which may fall back on a default."""
        if unexpected := set(values) ^ {each.name for each in fields(cls)}:
            raise ValueError(f"its parameters differ from those expected in {sorted(unexpected)}")
        return cls(**values)
