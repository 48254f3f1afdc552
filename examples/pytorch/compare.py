"""Takes PyTorch models through torch-mlir and Stowage, and compares the results.

usage: compare.py FOLDER [MODEL...]

FOLDER gets each model's linalg, its plan and its library.
"""

import re
import subprocess
import sys
import warnings
from pathlib import Path

import torch
from native import build_library, call
from torch_mlir import fx, ir
from torch_mlir.passmanager import PassManager
from zoo import EXAMPLES, Example

# Scans, sorts and scatters come in a dialect that only torch-mlir knows.
TO_UPSTREAM = "builtin.module(func.func(tm-tensor-bufferize,tm-tensor-to-loops))"


def export(example: Example) -> str:
    batch = torch.export.Dim("batch", max=len(example.input))
    module = fx.export_and_import(
        example.model,
        example.input,
        output_type="linalg-on-tensors",
        func_name="forward",
        dynamic_shapes=[{0: batch}] if example.dynamic_batch else None,
    )
    with module.context:
        PassManager.parse(TO_UPSTREAM).run(module.operation)
        if example.dynamic_batch:
            # torch-mlir drops the range, and a plan needs the largest sizes.
            bound = f"[{{stow.bound = {list(example.input.shape)}}}]"
            forward = ir.SymbolTable(module.operation)["forward"]
            forward.attributes["arg_attrs"] = ir.Attribute.parse(bound)
    return str(module)


def compare(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    example = EXAMPLES[name]()
    example.model.eval().requires_grad_(False)
    source, planned = folder / f"{name}.mlir", folder / f"{name}.planned.mlir"
    source.write_text(export(example), encoding="utf-8")

    report = subprocess.run(
        ["stow-opt", "--stow-pipeline=strict report=-", source, "-o", planned],
        text=True,
        capture_output=True,
        check=False,
    )
    total = re.search(r"total: (\d+) bytes", report.stderr)
    if report.returncode or not total:
        sys.exit(report.stderr)
    library = build_library(planned.read_text(encoding="utf-8"), folder / f"{name}.so")

    largest = len(example.input)
    error = 0.0
    for batch in range(1 if example.dynamic_batch else largest, largest + 1):
        expected = example.model(example.input[:batch])
        actual = call(library, example.input[:batch], expected.dim())
        torch.testing.assert_close(actual, expected)
        error = max(error, (actual - expected).abs().max().item())
    print(f"{name}: {total[1]} bytes, within {error:.1e} of PyTorch", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(EXAMPLES):
        sys.exit(f"{__doc__}\nThe models are {', '.join(EXAMPLES)}.")
    # torch.export says this of PyTorch's own recurrent layers.
    warnings.filterwarnings("ignore", "The tensor attributes .*_flat_weights")
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for model in sys.argv[2:] or EXAMPLES:
        compare(model, Path(sys.argv[1]))
    print("all results match PyTorch")
