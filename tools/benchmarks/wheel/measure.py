"""Measures the route from a model to an object file, with the installed wheel.

usage: measure.py FOLDER     (FOLDER holds .tflite files with one int8 input)

It needs the extras torch and tflite, and timm, transformers and ai-edge-litert.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from transformers import AutoModelForCausalLM

import stowage
from stowage.options import get_plan_flags
from stowage.planning import read_model
from stowage.tool import NATIVE

sys.path.insert(0, "examples/pretrained")
from gpt2_step import Step

INPUTS = 200


def compare_with_litert(path: Path) -> None:
    kernels = OpResolverType.BUILTIN_REF
    litert = Interpreter(str(path), experimental_op_resolver_type=kernels)
    litert.allocate_tensors()
    [given], [taken] = litert.get_input_details(), litert.get_output_details()
    plan = stowage.plan(path)
    run, rng, equal = plan.compile(), np.random.default_rng(0), 0
    for contrast in np.linspace(8, 128, INPUTS, dtype=int):
        x = rng.integers(-contrast, contrast, given["shape"], np.int8)
        litert.set_tensor(given["index"], x)
        litert.invoke()
        equal += np.array_equal(run(x), litert.get_tensor(taken["index"]))
    print(f"{path.name}: {plan.total} bytes, equal on {equal} of {INPUTS} inputs")


def time_compiling(name: str, model: torch.nn.Module, *inputs: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        imported = read_model(model, inputs, {}, Path(folder))
        assert imported.weights
        weights = imported.weights.stat().st_size
        # A child of this process would start with its peak of memory.
        usage = subprocess.run(
            ["/usr/bin/time", "--format=%U %S %M", str(NATIVE / "stow-compile")]
            + [str(imported.path), f"-o={folder}/model.o"]
            + get_plan_flags(imported, None, {}),
            check=True,
            stderr=subprocess.PIPE,
        ).stderr
    user, system, kibibytes = map(float, usage.split())
    print(
        f"{name}: {weights / 1e6:.0f} MB of weights, {user + system:.1f} s,"
        f" {kibibytes * 1024 / 1e6:.0f} MB, {kibibytes * 1024 / weights:.1f} times"
    )


def main(folder: Path) -> None:
    for path in sorted(folder.glob("*.tflite")):
        compare_with_litert(path)
    mobilenet = timm.create_model("mobilenetv2_100").eval()
    time_compiling("MobileNetV2", mobilenet, torch.zeros(1, 3, 224, 224))
    step = Step(AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"))
    time_compiling("distilgpt2", step, *step.create_inputs())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
