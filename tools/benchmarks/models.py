"""Measures stow-pipeline on the model corpus against upstream's pipelines.

Usage: models.py SHARED [PART...], where a part is peaks, compile or run.
Without a part, all run.
"""

import csv
import ctypes
import json
import math
import re
import resource
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

OPT = "build/bin/stow-opt"
PIPELINE = f"{OPT} --stow-pipeline"
# Each column turns on its stages, on top of those to its left.
STAGES = {
    "plan": [],
    "+ shuffles": ["raise", "canonicalize"],
    "+ fuse": ["partition", "fuse"],
    "+ schedule": ["schedule"],
    "+ tile": ["tile"],
}
TENSOR = r"tensor<((?:[\d?]+x)*)(\w+)>"
ROUNDS = 15


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def child_seconds(action: Callable[[], object]) -> float:
    """The CPU time of the processes that `action` runs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Corpus:
    def __init__(self, shared: Path) -> None:
        self.tool = shared / "tools" / "measure"
        # Its pass lists and helpers define what upstream's pipelines are.
        self.measure: dict[str, Any] = runpy.run_path(str(self.tool))
        with open(shared / "models" / "baselines.csv", encoding="utf-8") as file:
            self.baselines = {
                shared / "models" / f"{line['model']}.mlir": line
                for line in csv.DictReader(file)
            }

    def execute(self, model: Path, via: str) -> dict[str, Any]:
        command = [sys.executable, str(self.tool), "--via", via, str(model)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        result: dict[str, Any] = json.loads(done.stdout)
        if result["faults"]:
            sys.exit(f"{model.stem}: {'; '.join(result['faults'])}")
        return result

    def planned_peak(self, model: Path, skip: list[str]) -> int:
        """The report's total; a model with dynamic shapes has to be run."""
        option = f"skip={','.join(skip)}"
        command = [OPT, str(model), f"--stow-pipeline={option} report=-"]
        report = subprocess.run(command, capture_output=True, check=True).stderr
        if b"total: no bound" in report:
            return int(self.execute(model, f"{PIPELINE}={option}")["peak"])
        return max(map(int, re.findall(rb"total: (\d+) bytes", report)))

    def peaks(self) -> None:
        title = "Peak, as a share of upstream's best"
        table(title, "model", *STAGES, "bytes", "work", "added constants")
        shares = []
        for model, baseline in self.baselines.items():
            later = list(STAGES.values())
            peaks = [
                self.planned_peak(model, sum(later[first:], []))
                for first in range(1, len(later))
            ]
            result = self.execute(model, PIPELINE)
            if result["host_peak"]:
                sys.exit(f"{model.stem}: something was swapped")
            peaks.append(result["peak"])
            shares.append([peak / int(baseline["best_peak"]) for peak in peaks])
            row(
                model.stem,
                *(f"{share:.3f}" for share in shares[-1]),
                f"{result['peak']:,}",
                f"{result['work'] / int(baseline['plain_work']):.3f}",
                f"{result['constants'] - int(baseline['plain_constants']):,}",
            )
        means = (
            statistics.geometric_mean(column) for column in zip(*shares, strict=True)
        )
        row("geometric mean", *(f"{mean:.3f}" for mean in means), "", "", "")

    def compile_seconds(self, model: Path, via: str) -> float:
        return child_seconds(lambda: self.measure["bufferize"](model, via))

    def compile(self) -> None:
        table("CPU seconds to compile", "model", "Stowage", "`liveness`", "ratio")
        total_ours = total_theirs = 0.0
        for model in self.baselines:
            if model.stem.startswith("jax_") and "small" not in model.stem:
                ours = self.compile_seconds(model, PIPELINE)
                theirs = self.compile_seconds(model, "upstream:liveness")
                row(model.stem, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")
                total_ours += ours
                total_theirs += theirs
        ratio = total_ours / total_theirs
        row("total", f"{total_ours:.2f}", f"{total_theirs:.2f}", f"{ratio:.2f}")

    def build(self, model: Path, via: str, library: Path) -> ctypes.CDLL:
        llvm, shell, opt = (self.measure[name] for name in ("LLVM", "shell", "opt"))
        passes = [self.measure["TO_LOOPS"], "func.func(llvm-request-c-wrappers)"]
        program = self.measure["bufferize"](model, via)
        lowered = opt(program, ",".join([*passes, self.measure["TO_LLVM"]]))
        code = shell([llvm / "bin/mlir-translate", "--mlir-to-llvmir"], lowered)
        runtime = self.tool.with_name("measure_runtime.c")
        shell(
            [llvm / "bin/clang", "-O2", "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic"]
            + ["-o", library, runtime, "-x", "ir", "-", "-lm", f"-L{llvm}/lib"]
            + [f"-Wl,-rpath,{llvm}/lib", "-lmlir_c_runner_utils"]
            + ["-lmlir_float16_utils"],
            code,
        )
        return ctypes.CDLL(str(library))

    def timer(self, model: Path, via: str, library: Path) -> Callable[[], float]:
        """Compiles the model, and returns a function that times one run of it."""
        header = re.search(r"func\.func .*?@(\w+)\((.*?)\) -> (.*)", model.read_text())
        assert header
        code = self.build(model, via, library)
        word, extents = ctypes.c_int64, self.measure["extents"]

        arguments = []
        pattern = TENSOR + r"( \{corpus\.nonnegative)?"
        for seed, (dims, kind, positive) in enumerate(re.findall(pattern, header[2])):
            shape = extents(dims)
            data = ctypes.create_string_buffer(self.measure["byte_size"](dims, kind))
            code.fill(
                data,
                word(math.prod(shape)),
                self.measure["KINDS"].index(kind),
                word(seed),
                ctypes.c_double(0.01 if positive else -0.25),
                ctypes.c_double(0.25),
            )
            strides = [math.prod(shape[i + 1 :]) for i in range(len(shape))]
            fields = [*[ctypes.addressof(data)] * 2, 0, *shape, *strides]
            arguments.append(((word * len(fields))(*fields), data, data.raw))
        sizes = [
            3 + 2 * len(extents(dims)) for dims, _ in re.findall(TENSOR, header[3])
        ]
        results = (word * sum(sizes))()

        def run() -> float:
            # Upstream's pipelines may write to their arguments.
            for _, data, original in arguments:
                data.raw = original
            descriptors = [descriptor for descriptor, _, _ in arguments]
            start = time.thread_time()
            code[f"_mlir_ciface_{header[1]}"](results, *descriptors)
            seconds = time.thread_time() - start
            for index in range(len(sizes)):
                code._mlir_memref_to_llvm_free(word(results[sum(sizes[:index])]))
            return seconds

        return run

    def run(self) -> None:
        table("Milliseconds a run, at -O2", "model", "Stowage", "`fuse`", "ratio")
        ratios = []
        for model in self.baselines:
            if "small" not in model.stem:
                continue
            with tempfile.TemporaryDirectory() as folder:
                timers = [
                    self.timer(model, PIPELINE, Path(folder, "ours.so")),
                    self.timer(model, "upstream:fuse", Path(folder, "theirs.so")),
                ]
                rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
            ours, theirs = (1000 * min(column) for column in zip(*rounds, strict=True))
            ratios.append(ours / theirs)
            row(model.stem, f"{ours:.2f}", f"{theirs:.2f}", f"{ratios[-1]:.2f}")
        row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}")


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {"peaks", "compile", "run"}:
        sys.exit(__doc__)
    corpus = Corpus(Path(sys.argv[1]))
    parts = {"peaks": corpus.peaks, "compile": corpus.compile, "run": corpus.run}
    for part in sys.argv[2:] or parts:
        parts[part]()


if __name__ == "__main__":
    main()
