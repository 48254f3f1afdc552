"""Empties each `gpu.wait async` in turn, and prints what the two checks then say.

usage: drop_tokens.py < PLANNED_PROGRAM
"""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from execute import pipe
from token_order import check_order

WAIT = re.compile(r'= "gpu.wait"\(%.*?\) : \(.*?\)')


def drop(index, lowered):
    wait = list(WAIT.finditer(lowered))[index]
    return f'{lowered[: wait.start()]}= "gpu.wait"() : (){lowered[wait.end() :]}'


planned = sys.stdin.read()
lowered = pipe(["stow-opt", "--stow-lower-gpu", "--mlir-print-op-generic"], planned)
for index in range(len(WAIT.findall(lowered))):
    try:
        print("tokens:", check_order(planned, partial(drop, index)))
    except AssertionError as error:
        print("tokens:", error)
    run = subprocess.run(
        [sys.executable, Path(__file__).with_name("on_gpu.py")],
        input=drop(index, lowered),
        text=True,
        capture_output=True,
    )
    print("run:", run.stderr.strip())
