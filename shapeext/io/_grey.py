"""Pixel arrays of any depth and number of channels to one grey channel."""

from typing import Any

import numpy as np

# ITU-R BT.601, as in Pillow's conversion.
_LUMA = (0.299, 0.587, 0.114)


def value_range(pixels: np.ndarray, name: object) -> tuple[Any, Any]:
    """Return the smallest and largest value, refusing NaN and infinity."""
    low, high = pixels.min(), pixels.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name} contains NaN or infinity")
    return low, high


def merge_channels(pixels: np.ndarray, name: object) -> np.ndarray:
    """Reduce grey + alpha, RGB or RGBA to grey. Grey is returned as it is, and uint8 stays uint8."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] == 1:
        return pixels[..., 0]
    if pixels.dtype == np.uint8:
        return _merge_bytes(pixels)
    if pixels.shape[2] == 3:
        return _luma(as_float32(pixels, name))
    return _merge_deep_alpha(pixels, name)


def as_float32(pixels: np.ndarray, name: object) -> np.ndarray:
    """Convert to float32, mapping to 0..1 if the offset or the range would harm float32 arithmetic."""
    low, high = value_range(pixels, name)
    span = float(high) - float(low)
    magnitude = max(abs(float(low)), abs(float(high)))
    # Kernels square and multiply derivatives, so ordinary means far inside float32's own range.
    if magnitude <= 1e6 and (low == high or span >= max(1e-4, magnitude / 256)):
        return np.ascontiguousarray(pixels, dtype=np.float32)
    if low == high:
        return np.zeros(pixels.shape, np.float32)
    if pixels.dtype.kind in "iu":
        # Modular subtraction is exact, where float64 would round 64-bit integers.
        shifted: np.ndarray = pixels.astype(np.uint64)
        shifted -= low.astype(np.uint64)
    else:
        shifted = pixels.astype(np.promote_types(pixels.dtype, np.float64))
        if magnitude > 1:  # The span itself may overflow.
            shifted /= 2
        shifted -= shifted.min()
    return np.divide(shifted, shifted.max(), out=np.empty(pixels.shape, np.float32))


def background_of(brightness: float) -> int:
    """Return 0 for black or 1 for white, whichever is further from a picture's mean `brightness`."""
    return int(brightness <= 0.5)


def _luma(colour: np.ndarray) -> np.ndarray:
    if colour.shape[2] == 1:
        return colour[..., 0]
    # Differences from green keep a grey pixel's value exactly.
    red, green, blue = np.moveaxis(colour, 2, 0)
    return green + _LUMA[0] * (red - green) + _LUMA[2] * (blue - green)


def _merge_bytes(pixels: np.ndarray) -> np.ndarray:
    from PIL import Image, ImageStat

    picture = Image.fromarray(np.ascontiguousarray(pixels))
    grey = picture.convert("L")
    if pixels.shape[2] == 3:
        return np.asarray(grey)
    alpha = picture.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return np.asarray(grey)
    visible = ImageStat.Stat(grey, alpha)
    background = Image.new(
        "L", grey.size, 255 * background_of(visible.sum[0] / max(255 * visible.count[0], 1))
    )
    return np.asarray(Image.composite(grey, background, alpha))


def _merge_deep_alpha(pixels: np.ndarray, name: object) -> np.ndarray:
    colour, alpha = pixels[..., :-1], pixels[..., -1].astype(np.float64)
    clearest, opaque = value_range(alpha, name)
    if opaque <= 0:
        return np.zeros(alpha.shape, np.float32)
    if clearest == opaque:
        return merge_channels(colour, name)
    visible = alpha > 0
    colour = np.where(visible[..., None], colour, 0).astype(np.float64)
    # The dtype does not say what white is, but alpha is on the scale of the colours.
    low, high = value_range(colour, name)
    white = max(alpha.max(), np.abs(low), np.abs(high))
    grey = _luma(colour / white)
    weight = np.maximum(alpha, 0) / opaque
    background = background_of(grey[visible].mean())
    merged = (grey * weight + background * (1 - weight)) * white
    return np.rint(merged).astype(np.uint16) if pixels.dtype == np.uint16 else merged
