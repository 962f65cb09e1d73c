"""Screens that are composed from an installed icon theme, with known icons among text."""

import string
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

THEME = Path("/usr/share/icons/Adwaita")  # Debian's adwaita-icon-theme
SIZES = (16, 24, 32, 48)
_PAPER = (246, 245, 244)


def _on_paper(icon):
    return Image.alpha_composite(Image.new("RGBA", icon.size, _PAPER), icon).convert("RGB")


def _thumbnail(icon):
    pixels = np.asarray(_on_paper(icon.crop(icon.getbbox())).convert("L").resize((16, 16)), float)
    return (pixels - pixels.mean()) / (np.linalg.norm(pixels - pixels.mean()) + 1e-9)


def icons(count, seed=0, theme=THEME):
    """Return RGBA icons by name. None is the same picture as another, turned, mirrored or resized."""
    rng, chosen, seen = np.random.default_rng(seed), {}, []
    paths = sorted(path for size in SIZES for path in theme.glob(f"{size}x{size}/*/*.png"))
    for path in rng.permutation(paths):
        icon, name = Image.open(path).convert("RGBA"), path.name.split(".")[0]
        if name in chosen or icon.getbbox() is None:
            continue
        view = _thumbnail(icon)
        views = [np.rot90(each, turn).ravel() for each in (view, view.T) for turn in range(4)]
        if not seen or (np.array(seen) @ np.transpose(views)).max() < 0.95:
            chosen[name] = icon
            seen.append(view.ravel())
        if len(chosen) == count:
            break
    return chosen


def crop(icon):
    """Return an icon as a screenshot of it shows it."""
    return _on_paper(icon.crop((-2, -2, icon.width + 2, icon.height + 2)))


def screen(chosen, zoom, seed=0):
    """Return a screen of 1280 x 800 before its zoom with each icon once, and the icons' names and boxes."""
    rng, picture = np.random.default_rng(seed), Image.new("RGB", (1280, 800), _PAPER)
    cells, boxes = rng.permutation(np.mgrid[:1280:128, :780:60].reshape(2, -1).T), []
    for (x, y), icon in zip(cells + 5, chosen.values(), strict=False):
        picture.paste(icon, (int(x), int(y)), icon)
        boxes.append(zoom * np.array([x, y, x + icon.width, y + icon.height]))
    picture = picture.resize((round(1280 * zoom), round(800 * zoom)), Image.Resampling.BICUBIC)
    pen, letters = (
        ImageDraw.Draw(picture),
        list(3 * string.ascii_lowercase + string.ascii_uppercase + string.digits),
    )
    for number, (x, y) in enumerate(zoom * cells):
        left = boxes[number][2] + 5 * zoom if number < len(boxes) else x
        for row in range(1 if number < len(boxes) else 3):
            text = "".join(rng.choice(letters, int((x + 120 * zoom - left) / (8.5 * zoom))))
            pen.text(
                (
                    left,
                    y + (6 + 17 * row) * zoom,
                ),
                text,
                (40, 40, 40),
                font_size=14 * zoom,
            )
    return np.asarray(picture), np.array(list(chosen)), np.array(boxes)
