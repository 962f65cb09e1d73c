"""The frozen, array-backed record that every result is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Columns of equal length, each a read-only array or another record.

    A slice, a boolean mask or an index array selects rows; an integer selects a record of one row.
    """

    def __post_init__(self) -> None:
        lengths = {}
        for name, column in self.columns().items():
            if not isinstance(column, Record):
                column = np.asarray(column).view()
                column.setflags(write=False)
                object.__setattr__(self, name, column)
            lengths[name] = len(column)
        if len(set(lengths.values())) > 1:
            raise ValueError(f"the columns of {type(self).__name__} differ in length: {lengths}")

    def columns(self) -> dict[str, Any]:
        """Return the columns by name."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def concatenate(cls, records: list[Self]) -> Self:
        """Join one or more records, in order."""
        joined = {}
        for name, first in records[0].columns().items():
            parts = [getattr(record, name) for record in records]
            joined[name] = first.concatenate(parts) if isinstance(first, Record) else np.concatenate(parts)
        return cls(**joined)

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def __getitem__(self, rows: Any) -> Self:
        if isinstance(rows, int | np.integer):
            rows = [rows]
        elif isinstance(rows, np.ndarray) and rows.dtype.kind == "i" and rows.ndim == 1:
            # `take` is several times as quick as indexing on columns with more axes.
            return type(self)(
                *(
                    column.take(rows, 0) if isinstance(column, np.ndarray) else column[rows]
                    for column in self.columns().values()
                )
            )
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record) or type(other) is not type(self):
            return NotImplemented
        pairs = zip(self.columns().values(), other.columns().values(), strict=True)
        return all(a == b if isinstance(a, Record) else np.array_equal(a, b) for a, b in pairs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through the constructor freezes the arrays again.
        return type(self), tuple(self.columns().values())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)}: {', '.join(self.columns())}>"
