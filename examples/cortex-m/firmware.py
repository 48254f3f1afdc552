"""Builds the classifier into Cortex-M3 firmware, and runs it under QEMU.

usage: firmware.py FOLDER

FOLDER gets the firmware and every step on the way, and FOLDER/streamed the same
for a firmware that fetches its weights from flash by DMA. The scores of both must
equal those that stock MLIR computes on the host, without Stowage.
"""

import json
import math
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from classifier import CLASSES, IMAGE, export, spell_type, spell_values
from dma import call_dma
from execute import execute, pipe

SOURCES = Path(__file__).resolve().parent
LLVM = Path(os.environ["LLVM_LIB_DIR"]).resolve().parent / "bin"
BUDGET = "48KiB"
# Flash cannot be written, so the host pool may hold no temporary.
STREAMED = "budget=14KiB host=arguments,constants host-budget=0"
TRIPLE, CPU = "thumbv7m-none-eabi", "cortex-m3"

# Rough rates for a core at 50 MHz. They steer the plan, and change no value.
MACHINE = """#stow.target<
    pools = [#stow.pool<name = "sram">], flops = 2.0e7, bandwidth = 1.0e8,
    link = #stow.link<to_host = 2.5e7, from_host = 2.5e7, latency = 2.0e-6, burst = 4>>"""


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.run(
        command, cwd=folder, text=True, stdout=subprocess.PIPE, check=True
    ).stdout


def compile_network(folder: Path, is_streamed: bool = False) -> None:
    """Writes network.h, network.o and plan.json."""
    (folder / "network.mlir").write_text(export(), encoding="utf-8")
    tool = ["stow-compile", f"--target={TRIPLE}", f"--cpu={CPU}"]
    plan = [*tool, "network.mlir"]
    plan += [f"--report={report}" for report in ("network.h", "plan.json", "-")]
    if not is_streamed:
        run(folder, *plan, f"--options=budget={BUDGET}", "-o", "network.o")
        return
    plan += [f"--options={STREAMED} lower=none", f"--machine={MACHINE}"]
    planned = run(folder, *plan, "--emit=mlir", "--mlir-print-local-scope", "-o", "-")
    (folder / "dma.mlir").write_text(call_dma(planned), encoding="utf-8")
    run(folder, *tool, "--planned", "dma.mlir", "-o", "network.o")


def link_firmware(folder: Path, images: list[list[int]], is_streamed: bool) -> None:
    rows = "".join(f"{{{', '.join(map(str, image))}}},\n" for image in images)
    (folder / "images.inc").write_text(rows, encoding="utf-8")
    sources = ["main.c", "board.c", "runtime.c", *["dma.c"] * is_streamed]
    run(
        folder,
        LLVM / "clang",
        *f"--target={TRIPLE} -mcpu={CPU} -meabi gnu -Os -ffreestanding".split(),
        *"-Wall -Wextra -Werror -I. -nostdlib -fuse-ld=lld -o firmware.elf network.o".split(),
        *["-DSTREAMED"] * is_streamed,
        *(SOURCES / name for name in sources),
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


def check_ram(folder: Path) -> None:
    """All the RAM, with the stack, must be less than the constants take."""

    def measure(file: str, section: str) -> int:
        table = run(folder, LLVM / "llvm-size", "-A", file)
        return sum(map(int, re.findall(rf"(?m)^\.(?:{section})\S* +(\d+)", table)))

    ram = measure("firmware.elf", "stack|bss|data")
    weights = measure("network.o", "rodata")
    print(f"bytes of RAM: {ram}, for {weights} of weights")
    if ram >= weights:
        sys.exit("the weights would fit the RAM")


def check_traffic(folder: Path, output: str, runs: int) -> None:
    """The prediction samples the trips, so slices at a border make it inexact."""
    plan = json.loads((folder / "plan.json").read_text(encoding="utf-8"))
    predicted = runs * plan["functions"][0]["swaps"]["bytes_from_host"]
    moved = int(re.findall(r"through the DMA: (\d+)", output)[0])
    if not math.isclose(moved, predicted, rel_tol=0.05):
        sys.exit(f"the plan predicts {predicted} bytes through the DMA")
    print(f"the DMA's bytes are within 5% of the predicted {predicted}")


def check_firmware(
    folder: Path, images: list[list[int]], expected: list[list[int]], is_streamed: bool
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    compile_network(folder, is_streamed)
    link_firmware(folder, images, is_streamed)
    print(run(folder, LLVM / "llvm-size", "firmware.elf"))

    symbols = run(folder, LLVM / "llvm-nm", "firmware.elf")
    if heap := re.findall(r"\w*(?:alloc|free|sbrk)\w*", symbols):
        sys.exit(f"the firmware has a heap: {', '.join(heap)}")
    print("no symbol of the firmware is an allocator")
    if is_streamed:
        check_ram(folder)

    output = run_on_board(folder)
    print(output, end="")
    scores = [parse_numbers(row) for row in re.findall("scores:(.*)", output)]
    if len(scores) != len(images) or scores != expected:
        sys.exit(f"the host's scores DIFFER: {expected}")
    print("the scores equal the host's")
    if is_streamed:
        check_traffic(folder, output, len(images))


def main(folder: Path) -> None:
    rng = random.Random(1)
    images = [
        [rng.randrange(-contrast, contrast) for _ in range(math.prod(IMAGE))]
        for contrast in (128, 96, 64)
    ]
    expected = run_on_host(images)
    check_firmware(folder, images, expected, is_streamed=False)
    print("\nwith the weights streamed from flash:", flush=True)
    check_firmware(folder / "streamed", images, expected, is_streamed=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
