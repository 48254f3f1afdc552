"""Measures stow-pipeline on the model corpus against upstream's pipelines.

Usage: models.py FOLDER [PART...], where FOLDER holds models/, and a part is peaks,
budgets, compile or run. Without a part, all run.
"""

import json
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpus import meter
from corpus.baselines import get_baseline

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


def find_refusal(model: Path) -> Any:
    """The `refusal` of the JSON report, for a budget of one byte."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "plan.json")
        command = [OPT, str(model), f"--stow-pipeline=budget=1 report={report}"]
        subprocess.run(command, capture_output=True, check=False)
        return json.loads(report.read_text(encoding="utf-8"))["refusal"]


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.models = sorted(folder.glob("models/*.mlir"))
        if not self.models:
            sys.exit(f"error: there are no models in {folder / 'models'}")

    def execute(self, model: Path, via: str) -> meter.Measurement:
        result = meter.measure(model, meter.bufferize(model, via))
        if result.faults:
            sys.exit(f"{model.stem}: {'; '.join(result.faults)}")
        return result

    def planned_peak(self, model: Path, skip: list[str]) -> int:
        """The report's total; a model with dynamic shapes has to be run."""
        option = f"skip={','.join(skip)}"
        command = [OPT, str(model), f"--stow-pipeline={option} report=-"]
        report = subprocess.run(command, capture_output=True, check=True).stderr
        if b"total: no bound" in report:
            return self.execute(model, f"{PIPELINE}={option}").peak
        return max(map(int, re.findall(rb"total: (\d+) bytes", report)))

    def peaks(self) -> None:
        title = "Peak, as a share of upstream's best"
        table(title, "model", *STAGES, "bytes", "work", "added constants")
        shares = []
        for model in self.models:
            baseline = get_baseline(model)
            later = list(STAGES.values())
            peaks = [
                self.planned_peak(model, sum(later[first:], []))
                for first in range(1, len(later))
            ]
            result = self.execute(model, PIPELINE)
            if result.host_peak:
                sys.exit(f"{model.stem}: something was swapped")
            peaks.append(result.peak)
            shares.append([peak / baseline.best_peak for peak in peaks])
            row(
                model.stem,
                *(f"{share:.3f}" for share in shares[-1]),
                f"{result.peak:,}",
                f"{result.work / baseline.plain_work:.3f}",
                f"{result.constants - baseline.plain_constants:,}",
            )
        means = (
            statistics.geometric_mean(column) for column in zip(*shares, strict=True)
        )
        row("geometric mean", *(f"{mean:.3f}" for mean in means), "", "", "")

    def budgets(self) -> None:
        table(
            "Least budgets, and their plans' predicted microseconds",
            *("model", "without swaps", "µs", "with swaps", "µs"),
        )
        for model in self.models:
            refusal = find_refusal(model)
            if "least_budget" not in refusal:
                row(model.stem, "no bound", "", "", "")
                continue
            plans = [refusal.get("without_swaps"), refusal]
            cells = [
                cell
                for plan in filter(None, plans)
                for cell in (
                    f"{plan['least_budget']:,}",
                    f"{plan['seconds'] * 1e6:,.1f}",
                )
            ]
            row(model.stem, *cells, *[""] * (4 - len(cells)))

    def compile_seconds(self, model: Path, via: str) -> float:
        return child_seconds(lambda: meter.bufferize(model, via))

    def compile(self) -> None:
        table("CPU seconds to compile", "model", "Stowage", "`liveness`", "ratio")
        total_ours = total_theirs = 0.0
        for model in self.models:
            if model.stem.startswith("jax_") and "small" not in model.stem:
                ours = self.compile_seconds(model, PIPELINE)
                theirs = self.compile_seconds(model, "upstream:liveness")
                row(model.stem, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")
                total_ours += ours
                total_theirs += theirs
        ratio = total_ours / total_theirs
        row("total", f"{total_ours:.2f}", f"{total_theirs:.2f}", f"{ratio:.2f}")

    def timer(self, model: Path, via: str, library: Path) -> Callable[[], float]:
        """Compiles the model, and returns a function that times one run of it."""
        loops = meter.opt(meter.bufferize(model, via), meter.TO_LOOPS)
        signature = meter.read_signature(model)
        meter.build(loops, signature.name, library, "-O2")
        call = meter.Call(library, signature, fills=True)

        def run() -> float:
            # Upstream's pipelines may write to their arguments.
            for buffer, original in zip(call.buffers, call.inputs, strict=True):
                buffer[:] = original
            start = time.thread_time()
            call.run()
            seconds = time.thread_time() - start
            call.free_results()
            return seconds

        return run

    def run(self) -> None:
        table("Milliseconds a run, at -O2", "model", "Stowage", "`fuse`", "ratio")
        ratios = []
        for model in self.models:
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
    parts = ("peaks", "budgets", "compile", "run")
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    corpus = Corpus(Path(sys.argv[1]))
    for part in sys.argv[2:] or parts:
        getattr(corpus, part)()


if __name__ == "__main__":
    main()
