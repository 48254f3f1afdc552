"""Measures models that are streamed through a small memory, on a model NPU.

Usage: streaming.py FOLDER [PART...], where FOLDER holds models/ and workloads/, and a
part is times, values, traffic or budgets. Without a part, all run. `times` needs NumPy.
"""

import json
import re
import statistics
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from corpus.replay import NPU, Replay, replay
from swaps import Refused, compile_with, row, table

KIB = 1 << 10
# Models, and their budgets in KiB.
TIMES = {
    "jax_mobilenet_v2": (256, 1024),
    "jax_resnet50": (512, 2048),
    "jax_densenet121": (1024,),
    "jax_unet": (2048,),
    "jax_bert_base": (1024, 4096),
    "jax_llama_1b_decode": (1024,),
}
OTHER_TIMES: dict[str, tuple[int, ...]] = {
    "tosa_resnet18": (512,),
    "tf_mobilenet_v2": (512,),
    "tflite_mobilebert": (512,),
    "jax_vit_b16_f16": (2048,),
}
SWEEPS = {"jax_small_unet": 8, "jax_mobilenet_v2": 128, "jax_resnet50": 256}
# The bytes that Vela 5.2 expects an Ethos-U65 to move, by model and KiB of SRAM.
VELA = {
    "tosa_small_resnet8_int8": {16: 391_952, 32: 291_776},
    "tosa_small_vww_int8": {16: 1_191_552, 32: 707_920},
}


def plan(model: Path, budget: int, options: str = "") -> tuple[str, float]:
    options += f" lower=async host=arguments,constants,results budget={budget}"
    return compile_with(f"--stow-pipeline={options}", text=NPU.add_target(model))


def predict(model: Path, budget: int) -> float:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        plan(model, budget, f"report={file.name}")
        report = json.loads(Path(file.name).read_text())
    return float(report["functions"][-1]["swaps"]["seconds"])


def list_faults(run: Replay, budget: int) -> str:
    over = ["over the budget"] * (run.measured.peak > budget)
    return "; ".join(run.measured.faults + over) or "none"


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.models = {path.stem: path for path in sorted(folder.glob("*/*.mlir"))}

    def time_rows(self, title: str, rows: dict[str, tuple[int, ...]]) -> None:
        from corpus import layerwise

        table(
            title,
            *("model", "KiB", "ms", "layer by layer, ms", "ratio", "predicted, ms"),
            *("MB moved", "CPU s", "faults"),
        )
        ratios = []
        for name in filter(self.models.__contains__, rows):
            for budget in (KIB * it for it in rows[name]):
                model = self.models[name]
                planned, cpu_seconds = plan(model, budget)
                run = replay(model, planned, NPU)
                reference = layerwise.seconds(model, budget)
                ratios.append(run.seconds / reference)
                row(
                    *(name, budget // KIB, f"{run.seconds * 1e3:.2f}"),
                    *(f"{reference * 1e3:.2f}", f"{ratios[-1]:.2f}"),
                    f"{predict(model, budget) * 1e3:.2f}",
                    *(f"{run.bytes_moved / 1e6:.0f}", f"{cpu_seconds:.1f}"),
                    list_faults(run, budget),
                )
        if ratios:
            row("geometric mean", *[""] * 3, f"{statistics.geometric_mean(ratios):.2f}")

    def times(self) -> None:
        self.time_rows("Streamed models, against an ideal layer-by-layer tiler", TIMES)
        self.time_rows("Other models", OTHER_TIMES)

    def values(self) -> None:
        table(
            "Small models in 8 KiB, compared bit for bit with upstream's",
            *("model", "peak", "copies", "faults"),
        )
        for name, model in self.models.items():
            if "small" not in name or re.search("dynamic|bounded", name):
                continue
            try:
                run = replay(model, plan(model, 8 * KIB)[0], NPU)
                row(name, run.measured.peak, run.copies, list_faults(run, 8 * KIB))
            except Refused as refusal:
                row(name, refusal)

    def traffic(self) -> None:
        table("Bytes over the link", "model", "KiB", "Stowage", "Vela", "faults")
        for name in filter(self.models.__contains__, VELA):
            for kib, peer in VELA[name].items():
                model = self.models[name]
                run = replay(model, plan(model, kib * KIB)[0], NPU)
                faults = list_faults(run, kib * KIB)
                row(name, kib, f"{run.bytes_moved:,}", f"{peer:,}", faults)

    def budgets(self) -> None:
        table(
            "Predicted ms at budgets that rise by half, and the worst rise in time",
            *("model", "first KiB", "ms", "rise"),
        )
        for name, first in SWEEPS.items():
            times = [
                predict(self.models[name], int(first * KIB * 1.5**step))
                for step in range(8)
            ]
            rise = max(later / earlier for earlier, later in combinations(times, 2))
            row(name, first, " ".join(f"{it * 1e3:.3f}" for it in times), f"{rise:.3f}")


def main() -> None:
    parts = ("times", "values", "traffic", "budgets")
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    corpus = Corpus(Path(sys.argv[1]))
    for part in sys.argv[2:] or parts:
        getattr(corpus, part)()


if __name__ == "__main__":
    main()
