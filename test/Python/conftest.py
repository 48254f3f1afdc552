import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def command(tmp_path):
    """Runs `stowage` in an empty folder, with no program on the PATH."""

    def run(*arguments, fails=False):
        done = subprocess.run(
            [Path(sys.executable).with_name("stowage"), *map(str, arguments)],
            cwd=tmp_path,
            env={"PATH": "/nonexistent", "HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if fails else done.stdout

    return run
