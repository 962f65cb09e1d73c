"""Generated documents and screenshots. Those of one kind differ in a single word or number."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

font = cache(ImageFont.load_default)
WORDS = [
    "the",
    "of",
    "order",
    "goods",
    "within",
    "days",
    "shall",
    "be",
    "paid",
    "by",
    "bank",
    "seller",
    "buyer",
]


def invoice(number):
    page = Image.new("L", (620, 877), 255)
    draw = ImageDraw.Draw(page)
    draw.text((50, 52), "Example Supplies", font=font(26))
    draw.text((50, 140), f"Invoice {10400 + number}", font=font(16))
    for row, cells in enumerate(
        [("Maintenance", 12, "480.00"), ("Hosting", 1, "25.00"), ("Backup", 1, "9.00")]
    ):
        draw.rectangle((50, 270 + 30 * row, 570, 300 + 30 * row), outline=0)
        for x, text in zip((60, 320, 500), cells, strict=True):
            draw.text((x, 276 + 30 * row), str(text), font=font(16))
    draw.text((50, 725), "Payment is due within thirty days.", font=font(14))
    return page


def contract(number):
    """A full page, on which each number changes another word, and moves none."""
    words = np.random.default_rng(0).choice(WORDS, (36, 9)).tolist()
    row, column = divmod(number * 7 % (36 * 9), 9)
    words[row][column] = WORDS[(WORDS.index(words[row][column]) + 1) % len(WORDS)]
    page = Image.new("L", (700, 900), 255)
    draw = ImageDraw.Draw(page)
    for row, line in enumerate(words):
        for column, word in enumerate(line):
            draw.text((60 + 64 * column, 60 + 22 * row), word, font=font(16))
    return page


def dashboard(number, dark=False):
    ground, panel, ink = ("#16181d", "#262a33", "#c8ccd4") if dark else ("#eef1f5", "white", "#333333")
    screen = Image.new("RGB", (960, 600), ground)
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, 960, 44), "#2f5fb3")
    draw.text((16, 12), "Orders   Customers   Stock   Reports", "white", font(16))
    heights = np.random.default_rng(1).integers(20, 200, 20)
    draw.rectangle((20, 330, 940, 580), panel)
    for bar, height in enumerate(heights):
        draw.rectangle((50 + 44 * bar, 560 - height, 80 + 44 * bar, 560), "#e08a2e" if bar % 3 else "#3aa675")
    values = [1380, 255, 9041, 67]
    values[number % 4] += 1 + number // 4
    for place, (title, value) in enumerate(zip(("Open", "Late", "Shipped", "Returned"), values, strict=True)):
        draw.rectangle((20 + 235 * place, 70, 235 + 235 * place, 300), panel)
        draw.text((36 + 235 * place, 90), title, ink, font(20))
        draw.text((36 + 235 * place, 140), f"{value} this week", ink, font(14))
    return screen


def terminal(number):
    screen = Image.new("RGB", (800, 500), "#101010")
    draw = ImageDraw.Draw(screen)
    for row in range(24):
        took = 100 + 37 * row + (1 + number // 24) * (row == number % 24)
        draw.text(
            (10, 8 + 20 * row),
            f"worker {row % 5} finished job {4000 + 13 * row} in {took} ms",
            "#55dd66",
            font(14),
        )
    return screen


KINDS = {
    "invoice": invoice,
    "contract": contract,
    "dashboard": dashboard,
    "dark dashboard": lambda number: dashboard(number, dark=True),
    "terminal": terminal,
}
