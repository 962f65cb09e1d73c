"""A searchable collection of images in one SQLite file."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core import checks
from shapeext.core.workers import count_workers
from shapeext.io.files import PathLike, as_path
from shapeext.io.images import ImageLike, list_pages, pages_of
from shapeext.io.pages import split_page
from shapeext.retrieval.arguments import Query, check_iterable, check_key, check_label, query_vectors
from shapeext.retrieval.describing.describers import (
    Describer,
    SignatureDescriber,
    SpectrumDescriber,
    SpectrumSettings,
    describer_for,
)
from shapeext.retrieval.index.clusters import NearestCluster
from shapeext.retrieval.index.indexing import add_files, forget_split_files
from shapeext.retrieval.index.keys import FileKey, Key, StoredKey
from shapeext.retrieval.index.neighbours import Neighbours
from shapeext.retrieval.index.pruning import deleted_files
from shapeext.retrieval.index.results import Changes, Entries, Hits, Skipped, objects, skipped_changes
from shapeext.retrieval.index.store import Entry, Store, signature_entry

if TYPE_CHECKING:
    from shapeext.retrieval.duplicates.report import Duplicates, Member


class Index:
    """Signatures of images, by key. Threads may share an `Index`, and processes a file.

    Parameters
    ----------
    path
        The index's file. Without one, the index lasts as long as this object.
    spectrum
        Use the paper's plain spectrum in place of `signature`. An existing file knows which it uses.
    create
        Whether a missing file is made, or is an error.
    """

    def __init__(
        self, path: PathLike | None = None, *, spectrum: SpectrumSettings | None = None, create: bool = True
    ) -> None:
        if not isinstance(spectrum, SpectrumSettings | None):
            raise TypeError(f"spectrum must be SpectrumSettings, not {type(spectrum).__name__}")
        self.path = None if path is None else as_path(path)
        wanted = SignatureDescriber() if spectrum is None else SpectrumDescriber(spectrum)
        self._store = Store(self.path, wanted.recipe() if create else None)
        self._known_describer = describer_for(self._store.recipe)
        if spectrum is not None and self._known_describer != wanted:
            self.close()
            raise ValueError(f"{self._store.name} was not made with spectrum={spectrum}, and cannot mix two")

    def add(
        self,
        folder_or_paths: PathLike | Iterable[PathLike],
        *,
        label: str | Callable[[Path], str | None] | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> Changes:
        """Read the files that are new, or whose size or time has changed. Work is committed every second.

        Parameters
        ----------
        folder_or_paths
            Folders, which are searched recursively, and files. Each page of a PDF or TIFF is an entry.
            A subfolder that cannot be listed comes
            back as skipped, and its earlier entries stay.
        label
            One for all, or a function of a file's path. None leaves any earlier label.
        workers
            Threads; by default, one per usable core.
        executor
            Reads the files in place of those threads: any `concurrent.futures.Executor` that sees them.
        progress
            Show a progress bar.
        """
        if not callable(label):
            check_label("label", label)
        errors: list[OSError] = []
        paths = list_pages(folder_or_paths, on_error=errors.append)
        inherited = forget_split_files(self._store, paths)

        def label_of(path: Path) -> str | None:
            given = check_label("label", label(path) if callable(label) else label)
            return inherited.get(split_page(path).file) if inherited and given is None else given

        files = zip(paths, map(label_of, paths), strict=True)
        changes = add_files(
            self._store, self._describer.describe, files, len(paths), workers, executor, progress
        )
        unlisted = {
            self._store.home.shown(self._store.home.key(error.filename)): f"cannot open it: {error.strerror}"
            for error in errors
        }
        return Changes.concatenate([changes, skipped_changes(unlisted)])

    def migrate(
        self,
        old: "Index | PathLike",
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> Changes:
        """Add the files of an index with other signatures, under their labels. `old` is only read.

        Entries from `add_signatures` have no image to read again, and come back as skipped.
        """
        with nullcontext(old) if isinstance(old, Index) else Index(old, create=False) as source:
            rows = source._store.labels(skipped_too=True)
            files = [
                (page, label)
                for key, label in rows
                if isinstance(key, FileKey)
                for page in pages_of(Path(source._store.home.path(key)))
            ]
        fileless = skipped_changes({key: "it has no file" for key, _ in rows if not isinstance(key, FileKey)})
        changes = add_files(
            self._store, self._describer.describe, files, len(files), workers, executor, progress
        )
        return Changes.concatenate([changes, fileless])

    def add_signatures(
        self, keys: Iterable[Key | PathLike], array: ArrayLike, labels: Iterable[str | None] | None = None
    ) -> None:
        """Store one row of `array` under each key, a string or an integer: all of them, or none.

        A key that is already there is replaced. A row of zeros is a blank image.
        """
        vectors = self._describer.space.check("array", array)
        names = [check_key(key) for key in check_iterable("keys", keys)]
        labels = [None] * len(names) if labels is None else labels
        texts = [check_label("labels", label) for label in check_iterable("labels", labels)]
        if not len(names) == len(vectors) == len(texts):
            raise ValueError(f"there are {len(names)} keys, {len(vectors)} rows and {len(texts)} labels")
        self._store.write(map(signature_entry, map(Entry, names, texts), vectors))

    def remove(self, keys: Key | PathLike | Iterable[Key | PathLike]) -> int:
        """Forget keys, files with their pages, and all in folders, and return how many entries went.

        A `Path` that is not an entry is taken for a folder, even if it is gone; a string only if it exists.
        """
        stored: list[StoredKey] = []
        is_single = isinstance(keys, str | os.PathLike | int | np.integer)
        for key in check_iterable("keys", [keys] if is_single else keys):
            if entry := self._find(key):
                stored.append(entry.key)
            elif isinstance(key, os.PathLike) or (isinstance(key, str) and key and os.path.lexists(key)):
                stored += self._store.home.within(key, self._store.files())
        return self._store.delete(stored)

    def prune(self, *, whole_folders: bool = False) -> list[Key]:
        """Forget deleted files, and return their keys.

        A folder that is missing or empty may only be unmounted, so its entries stay unless `whole_folders`.
        """
        keys = deleted_files(self._store, whole_folders)
        self._store.delete(keys)
        return [self._store.home.shown(key) for key in keys]

    def describe(self, image: ImageLike, *, mask: ImageLike | None = None) -> np.ndarray:
        """Return an image's signature, of the kind that this index holds."""
        return self._describer.describe(image, mask)

    def search(self, image_or_signature: Query, k: int | None = 10, *, radius: float | None = None) -> Hits:
        """Return the `k` nearest entries that lie within `radius`; None lifts either limit.

        An array of one dimension is a signature. A blank image finds nothing.
        """
        return self.search_many([image_or_signature], k, radius=radius, workers=1)[0]

    def search_many(
        self,
        queries: Iterable[Query],
        k: int | None = 10,
        *,
        radius: float | None = None,
        workers: int | None = None,
    ) -> list[Hits]:
        """`search` for each of several images, or each row of an array of signatures, sharing the work."""
        count = math.inf if k is None else checks.integer("k", k)
        reach = math.inf if radius is None else checks.number("radius", radius, 0)
        workers = count_workers(workers)
        vectors = query_vectors(queries, self._describer, workers)
        return self._neighbours.search(vectors, count, reach, workers)

    def classify(
        self, queries: Iterable[Query], method: str = "neighbour", *, workers: int | None = None
    ) -> list[str | None]:
        """Return the label of each query's nearest labelled "neighbour" or nearest "cluster".

        A blank image gets None.
        """
        checks.choice("method", method, ("neighbour", "cluster"))
        vectors = query_vectors(queries, self._describer, count_workers(workers))
        known = list(self._store.entries(labelled=True))
        if not known:
            raise ValueError(f"{self._store.name} has no labels: give some to add or add_signatures")
        examples = self._store.vectors(self._describer.space, [entry.signature for entry in known])
        labels = objects(entry.label for entry in known)
        if method == "cluster":
            found = NearestCluster().fit(examples, labels).predict(vectors)
        else:
            found = labels[[self._describer.space.distances(vector, examples).argmin() for vector in vectors]]
        return [label if vector.any() else None for label, vector in zip(found, vectors, strict=True)]

    def duplicates(
        self,
        against: "Index | None" = None,
        *,
        edited: bool = False,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> list[list[Key]]:
        """Group copies. A group's first key is the one to keep: the others show nothing that it lacks.

        Each was compared with the first, in colour and at full resolution, as the files are now. A copy may
        be resized, recompressed, turned, mirrored, cropped, brightened, made grey or given a plain border.
        The index remembers the verdicts. Entries without a file group only when their signatures are equal.

        Parameters
        ----------
        against
            Return only groups that have keys of both indexes. The one to keep may be in either.
        edited
            Also group the same picture under watermarks, captions, filters and other colours. Such a member
            may show something that the first lacks.
        workers, executor, progress
            As for `add`.

        Examples
        --------
        >>> from PIL import Image
        >>> from skimage import data
        >>> Image.fromarray(data.coffee()).save("whole.png")
        >>> Image.fromarray(data.coffee()).reduce(2).save("half.jpg")
        >>> index = Index()
        >>> _ = index.add(".")
        >>> [[Path(key).name for key in group] for group in index.duplicates()]
        [['whole.png', 'half.jpg']]
        >>> index.duplicate_report().changes.tolist()
        ['', 'reduced']
        """
        groups = self._groups(against, edited, workers, executor, progress)
        return [[member.key for member in group] for group in groups]

    def duplicate_report(
        self,
        against: "Index | None" = None,
        *,
        edited: bool = False,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> "Duplicates":
        """`duplicates` as a table, with each file's size, resolution, relation and differences."""
        from shapeext.retrieval.duplicates.report import tabulate

        return tabulate(self._groups(against, edited, workers, executor, progress))

    def entries(self) -> Entries:
        """List what can be found."""
        return Entries(*self._listing(self._store.labels()))

    def skipped(self) -> Skipped:
        """List the files that could not be read, and the blank images, with the reasons."""
        return Skipped(*self._listing(self._store.problems()))

    def signatures(self, keys: Iterable[Key | PathLike]) -> np.ndarray:
        """Return the stored signatures of `keys`, one a row."""
        blobs = []
        for key in check_iterable("keys", keys):
            if not (entry := self._find(key)) or entry.problem:
                raise ValueError(f"{key} has no signature in {self._store.name}")
            blobs.append(entry.signature)
        return self._store.vectors(self._describer.space, blobs).copy()

    def file(self, key: Key | PathLike) -> Path | None:
        """Return the image file behind a searchable entry, or None if there is no such entry or file."""
        entry = self._find(key)
        if entry is None or entry.problem or not isinstance(entry.key, FileKey):
            return None
        return Path(self._store.home.path(entry.key))

    def close(self) -> None:
        """Release the file. Every change is already on disk."""
        self._store.close()

    def __len__(self) -> int:
        return len(self._store)

    def __contains__(self, key: Key | PathLike) -> bool:
        entry = self._find(key)
        return entry is not None and entry.problem is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "Index()" if self.path is None else f"Index({str(self.path)!r})"

    @property
    def _describer(self) -> Describer:
        if self._known_describer is None:
            raise ValueError(
                f"{self._store.name} holds signatures of another release ({self._store.recipe}): "
                "rebuild it with Index(new).migrate(old) or `shapeext index NEW --migrate OLD`"
            )
        return self._known_describer

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._store, self._describer.space)

    def _groups(
        self,
        against: "Index | None",
        edited: bool,
        workers: int | None,
        executor: Executor | None,
        progress: bool,
    ) -> "list[list[Member]]":
        from shapeext.retrieval.duplicates.report import find_groups  # searching needs none of it

        if not isinstance(against, Index | None):
            raise TypeError(f"against must be an Index, not {type(against).__name__}")
        if not isinstance(edited, bool | np.bool_):
            raise TypeError(f"edited must be True or False, not {type(edited).__name__}")
        indexes = [self] if against is None else [self, against]
        for index in indexes:
            if index._describer != SignatureDescriber():
                raise ValueError(
                    f"{index._store.name} holds plain spectra, and duplicates need the default signature"
                )
        stores = [index._store for index in indexes]
        return find_groups(stores, bool(edited), count_workers(workers), executor, progress)

    def _find(self, key: Key | PathLike) -> Entry | None:
        return self._store.find(check_key(key))

    def _listing(self, rows: Sequence[tuple[StoredKey, str | None]]) -> tuple[np.ndarray, np.ndarray]:
        return objects(self._store.home.shown(key) for key, _ in rows), objects(value for _, value in rows)
