import tracemalloc

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import shapeext as sx
from shapeext.plot.evaluation import plot_errors


def random_pairs(seed):
    random = np.random.default_rng(seed)
    for image in range(12):
        corners = random.uniform(20, 120, (random.integers(6), 2))
        boxes = np.c_[corners, corners + random.uniform(25, 60, corners.shape)]
        labels = random.choice(["a", "b"], len(boxes))
        truth = sx.Annotation(f"{image}.png", (200, 200), boxes, labels, random.random(len(boxes)) < 0.15)
        guesses = np.tile(boxes, (3, 1)) + random.uniform(-11, 11, (3 * len(boxes), 4))
        yield (
            truth,
            truth.with_objects(guesses, np.r_[labels, labels, labels[::-1]], random.random(len(guesses))),
        )


@pytest.mark.parametrize("iou", [0.5, 0.7])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("few_pairs", [0, 10**6])
def test_average_precision_is_that_of_pycocotools(seed, iou, few_pairs, tmp_path, monkeypatch):
    monkeypatch.setattr("shapeext.recognition.pairs._FEW_PAIRS", few_pairs)
    pairs = list(random_pairs(seed))
    sx.write_annotations(tmp_path / "truth.json", [truth for truth, _ in pairs], "coco")
    truths = sx.read_annotations(tmp_path / "truth.json")
    results = [t.with_objects(f.boxes, f.labels, f.scores) for t, (_, f) in zip(truths, pairs, strict=True)]
    sx.write_annotations(tmp_path / "found.json", results, "coco-results")
    coco = COCO(tmp_path / "truth.json")
    peer = COCOeval(coco, coco.loadRes(str(tmp_path / "found.json")), "bbox")
    peer.params.iouThrs, peer.params.recThrs = (
        np.array([iou]),
        (np.arange(20_000) + 0.5) / 20_000,
    )  # all points
    peer.evaluate()
    peer.accumulate()
    expected = peer.eval["precision"][0, :, :, 0, -1].mean()
    assert sx.score_detections(pairs, iou=iou).average_precision == pytest.approx(expected, abs=2e-4)


def test_curve_threshold_and_errors_of_a_case_worked_by_hand():
    boxes = np.array([[0, 0, 10, 10]]) + 20 * np.arange(5)[:, None]
    truth = sx.Annotation("a.png", (100, 100), boxes[:4])
    found = truth.with_objects(boxes[[0, 1, 1, 2, 4]], "object", [0.9, 0.8, 0.7, 0.6, 0.2])
    empty = sx.Annotation("b.png", (9, 9), scores=[])
    evaluation = sx.score_detections([(truth, found), (empty, empty)])
    assert evaluation.average_precision == (1 + 1 + 0.75) / 4
    curve = evaluation.curve([0.6, 0.95, 0.6])
    np.testing.assert_array_equal(
        np.c_[curve.precision, curve.recall, curve.false_positives_per_image],
        [[0.75, 0.75, 0.5], [np.nan, 0, 0], [0.75, 0.75, 0.5]],
    )
    assert evaluation.threshold_for(0.9) == pytest.approx(0.75)
    assert evaluation.threshold_for(0.6) == pytest.approx(0.4)
    assert evaluation.false_alarms(0.5).scores.tolist() == [0.7]
    assert evaluation.misses(0.7).boxes.tolist() == boxes[[3, 2]].tolist()
    with pytest.raises(ValueError, match="no threshold reaches"):
        sx.score_detections([(truth, truth.with_objects(boxes[4:], "object", [1]))]).threshold_for(0.5)
    with pytest.raises(ValueError, match=r"labelled \['cat'\]; their labels are \['object'\]"):
        sx.score_detections([(truth, found)], labels=["cat"])


def literal_scores(pairs, label, threshold):
    """F1 and count error, from scoring only the detections that reach the threshold."""
    kept = []
    for truth, found in pairs:
        rows = found.scores >= threshold
        kept.append((truth, truth.with_objects(found.boxes[rows], found.labels[rows], found.scores[rows])))
    scored = sx.score_detections(kept, labels=[label])
    found, objects = scored.detections, scored.objects
    differences = [(found.images == i).sum() - (objects.images == i).sum() for i in range(len(pairs))]
    return 2 * found.correct.sum() / (len(found) + len(objects)), np.abs(differences).mean()


