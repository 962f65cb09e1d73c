"""The teaching page: what answering its questions gains, and how quickly it responds in Chromium."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as samples

import shapeext as sx
from benchmarks.drawings import RADIUS, drawing
from shapeext.core.geometry import box_overlaps
from shapeext.recognition.lessons import absolute
from shapeext.web.teach.app import QUESTIONS, Session
from shapeext.web.teach.notebook import Change
from tests.web.pages import browser_page, drag, serving, settled

ANSWERS = 20
TURNED = "cards", "drone-cars"
_IMAGES_A_ROUND = 12  # the page takes as many as it can search in a few seconds

# Resolves with the milliseconds from the pointer's release to the frame that shows the matches.
_STOPWATCH = """() => { window.elapsed = new Promise((resolve) => addEventListener("pointerup", (event) => {
    const main = document.querySelector("main");
    new MutationObserver(() => main.ariaBusy === "false" && requestAnimationFrame(
        () => resolve(performance.now() - event.timeStamp))).observe(main, {attributes: true});
}, {once: true})); }"""
# Zooms in and out about a moving point, and resolves with the time between frames.
_FRAMES = """async () => {
    const canvas = document.querySelector("main canvas"), times = [];
    for (let frame = 0; frame <= 240; frame++) {
        const wheel = {deltaY: frame % 120 < 60 ? -20 : 20, clientX: 200 + 2 * frame, clientY: 400};
        canvas.dispatchEvent(new WheelEvent("wheel", wheel));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def f1(session, test):
    lesson = session.read()[0]
    model, pairs = session.matcher.model(lesson), []
    for truth in test:
        pairs.append((truth, model.find(truth.path, lesson.settings.rotation, workers=1)))
    return sx.score_detections(pairs).report().pooled()["f1"]


def answer(session, truths, rng):
    """Say yes or no to a round of questions by the truth, and never adjust a box."""
    images = [list(truths)[i] for i in rng.permutation(len(truths))[:_IMAGES_A_ROUND]]
    changes = []
    for mark, _ in session.matcher.questions(session.read()[0], images, QUESTIONS):
        truth = truths[mark.image]
        same = box_overlaps(np.array(mark.box), truth.boxes) >= 0.5
        if not (same & truth.ignored).any():
            right = (same & (truth.labels == mark.label)).any()
            changes.append(Change("mark", None, None, mark._replace(rejected=not right)))
    session.notebook.edit(changes)


def gains(folder, start):
    truths = {absolute(each.path): each for each in sx.read_annotations(folder / "train.json")}
    test, rng = sx.read_annotations(folder / "test.json"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(Path(scratch, "lesson.json"), list(truths), workers=1)
        session.notebook.start_from(folder / start)
        settings = {"method": "category", "rotation": folder.name in TURNED, "mirror": False}
        session.notebook.edit([Change("setting", name, None, value) for name, value in settings.items()])
        before = f1(session, test)
        for _ in range(ANSWERS // QUESTIONS):
            answer(session, truths, rng)
        return before, f1(session, test), sum(mark.rejected for mark in session.read()[0].marks.values())


def answer_rows(data):
    rows = []
    for folder in sorted(path for path in (data / "things").iterdir() if path.is_dir()):
        rows.append(np.mean([gains(folder, start) for start in ("five-a.json", "five-b.json")], axis=0))
        yield [folder.name, *rows[-1].tolist()]
    yield ["mean", *np.mean(rows, axis=0).tolist()]


def page_row(name, pixels, box=None):
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).save(Path(folder, "image.png"), compress_level=1)
        with serving("teach", folder) as (_, address), browser_page() as page:
            page.goto(address)
            settled(page, "Drag a box round one")
            page.wait_for_load_state("networkidle")
            elapsed = "-"
            if box is not None:
                page.evaluate(_STOPWATCH)
                drag(page, *box, size=pixels.shape[1::-1])
                elapsed = page.evaluate("window.elapsed")
            return [name, elapsed, *np.percentile(page.evaluate(_FRAMES), [50, 95]).tolist()]


def page_rows():
    yield page_row("Coins, 1 MP (category)", np.tile(samples.coins(), (3, 3)), (305, 15, 365, 73))
    sheet, _, centres = drawing(1200, 840, 20)
    yield page_row(
        "Drawing, 1 MP (rigid)", sheet, np.r_[centres[1] - 1.2 * RADIUS, centres[1] + 1.2 * RADIUS]
    )
    yield page_row("Drawing, 70 MP", np.tile(sheet, (10, 7)))


def tables(data):
    header = ["Image", "First drag to drawn matches", "Median frame while zooming", "95th percentile"]
    yield "The teaching page, milliseconds", header, page_rows()
    header = ["Set", "F1 from five boxes", f"After {ANSWERS} answers", "Of which no"]
    yield "Answering the teaching page's questions", header, answer_rows(data)
