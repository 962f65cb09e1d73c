"""Groups in which every member was compared with the keeper itself, so that no chain can form."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from shapeext.retrieval.duplicates.files import Files
from shapeext.retrieval.duplicates.tasks import Task, Tasks
from shapeext.retrieval.duplicates.verdicts import Verdict, compare_files

Pair = tuple[int, int]  # the older file first
Screen = Callable[[list[Pair]], list[Pair]]


class Groups:
    """Every file starts as the keeper of its own group.

    Attributes
    ----------
    keepers : (N,) int
        Each file's keeper.
    members
        The other files of each keeper that has any.
    changed
        The files that gained members or lost their keeper, since the caller last emptied this.
    """

    def __init__(self, files: Files, tasks: Tasks, edited: bool) -> None:
        self._files, self._tasks, self._edited = files, tasks, edited
        self.keepers = np.arange(len(files), dtype=np.int64)
        self.members = defaultdict[int, list[int]](list)
        self.changed: set[int] = set()
        self._reasons: dict[int, tuple[int, Verdict]] = {}  # whom each member was compared with
        self._spent: set[Pair] = set()  # a pair joins groups at most once, so the search must end

    def verdict(self, member: int) -> Verdict:
        return self._reasons[member][1]

    def join(self, candidates: Iterable[tuple[int, int]], screen: Screen = list) -> None:
        """Compare the keepers of each two files, if they pass `screen`, and merge the groups that match."""
        ends = ((int(self.keepers[a]), int(self.keepers[b])) for a, b in candidates)
        pairs = screen(sorted({self._pair(a, b) for a, b in ends if a != b} - self._spent))
        for pair, verdict in zip(pairs, self._compare(pairs), strict=True):
            if verdict is None:
                self._spent.add(pair)
                continue
            holder, member = pair[verdict.keeper], pair[1 - verdict.keeper]
            keeper = int(self.keepers[holder])
            if self.keepers[member] != member or keeper == member:
                self.changed.add(keeper)  # an earlier pair took it: look again
                continue
            self._spent.add(pair)
            moved = [member, *self.members.pop(member, ())]
            self.keepers[moved] = keeper
            self.members[keeper] += moved
            self._reasons[member] = holder, verdict
            self.changed.add(keeper)

    def confirm(self) -> None:
        """Compare each member that came through another with its keeper, and release it if that fails."""
        doubted = sorted(
            member for member, (holder, _) in self._reasons.items() if holder != self.keepers[member]
        )
        pairs = [self._pair(member, int(self.keepers[member])) for member in doubted]
        failed = []
        for member, pair, verdict in zip(doubted, pairs, self._compare(pairs), strict=True):
            if verdict is not None and pair[verdict.keeper] != member:
                self._reasons[member] = pair[verdict.keeper], verdict
            else:
                failed.append(member)
        self.release(failed)

    def release(self, files: Iterable[int], may_return: bool = False) -> None:
        left = set()
        for member in files:
            if (keeper := int(self.keepers[member])) != member:
                holder, _ = self._reasons.pop(member)
                if may_return:
                    self._spent.discard(self._pair(holder, member))
                self.keepers[member] = member
                self.changed.add(member)
                left.add(keeper)
        for keeper in left:
            if remaining := [member for member in self.members.pop(keeper) if self.keepers[member] == keeper]:
                self.members[keeper] = remaining

    def _pair(self, a: int, b: int) -> Pair:
        return (a, b) if self._files.ages[a] < self._files.ages[b] else (b, a)

    def _compare(self, pairs: list[Pair]) -> list[Verdict | None]:
        results = self._tasks.run([Task(compare_files, pair, (self._edited,)) for pair in pairs])
        return [Verdict.from_bytes(result or b"") for result in results]
