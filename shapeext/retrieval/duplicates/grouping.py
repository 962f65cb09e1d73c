"""Groups of copies: signatures choose a few candidates for each image, and `is_copy` decides."""

from collections import defaultdict, deque
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapeext.core.workers import thread_pool
from shapeext.retrieval.describing.describers import SignatureDescriber
from shapeext.retrieval.describing.signatures import signature
from shapeext.retrieval.duplicates.copies import Thumbnail, is_copy, thumbnail
from shapeext.retrieval.index._codes import Codes
from shapeext.retrieval.index.indexing import file_stamp
from shapeext.retrieval.index.keys import FileKey, Key
from shapeext.retrieval.index.store import Entry, Store
from shapeext.retrieval.progress import progress_bar

# An image also searches with these parts of itself, as (side, left, top) in shares of its size and of the
# room to spare. They resemble its cropped copies; the last drops the corners that turning adds.
_VIEWS = [(0.84, 0.5, 0.5), (0.84, 0, 0), (0.84, 0, 1), (0.84, 1, 0), (0.84, 1, 1), (0.62, 0.5, 0.5)]
_CANDIDATES = 6
_CLOSE, _CLOSE_CANDIDATES = 0.3, 24  # signatures cannot tell a copy from a look-alike as close as this
_SAME = 1e-3  # allows for the rounding of the machine that made the index
_FARTHEST = 1.1  # unrelated signatures are 1.4 apart
_ROUND = 32  # images examined between merges; it is fixed so that groups do not depend on the workers
_THUMBNAILS_KEPT = 1024


class _Picture(NamedTuple):
    """The entries of one index that share a signature."""

    side: int
    signature: bytes
    keys: list[Key]
    path: Path | None


def find_duplicates(stores: list[Store], workers: int, progress: bool) -> list[list[Key]]:
    """Group the copies within one store, or across two.

    An image that finds a copy searches again outside its group, so a crowd of near copies costs about one
    comparison each and hides nothing.
    """
    search = _Search(stores)
    groups = np.arange(len(search.pictures))
    members = {number: [number] for number in range(len(groups))}
    queue = deque(members)
    with thread_pool(workers) as pool, progress_bar(len(queue), progress) as advance:
        while queue:
            numbers = [queue.popleft() for _ in range(min(_ROUND, len(queue)))]
            copies = list(pool.map(lambda number: search.find_copy(number, groups), numbers))
            for number, copy in zip(numbers, copies, strict=True):
                if copy is None:
                    advance(1)
                    continue
                queue.appendleft(number)
                smaller, larger = sorted(groups[[number, copy]], key=lambda group: len(members[group]))
                if smaller != larger:
                    groups[members[smaller]] = larger
                    members[larger] += members.pop(smaller)

    found = []
    for numbers in members.values():
        keys = [(search.pictures[n].side, key) for n in numbers for key in search.pictures[n].keys]
        if len(keys) > 1 and len({side for side, _ in keys}) == len(stores):
            found.append([key for _, key in sorted(keys, key=lambda pair: (pair[0], _order(pair[1])))])
    return sorted(found, key=lambda keys: _order(keys[0]))


class _Search:
    def __init__(self, stores: list[Store]) -> None:
        self.pictures: list[_Picture] = []
        self._sides: list[tuple[Codes, int]] = []
        for side, store in enumerate(stores):
            pictures, codes = _distinct_pictures(store, side), Codes()
            for picture in pictures:
                codes.extend(np.frombuffer(picture.signature, "<f4")[None])
            self._sides.append((codes, len(self.pictures)))
            self.pictures += pictures
        self._thumbnail = lru_cache(_THUMBNAILS_KEPT)(self._read_thumbnail)
        self._queries = lru_cache(_THUMBNAILS_KEPT)(self._describe_views)
        self._is_copy = lru_cache(64 * _THUMBNAILS_KEPT)(self._confirm)

    def find_copy(self, number: int, groups: np.ndarray) -> int | None:
        """Return a copy of the picture from another group, and from the other index if there are two."""
        codes, start = self._sides[-1 - self.pictures[number].side]
        own_groups = groups[start : start + len(codes)]
        found = codes.nearest(self._queries(number), _CLOSE_CANDIDATES, _FARTHEST, own_groups, groups[number])
        ranked = np.sort(np.concatenate(found), order=["distance", "row"])
        rows = [
            *_first_distinct(ranked["row"], _CANDIDATES),
            # One view's look-alikes must not hide another view's copy.
            *(hits["row"][0] for hits in found if len(hits)),
            *_first_distinct(ranked["row"][ranked["distance"] < _CLOSE], _CLOSE_CANDIDATES),
        ]
        candidates = (start + int(row) for row in dict.fromkeys(rows))
        return next((other for other in candidates if self._is_copy(*sorted((number, other)))), None)

    def _read_thumbnail(self, number: int) -> Thumbnail | None:
        path = self.pictures[number].path
        try:
            return None if path is None else thumbnail(path)
        except (OSError, ValueError):
            return None

    def _describe_views(self, number: int) -> np.ndarray:
        queries = [np.frombuffer(self.pictures[number].signature, "<f4")]
        if (picture := self._thumbnail(number)) is not None:
            size = np.array(picture.pixels.shape[::-1])
            for side, *place in _VIEWS:
                width, height = part = np.ceil(side * size).astype(int)
                left, top = ((size - part) * place).astype(int)
                queries.append(signature(picture.pixels[top : top + height, left : left + width]))
        return np.array([query for query in queries if query.any()], np.float32).reshape(-1, len(queries[0]))

    def _confirm(self, first: int, second: int) -> bool:
        if self.pictures[first].signature == self.pictures[second].signature:
            return True
        a, b = self._thumbnail(first), self._thumbnail(second)
        return a is not None and b is not None and is_copy(a, b)


def _distinct_pictures(store: Store, side: int) -> list[_Picture]:
    keys, paths = defaultdict[bytes, list[Key]](list), dict[bytes, Path]()
    for entry in sorted(store.entries(), key=lambda entry: _order(store.home.shown(entry.key))):
        blob, key = (
            store.vectors(SignatureDescriber.space, [entry.signature]).tobytes(),
            store.home.shown(entry.key),
        )
        if isinstance(entry.key, FileKey):
            # A file that was moved or rewritten must not pass for a spare copy of the only one left.
            if not _is_current(entry, path := Path(store.home.path(entry.key)), blob):
                continue
            paths.setdefault(blob, path)
        keys[blob].append(key)
    return [_Picture(side, blob, names, paths.get(blob)) for blob, names in keys.items()]


def _is_current(entry: Entry, path: Path, blob: bytes) -> bool:
    """Say whether the file still shows what was indexed."""
    size, modified = file_stamp(str(path))
    if size != entry.size:
        return False
    if modified == entry.modified:
        return True
    # Copying changes a file's time, and another uncompressed picture may well have its size.
    try:
        return bool(np.linalg.norm(signature(path) - np.frombuffer(blob, "<f4")) < _SAME)
    except (OSError, ValueError):
        return False


def _first_distinct(rows: np.ndarray, count: int) -> list[int]:
    return list(dict.fromkeys(rows.tolist()))[:count]


def _order(key: Key) -> tuple[bool, Key]:
    return isinstance(key, str), key
