"""Whether one of two aligned pictures shows nothing that the other lacks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from shapeext.core.geometry import to_edges
from shapeext.retrieval.duplicates._planes import block_means
from shapeext.retrieval.duplicates.alignment import SIGMA, Pair, exact_pair
from shapeext.retrieval.duplicates.differences import BRIGHTNESS, COLOUR, Differences, find_differences
from shapeext.retrieval.duplicates.layers import overhang, overlap, zoom_of
from shapeext.retrieval.duplicates.pictures import LUMA, Picture
from shapeext.retrieval.duplicates.remaking import remake
from shapeext.retrieval.duplicates.resolution import is_enlarged
from shapeext.retrieval.duplicates.tones import Toning, fit_toning

_Part = TypeVar("_Part")

_SAME_ZOOM = 1.02
_WIDELY = 0.005  # a share of the cells
_SAME_GAIN = 0.04
_SAME_FRAME = 1.5  # coarse pixels
_SAME_BLUR = 0.4  # a variance, in coarse pixels
_COLOUR_STEP, _BORDER_STEP = 3, 2
_FULL_CONTRAST = 0.3  # below this share of the scale, smaller differences count
_PLAIN, _RINGING, _RINGING_REACH = 3.0, 1.5, 16  # grey levels, quantisation steps, pixels
_PRINT = 0.25  # the share of one colour from which a picture may be a page or a screen
_PHOTOGRAPH_EXCESS = 1.6  # a photograph's noise has longer tails, and its changes are not single strokes
_DOUBTFUL_PRINT, _DOUBTFUL, _HOPELESS = 0.3, 0.8, 4.0  # between these, the excess is worth a closer look
_REPRODUCED = 0.5  # the share of the typical difference that a remade copy may leave
_SHARP_SIGMA, _INEXACT = 0.7, 0.05
_LOSSLESS = 0.35  # a typical difference that rounding explains


class Claim:
    """That `member` is a copy of `keeper`, the two being the pictures of a pair."""

    def __init__(self, pair: Pair, keeper: Picture, member: Picture) -> None:
        self.pair, self.keeper, self.member = pair, keeper, member
        self.pose = pair.pose_from(member)
        self.zoom = zoom_of(self.pose)  # above 1 if the keeper has more pixels
        reach = _SAME_FRAME * max(1, self.zoom)  # in the keeper's pixels
        self.is_cropped = overhang(keeper.size, np.linalg.inv(self.pose), member.size) > reach / self.zoom
        self.has_border = overhang(member.size, self.pose, keeper.size) > reach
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
        # Only a whole frame is stretched. Within one, that turns an O into a 0.
        longest, shortest = np.linalg.svd(self.pose[:2, :2], compute_uv=False)
        if (self.is_cropped or self.has_border) and longest > _SAME_ZOOM * shortest:
            return False
        if member.is_deep > keeper.is_deep or member.is_document > keeper.is_document:
            return False
        if shortest < 1 / _SAME_ZOOM and not self.is_enlargement:
            return False
        return not self.has_border or self._is_border_plain()

    @cached_property
    def is_enlargement(self) -> bool:
        return self.zoom < 1 / _SAME_ZOOM and self.member is self.pair.fine and is_enlarged(self.pair)

    def holds(self) -> bool:
        if is_toned := abs(self.pair.fit.gain - 1) > _SAME_GAIN and self.brightness.spread > _HOPELESS / 2:
            self.match_tones()  # first, because clipped highlights pass for a blur
        if self.pair.extra_blur(self.keeper) > _SAME_BLUR:
            return False
        if is_toned:
            if self._excess() > 1:
                return False
        elif self._excess() > 1 and not (self._may_be_toned() and self.match_tones() and self._excess() <= 1):
            return False
        # A coarse JPEG lacks what a fine one shows, unless it makes up for that in resolution.
        is_coarser = self.keeper.quantisation > self.zoom**2 * (2 * self.member.quantisation + 10)
        return not (is_coarser and self.brightness.typical > 2 * _LOSSLESS)

    def _may_be_toned(self) -> bool:
        """A change of tone shows widely, where a changed word does not."""
        found = self.brightness
        return not self._is_reproduced and (found.spread > 0.5 or (found.excess > 0.7).mean() > _WIDELY)

    def _excess(self) -> float:
        """Return the greatest difference over what is allowed."""
        # The plain corners of a turned photograph are no paper.
        is_print = min(self.member.plain_share, self.keeper.plain_share) > _PRINT
        peak = excess = 0.0
        for found in self.differences():
            own = found.lone_peak if is_print else found.peak
            is_lenient = not is_print and (found is self.brightness or self.toning.tones is not None)
            peak = max(peak, own, found.spread)
            excess = max(excess, own / _PHOTOGRAPH_EXCESS if is_lenient else own, found.spread)
            if peak > _HOPELESS:
                return excess
        if peak < (_DOUBTFUL_PRINT if is_print else _DOUBTFUL) or self.is_tilted:
            return excess
        if excess <= 1 and self.brightness.typical < _LOSSLESS and not is_print:
            return excess
        remade = self._excess_over_remade(1 if is_print and self.toning.tones is None else _PHOTOGRAPH_EXCESS)
        return excess if remade is None else remade

    def _excess_over_remade(self, leniency: float) -> float | None:
        """Compare the member with the keeper's likeness of it, if that comes much closer than smoothing."""
        if (remade := remake(self._toned, self.member, self.pose)) is None:
            return None
        # Where the rounding differs, JPEG's coefficients do too, and the sharp look would see that.
        is_exact = (remade.luma != self.member.luma).mean() < _INEXACT * (1 - self.member.plain_share)
        pair = exact_pair(self.member, remade, np.eye(3), _SHARP_SIGMA if is_exact else SIGMA)
        again = Claim(pair, remade, self.member)
        if again.brightness.typical > _REPRODUCED * self.brightness.typical:
            return None
        self._is_reproduced = True
        excess = max(max(found.peak, found.spread) for found in again.differences())
        return excess if is_exact else excess / leniency

    def match_tones(self) -> bool:
        """Give the keeper the member's tones, and say whether that changed any."""
        self.toning = fit_toning(self.pair, self.keeper, self.member)
        if self.toning.tones is None and self.toning.weights == LUMA:
            return False
        self.pair = self.pair.refitted(
            *self._ordered(self._toned.plane(self.toning.weights), self.member.luma)
        )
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
        if self.member.has_colour:
            for layers in pair.colour_layers(*self._ordered(self._toned, self.member), step):
                yield find_differences(
                    *layers, pair.fit.pose, no_blur, COLOUR, self.quantisation, 1, self._scale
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
            keeper is older and self.is_enlargement,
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

    def _ordered(self, keepers: _Part, members: _Part) -> tuple[_Part, _Part]:
        return (keepers, members) if self.keeper is self.pair.coarse else (members, keepers)

    def _is_border_plain(self) -> bool:
        """Say whether all of the member that lies beyond the keeper has one colour."""
        member, (width, height) = self.member, self.keeper.size
        step = min(_BORDER_STEP, max(1, min(member.size) // 64))
        columns, rows = (
            step * to_edges(np.arange(math.ceil(side / step), dtype=np.float32)) for side in member.size
        )
        x, y = (a * columns + (b * rows + c)[:, None] for a, b, c in self.pose[:2].tolist())
        beyond = np.maximum(abs(x - width / 2) - width / 2, abs(y - height / 2) - height / 2) / self.zoom
        blur = max(1, 1 / self.zoom) * self.pair.sigma
        planes = [
            (block_means(plane, step), 2 * blur)
            for plane in (member.luma, member.opacity)
            if plane is not None
        ]
        planes += [(plane, 2 * blur + 2) for plane in member.chroma(step) if member.has_colour]
        for plane, rim in planes:
            outside = beyond > rim + step / 2
            if not len(values := plane[outside]):
                continue
            ringing = _RINGING * member.quantisation * (beyond[outside] < _RINGING_REACH + rim)
            allowed = _PLAIN * self._scale + 0.15 * member.quantisation + ringing
            if (abs(values - np.median(values[:: 1 + len(values) // 999])) > allowed).any():
                return False
        return True


def copy_in(pair: Pair, older: Picture) -> Claim | None:
    """Return the claim that holds, if any. Between equals, `older` is the keeper."""
    other = pair.fine if older is pair.coarse else pair.coarse
    claims = [Claim(pair, older, other), Claim(pair, other, older)]
    claims.sort(key=lambda claim: claim.merit(older), reverse=True)
    for claim in claims:
        if claim.is_possible():
            if claim.holds():
                return claim
            # Only a loss of tones or colours makes a large difference one-sided.
            is_alike = abs(pair.fit.gain - 1) < _SAME_GAIN and older.has_colour == other.has_colour
            if is_alike and claim.toning.tones is None and claim.brightness.peak > _HOPELESS:
                break
    return None
