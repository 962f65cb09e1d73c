"""The search for groups, from the cheapest candidates to the dearest.

1. Files whose signatures nearly agree are compared at once. Most copies end here.
2. Where many such files remain apart, they are look-alikes, and their marks choose the candidates.
3. Each remaining keeper is sketched, and searches with parts of itself. Keypoints screen what it finds.
"""

import math
from collections.abc import Callable, Iterator
from itertools import zip_longest

import numpy as np

from shapeext.io.images import image_size
from shapeext.retrieval.duplicates.candidates import Candidates
from shapeext.retrieval.duplicates.crowds import LEAST_CROWD, Crowd, crowds_among, read_marks, read_reference
from shapeext.retrieval.duplicates.files import Files
from shapeext.retrieval.duplicates.groups import Groups, Pair, Screen
from shapeext.retrieval.duplicates.sketches import (
    GLANCE_LENGTH,
    Sketch,
    read_sketch,
)
from shapeext.retrieval.duplicates.tasks import Task, Tasks

# How many candidates each kind of vector names, and within what distance. Unrelated ones are 1.4 apart.
CLOSE = 8, 0.3
VIEWS = 4, 0.8
GLANCES = 3, 0.8
_ALIKE = 3, 0.5
_LARGE_CROWD = 12
# Files whose sketches are held at once. It is fixed so that groups do not depend on the workers.
_BATCH = 8192


