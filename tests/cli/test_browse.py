import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

import shapeext as sx
from shapeext.web.app import create_app
from tests.retrieval.pictures import photo, write_photos

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """bytes => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def index(tmp_path):
    folder = write_photos(tmp_path / "photos")
    photo("coffee").rotate(17).save(folder / f"{MARKUP}.jpg")
    with sx.Index(tmp_path / "index.db") as index:
        index.add(folder, label=MARKUP)
        yield index


def test_only_indexed_images_are_served_and_only_to_this_page(index, tmp_path):
    client = create_app(index).test_client()
    photo("coins").save(tmp_path / "photos" / "private.png")
    index.add_signatures([str(tmp_path / "photos" / "private.png")], [sx.signature(photo("coins"))])

    def status(name, route="images", **headers):
        return client.get(f"/{route}/{os.fsencode(tmp_path / name).hex()}", headers=headers).status_code

    assert status("photos/coins.png") == status("photos/coins.png", Host="127.0.0.1:8123") == 200
    assert status("photos/private.png") == status("photos/private.png", "search") == status("index.db") == 404
    assert status("photos/coins.png", Host="other.invalid") == 400
    assert status("photos/coins.png", **{"Sec-Fetch-Site": "cross-site"}) == 403
    assert client.get("/", headers={"Host": "other.invalid"}).status_code == 400
    assert client.get("/images/not-hexadecimal").status_code == 400


@pytest.fixture
def address(index):
    command = [sys.executable, "-m", "shapeext", "browse", index.path, "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_in_chromium(address, tmp_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        troubles = []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog))
        names = page.locator(".hits .name")

        page.goto(address)
        expect(page.locator(".card")).to_have_count(7)
        page.get_by_text("coffee.png").click()
        expect(names.nth(2)).to_have_text(f"{MARKUP}.jpg")
        expect(page.locator(".note").nth(1)).to_have_text(f"1. distance 0.000 {MARKUP}")
        expect(page.locator("img").nth(1)).to_have_js_property("naturalWidth", 320)
        assert len(page.locator("polyline").nth(2).get_attribute("points").split()) == 101
        page.screenshot(path=tmp_path / "search.png")

        photo("rocket").rotate(90, expand=True).save(tmp_path / "query.jpg")
        page.evaluate(DROP, list((tmp_path / "query.jpg").read_bytes()))
        expect(names.nth(1)).to_have_text("rocket.png")
        page.set_input_files("#upload", tmp_path / "index.db")
        expect(page.locator("#status.error")).to_contain_text("cannot read the file")

        page.get_by_role("link", name="Duplicates").click()
        expect(page.locator(".group .name")).to_have_text([f"{MARKUP}.jpg", "coffee.png"], timeout=30_000)
        page.screenshot(path=tmp_path / "duplicates.png")
        # Copies often differ only in the ends of their names.
        name = page.locator(".group .name").first
        name.evaluate("span => { span.textContent = 'a_long_name_'.repeat(6) }")
        assert name.evaluate("span => span.scrollWidth <= span.clientWidth && span.clientWidth < 400")
        assert not troubles
