"""Runs a command that serves a page, and a browser to open it in."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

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
