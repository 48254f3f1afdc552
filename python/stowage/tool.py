"""Runs stow-compile, which the wheel carries."""

import re
import subprocess
from pathlib import Path

from .errors import Error

NATIVE = Path(__file__).parent / "native"


def stow_compile(*arguments: str | Path) -> str:
    """Returns what the tool says, or raises it."""
    run = subprocess.run(
        [NATIVE / "stow-compile", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    # A binary file has no lines.
    text = re.sub(r"(?m)^<unknown>:0: |:0:0(?=: )", "", run.stderr)
    if run.returncode == 0:
        return text
    if run.returncode < 0:
        raise Error(f"stow-compile ended with signal {-run.returncode}\n{text}".strip())
    # A summary may stand before the error.
    error = re.search(r"(?m)^(?:\S.*: )?error: ", text)
    raise Error(text[error.start() if error else 0 :].removeprefix("error: ").strip())
