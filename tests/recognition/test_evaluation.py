import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import shapeext as sx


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
def test_average_precision_is_that_of_pycocotools(seed, iou, tmp_path):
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
    curve = evaluation.curve([0.95, 0.6])
    assert np.c_[curve.precision, curve.recall, curve.false_positives_per_image].tolist() == [
        [1, 0, 0],
        [0.75, 0.75, 0.5],
    ]
    assert evaluation.threshold_for(0.9) == pytest.approx(0.75)
    assert evaluation.threshold_for(0.6) == pytest.approx(0.4)
    assert evaluation.false_alarms(0.5).scores.tolist() == [0.7]
    assert evaluation.misses(0.7).boxes.tolist() == boxes[[3, 2]].tolist()
    with pytest.raises(ValueError, match="no threshold reaches"):
        sx.score_detections([(truth, truth.with_objects(boxes[4:], "object", [1]))]).threshold_for(0.5)
    with pytest.raises(ValueError, match=r"labelled \['cat'\]; their labels are \['object'\]"):
        sx.score_detections([(truth, found)], labels=["cat"])
