"""Starts a hopeless search with a terminal as stderr, and prints what appears."""

import os
import random
import subprocess

# Every time has the same load, so an optimal plan could not waste a byte.
dice = random.Random(0)
rows = ["id,lower,upper,size"]
loads = [0] * 500
for lower in range(400):
    while (room := 10**6 - loads[lower]) > 0:
        size, upper = min(room, dice.randint(1, 50_000)), lower + dice.randint(1, 30)
        rows.append(f"{len(rows)},{lower},{upper},{size}")
        loads[lower:upper] = [load + size for load in loads[lower:upper]]

screen, terminal = os.openpty()
command = ["stow-solve", "-", "--effort=high", "--max-threads=1"]
with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal) as solver:
    assert solver.stdin
    solver.stdin.write("\n".join(rows).encode())
    solver.stdin.close()
    shown = b""
    while b"effort" not in shown and b"optimal" not in shown:
        shown += os.read(screen, 4096)
    solver.kill()
print(shown.decode().replace("\r", "\n"))
