"""The groups, by key, with what is known of each member."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shapeext.core.executors import check_executor, lookahead
from shapeext.core.geometry import to_edges, to_points, transform_points
from shapeext.core.records import Record
from shapeext.core.workers import thread_pool
from shapeext.io.images import image_size
from shapeext.retrieval.duplicates.files import Files, Named
from shapeext.retrieval.duplicates.grouping import Grouping
from shapeext.retrieval.duplicates.groups import Groups
from shapeext.retrieval.duplicates.tasks import Tasks
from shapeext.retrieval.duplicates.verdicts import IDENTICAL, Verdict
from shapeext.retrieval.index.keys import Key
from shapeext.retrieval.index.results import objects
from shapeext.retrieval.index.store import Store
from shapeext.retrieval.progress import progress_bar

_UNCHANGED = IDENTICAL._replace(changes=[])


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Record):
    """One row for each key of each group.

    Attributes
    ----------
    groups : (N,) int
        From 1. A group's first row is the one to keep.
    keys : (N,) str or int
    relations : (N,) str
        "keep"; "copy", which shows nothing that the first lacks; "edit", which may; "link", another name for
        one of the group's files; or "signature", an entry without a file.
    changes : (N,) str
        What leads from the first to this one, such as "reduced, mirrored".
    sizes : (N,) int
        The file's bytes, or 0.
    resolutions : (N, 2) int
        Width and height, or zeros.
    transforms : (N, 2, 3) float
        From this picture's pixel centres to those of the first.
    differences : (N,) tuples of boxes
        Where an edit differs from the first, as (left, top, right, bottom) in its own pixels.
    """

    groups: np.ndarray
    keys: np.ndarray
    relations: np.ndarray
    changes: np.ndarray
    sizes: np.ndarray
    resolutions: np.ndarray
    transforms: np.ndarray
    differences: np.ndarray

    HEADER = "group", "key", "relation", "changes", "bytes", "width", "height", "differences"

    def rows(self, boxes_as_text: bool = True) -> Iterator[tuple[Any, ...]]:
        """Yield plain values for the columns of `HEADER`."""
        boxes = self.differences.tolist()
        if boxes_as_text:
            boxes = [" ".join(",".join(f"{edge:.0f}" for edge in box) for box in own) for own in boxes]
        columns = self.groups, self.keys, self.relations, self.changes, self.sizes, *self.resolutions.T
        return zip(*(column.tolist() for column in columns), boxes, strict=True)


class Member(NamedTuple):
    side: int
    key: Key
    relation: str
    verdict: Verdict = _UNCHANGED
    size: int = 0


def find_groups(
    stores: list[Store], edited: bool, workers: int, executor: Executor | None, progress: bool
) -> list[list[Member]]:
    """Group the entries of one store, or those that two have in common."""
    executor = None if executor is None else check_executor(executor)
    files = Files(stores)
    with (
        thread_pool(workers) as pool,
        progress_bar(None, progress, " comparisons") as advance,
        closing(
            Tasks(files, stores, executor or pool, lookahead(executor) if executor else 4 * workers, advance)
        ) as tasks,
    ):
        groups = Grouping(files, tasks, len(stores) > 1, edited, workers).run()
    found = [*_with_files(files, groups, len(stores) > 1 and edited), *map(_without_files, files.fileless)]
    found = [
        group for group in found if len(group) > 1 and len({member.side for member in group}) == len(stores)
    ]
    return sorted(found, key=lambda group: _order(group[0][:2]))


def tabulate(groups: list[list[Member]]) -> Duplicates:
    members = [member for group in groups for member in group]
    poses = np.array([member.verdict.pose for member in members], float).reshape(-1, 2, 3)
    poses[:, :, 2] = to_points(transform_points(poses, to_edges(np.zeros((1, 2)))))[:, 0]
    return Duplicates(
        np.arange(1, len(groups) + 1).repeat([len(group) for group in groups]),
        objects(member.key for member in members),
        objects(member.relation for member in members),
        objects(", ".join(member.verdict.changes) for member in members),
        np.array([member.size for member in members], np.int64),
        np.array(list(map(_resolution, members)), np.int64).reshape(-1, 2),
        poses,
        objects(tuple(map(tuple, member.verdict.boxes)) for member in members),
    )


def _with_files(files: Files, groups: Groups, links_too: bool) -> Iterator[list[Member]]:
    """A link frees nothing when it is deleted, but from one collection into another it is a leak."""
    involved = {*groups.members, *files.twins, *(files.aliases if links_too else ())}
    for keeper in {int(groups.keepers[number]) for number in involved}:
        members = []
        for number in (keeper, *groups.members.get(keeper, ())):
            verdict = _UNCHANGED if number == keeper else groups.verdict(number)
            relation = "keep" if number == keeper else "copy" if verdict.is_copy else "edit"
            side, size = int(files.sides[number]), int(files.sizes[number])
            members.append(Member(side, files.paths[number], relation, verdict, size))
            members += [Member(*twin, "signature") for twin in files.twins.get(number, ())]
            links = files.aliases.get(number, ()) if links_too else ()
            members += [Member(*link, "link", verdict, size) for link in links if link[0] != side]
        yield members[:1] + sorted(members[1:], key=lambda member: _order(member[:2]))


def _without_files(names: list[Named]) -> list[Member]:
    first, *others = sorted(names, key=_order)
    return [Member(*first, "keep"), *(Member(*name, "signature") for name in others)]


def _resolution(member: Member) -> tuple[int, int]:
    with suppress(OSError, ValueError):
        if member.size:
            return image_size(str(member.key))
    return 0, 0


def _order(named: Named) -> tuple[int, bool, Key]:
    return named[0], isinstance(named[1], str), named[1]
