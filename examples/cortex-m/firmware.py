"""Builds the classifier into Cortex-M3 firmware, and runs it under QEMU.

usage: firmware.py FOLDER

FOLDER gets the firmware and every step on the way. The scores must equal those
that stock MLIR computes on the host, without Stowage.
"""

import math
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from classifier import CLASSES, IMAGE, export, spell_type, spell_values
from execute import execute, pipe

SOURCES = Path(__file__).resolve().parent
LLVM = Path(os.environ["LLVM_LIB_DIR"]).resolve().parent / "bin"
BUDGET = "48KiB"
TRIPLE, CPU = "thumbv7m-none-eabi", "cortex-m3"

# The plan and the header follow the layout, and the lowering its options.
LAYOUT = "dlti.dl_spec = #dlti.dl_spec<index = 32>"
TO_LLVM = [
    "--llvm-request-c-wrappers",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--finalize-memref-to-llvm=index-bitwidth=32",
    "--convert-func-to-llvm=index-bitwidth=32",
    "--convert-arith-to-llvm=index-bitwidth=32",
    "--convert-cf-to-llvm=index-bitwidth=32",
    "--reconcile-unrealized-casts",
]


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.run(
        command, cwd=folder, text=True, stdout=subprocess.PIPE, check=True
    ).stdout


def compile_network(folder: Path) -> None:
    """Writes network.h and network.o."""
    module = f"module attributes {{{LAYOUT}}} {{\n{export()}\n}}"
    (folder / "network.mlir").write_text(module, encoding="utf-8")
    plan = f"--stow-pipeline=arena=global budget={BUDGET} report=network.h,-"
    run(folder, "stow-opt", plan, "network.mlir", "-o", "planned.mlir")
    run(folder, LLVM / "mlir-opt", *TO_LLVM, "planned.mlir", "-o", "llvm.mlir")
    translate = LLVM / "mlir-translate"
    run(folder, translate, "--mlir-to-llvmir", "llvm.mlir", "-o", "network.ll")
    target = [f"-mtriple={TRIPLE}", f"-mcpu={CPU}"]
    optimize = ["-Os", "-force-attribute=nounwind"]
    run(folder, LLVM / "opt", *target, *optimize, "network.ll", "-o", "network.bc")
    # With -meabi=gnu, LLVM calls memcpy and memset by those names.
    run(folder, LLVM / "llc", *target, "-meabi=gnu", "-filetype=obj", "network.bc")


def link_firmware(folder: Path, images: list[list[int]]) -> None:
    rows = "".join(f"{{{', '.join(map(str, image))}}},\n" for image in images)
    (folder / "images.inc").write_text(rows, encoding="utf-8")
    run(
        folder,
        LLVM / "clang",
        *f"--target={TRIPLE} -mcpu={CPU} -meabi gnu -Os -ffreestanding".split(),
        *"-Wall -Wextra -Werror -I. -nostdlib -fuse-ld=lld -o firmware.elf network.o".split(),
        *(SOURCES / name for name in ("main.c", "board.c", "runtime.c")),
        "-T",
        SOURCES / "board.ld",
    )


def run_on_board(folder: Path) -> str:
    return subprocess.run(
        ["qemu-system-arm", "-machine", "lm3s6965evb", "-nic", "none"]
        + ["-display", "none", "-monitor", "none", "-serial", "none"]
        + ["-chardev", "stdio,id=out", "-semihosting-config", "enable=on,chardev=out"]
        + ["-kernel", str(folder / "firmware.elf")],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        timeout=300,
        check=True,
    ).stdout


def run_on_host(images: list[list[int]]) -> list[list[int]]:
    given, scores = spell_type(IMAGE, 8), spell_type((1, 1, 1, CLASSES), 32)
    calls = "".join(
        f"""%image{i} = arith.constant {spell_values(image, 8)} : {given}
            %scores{i} = call @classify(%image{i}) : ({given}) -> {scores}
            %any{i} = tensor.cast %scores{i} : {scores} to tensor<*xi32>
            call @printMemrefI32(%any{i}) : (tensor<*xi32>) -> ()
        """
        for i, image in enumerate(images)
    )
    program = f"""{export()}
        func.func private @printMemrefI32(tensor<*xi32>)
        func.func @main() {{ {calls} return }}"""
    passes = "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale}"
    pipeline = f"--pass-pipeline=builtin.module(func.func({passes},tosa-to-tensor,cse))"
    output = execute(pipe(["mlir-opt", pipeline], program))
    return [parse_numbers(row) for row in re.findall(r"\[{4}(.*)\]{4}", output)]


def parse_numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d+", text)]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    images = [
        [rng.randrange(-contrast, contrast) for _ in range(math.prod(IMAGE))]
        for contrast in (128, 96, 64)
    ]
    compile_network(folder)
    link_firmware(folder, images)
    print(run(folder, LLVM / "llvm-size", "firmware.elf"))

    symbols = run(folder, LLVM / "llvm-nm", "firmware.elf")
    if heap := re.findall(r"\w*(?:alloc|free|sbrk)\w*", symbols):
        sys.exit(f"the firmware has a heap: {', '.join(heap)}")
    print("no symbol of the firmware is an allocator")

    output = run_on_board(folder)
    print(output, end="")
    scores = [parse_numbers(row) for row in re.findall("scores:(.*)", output)]
    expected = run_on_host(images)
    if len(scores) != len(images) or scores != expected:
        sys.exit(f"the host's scores DIFFER: {expected}")
    print("the scores equal the host's")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
