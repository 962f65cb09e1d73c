"""The option that sends a command's images to a Dask cluster."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, whose workers have shapeext and see the same files",
    )


@contextmanager
def executor_for(arguments: Namespace) -> Iterator[Executor | None]:
    """Connect to the cluster for the length of the block; without `--scheduler`, give None."""
    if arguments.scheduler is None:
        yield None
        return
    if not arguments.scheduler.strip():
        raise ValueError("--scheduler needs an address, such as tcp://HOST:8786")
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install distributed") from error
    with Client(arguments.scheduler, set_as_default=False) as client:
        yield client.get_executor(pure=False)
