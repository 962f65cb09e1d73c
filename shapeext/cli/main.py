"""Chooses the command, and turns errors into one line."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, TextIO, cast

import shapeext
from shapeext.cli.common import check_outputs, refuse_overwrites, writes_files

# Each is a module here with `add_arguments(parser)` and `run(arguments)`. Only the chosen one is imported.
COMMANDS = {
    "demo": "train on and search bundled images, and write pictures",
    "regions": "list an image's shape regions",
    "match": "match the shape features of two images",
    "spectrum": "print an image's shape spectrum, or the distances between several",
    "train": "learn a model from examples",
    "find": "find a model's objects in images",
    "evaluate": "score a model against annotations",
    "index": "add images to an index, or bring it up to date",
    "search": "list the images that look most like others",
    "duplicates": "group the images that are copies of each other",
    "browse": "search and review duplicates on a local page",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return 0 for success, 1 for bad input or 130 for Ctrl-C; bad usage exits with 2."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="shapeext", description="Find things by shape.")
    parser.add_argument("--version", action="version", version=f"shapeext {shapeext.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(
                name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
            )
            if name in argv[:1]:
                module = importlib.import_module(f"shapeext.cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        arguments = parser.parse_args(argv)
        refuse_overwrites(arguments)
        check_outputs(arguments)
        output = _Persistent(sys.stdout) if writes_files(arguments) else sys.stdout
        with redirect_stdout(cast(TextIO, output)):
            status = arguments.run(arguments)
            sys.stdout.flush()
        return status or 0
    except BrokenPipeError:
        _silence(sys.stdout)  # the reader, such as `head`, has all it wants
        return 1
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print(f"shapeext: {' '.join(str(error).split()) or type(error).__name__}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


class _Persistent:
    """Output that outlives its reader, so that `| head` does not cost a command the files it has to write."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
        except BrokenPipeError:
            _silence(self._stream)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except BrokenPipeError:
            _silence(self._stream)


def _silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
