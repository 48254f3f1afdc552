"""Measures training steps that recompute, swap, or do both to meet a budget.

Usage: recompute.py FOLDER [PART...], where FOLDER holds workloads/,
and a part is rows, values or curves. Without a part, all run. The curves are also
drawn, in docs/images.
"""

import json
import math
import re
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from corpus.replay import GPU, Replay, replay
from swaps import MIB, Refused, compile_with, row, table

sys.path.insert(0, "utils")
from simulate import PRINT_OPTIONS, Run

GPT, RESNET = "jax_gpt2_train_in_place", "jax_resnet50_train_in_place"
NO_SWAPS = "skip=insert-swaps"
# A program that fits is neither recomputed nor tiled.
NO_LIMIT = "budget=1024GiB"
ROWS = (
    (GPT, 640, NO_SWAPS),
    (GPT, 640, ""),
    (RESNET, 896, NO_SWAPS),
    (RESNET, 640, ""),
)
# The options of each curve, and its colour.
WAYS = {
    "swaps alone": ("skip=recompute", "#d55e00"),
    "recomputation alone": (NO_SWAPS, "#0072b2"),
    "both": ("", "#009e73"),
}
POINTS = 20

# By way and budget, the time over that with no limit.
Curves = dict[str, dict[int, float]]


def plan(model: Path, options: str) -> tuple[str, float]:
    return compile_with(model, f"--stow-pipeline=lower=none {options}", *PRINT_OPTIONS)


def run_timed(model: Path, options: str) -> Replay:
    pipeline = f"--stow-pipeline=lower=async {options}"
    return replay(model, compile_with(pipeline, text=GPU.add_target(model))[0], GPU)


def simulate(model: Path, options: str) -> float:
    """The simulator is the quicker, but takes only static shapes."""
    planned, _ = plan(model, options)
    return (run_timed(model, options) if "?x" in planned else Run(planned)).seconds


def get_total(model: Path, options: str) -> int:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        plan(model, f"{options} report={file.name}")
        report = json.loads(Path(file.name).read_text())
    return int(report["functions"][-1]["pools"][0]["total"])


def get_least(model: Path) -> int:
    try:
        plan(model, "budget=0")
    except Refused as refusal:
        return refusal.least
    return 0


def draw(curves: Curves, title: str, path: Path) -> None:
    """The axis of time is logarithmic, and what is above its top leaves the picture."""
    most, top = max(curves["both"]), 6.0

    def x(budget: float) -> float:
        return round(50 + 530 * budget / most, 1)

    def y(ratio: float) -> float:
        return round(270 - 230 * math.log(ratio, top), 1)

    parts = ['<rect width="600" height="320" fill="white"/>']
    parts.append(f'<text x="50" y="22">{title}: time over that with no limit</text>')
    for ratio in (1, 1.25, 1.5, 2, 3, 4, top):
        parts.append(f'<path d="M50 {y(ratio)}H580" stroke="#ddd"/>')
        parts.append(f'<text x="14" y="{y(ratio) + 4}">{ratio:.2f}</text>')
    for budget in range(0, most, 256 * MIB):
        parts.append(f'<text x="{x(budget) - 10}" y="288">{budget // MIB}</text>')
    parts.append('<text x="270" y="310">budget in MiB</text>')
    parts.append('<clipPath id="c"><rect y="40" width="600" height="240"/></clipPath>')
    for index, (way, (_, colour)) in enumerate(WAYS.items()):
        points = " ".join(f"{x(b)},{y(ratio)}" for b, ratio in curves[way].items())
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}"'
            ' stroke-width="2" clip-path="url(#c)"/>'
        )
        parts.append(
            f'<text x="440" y="{58 + 16 * index}" fill="{colour}">{way}</text>'
        )
    path.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 320"'
        ' font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n"
    )


def summarize(curves: Curves) -> None:
    both = curves["both"]
    behind = max(
        ratio / curve[budget]
        for curve in curves.values()
        for budget, ratio in both.items()
        if budget in curve
    )
    rise = max(
        both[large] / both[small] for small, large in combinations(sorted(both), 2)
    )
    print(f"\nBoth take at most {behind:.4f} times as long as either alone.")
    print(f"A larger budget takes at most {rise:.4f} times as long as a smaller one.")


class Steps:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def model(self, name: str) -> Path:
        return self.folder / "workloads" / f"{name}.mlir"

    def rows(self) -> None:
        table(
            "Training steps under a budget, over the same step with no limit",
            *("model", "options", "peak", "work", "seconds", "ms", "bound, ms"),
            *("MiB moved", "CPU s", "faults"),
        )
        free = {it: run_timed(self.model(it), NO_LIMIT) for it in (GPT, RESNET)}
        for name, mebibytes, skip in ROWS:
            options = f"budget={mebibytes}MiB {skip}".strip()
            planned, cpu_seconds = plan(self.model(name), options)
            bound = re.search(r"stow.time_bound = (\S+)", planned)
            run = run_timed(self.model(name), options)
            row(
                *(name, options, f"{run.measured.peak:,}"),
                f"{run.measured.work / free[name].measured.work:.3f}",
                f"{run.seconds / free[name].seconds:.3f}",
                f"{run.seconds * 1e3:.1f}",
                f"{float(bound[1]) * 1e3:.1f}" if bound else "",
                run.bytes_moved // MIB,
                f"{cpu_seconds:.1f}",
                "; ".join(run.measured.faults) or "none",
            )

    def values(self) -> None:
        table(
            "Small steps at a share of their untiled peak, compared bit for bit",
            *("model", "share", "options", "peak", "work", "copies", "bits"),
        )
        for model in sorted(self.folder.glob("workloads/*small*_train_in_place.mlir")):
            peak, free = get_total(model, "skip=tile"), run_timed(model, NO_LIMIT)
            for share, skip in ((70, NO_SWAPS), (50, ""), (35, "")):
                options = f"budget={peak * share // 100} {skip}".strip()
                start = (model.stem, f"{share}%", options)
                try:
                    plan(model, options)
                except Refused as refusal:
                    row(*start, refusal)
                    continue
                run = run_timed(model, options)
                row(
                    *start,
                    *(
                        f"{run.measured.peak:,}",
                        f"{run.measured.work / free.measured.work:.3f}",
                    ),
                    *(run.copies, "; ".join(run.measured.faults) or "same"),
                )

    def curves(self) -> None:
        for name in (GPT, RESNET):
            model = self.model(name)
            table(f"{name}: simulated time over that with no limit", "budget", *WAYS)
            free = simulate(model, NO_LIMIT)
            least, peak = get_least(model), get_total(model, "skip=tile")
            curves: Curves = {way: {} for way in WAYS}
            refused = set()
            for point in reversed(range(POINTS)):
                budget = least + (peak - least) * point // (POINTS - 1)
                for way, (skip, _) in WAYS.items():
                    try:
                        if way not in refused:
                            options = f"budget={budget} {skip}"
                            curves[way][budget] = simulate(model, options) / free
                    except Refused:
                        refused.add(way)
                row(
                    f"{budget:,}",
                    *(
                        f"{it[budget]:.3f}" if budget in it else ""
                        for it in curves.values()
                    ),
                )
            summarize(curves)
            draw(curves, name, Path(f"docs/images/{name}.svg"))


def main() -> None:
    parts = ("rows", "values", "curves")
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    steps = Steps(Path(sys.argv[1]))
    for part in sys.argv[2:] or parts:
        getattr(steps, part)()


if __name__ == "__main__":
    main()
