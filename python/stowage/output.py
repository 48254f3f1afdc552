"""Writes a set of files, so that none is seen before all are whole."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path


@contextmanager
def staging(folder: str | PathLike[str]) -> Iterator[Path]:
    """Yields a place to write to, whose files then move into `folder`."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".stowage-") as place:
        yield Path(place).resolve()
        moves = {file: Path(folder) / file.name for file in Path(place).iterdir()}
        for target in moves.values():
            if target.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
        for file, target in moves.items():
            file.replace(target)
