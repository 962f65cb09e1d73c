import csv
import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

import shapeext as sx
from tests.web.pages import browser_page, drag, needs_chromium, on_screen, serving, settled

pytestmark = needs_chromium
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(data.coins()).save(tmp_path / f"{MARKUP}.png")
    return tmp_path


def boxes(file):
    return np.array([each["bbox"] for each in json.loads(file.read_text())["annotations"]])


def test_teach_reject_reload_export_and_kill(folder):
    lesson = folder / "shapeext-lesson.json"
    with browser_page() as page:
        with serving("teach", folder) as (server, address):
            page.goto(address)
            settled(page, "Drag a box round one")
            page.get_by_label("New label").fill(MARKUP)
            page.keyboard.press("Enter")
            drag(page, 305, 15, 365, 73)
            assert 18 <= settled(page) <= 26  # there are 24
            expect(page.locator("#images option")).to_have_text(f"{MARKUP}.png")

            page.mouse.click(*on_screen(page, 212, 193))
            expect(page.locator("#about")).to_contain_text(f"{MARKUP}?")
            page.keyboard.press("x")
            count = settled(page)
            page.reload()
            assert settled(page) == count

            page.get_by_role("button", name="Run all images").click()
            for button, name in [
                ("Save model", "taught.model"),
                *((each, each) for each in ("counts.csv", "boxes.json")),
            ]:
                with page.expect_download() as download:
                    page.get_by_role("button", name=button).click()
                download.value.save_as(folder / name)
            assert list(csv.reader((folder / "counts.csv").read_text().splitlines()))[1][1] == str(count)
            (exported,) = sx.read_annotations(folder / "boxes.json")
            assert len(exported) == count
            assert not (
                np.hypot(*((exported.boxes[:, :2] + exported.boxes[:, 2:]) / 2 - (212, 193)).T) < 8
            ).any()
            assert sx.load_model(folder / "taught.model").labels == (MARKUP,)

            with page.expect_response(re.compile("/edit")):
                drag(page, 21, 30, 68, 78)
            server.kill()
            server.wait()
            drag(page, 131, 28, 179, 74)
            settled(page, "not saved")
        assert np.allclose(boxes(lesson), [(305, 15, 60, 58), (21, 30, 47, 48)], atol=1)
        with serving("teach", folder) as (_, address):
            page.goto(address)
            settled(page)
            page.mouse.click(*on_screen(page, 212, 193))
            expect(page.locator("#about")).to_have_text(f"not {MARKUP}")


def test_adjust_slide_review_rename_and_undo_beside_another_tab(tmp_path):
    lesson = tmp_path / "shapeext-samples" / "shapeext-lesson.json"
    with serving("teach", cwd=tmp_path) as (_, address), browser_page() as page:
        page.goto(address)
        settled(page, "Drag a box round one")
        drag(page, 305, 15, 380, 90)
        settled(page)
        page.mouse.click(*on_screen(page, 375, 85))
        drag(page, 380, 90, 365, 73)
        count = settled(page)
        assert np.allclose(boxes(lesson), [(305, 15, 60, 58)], atol=1)
        page.get_by_label("Threshold").fill("1")
        assert settled(page) < count

        other = page.context.new_page()
        other.goto(address)
        settled(other)
        drag(other, 21, 30, 68, 78)
        settled(other)
        for _ in "threshold", "corner":
            with page.expect_response(re.compile("/edit")):
                page.get_by_role("button", name="Undo").click()
        assert np.allclose(boxes(lesson), [(305, 15, 75, 75), (21, 30, 47, 48)], atol=1)
        with page.expect_response(re.compile("/edit")):
            page.keyboard.press("Control+Shift+Z")
        assert np.allclose(boxes(lesson)[0], (305, 15, 60, 58), atol=1)

        page.keyboard.press("n")
        expect(page.locator("#about")).to_contain_text("object?", timeout=60_000)
        with page.expect_response(re.compile("/edit")):
            page.keyboard.press("a")
        page.get_by_label("Name of the label").fill("coin")
        with page.expect_response(re.compile("/edit")):
            page.keyboard.press("Enter")
        assert [example.label for example in sx.read_examples(lesson)] == ["coin"] * 3
