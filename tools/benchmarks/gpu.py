"""Runs training steps on a GPU, within budgets that need swaps.

usage: gpu.py FOLDER [MODEL...]

A budget is the results plus a share of the rest of the unswapped peak. Each plan
is made from times that were measured on the same GPU, under the same budget.
"""

import ctypes
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = ["jax_small_resnet8_train", "jax_resnet50_train", "jax_gpt2_train"]
SHARES = [75, 50]
RUNS = "--runs=3"


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def build(model: Path, executable: Path, options: str = "") -> Path:
    tool = ["build/bin/stow-gpu", f"--options=skip=tile {options}"]
    subprocess.run([*tool, model, "-o", executable], check=True)
    return executable


def run(*command: str | Path) -> str:
    """Status 2 is a failed comparison, which the output tells of."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode not in (0, 2):
        done.check_returncode()
    return done.stdout


def find(label: str, report: str) -> str:
    """The first figure after `label`, which is that of the planned version."""
    return str(re.findall(rf"{label} ([-+.e\d]+)", report)[0])


def sanitize(executable: Path) -> str:
    if not shutil.which("compute-sanitizer"):
        return "not installed"
    tool = ["compute-sanitizer", "--error-exitcode=1"]
    done = subprocess.run([*tool, executable, "--runs=1"], stdout=sys.stderr)
    return "FAILS" if done.returncode else "clean"


def print_rows(model: Path, folder: Path) -> str:
    """Returns the name of the GPU."""
    executable, measured = build(model, folder / "step"), folder / "measured.mlir"
    unswapped = run(executable, RUNS)
    peak, results = int(find("memory:", unswapped)), int(find("results:", unswapped))
    for share in SHARES:
        budget = results + (peak - results) * share // 100
        try:
            # The budget decides which ops are fused, and so which are measured.
            times = run(build(model, executable, f"budget={budget}"), RUNS, "--measure")
            measured.write_text(times, encoding="utf-8")
            options = f"budget={budget} swaps={{serial}}"
            serial = run(build(measured, executable, options), RUNS)
            report = run(build(measured, executable, f"budget={budget}"), RUNS)
        except subprocess.CalledProcessError:
            print(f"| {model.stem} | {share}% | {budget} | fails |", flush=True)
            continue
        seconds, predicted = find("time:", report), find("predicted", report)
        cells = [
            model.stem,
            f"{share}%",
            str(budget),
            find("memory:", report),
            find("fell by:", report),
            "NO" if "DIFFERS" in report + serial else "yes",
            find(r"(?s:unswapped:.*)time:", report),
            find("time:", serial),
            seconds,
            predicted,
            f"{float(predicted) / float(seconds) - 1:+.1%}",
            sanitize(executable) if "small" in model.stem else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    return unswapped.splitlines()[0]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not has_gpu():
        print("There is no CUDA driver or no GPU, so nothing is measured on one.")
        return
    print(
        "| Model | Share | Budget | Taken | By the driver | Same bits | Unswapped s"
        " | Serial s | Async s | Predicted s | Error | Sanitizer |"
    )
    print("|---" * 12 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or MODELS:
            device = print_rows(
                Path(sys.argv[1], "models", f"{name}.mlir"), Path(folder)
            )
    print(f"\n{device}")


if __name__ == "__main__":
    main()
