"""The constants of the region detector."""

from dataclasses import dataclass, field

from shapeext.core import checks
from shapeext.features.hooks import LowLevelCallable, check_hook


@dataclass(frozen=True, kw_only=True)
class RegionSettings:
    """The constants of Jurie and Schmid's detector, with the paper's values where it gives them.

    Attributes
    ----------
    radius
        Radius of the circle, in the pixels of each level.
    locality
        The paper's s: the width of the closeness weight, as a fraction of the radius.
    bins
        The paper's M: orientation bins of the entropy.
    scale_step
        Ratio of one level's pixel size to the one before.
    window
        Side of the square, odd, in which a region must be the maximum on three levels.
    cut
        Regions below this fraction of the strongest are dropped.
    alpha
        Sharpness of Deriche's filter; smaller values smooth more.
    low, high
        Hysteresis thresholds: the height of a step edge, in standard deviations of the level.
    weighted
        Keep every edge above the noise and weight it by its gradient magnitude, in place of thresholds.
    point_weight, combination
        A `scipy.LowLevelCallable` in place of closeness times tangency, or of energy times entropy.
        docs/extending.md gives the signatures.
    """

    radius: float = 5.0
    locality: float = 0.2
    bins: int = 32
    scale_step: float = 1.1
    window: int = 9
    cut: float = 0.1
    alpha: float = 2.0
    low: float = 0.3
    high: float = 0.7
    weighted: bool = False
    point_weight: LowLevelCallable | None = field(default=None, hash=False)
    combination: LowLevelCallable | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        checks.number("radius", self.radius, 2, 10)
        checks.number("locality", self.locality, 0.05, 0.4)
        checks.integer("bins", self.bins, 4, 128)
        checks.number("scale_step", self.scale_step, 1.02, 2)
        if checks.integer("window", self.window, 3, 31) % 2 == 0:
            raise ValueError(f"window must be odd, not {self.window}")
        checks.number("cut", self.cut, 0, 1)
        checks.number("alpha", self.alpha, 0.2, 5)
        checks.number("high", self.high, checks.number("low", self.low, 0))
        for name in ("point_weight", "combination"):
            if getattr(self, name) is not None:
                check_hook(name, getattr(self, name))


DEFAULT_SETTINGS = RegionSettings()


def check_settings(settings: RegionSettings) -> RegionSettings:
    """Return `settings`, if that is what they are."""
    if not isinstance(settings, RegionSettings):
        raise TypeError(f"settings must be RegionSettings, not {type(settings).__name__}")
    return settings
