"""Whether one of two aligned pictures shows nothing that the other lacks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from shapeext.core.geometry import to_edges
from shapeext.retrieval.duplicates.alignment import SIGMA, Pair, exact_pair
from shapeext.retrieval.duplicates.differences import BRIGHTNESS, COLOUR, Differences, find_differences
from shapeext.retrieval.duplicates.layers import layer, overhang, overlap, zoom_of
from shapeext.retrieval.duplicates.pictures import CHROMA, LUMA, Picture
from shapeext.retrieval.duplicates.remaking import remake
from shapeext.retrieval.duplicates.resolution import is_enlarged
from shapeext.retrieval.duplicates.tones import Toning, fit_toning

_SAME_ZOOM = 1.02
_SAME_GAIN = 0.08
_SAME_FRAME = 1.5  # coarse pixels
_SAME_BLUR = 0.4  # a variance, in coarse pixels
_COLOUR_STEP = 3
_FULL_CONTRAST = 0.3  # below this share of the scale, smaller differences count
_PLAIN, _RINGING, _RINGING_REACH = 3.0, 1.0, 16  # grey levels, quantisation steps, pixels
_PRINT = 0.25  # the share of one colour from which a picture may be a page or a screen
_PHOTOGRAPH_EXCESS = 1.6  # a photograph's noise has longer tails, and its changes are not single strokes
_DOUBTFUL, _HOPELESS = 0.3, 4.0  # between these, the excess is worth a closer look
_REPRODUCED = 0.25  # the share of the typical difference that a remade copy may leave
_LONE, _FEW = 0.6, 10
_SHARP_SIGMA, _INEXACT = 0.7, 0.05
_LOSSLESS = 0.35  # a typical difference that rounding explains


class Claim:
    """That `member` is a copy of `keeper`, the two being the pictures of a pair."""

    def __init__(self, pair: Pair, keeper: Picture, member: Picture) -> None:
        self.pair, self.keeper, self.member = pair, keeper, member
        self.pose = pair.pose_from(member)
        self.zoom = zoom_of(self.pose)  # above 1 if the keeper has more pixels
        self.is_cropped = overhang(keeper.size, np.linalg.inv(self.pose), member.size) > _SAME_FRAME * max(
            1, 1 / self.zoom
        )
        self.has_border = overhang(member.size, self.pose, keeper.size) > _SAME_FRAME * max(1, self.zoom)
        sides = np.sort(abs(self.pose[:2, 0]))
        self.is_tilted = sides[0] > 0.005 * sides[1]
        self.toning = Toning()
        self._is_reproduced = False

    def is_possible(self) -> bool:
        """Check all but the pixels that the two share: the keeper needs the member's frame and quality."""
        keeper, member = self.keeper, self.member
        # Otherwise two frames of an object that moves over a plain ground would be a crop and a border.
        if self.is_cropped and self.has_border and not self.is_tilted:
            return False
        if member.is_deep > keeper.is_deep or member.is_document > keeper.is_document:
            return False
        if self.pair.extra_blur(keeper) > _SAME_BLUR:
            return False
        stretch = np.linalg.norm(self.pose[:2, :2], axis=0).min()
        if stretch < 1 / _SAME_ZOOM and not (member is self.pair.fine and self.is_enlargement):
            return False
        return not self.has_border or self._is_border_plain()

    @cached_property
    def is_enlargement(self) -> bool:
        return self.zoom < 1 / _SAME_ZOOM and is_enlarged(self.pair)

    def holds(self) -> bool:
        if abs(self.pair.fit.gain - 1) > _SAME_GAIN:
            self.match_tones()
            if self._excess() > 1:
                return False
        elif self._excess() > 1 and (self._is_reproduced or not self.match_tones() or self._excess() > 1):
            return False
        # A coarse JPEG lacks what a fine one shows, unless it makes up for that in resolution.
        is_coarser = self.keeper.quantisation > self.zoom**2 * (2 * self.member.quantisation + 10)
        return not (is_coarser and self.brightness.typical > 2 * _LOSSLESS)

    def _excess(self) -> float:
        """Return the greatest difference over what is allowed."""
        is_print = self.member.plain_share > _PRINT
        excess = _PHOTOGRAPH_EXCESS * self.brightness.spread if self.brightness.spread > 1 else 0.0
        for found in self.differences():
            if (excess := max(excess, float(found.excess.max()))) > _HOPELESS:
                return excess
        if is_print and _LONE < excess <= 1 and (cells := self.brightness.excess.ravel()).size > _FEW:
            # Noise comes near its peak in many places, and a changed letter in one.
            excess = max(excess, _LONE * cells.max() / max(np.partition(cells, -_FEW)[-_FEW], _LONE**2))
        if not is_print and excess < _PHOTOGRAPH_EXCESS:
            return excess / _PHOTOGRAPH_EXCESS
        if (
            excess < _DOUBTFUL
            or self.is_tilted
            or not (remade := remake(self._toned, self.member, self.pose))
        ):
            return excess
        # Where the rounding differs, JPEG's coefficients do too, and the sharp look would see that.
        is_exact = (remade.luma != self.member.luma).mean() < _INEXACT * (1 - self.member.plain_share)
        again = Claim(
            exact_pair(self.member, remade, np.eye(3), _SHARP_SIGMA if is_exact else SIGMA),
            remade,
            self.member,
        )
        if again.brightness.typical > _REPRODUCED * self.brightness.typical:
            return excess
        self._is_reproduced = True
        return max(float(found.excess.max()) for found in again.differences())

    def match_tones(self) -> bool:
        """Give the keeper the member's tones, and say whether that changed any."""
        self.toning = fit_toning(self.pair, self.keeper, self.member)
        if self.toning.tones is None and self.toning.weights == LUMA:
            return False
        layers = self.pair.layers_of(*self._ordered(self._toned.plane(self.toning.weights), self.member.luma))
        self.pair = self.pair.refitted(layers)
        vars(self).pop("brightness", None)
        return True

    @cached_property
    def brightness(self) -> Differences:
        pair = self.pair
        return find_differences(
            *pair.layers,
            self._layer_pose,
            pair.fit.blur,
            BRIGHTNESS,
            self.quantisation,
            pair.sigma,
            self._scale,
        )

    def differences(self) -> Iterator[Differences]:
        """Compare the brightness, then the colour and the opacity if the member has any."""
        yield self.brightness
        pair, no_blur = self.pair, np.zeros(2)
        step = min(round(_COLOUR_STEP * pair.sigma), max(1, min(pair.coarse.size) // 12))
        for weights in CHROMA if self.member.has_colour else ():
            layers = pair.layers_of(
                *self._ordered(self._toned.plane(weights), self.member.plane(weights)), step
            )
            yield find_differences(
                *layers, self._layer_pose, no_blur, COLOUR, self.quantisation, 1, self._scale
            )
        if self.member.opacity is not None:
            own = (
                self.keeper.opacity
                if self.keeper.opacity is not None
                else np.full_like(self.keeper.luma, 255)
            )
            layers = pair.layers_of(*self._ordered(own, self.member.opacity))
            yield find_differences(*layers, self._layer_pose, pair.fit.blur, BRIGHTNESS, 0, pair.sigma)

    def merit(self, older: Picture) -> tuple[float, ...]:
        """Order the two claims of a pair, for when both hold: the keeper should be nearer the original."""
        keeper, member = self.keeper, self.member
        return (
            keeper.has_colour > member.has_colour,
            keeper.opacity is not None and not self.is_cropped,
            # A sharpened thumbnail of a soft original would pass for its source, but for its age.
            self.is_enlargement and keeper is older,
            self.zoom > _SAME_ZOOM,
            self.pair.extra_blur(member) > _SAME_BLUR,
            self.has_border,
            # In classes, so that files of nearly one quality go by their age.
            -math.floor(1.5 * math.log2(max(keeper.quantisation, 4))) if keeper.quantisation else 0,
        )

    def changes(self) -> list[str]:
        """Name what was done to the keeper to give the member."""
        (a, b), (c, d) = self.pose[:2, :2]
        is_mirrored = a * d < b * c
        is_turned = self.is_tilted or abs(b) > abs(a) or (a < 0 and not is_mirrored)
        share = overlap(self.keeper.size, np.linalg.inv(self.pose), self.member.size)
        named = {
            "reduced": self.zoom > _SAME_ZOOM,
            "enlarged": self.zoom < 1 / _SAME_ZOOM,
            "blurred": self.pair.extra_blur(self.member) > _SAME_BLUR and self.zoom > 1 / _SAME_ZOOM,
            "turned": is_turned,
            "mirrored": is_mirrored,
            "cropped": self.is_cropped and (share < 0.99 or not self.is_tilted),
            "bordered": self.has_border and not self.is_tilted,
            "retoned": self.toning.tones is not None,
            "grey": self.keeper.has_colour and not self.member.has_colour,
        }
        return [name for name, applies in named.items() if applies]

    @property
    def _layer_pose(self) -> np.ndarray | None:
        return None if self.pair.is_exact else self.pair.fit.pose

    @property
    def _toned(self) -> Picture:
        return self.keeper if self.toning.tones is None else replace(self.keeper, tones=self.toning.tones)

    @property
    def quantisation(self) -> float:
        return math.hypot(
            self.pair.coarse.quantisation, self.pair.fine.quantisation / zoom_of(self.pair.fit.pose)
        )

    @property
    def _scale(self) -> float:
        return min(1, max(self.member.contrast / _FULL_CONTRAST, 0.02))

    def _ordered(self, keepers: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (keepers, members) if self.keeper is self.pair.coarse else (members, keepers)

    def _is_border_plain(self) -> bool:
        """Say whether all of the member that lies beyond the keeper has one colour."""
        member, (width, height) = self.member, self.keeper.size
        columns, rows = (to_edges(np.arange(side, dtype=np.float32)) for side in member.size)
        x, y = (a * columns + (b * rows + c)[:, None] for a, b, c in self.pose[:2].tolist())
        beyond = np.maximum(abs(x - width / 2) - width / 2, abs(y - height / 2) - height / 2) / self.zoom
        sigma = max(1, 1 / self.zoom) * self.pair.sigma
        planes = [(member.luma, 3 * sigma)]
        planes += [(member.plane(weights), 3 * sigma + 2) for weights in CHROMA if member.has_colour]
        planes += [] if member.opacity is None else [(member.opacity, 3 * sigma)]
        for plane, rim in planes:
            outside = beyond > rim
            if not len(values := layer(plane, 1, 1).pixels[outside]):
                continue
            ringing = _RINGING * member.quantisation * (beyond[outside] < _RINGING_REACH + rim)
            allowed = _PLAIN * self._scale + 0.15 * member.quantisation + ringing
            if (abs(values - np.median(values[:: 1 + len(values) // 999])) > allowed).any():
                return False
        return True


def copy_in(pair: Pair, older: Picture) -> Claim | None:
    """Return the claim that holds, if any. Between equals, `older` is the keeper."""
    other = pair.fine if older is pair.coarse else pair.coarse
    claims = [
        claim for claim in (Claim(pair, older, other), Claim(pair, other, older)) if claim.is_possible()
    ]
    if len(claims) == 2:
        claims.sort(key=lambda claim: claim.merit(older), reverse=True)
    return next((claim for claim in claims if claim.holds()), None)
