"""Runs the commands that a page shows, as a reader in a fresh checkout would.

usage: run_page.py PAGE SOURCE BUILD SCRATCH

Each command of an `sh` block must succeed. In a `console` block, the lines under
a command are all that it prints, where `...` stands for any text, and it must
fail if and only if they hold "error:".
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

COMMAND = r"(?:.*\\\n)*.+"


def find_commands(page: str) -> Iterator[tuple[str, str | None]]:
    """Yields each command, with its output if the page shows that."""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
        if language in ("sh", "bash", "shell"):
            yield from ((command, None) for command in re.findall(COMMAND, block))
        elif language == "console":
            yield from re.findall(rf"^\$ ({COMMAND})\n((?:(?!\$ ).*\n)*)", block, re.M)


def matches(shown: str, printed: str) -> bool:
    parts = re.split(r"^ *\.\.\.\n|\.\.\.", shown, flags=re.M)
    pattern = ".*".join(map(re.escape, parts)).removesuffix("\\\n")
    return bool(re.fullmatch(pattern + r"\s*", printed, re.S))


def make_checkout(source: Path, build: Path, scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    for folder in ("examples", "utils"):
        shutil.copytree(source / folder, scratch / folder)
    # What the commands write under build/ stays in the scratch folder.
    (scratch / "build").mkdir()
    for entry in ("bin", "lib", "cmake_install.cmake"):
        (scratch / "build" / entry).symlink_to(build / entry)
    # The pages use Debian's names for upstream's tools.
    (scratch / "bin").mkdir()
    for tool in ("llc", "mlir-opt", "mlir-runner", "mlir-translate"):
        (scratch / "bin" / f"{tool}-22").symlink_to(shutil.which(tool) or tool)
    os.environ["PATH"] += f"{os.pathsep}{scratch / 'bin'}"


def main() -> None:
    page, source, build, scratch = map(Path, sys.argv[1:])
    make_checkout(source, build, scratch)
    commands = list(find_commands(page.read_text(encoding="utf-8")))
    assert commands, "the page shows no command"
    for command, shown in commands:
        print("$", command, flush=True)
        # These build and test the project, so .ci/run runs them and we cannot.
        if subcommand := re.match(r"\./dev \w+", command):
            assert f" {subcommand[0]} " in (source / "dev").read_text(encoding="utf-8")
            continue
        # These need the wheel, whose own tests run them.
        if command.startswith(("pip ", "stowage ")):
            continue
        run = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=scratch,
            encoding="utf-8",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        must_fail = "error:" in (shown or "")
        if bool(run.returncode) != must_fail or not (
            shown is None or matches(shown, run.stdout)
        ):
            sys.exit(f"It exited with {run.returncode}, and printed:\n{run.stdout}")


if __name__ == "__main__":
    main()
