"""The category model: the paper's voting, with discriminative features, and templates as its verifier."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, TypeVar

import numpy as np

from shapeext.core.records import Record
from shapeext.core.scale_space import ScaleSpace
from shapeext.core.workers import thread_map
from shapeext.features.settings import RegionSettings
from shapeext.recognition import storage
from shapeext.recognition.category._similarity import DIMENSIONS, as_blocks, most_similar, whiten
from shapeext.recognition.category._windows import ORIENTATIONS
from shapeext.recognition.category.background import background
from shapeext.recognition.category.grouping import by_aspect
from shapeext.recognition.category.recipe import Recipe
from shapeext.recognition.category.shapes import SCHEMA, Shape, learn_shape, pack_shapes, unpack_shapes
from shapeext.recognition.category.verifier import Sketches, Verdicts
from shapeext.recognition.category.voters import ANNULUS, WINDOW, choose_voters, whitening
from shapeext.recognition.category.windows import Frames
from shapeext.recognition.detections import Detections
from shapeext.recognition.examples import Specimen
from shapeext.recognition.mean_shift import Modes, Window, distinct_poses
from shapeext.recognition.model import catalogue
from shapeext.recognition.options import Search, Thresholds
from shapeext.recognition.parameters import Parameters
from shapeext.recognition.voting import Votes, VotingModel

_THRESHOLD, _MARGIN = 0.5, 0.15
_SAME_OBJECT = Window(position=0.15, log_size=0.2, angle=0.3)
_SMALLEST_PRIOR = math.log(1 / 8)  # below this share of the image's size, all sizes are alike
_DECOYS = 20

Rows = TypeVar("Rows", bound=Record)


class CategoryModel(VotingModel):
    """Objects that vary. A score rises with how far the evidence stands above that of clutter."""

    method = "category"
    recipe: ClassVar[Recipe] = Recipe()
    annulus = ANNULUS
    window = WINDOW
    settings = RegionSettings(scale_step=2**0.25, window=7)
    smallest_radius = 0.06
    smallest_object = 40
    most_regions = 15
    hypotheses = 60
    schema: ClassVar[storage.Schema] = {
        **VotingModel.schema,
        **SCHEMA,
        "descriptor_mean": ("f4", ANNULUS.size),
        "projection": ("f4", ANNULUS.size, DIMENSIONS),
        "feature_vectors": ("f4", "features", DIMENSIONS),
        "feature_weights": ("f4", "features"),
        "cell_mean": ("f4", ORIENTATIONS),
    }

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        if self.arrays["feature_weights"].min() <= 0:
            raise ValueError("feature_weights must be positive")
        self._projection = as_blocks(self.arrays["projection"])
        self._blocks = as_blocks(self.arrays["feature_vectors"].T * math.sqrt(DIMENSIONS))
        self._verifiers = unpack_shapes(self.arrays, self.recipe)
        self._example_shapes = self.arrays["example_shapes"]
        self._example_flipped = self.arrays["example_flipped"]

    @classmethod
    def fit(cls, specimens: list[Specimen], negatives: list[Specimen], workers: int) -> "CategoryModel":
        labels = catalogue(specimens)[1]["example_labels"]
        boxes = np.array([specimen.box for specimen in specimens])
        aspects = (boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1])
        of_label = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        members = [rows[part] for rows in of_label for part in by_aspect(aspects[rows])]
        arrays = cls._learn_voters(specimens, members, workers)

        def with_decoys(decoys: Sequence[np.ndarray | None]) -> "CategoryModel":
            def learn(number: int) -> Shape:
                return learn_shape([specimens[i] for i in members[number]], cls.recipe, decoys[number])

            shapes = pack_shapes(members, thread_map(learn, range(len(members)), workers))
            return cls._from_specimens(
                specimens, _THRESHOLD, cell_mean=background().cell_mean, **arrays, **shapes
            )

        model = with_decoys([None] * len(members))
        if not negatives:
            return model
        before = thread_map(model._find_within, negatives, workers)
        model = with_decoys(model._decoys(negatives, before))
        after, own = (thread_map(model._find_within, group, workers) for group in (negatives, specimens))
        # Unseen look-alikes will score between what these did before and after they were learned.
        wrong = np.mean([Detections.concatenate(each).scores.max(initial=0) for each in (before, after)])
        right = min(found.scores.max(initial=0) for found in own)
        return model.with_threshold(max(_THRESHOLD, min(wrong + _MARGIN * (right - wrong), right)))

    @classmethod
    def _learn_voters(
        cls, specimens: list[Specimen], members: list[np.ndarray], workers: int
    ) -> dict[str, np.ndarray]:
        mean, projection = background().descriptor_mean, whitening(cls.recipe)
        each_circles, descriptors = zip(*thread_map(cls._example_features, specimens, workers), strict=True)
        owners = np.repeat(np.arange(len(specimens)), list(map(len, each_circles)))
        circles = np.concatenate(each_circles)
        vectors = whiten(np.concatenate(descriptors), mean, as_blocks(projection))
        weights = np.zeros(len(owners))
        for rows in members:
            own = np.isin(owners, rows)
            weights[own] = choose_voters(vectors[own], circles[own], owners[own], cls.recipe)
        voters = weights > 0
        return {
            "descriptor_mean": mean,
            "projection": projection,
            "feature_circles": circles[voters],
            "feature_examples": owners[voters],
            "feature_vectors": vectors[voters],
            "feature_weights": weights[voters],
        }

    def _find_within(self, specimen: Specimen) -> Detections:
        left, top, right, bottom = np.rint(specimen.box).clip(0).astype(int)
        inside = np.zeros(specimen.image.grey.shape, bool)
        inside[top:bottom, left:right] = True
        return self.find(specimen.image.grey, min_score=0, mask=inside, workers=1)

    def _decoys(self, negatives: list[Specimen], each: list[Detections]) -> list[np.ndarray | None]:
        """Return, for each shape, the mean cells of what was most taken for it in `each` negative."""
        sources, found = np.repeat(np.arange(len(each)), list(map(len, each))), Detections.concatenate(each)
        sides = np.linalg.norm(np.diff(found.corners[:, :3], axis=1), axis=2)
        frames = Frames(found.corners.mean(axis=1) - 0.5, sides, np.zeros(len(found)))
        groups = self._groups(found.examples, found.mirrored)
        ranked = np.argsort(-found.scores, kind="stable")
        decoys: list[np.ndarray | None] = []
        for number, verifier in enumerate(self._verifiers):
            rows = ranked[groups[ranked] // 2 == number][:_DECOYS]
            cells = [
                verifier.cells(ScaleSpace(negatives[sources[i]].image.grey), frames[i], groups[i] % 2)
                for i in rows
            ]
            decoys.append(np.average(cells, axis=0, weights=found.scores[rows] + 1e-9) if cells else None)
        return decoys

    def _match(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        vectors = whiten(descriptors, self.arrays["descriptor_mean"], self._projection)
        count = round(self.recipe.votes_per_region * self._effort)
        features, margins = most_similar(vectors, self._blocks, count, self.recipe.least_similarity)
        return features, margins * self.arrays["feature_weights"][features]

    def _verify(
        self, search: Search, space: ScaleSpace, votes: Votes, modes: Modes, budget: int
    ) -> Detections:
        """Align every mode with a coarse template, then score the best few with the fine ones."""
        if not len(modes.poses):
            return self._placed(
                search, modes.groups, modes.poses, np.empty((0, 2)), modes.groups > 0, modes.densities
            )
        recipe, verifiers = self.recipe, self._verifiers

        def sketch(group: int, rows: np.ndarray) -> Sketches:
            return verifiers[group // 2].sketch(space, modes.poses[rows], group % 2)

        sketches = _by_group(sketch, modes.groups, search.workers)
        poses, by_votes = sketches.frames.poses(), recipe.vote_weight * np.log(modes.densities + 1e-9)
        ranked = np.argsort(-(sketches.responses + self._prior(search, poses) + by_votes), kind="stable")
        count = math.ceil(recipe.finalists * budget / self.hypotheses)
        finalists = ranked[distinct_poses(poses[ranked], modes.groups[ranked] // 2, _SAME_OBJECT, count)]

        def judge(shape: int, rows: np.ndarray) -> Verdicts:
            return verifiers[shape].judge(space, sketches.frames[finalists[rows]], search.options.mirror)

        verdicts = _by_group(judge, modes.groups[finalists] // 2, search.workers)
        poses = verdicts.frames.poses()
        excess = (verdicts.evidence + self._prior(search, poses) - recipe.even_odds) / recipe.score_width
        scores = 0.5 + 0.5 * excess / np.hypot(1, excess)  # never quite 0 or 1, so ranks survive
        return self._placed(
            search, verdicts.examples, poses, verdicts.frames.sides, verdicts.mirrored, scores
        )

    def _prior(self, search: Search, poses: np.ndarray) -> np.ndarray:
        """An image holds many more small windows than large ones, and so more lucky ones."""
        relative = poses[:, 2] - math.log(search.image.grey.size) / 2
        return self.recipe.size_prior * (relative.clip(_SMALLEST_PRIOR, 0) - _SMALLEST_PRIOR / 2)


def _by_group(function: Callable[[int, np.ndarray], Rows], groups: np.ndarray, workers: int) -> Rows:
    """Call `function` with each group and its rows, and return its answers in the order of the rows."""
    members = {group: np.flatnonzero(groups == group) for group in set(groups.tolist())}
    parts = thread_map(lambda group: function(group, members[group]), members, workers)
    if len(parts) == 1:
        return parts[0]
    return parts[0].concatenate(parts)[np.argsort(np.concatenate(list(members.values())))]