class Grouping:
    def __init__(self, files: Files, tasks: Tasks, across: bool, edited: bool, workers: int) -> None:
        self._files, self._tasks, self._across, self._workers = files, tasks, across, workers
        self._edited = edited
        self._groups = Groups(files, tasks, edited)
        self._signatures = self._candidates(files.signatures, np.arange(len(files)))
        self._crowds = np.full(len(files), -1)  # the reference with which a look-alike lines up
        self._sketches: dict[int, Sketch | None] = {}

    def run(self) -> Groups:
        close = self._join_close()
        sketched, by_file = self._glances(
            np.flatnonzero(self._groups.keepers == np.arange(len(self._files))), by_file=True
        )
        glances = self._candidates(by_file, sketched)
        sets = list(self._look_alikes(close, glances, sketched, by_file))
        del close, by_file
        for alike in sets:
            alike, own = self._glances(alike)
            for rows in crowds_among(own.astype(np.float32)):
                self._join_by_marks(alike[rows])
        self._join_by_sketches(glances)
        return self._groups

    def _join_close(self) -> np.ndarray:
        """Compare each file with the largest that is close to it, and return the links between close ones."""
        files, groups, everything = self._files, self._groups, np.arange(len(self._files))
        close = self._signatures.nearest(files.signatures, everything, groups.keepers, *CLOSE)[0]
        links, ranks = _links(everything, close), files.ranks
        close = np.where(close < 0, everything[:, None], close)
        largest = close[everything, ranks[close].argmin(axis=1)]
        for batch in _batches(np.flatnonzero(ranks[largest] < ranks)):
            groups.join(zip(batch.tolist(), largest[batch].tolist(), strict=True))
        groups.confirm()
        return links

    def _look_alikes(
        self, links: np.ndarray, glances: Candidates, askers: np.ndarray, by_file: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Yield each large set of files that resemble each other and are still apart, the largest file first.

        A file's few nearest are of its own size and make, so sets search outside themselves while they grow.
        """
        labels = np.arange(len(self._files))
        while len(askers):
            found = np.vstack(
                [glances.nearest(by_file[some], some, labels, *_ALIKE)[0] for some in _batches(askers, 4)]
            )
            links, askers = np.hstack([links, _links(askers, found)]), askers[found[:, 0] >= 0]
            if links.shape[1] < LEAST_CROWD:
                return
            labels = _components(links, len(labels))
        is_keeper = self._groups.keepers == np.arange(len(labels))
        crowded = np.flatnonzero(np.bincount(labels, is_keeper)[labels] >= LEAST_CROWD)
        crowded = crowded[np.lexsort((self._files.ranks[crowded], labels[crowded]))]
        yield from np.split(crowded, np.flatnonzero(np.diff(labels[crowded])) + 1)

    def _join_by_marks(self, alike: np.ndarray) -> None:
        files, groups = self._files, self._groups
        reference = max(alike.tolist(), key=lambda number: _pixel_count(files.paths[number]))
        results = self._tasks.run([Task(read_marks, (number, reference)) for number in alike.tolist()])
        read_reference.cache_clear()
        if not len(alike := alike[[bool(result) for result in results]]):
            return
        crowd = Crowd(alike, list(filter(None, results)), files.sides, self._across, self._workers)
        if len(alike) > _LARGE_CROWD:
            self._crowds[alike[crowd.is_lined_up]] = reference
        # A copy too coarse to show its marks clearly belongs to the nearest file, not the first tried.
        earlier = groups.keepers[alike]
        groups.release(alike.tolist(), may_return=True)
        self._pursue(alike, lambda numbers: crowd.propose(numbers, groups.keepers))
        is_free = groups.keepers[alike] == alike
        groups.join(zip(alike[is_free].tolist(), earlier[is_free].tolist(), strict=True))
        groups.confirm()

    def _join_by_sketches(self, glances: Candidates) -> None:
        files, groups = self._files, self._groups

        def propose(numbers: np.ndarray) -> list[list[int]]:
            self._sketches = {}
            sketches = self._sketch(numbers.tolist())
            # Within a crowd the marks have spoken, and its files would hide all others.
            crowds = self._crowds[groups.keepers]
            labels = np.where(crowds < 0, groups.keepers, len(files) + crowds)
            views = [
                np.vstack([signature, *([sketch.views] if sketch else [])])
                for signature, sketch in zip(files.signatures[numbers], sketches, strict=True)
            ]
            turns = [
                sketch.glance_queries() if sketch else np.empty((0, GLANCE_LENGTH)) for sketch in sketches
            ]
            by_glance = glances.ranked(turns, numbers, labels, *GLANCES)
            by_view = self._signatures.ranked(views, numbers, labels, *VIEWS)
            return [list(dict.fromkeys(a + b)) for a, b in zip(by_glance, by_view, strict=True)]

        self._pursue(np.arange(len(files)), propose, self._screen)

    def _pursue(
        self, files: np.ndarray, propose: Callable[[np.ndarray], list[list[int]]], screen: Screen = list
    ) -> None:
        """Let the keepers among these files try their candidates, best first.

        One whose group changes searches again outside it, so that many near copies hide no other.
        """
        groups, active = self._groups, files
        while len(active):
            groups.changed.clear()
            for batch in _batches(active):
                if len(batch := batch[groups.keepers[batch] == batch]):
                    for candidates in zip_longest(*propose(batch)):
                        pairs = zip(batch.tolist(), candidates, strict=True)
                        groups.join(
                            ((a, b) for a, b in pairs if b is not None and groups.keepers[a] == a), screen
                        )
            groups.confirm()
            active = files[np.isin(files, list(groups.changed))]

    def _screen(self, pairs: list[Pair]) -> list[Pair]:
        """Keep the pairs whose sketches might line up."""
        sketches = self._sketch([number for pair in pairs for number in pair])
        ends = zip(pairs, sketches[::2], sketches[1::2], strict=True)
        return [pair for pair, a, b in ends if a and b and a.may_match(b, self._edited)]

    def _sketch(self, numbers: list[int]) -> list[Sketch | None]:
        if len(self._sketches) > 2 * _BATCH:
            self._sketches = {}
        new = sorted(set(numbers) - self._sketches.keys())
        for number, result in zip(new, self._tasks.run([Task(read_sketch, (n,)) for n in new]), strict=True):
            self._sketches[number] = Sketch.from_bytes(result) if result else None
        return [self._sketches[number] for number in numbers]

    def _glances(self, numbers: np.ndarray, by_file: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return those of the files that can be read, and a row of glances for each, or for every file."""
        rows = numbers if by_file else np.arange(len(numbers))
        glances = np.zeros((len(self._files) if by_file else len(numbers), GLANCE_LENGTH), np.float16)
        is_read = np.zeros(len(numbers), bool)
        for places in _batches(np.arange(len(numbers))):
            for place, sketch in zip(places, self._sketch(numbers[places].tolist()), strict=True):
                if sketch:
                    glances[rows[place]], is_read[place] = sketch.glances[0], True
        return numbers[is_read], glances if by_file else glances[is_read]

    def _candidates(self, vectors: np.ndarray, rows: np.ndarray) -> Candidates:
        return Candidates(vectors, rows, self._files.sides, self._across, self._workers)


def _batches(numbers: np.ndarray, times: int = 1) -> Iterator[np.ndarray]:
    size = times * _BATCH
    return (numbers[start : start + size] for start in range(0, len(numbers), size))


def _pixel_count(path: str) -> int:
    try:
        return math.prod(image_size(path))
    except (OSError, ValueError):
        return 0


def _links(askers: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Return the (2, N) ends of the links from each asker to the rows that it found."""
    rows, columns = np.nonzero(found >= 0)
    return np.array([askers[rows], found[rows, columns]], np.int32)


def _components(links: np.ndarray, count: int) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph  # slow to import

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.int64)
