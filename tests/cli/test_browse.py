import csv
import io
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import shapeext as sx
from shapeext.web.browse.app import create_app
from tests.retrieval.edits import corner_credit
from tests.retrieval.pictures import photo, write_photos
from tests.systems import allowed_name
from tests.web.pages import browser_page, needs_chromium, serving

MARKUP = "<img src=x onerror=alert(1)>"
MARKUP_FILE = allowed_name(f"{MARKUP}.jpg")
DROP = """bytes => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def index(tmp_path):
    folder = write_photos(tmp_path / "photos")
    photo("coffee").rotate(17).save(folder / MARKUP_FILE)
    with sx.Index(tmp_path / "index.db") as index:
        index.add(folder, label=MARKUP)
        yield index


def test_only_indexed_images_are_served_and_only_with_the_token(index, tmp_path):
    app = create_app(index)
    photo("coins").save(tmp_path / "photos" / "private.png")
    index.add_signatures([str(tmp_path / "photos" / "private.png")], [sx.signature(photo("coins"))])

    def status(path, token=app.config["TOKEN"]):
        return app.test_client().get(path, query_string={"token": token}).status_code

    listed, private = (os.fsencode(tmp_path / "photos" / name).hex() for name in ("coins.png", "private.png"))
    for path in "/", "/entries/0", f"/images/{listed}", f"/search/{listed}":
        assert (status(path), status(path, token="")) == (200, 403)
    assert status("/duplicates/copies/0", token="") == status("/pair/copies/1/first", token="") == 403
    assert (status("/pair/copies/1/first"), status("/pair/copies/9/first")) == (200, 404)
    assert status(f"/images/{private}") == status(f"/search/{private}") == 404
    assert status(f"/images/{os.fsencode(index.path).hex()}") == 404
    assert status("/images/not-hexadecimal") == 400


def test_the_first_is_drawn_on_the_pixels_of_a_member(index):
    app = create_app(index)
    answers = (
        app.test_client().get(f"/pair/copies/1/{which}?token={app.config['TOKEN']}")
        for which in ("first", "member")
    )
    first, member = (
        np.asarray(Image.open(io.BytesIO(answer.data)), float)[60:-60, 60:-60] for answer in answers
    )
    assert abs(first - member).mean() < 0.7 * abs(first[1:] - member[:-1]).mean()


def test_no_list_is_exported_that_would_lose_a_picture(index, tmp_path):
    app = create_app(index)

    def export(**choices):
        return app.test_client().post(
            f"/export/copies?token={app.config['TOKEN']}", json={"keep": [], "delete": []} | choices
        )

    assert [row["action"] for row in csv.DictReader(export().text.splitlines())] == ["keep", "delete"]
    assert "lose all its files" in export(delete=[0]).json["error"]
    assert export(keep=[2]).status_code == export(keep="0").status_code == 400
    photo("coins").save(tmp_path / "photos" / "coffee.png")
    assert export().status_code == 409


@needs_chromium
def test_groups_are_reviewed_and_exported(index, tmp_path):
    corner_credit(photo("astronaut")).transpose(0).save(tmp_path / "photos" / "credited.png")
    index.add(tmp_path / "photos")
    with serving("browse", index.path) as (_, address), browser_page() as page:
        page.goto(f"{address}#edits")
        expect(page.locator(".relation")).to_have_text(
            ["first", "edit: mirrored, marked", "first", "copy: turned, cropped"], timeout=30_000
        )
        page.get_by_role("button", name="Compare").first.click()
        expect(page.locator("#pair rect")).to_have_count(2)
        page.wait_for_load_state("networkidle")
        page.screenshot(path=tmp_path / "pair.png")
        page.get_by_role("button", name="Close").click()

        keeps = page.get_by_label("Keep")
        keeps.nth(2).click()
        expect(keeps.nth(2)).to_be_checked()  # it is the only one kept
        keeps.nth(3).check()
        keeps.nth(2).uncheck()
        expect(page.locator(".warning").nth(1)).to_be_visible()
        page.screenshot(path=tmp_path / "review.png")
        with page.expect_download() as download:
            page.get_by_role("button", name="Export").click()
        rows = csv.DictReader(download.value.path().read_text().splitlines())
        assert [Path(row["key"]).name for row in rows if row["action"] == "delete"] == ["coffee.png"]
    assert len(list((tmp_path / "photos").iterdir())) == 8


@needs_chromium
def test_the_page_in_chromium(index, tmp_path):
    with serving("browse", index.path) as (_, address), browser_page() as page:
        names = page.locator(".hits .name")

        page.goto(address)
        expect(page.locator(".card")).to_have_count(7)
        page.get_by_text("coffee.png").click()
        expect(names.nth(2)).to_have_text(MARKUP_FILE)
        expect(page.locator(".note").nth(1)).to_have_text(f"1. distance 0.000 {MARKUP}")
        expect(page.locator("img").nth(1)).to_have_js_property("naturalWidth", 320)
        assert len(page.locator("polyline").nth(2).get_attribute("points").split()) == 101
        page.screenshot(path=tmp_path / "search.png")

        photo("rocket").rotate(90, expand=True).save(tmp_path / "query.jpg")
        page.evaluate(DROP, list((tmp_path / "query.jpg").read_bytes()))
        expect(names.nth(1)).to_have_text("rocket.png")
        page.set_input_files("#upload", tmp_path / "index.db")
        expect(page.locator("#status.error")).to_contain_text("cannot read the file")

        page.get_by_role("link", name="Copies", exact=True).click()
        expect(page.locator(".group .name")).to_have_text(["coffee.png", MARKUP_FILE], timeout=30_000)
        page.screenshot(path=tmp_path / "duplicates.png")
        # Copies often differ only in the ends of their names.
        name = page.locator(".group .name").first
        name.evaluate("span => { span.textContent = 'a_long_name_'.repeat(6) }")
        assert name.evaluate("span => span.scrollWidth <= span.clientWidth && span.clientWidth < 400")
