"""One call over many images: results stream in order, and a bad image fails alone."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from shapeext.core.executors import check_executor, in_order, lookahead, submitter
from shapeext.core.workers import count_workers, thread_pool
from shapeext.features.descriptors import Features, extract_features
from shapeext.io.files import PathLike
from shapeext.io.images import ImageLike, as_grey, as_mask, image_size, list_pages
from shapeext.io.preparing import prepare_image
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model

Value = TypeVar("Value")
Images = Iterable[ImageLike] | PathLike
_Outcome = tuple[Any, str | None, tuple[int, int] | None]  # a BatchResult without its source

_IMAGE_ERRORS = OSError, ValueError, TypeError, MemoryError
# A larger image keeps every thread busy by itself. Taking those one at a time bounds the memory, and
# leaves no long task for Ctrl-C to wait for.
_SMALL_IMAGE_PIXELS = 250_000

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class BatchResult(Generic[Value]):
    """What became of one image.

    Attributes
    ----------
    source
        The image as it was given.
    value
        The result, or None if the image failed.
    error
        Why it failed, in one line, or None.
    size
        Its (width, height), or None if it could not be read.
    """

    source: ImageLike = field(repr=False)
    value: Value | None
    error: str | None
    size: tuple[int, int] | None


def find_many(
    model: Model,
    images: Images,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> Iterator[BatchResult[Detections]]:
    """Yield `model.find` of each image, in order, reading only a few images ahead.

    Parameters
    ----------
    model
    images
        A folder or a file, whose pages come one by one, or any iterable of arrays, paths and PIL images.
        That may be endless.
    executor
        Runs the images in place of this process's threads: any `concurrent.futures.Executor` whose
        workers see the files. That of a Dask client sends the model to each worker once.
    workers
        Threads: in all, by default one per usable core; with an `executor`, per image, by default one.
    **options
        Those of `Model.find`. A bad one raises here, before any image is read.
    """
    if not isinstance(model, Model):
        raise TypeError(f"model must be a Model, not {type(model).__name__}")
    model.options(**{name: value for name, value in options.items() if name != "mask"})
    return _batch(model.find, prepare_image, images, executor, workers, options)


def extract_many(
    images: Images, *, executor: Executor | None = None, workers: int | None = None, **options: Any
) -> Iterator[BatchResult[Features]]:
    """Yield `extract_features` of each image with these `options`. The rest is as in `find_many`."""
    unmasked: dict[str, Any] = options | {"mask": None}
    extract_features(np.zeros((16, 16), np.uint8), workers=1, **unmasked)
    return _batch(extract_features, as_grey, images, executor, workers, options)


def _batch(
    function: Callable[..., Value],
    read: Callable[[ImageLike], Any],
    images: Images,
    executor: Executor | None,
    workers: int | None,
    options: dict[str, Any],
) -> Iterator[BatchResult[Value]]:
    job, sources = _checked_job(function, read, options), iterate_images(images)
    if executor is None:
        return _results(_on_threads(job, sources, count_workers(workers)))
    threads = 1 if workers is None else count_workers(workers)
    return _results(_on_executor(job, sources, threads, check_executor(executor)))


def _checked_job(
    function: Callable[..., Any], read: Callable[[ImageLike], Any], options: dict[str, Any]
) -> Callable[..., _Outcome]:
    """Read the mask once, so that later errors can only be an image's own."""
    if (mask := options.get("mask")) is not None:
        options = options | {"mask": as_mask(mask, as_grey(mask, "mask").shape)}
    return partial(_attempt, partial(function, **options), read)


def iterate_images(images: Images) -> Iterator[ImageLike]:
    """List a folder or a file page by page, and refuse to take a single array's rows for images."""
    if isinstance(images, str | os.PathLike):
        return iter(list_pages(images))
    if not isinstance(images, Iterable) or (isinstance(images, np.ndarray) and _is_one_image(images)):
        raise TypeError("images must be a folder or an iterable of images; put a single image in a list")
    return iter(images)


def _is_one_image(array: np.ndarray) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)


def _attempt(
    function: Callable[..., Any], read: Callable[[ImageLike], Any], image: ImageLike, workers: int
) -> _Outcome:
    size = None
    try:
        prepared = read(image)
        size = prepared.shape[1], prepared.shape[0]
        return function(prepared, workers=workers), None, size
    except _IMAGE_ERRORS as error:
        return None, " ".join(str(error).split()) or type(error).__name__, size


def _on_threads(
    job: Callable[..., _Outcome], sources: Iterator[ImageLike], workers: int
) -> Iterator[tuple[ImageLike, _Outcome]]:
    with thread_pool(workers) as pool, thread_pool(1) as calling_thread:

        def submit(image: ImageLike) -> Future[_Outcome]:
            if _is_small(image):
                return pool.submit(job, image, 1)
            return calling_thread.submit(job, image, workers)

        yield from in_order(submit, sources, 2 * workers)


def _on_executor(
    job: Callable[..., _Outcome], sources: Iterator[ImageLike], workers: int, executor: Executor
) -> Iterator[tuple[ImageLike, _Outcome]]:
    submit = submitter(executor, job)
    yield from in_order(lambda image: submit(_anchored(image), workers), sources, lookahead(executor))


def _results(outcomes: Iterator[tuple[ImageLike, _Outcome]]) -> Iterator[BatchResult[Any]]:
    for number, (source, outcome) in enumerate(outcomes):
        result = BatchResult(source, *outcome)
        if result.error is not None:
            _log.info("image %d failed: %s", number, result.error)
        yield result


def _is_small(image: Any) -> bool:
    try:
        size = image_size(image) if isinstance(image, str | os.PathLike) else image.size
    except (*_IMAGE_ERRORS, AttributeError):
        return True  # it will fail at once
    return isinstance(size, int | tuple) and bool(np.prod(size) <= _SMALL_IMAGE_PIXELS)


def _anchored(image: ImageLike) -> ImageLike:
    """Another process may have another working directory."""
    return Path(image).absolute() if isinstance(image, str | os.PathLike) else image
