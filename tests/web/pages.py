"""Runs a command that serves a page, and a browser to open it in."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")


@contextmanager
def serving(*arguments, **options):
    """Yield the command's process and the address that it prints."""
    command = [sys.executable, "-m", "shapeext", *map(str, arguments), "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+/\S*", line) for line in server.stdout)
            yield server, next(filter(None, addresses))[0]
        finally:
            server.terminate()


@contextmanager
def browser_page():
    """Yield a page on which no script may fail or open a dialog."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context().new_page()
        troubles = []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog))
        yield page
        assert not troubles


def on_screen(page, x, y, size=(384, 303)):
    """Return where a point of the image is that the teaching page has fitted."""
    canvas = page.locator("main canvas").bounding_box()
    zoom = min(4, 0.97 * canvas["width"] / size[0], 0.97 * canvas["height"] / size[1])
    return (
        canvas["x"] + canvas["width"] / 2 + zoom * (x - size[0] / 2),
        canvas["y"] + canvas["height"] / 2 + zoom * (y - size[1] / 2),
    )


def drag(page, x0, y0, x1, y1, **size):
    page.mouse.move(*on_screen(page, x0, y0, **size))
    page.mouse.down()
    page.mouse.move(*on_screen(page, x1, y1, **size), steps=3)
    page.mouse.up()


def settled(page, says="Saved"):
    expect(page.locator("#status")).to_contain_text(says, timeout=60_000)
    return int(page.locator(".count").first.text_content())
