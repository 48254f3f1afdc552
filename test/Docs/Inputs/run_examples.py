"""Runs the example in each pass's description.

usage: run_examples.py PAGE

Each `##` section must show an input, a `stow-opt` command, and a part of what that
prints. In the output, white space does not count, `...` stands for any text, and a
value may have any name, if it is the same at each mention. The command must fail if
and only if the output holds "error:".
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

EXAMPLE = re.compile(
    r"```mlir\n(?P<input>[^`]*)```\s+`(?P<command>stow-opt [^`]*)`.*?"
    r"```\w+\n(?P<output>[^`]*)```",
    re.S,
)


def to_pattern(shown: str) -> str:
    parts, names = [], set()
    for token in re.findall(r"\.\.\.|%\w+|\w+|\S", shown):
        if token == "...":
            parts.append(".*?")
        elif token[0] != "%":
            parts.append(re.escape(token))
        elif (name := f"v{token[1:]}") in names:
            parts.append(rf"(?P={name})\b")
        else:
            names.add(name)
            parts.append(rf"(?P<{name}>%\w+)\b")
    return r"\s*".join(parts)


def find_fault(name: str, section: str) -> str | None:
    example = EXAMPLE.search(section)
    if not example or not re.search(rf"--{name}([= ]|$)", example["command"]):
        return "has no example"
    run = subprocess.run(
        shlex.split(example["command"]),
        input=example["input"],
        encoding="utf-8",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if bool(run.returncode) != ("error:" in example["output"]) or not re.search(
        to_pattern(example["output"]), run.stdout, re.S
    ):
        return f"exited with {run.returncode}, and printed:\n{run.stdout}"
    return None


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    sections = re.findall(r"^## `-([\w-]+)`\n(.*?)(?=^## |\Z)", page, re.M | re.S)
    assert sections, "the page describes no pass"
    faults = [
        f"{name} {fault}"
        for name, section in sections
        if (fault := find_fault(name, section))
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