@pytest.mark.parametrize("seed", range(3))
def test_chosen_thresholds_are_the_best_of_all(seed):
    pairs = list(random_pairs(seed))
    evaluation = sx.score_detections(pairs)
    by_f1, by_count = (evaluation.report(evaluation.thresholds_for(goal)) for goal in ("f1", "count"))
    for row, label in enumerate("ab"):
        levels = evaluation.only(label).detections.scores
        f1, errors = np.transpose([literal_scores(pairs, label, level) for level in levels])
        assert (by_f1.f1[row], by_count.count_error[row]) == pytest.approx((f1.max(), errors.min()))


def test_labels_are_reported_and_thresholded_apart():
    boxes = np.array([[0, 0, 10, 10]]) + 20 * np.arange(5)[:, None]
    truth = sx.Annotation("a.png", (100, 100), boxes[:3], ["nut", "nut", "bolt"])
    found = truth.with_objects(
        boxes[[0, 4, 3, 2, 4]], ["nut", "nut", "bolt", "bolt", "pin"], [0.9, 0.7, 0.4, 0.2, 0.6]
    )
    evaluation = sx.score_detections([(truth, found)])
    report = evaluation.report({"nut": 0.8, "bolt": 0.1, "pin": 0.7})
    assert report.labels.tolist() == ["bolt", "nut", "pin"]
    np.testing.assert_allclose(
        np.c_[report.average_precision, report.precision, report.recall, report.f1, report.count_error],
        [[0.5, 0.5, 1, 2 / 3, 1], [0.5, 1, 0.5, 2 / 3, 1], [np.nan] * 4 + [0]],
    )
    assert report.pooled() == pytest.approx({"precision": 2 / 3, "recall": 2 / 3, "f1": 2 / 3})
    with pytest.warns(UserWarning, match="for (bolt|pin), no threshold"):
        strict = evaluation.report(evaluation.thresholds_for(precision=0.9))
    assert strict.found.tolist() == [0, 1, 0]
    assert sx.score_detections([(truth, found)], labels=["bolt"]).curve([0]).recall.tolist() == [1]


def test_nothing_counts_in_a_region_marked_ignore():
    truth = sx.Annotation("a.png", (99, 99), [[0, 0, 9, 9], [50, 50, 99, 99]], ["nut", "__ignore__"], [0, 1])
    found = truth.with_objects([[0, 0, 9, 9], [60, 60, 70, 70]], "nut", [0.5, 0.9])
    assert sx.score_detections([(truth, found)]).average_precision == 1


def test_memory_is_linear_in_the_boxes_of_an_image():
    def peak(count):
        corners = 12 * np.transpose(np.divmod(np.arange(count), 70))
        truth = sx.Annotation("a.png", (999, 999), np.c_[corners, corners + 10])
        found = truth.with_objects(truth.boxes + 1, "object", np.linspace(0, 1, count))
        tracemalloc.start()
        try:
            assert sx.score_detections([(truth, found)]).average_precision == 1
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1000)  # for the imports
    assert peak(5000) < 6 * peak(1000)


def test_the_error_sheet_draws_from_many_images_and_in_colour(tmp_path):
    pairs = []
    for name, count in ("crowd", 9), ("b", 1), ("c", 1):
        Image.new("RGB", (40, 40), "red").save(tmp_path / f"{name}.png")
        truth = sx.Annotation(tmp_path / f"{name}.png", (40, 40), [[5, 5, 20, 20]] * count)
        pairs.append((truth, truth.with_objects([], [])))
    panels = plot_errors(sx.score_detections(pairs), 0.5, 4).axes
    assert [axes.get_title().split()[0] for axes in panels] == ["crowd.png", "b.png", "c.png", "crowd.png"]
    assert panels[0].images[0].get_array()[0, 0].tolist() == [255, 0, 0]
