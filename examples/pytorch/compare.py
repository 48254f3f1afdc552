"""Runs PyTorch models through Stowage, and compares the results.

usage: compare.py FOLDER [MODEL...]

FOLDER gets each model's object file, header and page.
"""

import sys
from pathlib import Path

import torch
from zoo import EXAMPLES

import stowage


def compare(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    example = EXAMPLES[name]()
    model, x = example.model.eval().requires_grad_(False), example.input
    batch = len(x) if example.dynamic_batch else None
    bound = [batch, *[None] * (x.dim() - 1)]
    plan = stowage.plan(model, x, bound={0: bound}, name=name, options="strict")
    plan.save(folder)

    run, error = plan.compile(), 0.0
    for size in range(1 if batch else len(x), len(x) + 1):
        actual, expected = torch.from_numpy(run(x[:size])), model(x[:size])
        torch.testing.assert_close(actual, expected)
        error = max(error, (actual - expected).abs().max().item())
    print(f"{name}: {plan.total} bytes, within {error:.1e} of PyTorch", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(EXAMPLES):
        sys.exit(f"{__doc__}\nThe models are {', '.join(EXAMPLES)}.")
    for name in sys.argv[2:] or EXAMPLES:
        compare(name, Path(sys.argv[1]))
    print("all results match PyTorch")
