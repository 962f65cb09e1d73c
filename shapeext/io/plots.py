"""The mark that tells shapeext's own plots from the user's pictures, so that neither passes for the other."""

import os
from pathlib import Path

PLOT_MARK = "Plotted by shapeext"

_HEAD_BYTES = 1024
# These keep their metadata after the pixels.
_MARKED_AT_THE_END, _TAIL_BYTES = (".pdf", ".webp"), 2**18


def is_plot(path: Path) -> bool:
    """Say whether shapeext drew this file. One that cannot be read is left for its reader to report."""
    if path.name.endswith(".found.png"):  # as `find` names them, which outlasts an editor's saving
        return True
    try:
        with path.open("rb", buffering=0) as file:
            metadata = file.read(_HEAD_BYTES)
            if path.suffix.lower() in _MARKED_AT_THE_END:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
                metadata += file.read()
    except OSError:
        return False
    return PLOT_MARK.encode() in metadata
