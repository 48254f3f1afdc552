"""Measures how planning scales, and how tight the models' arenas are.

usage: planning.py FOLDER     (FOLDER holds models/)
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

STOW_OPT = "build/bin/stow-opt"
STREAMS = 8


def generate(buffers: int) -> str:
    """Chains on 8 streams, in which one op in 20 reads another stream's buffer."""
    rng = random.Random(0)
    lines = ["func.func @f(%x: memref<1024xi8>) {"]
    recent = [[("%x", 1024)] for _ in range(STREAMS)]
    for index in range(buffers):
        stream = rng.randrange(STREAMS)
        source = rng.randrange(STREAMS) if rng.random() < 0.05 else stream
        name, size = rng.choice(recent[source][-4:])
        new = 64 * rng.randint(1, 64)
        lines += [
            f"%{index} = memref.alloc() : memref<{new}xi8>",
            f'"bench.op"({name}, %{index}) {{stow.stream = {stream}}}'
            f" : (memref<{size}xi8>, memref<{new}xi8>) -> ()",
        ]
        recent[stream].append((f"%{index}", new))
    return "\n".join([*lines, "return", "}"])


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds and peak MiB to parse, plan, verify and print."""
    flags = ["--allow-unregistered-dialect", "--stow-plan-memory=strict"]
    command = [STOW_OPT, str(path), *flags, "--stow-verify-plan", "-o", os.devnull]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"planning {path.name} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def print_scaling() -> None:
    print("| Buffers on 8 streams | CPU s | MiB |\n|---|---|---|")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for buffers in (10_000, 100_000):
            path = Path(folder, f"{buffers}.mlir")
            path.write_text(generate(buffers), encoding="utf-8")
            rows.append(min(measure(path) for _ in range(3)))
            print(f"| {buffers:,} | {rows[-1][0]:.2f} | {rows[-1][1]:.0f} |")
    time, memory = (large / small for small, large in zip(*rows, strict=True))
    print(f"| Ratio | {time:.1f} | {memory:.1f} |\n")


def print_tightness(models: Path) -> None:
    print("| Model | Arena | Its peak load | Over | With results | Unplanned |")
    print("|---|---|---|---|---|---|")
    for model in sorted(models.glob("*.mlir")):
        command = [STOW_OPT, str(model), "--stow-pipeline=report=-", "-o", os.devnull]
        report = subprocess.run(command, text=True, capture_output=True, check=True)
        # Callees come first, so the last function is the entry point.
        entry = report.stderr.rsplit("\n@", 1)[-1]
        figures = [
            re.search(rf"{name}: (\d+)", entry)
            for name in ("arena", "total", "peak load")
        ]
        arena, total, load = (int(found[1]) if found else 0 for found in figures)
        over = f"{max(arena / load - 1, 0):.2%}" if load else "-"
        unplanned = report.stderr.count("unplanned:")
        print(
            f"| {model.stem} | {arena:,} | {load:,} | {over} | {total:,} | {unplanned} |"
        )
    print()


if __name__ == "__main__":
    print_scaling()
    print_tightness(Path(sys.argv[1], "models"))
