"""Gives a tool input that makes for long messages, and checks what it prints.

usage: long_messages.py SCRATCH_FILE TOOL [ARGUMENT...]
"""

import subprocess
import sys
from pathlib import Path

WEIGHT = f'arith.constant dense<"0x{"0123ABCD" * 20000}"> : tensor<20000xi32>'
NAME = "n" * 50000
SCRATCH = "%a = memref.alloc() : memref<64xi8>"
# The input, and what the message must still say.
CASES = {
    "a note at a weight": (
        f"func.func @f() -> i32 {{\n%w = {WEIGHT}\nreturn %w : i32\n}}",
        [":3:8: error: use of value '%w' expects different type", ":2:1: note:"],
    ),
    "a refusal on a weight's line": (
        f"func.func @f() {{ %w = {WEIGHT} {SCRATCH} return }}",
        [":1:1: error: @f needs 64 bytes", "alive at the peak: 64 bytes"],
    ),
    "a long name": (
        f"func.func @{NAME}() {{\n{SCRATCH}\nreturn\n}}",
        ["error: @nnn", "nnn needs 64 bytes"],
    ),
    "a long location": (
        f'func.func @f() {{\n{SCRATCH}\nreturn\n}} loc("{NAME}")',
        ["@f needs 64 bytes"],
    ),
    "a large op in a note": (
        "func.func @f(%x: i32) attributes {stow.unknown} {\n"
        + "".join(f"%{i} = arith.addi %x, %x : i32\n" for i in range(1000))
        + "return\n}",
        [":1:1: error:", "stow.unknown"],
    ),
}
if "--load-dialect-plugin" not in " ".join(sys.argv):
    CASES["an error before any dialect"] = (
        f'#w = dense<"0x{"AB" * 50000}"> : tensor<3xi8>',
        [":1:", "error: elements hex data size is invalid"],
    )

path = Path(sys.argv[1])
for name, (text, parts) in CASES.items():
    path.write_text(text)
    for source in (path, "-"):
        run = subprocess.run(
            [*sys.argv[2:], source], input=text, text=True, capture_output=True
        )
        assert run.returncode == 1, name
        assert len(run.stderr) < 8000, (name, len(run.stderr))
        assert all(part in run.stderr for part in parts), (name, run.stderr)
