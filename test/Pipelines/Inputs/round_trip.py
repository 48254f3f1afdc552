"""Passes each dumped pipeline back, and compares all that the two runs write.

usage: round_trip.py PROGRAM, in an empty folder
"""

import subprocess
import sys
from pathlib import Path

# With the status that they must give, and the number of files.
OPTIONS = [
    ("", 0, 0),
    ("budget=600 skip=tile swaps={strategy=greedy serial prefetch=2}", 0, 0),
    ("budget=1KiB swaps={serial} host=arguments,results count=arguments,stack", 0, 0),
    ("report={a plan.json},- arena=global host-budget=1MiB", 0, 1),
    ('report="a plan.html" poison strict effort=low lower=none', 0, 1),
    ("report={one, or two.json},plan.h arena=argument", 0, 2),
    ("lower=gpu alignment=128 skip=raise,canonicalize,partition,verify-plan", 0, 0),
    ("lower=async budget={2 KiB} skip=isolate,fuse,schedule", 0, 0),
    ("budget=1 skip=insert-swaps report=refused.json", 1, 1),
]


def run(flag):
    command = ["stow-opt", sys.argv[1], flag, "--dump-pass-pipeline"]
    done = subprocess.run(command, text=True, capture_output=True)
    files = {path: path.read_text() for path in Path().iterdir()}
    for path in files:
        path.unlink()
    return done.returncode, done.stdout, done.stderr, files


for pipeline in ("stow-pipeline", "stow-plan-pipeline"):
    for options, status, count in OPTIONS:
        first = run(f"--{pipeline}={options}")
        assert (first[0], len(first[3])) == (status, count), (options, first[2])
        dumped = first[2][first[2].index("builtin.module(") :].partition("\n)\n")[0]
        assert run(f"--pass-pipeline={dumped})") == first, (pipeline, options)
