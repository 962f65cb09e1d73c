"""Standard output and error that no file name can break or misuse."""

import errno
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from shapeext.io.text import printable

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udc9f]")


def warn(message: object) -> None:
    """Print one line on standard error, above any progress bar."""
    line = f"shapeext: {printable(' '.join(str(message).split()))}"
    if progress := sys.modules.get("tqdm"):
        progress.tqdm.write(line, sys.stderr)
    else:
        print(line, file=sys.stderr)


@contextmanager
def safe_console(persistent: bool) -> Iterator[None]:
    """Guard both streams. If `persistent`, the command goes on when a reader such as `head` has left."""
    # A progress bar redraws itself with carriage returns.
    output, errors = _Stream(sys.stdout, persistent), _Stream(sys.stderr, persistent, allowed="\r")
    with (
        redirect_stdout(cast(TextIO, output)),
        redirect_stderr(cast(TextIO, errors)),
        warnings.catch_warnings(),
    ):
        warnings.showwarning = lambda message, *place, **more: warn(message)
        yield
        output.flush()


def silence(stream: TextIO) -> None:
    """Send the rest of a broken stream nowhere, so that closing it raises nothing."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Stream:
    """Escapes what the encoding lacks and, on a terminal, control characters."""

    def __init__(self, stream: TextIO, persistent: bool, allowed: str = "") -> None:
        self._stream, self._persistent, self._allowed = stream, persistent, allowed
        self._is_terminal = stream.isatty()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if self._is_terminal:
            text = _CONTROLS.sub(
                lambda match: match[0] if match[0] in self._allowed else printable(match[0]), text
            )
        with self._outliving_the_reader():
            try:
                self._stream.write(text)
            except UnicodeEncodeError:
                encoding = self._stream.encoding
                self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        with self._outliving_the_reader():
            self._stream.flush()

    @contextmanager
    def _outliving_the_reader(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the latter is Windows' broken pipe
                raise
            if not self._persistent:
                raise BrokenPipeError from error
            silence(self._stream)
