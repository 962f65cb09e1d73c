"""What a search for rigid parts may ask for."""

from dataclasses import dataclass

from shapeext.core import checks
from shapeext.recognition.options import SearchOptions


@dataclass(frozen=True, kw_only=True)
class RigidOptions(SearchOptions):
    """`RigidModel` says what each means."""

    turns_by_default = True
    default_overlap = 1.0  # rivals are told apart by their contours, which spares touching and nested parts

    scale_range: tuple[float, float] | None = None
    appearance: bool = False
    polarity: bool = False
    stretch: bool = True
    affine: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("appearance", "polarity", "stretch", "affine"):
            self._set(name, bool(getattr(self, name)))
        if self.scale_range is not None:
            self._set("scale_range", checks.interval("scale_range", self.scale_range, 1e-3, 1e3))
