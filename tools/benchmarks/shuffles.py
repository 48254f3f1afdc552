"""Shows what stow-canonicalize saves, and how its time grows.

usage: shuffles.py FOLDER     (FOLDER holds models/)
"""

import math
import re
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

STOW_OPT = "build/bin/stow-opt"
LOWER_TOSA = (
    "func.func(tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor)"
)
DYNAMIC_EXTENT = 4
TENSOR = r"tensor<((?:[\d?]+x)*)(?:!quant\.uniform<)?([a-z]+(\d*))"
OP = re.compile(rf"= stow\.(shuffle|typecvt) \S+(.*) : {TENSOR}.* -> {TENSOR}")


def run(program: str, pipeline: str) -> str:
    command = [STOW_OPT, f"--pass-pipeline=builtin.module({pipeline})"]
    return subprocess.run(
        [*command, "--mlir-disable-threading"],
        input=program,
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


def extents(shape: str) -> list[int]:
    return [DYNAMIC_EXTENT if n == "?" else int(n) for n in shape.split("x")[:-1]]


def is_view(clauses: str, shape: str) -> bool:
    """Reads a shuffle as our passes print it: in normal form."""
    if re.search(r" from | pad\(| crop ", clauses):
        return False
    split = re.search(r"split (\[.*?\]\])", clauses)
    pieces = re.findall(r"[\w?%]+", split[1]) if split else shape.split("x")
    merge = re.search(r"(?:merge|permute) ([][\d, ]*)", clauses)
    order = [int(piece) for piece in re.findall(r"\d+", merge[1] if merge else "")]
    wide = [piece for piece in order if pieces[piece] != "1"]
    return wide == sorted(wide)


def traffic(program: str) -> tuple[int, int, int]:
    """Counts shuffles that move data, casts, and the bytes they read and write."""
    shuffles = casts = moved = 0
    for kind, clauses, *types in OP.findall(program):
        if kind == "shuffle" and is_view(clauses, types[0]):
            continue
        shuffles += kind == "shuffle"
        casts += kind == "typecvt"
        for shape, _, bits in (types[:3], types[3:]):
            moved += math.prod(extents(shape)) * math.ceil(int(bits or 64) / 8)
    return shuffles, casts, moved


def report_models(folder: Path) -> None:
    print("| Model | Shuffles | Casts | Bytes before | Bytes after | Ratio |")
    print("|---|---:|---:|---:|---:|---:|")
    programs = {path.stem: path.read_text() for path in sorted(folder.glob("*.mlir"))}
    if resnet := programs.get("tosa_resnet18"):
        programs["tosa_resnet18, splat weights"] = resnet.replace(
            "dense_resource<__elided__>", "dense<0.5>"
        )
    for name, program in programs.items():
        raised = run(program, f"{LOWER_TOSA},stow-raise")
        before, after = traffic(raised), traffic(run(raised, "stow-canonicalize"))
        ratio = f"{after[2] / before[2]:.3f}" if before[2] else "-"
        print(
            f"| {name} | {before[0]} → {after[0]} | {before[1]} → {after[1]} "
            f"| {before[2]:,} | {after[2]:,} | {ratio} |"
        )


CUBE = "tensor<4x4x4xf32>"


def transpose(i: int, order: str = "1, 2, 0") -> str:
    return (
        f"%e{i} = tensor.empty() : {CUBE}\n"
        f"%v{i + 1} = linalg.transpose ins(%v{i} : {CUBE}) outs(%e{i} : {CUBE}) "
        f"permutation = [{order}]"
    )


def negate(i: int) -> str:
    return f"%v{i + 1} = arith.negf %v{i} : {CUBE}"


def round_trip(i: int) -> str:
    narrow = CUBE.replace("f32", "bf16" if i % 4 else "f16")
    return (
        f"%n{i} = arith.truncf %v{i} : {CUBE} to {narrow}\n"
        f"%v{i + 1} = arith.extf %n{i} : {narrow} to {CUBE}"
    )


# Each maps a step's number, and the number of steps, to the step's ops.
CHAINS: dict[str, Callable[[int, int], str]] = {
    "transposes": lambda i, _: transpose(i),
    "transposes and casts": lambda i, _: transpose(i) if i % 2 else round_trip(i),
    "transposes and elementwise ops": (
        lambda i, _: (
            transpose(i, "1, 2, 0" if i % 3 else "1, 0, 2") if i % 2 else negate(i)
        )
    ),
    "elementwise ops between two transposes": (
        lambda i, n: transpose(i, "1, 0, 2") if i in (0, n - 1) else negate(i)
    ),
}


def cpu_seconds(program: str, pipeline: str) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    run(program, pipeline)
    return spent() - start


def report_scaling() -> None:
    print("| Chain | 10,000 steps | 100,000 steps | Ratio |")
    print("|---|---:|---:|---:|")
    for name, step in CHAINS.items():
        seconds = []
        for length in (10_000, 100_000):
            body = "\n".join(step(i, length) for i in range(length))
            program = (
                f"func.func @chain(%v0: {CUBE}) -> {CUBE} {{\n"
                f"{body}\nreturn %v{length} : {CUBE}\n}}"
            )
            seconds.append(
                cpu_seconds(program, "stow-raise,stow-canonicalize,stow-lower-tensors")
            )
        short, long = seconds
        print(f"| {name} | {short:.2f} s | {long:.2f} s | {long / short:.1f} |")


if __name__ == "__main__":
    report_models(Path(sys.argv[1]) / "models")
    print()
    report_scaling()
