"""Chooses the command, and turns errors into one line."""

import argparse
import glob
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

import shapeext
from shapeext.cli.console import safe_console, silence, warn
from shapeext.cli.outputs import check_outputs, writes_files
from shapeext.io.text import printable

# Each is a module here with `add_arguments(parser)` and `run(arguments)`. Only the chosen one is imported.
COMMANDS = {
    "demo": "train on and search bundled images, and write pictures",
    "regions": "list an image's shape regions",
    "match": "match the shape features of two images",
    "spectrum": "print an image's shape spectrum, or the distances between several",
    "train": "learn a model from examples",
    "teach": "teach, check and correct a model on a local page",
    "find": "find a model's objects in images",
    "evaluate": "score a model against annotations",
    "inspect": "find rigid parts, and check them for faults and dimensions",
    "index": "add images to an index, or bring it up to date",
    "search": "list the images that look most like others",
    "duplicates": "group the images that are copies of each other",
    "browse": "search and review duplicates on a local page",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return 0 for success, 1 for bad input or 130 for Ctrl-C; bad usage exits with 2."""
    if argv is None:
        argv = expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    parser = _Parser(prog="shapeext", description="Find things by shape.")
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
        check_outputs(arguments)
        with safe_console(persistent=writes_files(arguments)):
            return arguments.run(arguments) or 0
    except BrokenPipeError:
        silence(sys.stdout)  # the reader, such as `head`, has all it wants
        return 1
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        warn(str(error).strip() or type(error).__name__)
        return 1
    except KeyboardInterrupt:
        return 130


def expand_wildcards(words: Sequence[str]) -> list[str]:
    """Replace each word that has `*` or `?` by the files that match it, if any: Windows' shells do not."""
    expanded = []
    for word in words:
        files = glob.glob(word.replace("[", "[[]")) if "*" in word or "?" in word else []  # noqa: PTH207
        expanded += sorted(files) or [word]
    return expanded


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # it may quote a file's name
