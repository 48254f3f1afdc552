"""Runs training steps on a GPU, within budgets that need swaps.

A budget is the results plus a share of the rest of the unswapped peak. Each plan is
made again from times that were measured on the same GPU, under the same budget.
"""

import argparse
import ctypes
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = ["jax_small_resnet8_train", "jax_resnet50_train", "jax_gpt2_train"]
SHARES = [75, 50]
MOST_PACKED_BYTES = 64 << 20


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def get_budgets(model: Path) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "plan.json")
        options = f"skip=tile,recompute lower=gpu arena=argument report={report}"
        tool = ["build/bin/stow-opt", f"--stow-pipeline={options}"]
        subprocess.run([*tool, model], stdout=subprocess.DEVNULL, check=True)
        functions = json.loads(report.read_text(encoding="utf-8"))["functions"]
    entries = [each for each in functions if each["entry"]]
    entry = next((each for each in entries if each["name"] == "main"), entries[0])
    pool = entry["pools"][0]
    results = sum(b["size"] for b in pool["buffers"] if b.get("kind") == "result")
    return [results + (pool["total"] - results) * share // 100 for share in SHARES]


def build(model: Path, executable: Path, options: str) -> bool:
    """Leaves the executable compressed, to a fraction of its size."""
    tool = ["build/bin/stow-gpu", f"--options=skip=tile,recompute {options}"]
    if subprocess.run([*tool, model, "-o", executable]).returncode:
        return False
    Path(f"{executable}.gz").write_bytes(
        gzip.compress(executable.read_bytes(), 6, mtime=0)
    )
    executable.unlink()
    return True


def pack(models: list[Path], folder: Path, measured: Path | None) -> None:
    """Fills `folder` with all that its script `check` needs."""
    folder.mkdir(parents=True)
    plans = ""
    for model in models:
        for share, budget in zip(SHARES, get_budgets(model), strict=True):
            name = f"{model.stem}-{share}"
            # The budget decides which ops are fused, and so which are measured.
            source = measured / f"{name}.mlir" if measured else model
            options = f"budget={budget}"
            if build(source, folder / f"{name}-async", options) and build(
                source, folder / f"{name}-serial", f"{options} swaps={{serial}}"
            ):
                costs = "measured" if measured else "modelled"
                plans += f"{share} {budget} {costs} {model.stem}\n"
            else:
                print(f"{model.stem} is left out at {share}%.", file=sys.stderr)
    if not plans:
        sys.exit("error: no model could be built")
    (folder / "plans").write_text(plans, encoding="utf-8")
    shutil.copy(Path(__file__).with_name("gpu-check"), folder / "check")


def run_here(models: list[Path]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first"), Path(folder, "second")
        pack(models, first, None)
        subprocess.run([first / "check"], stdout=subprocess.DEVNULL)
        pack(models, second, first / "measured")
        return subprocess.run([second / "check"]).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds models/MODEL.mlir")
    parser.add_argument("models", metavar="model", nargs="*", default=MODELS)
    parser.add_argument("--pack", type=Path, help="only build, into this new folder")
    parser.add_argument("--measured", type=Path, help="what a packed check measured")
    arguments = parser.parse_args()
    models = [arguments.folder / "models" / f"{name}.mlir" for name in arguments.models]
    if arguments.measured and not arguments.pack:
        parser.error("--measured needs --pack")
    if not arguments.pack and not has_gpu():
        print("There is no CUDA driver or no GPU, so nothing is measured on one.")
        return
    if missing := [str(model) for model in models if not model.is_file()]:
        parser.error(f"there is no {', '.join(missing)}")
    if not arguments.pack:
        sys.exit(run_here(models))
    if arguments.pack.exists():
        parser.error(f"{arguments.pack} exists already")
    pack(models, arguments.pack, arguments.measured)
    size = sum(file.stat().st_size for file in arguments.pack.iterdir())
    if size > MOST_PACKED_BYTES:
        sys.exit(f"error: {size} bytes are over 64 MiB; pack fewer models at a time")
    print(f"Packed {size} bytes. Copy {arguments.pack}, and run its 'check'.")


if __name__ == "__main__":
    main()
