"""The README's first lines, with small models under the names that it uses."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import torch
from test_tflite import build_network

import stowage

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
RESIDUAL = """
<ir_version: 8, opset_import: ["": 17]>
net (float[1, 8, 32, 32] x, float[8, 8, 3, 3] w) => (float[1, 8, 1, 1] y) {
  features = Conv<pads = [1, 1, 1, 1]>(x, w)
  sum = Add(features, x)
  y = GlobalAveragePool(sum)
}"""


def test_the_commands(command, tmp_path):
    (tmp_path / "kws.tflite").write_bytes(build_network())
    onnx.save(onnx.parser.parse_model(RESIDUAL), tmp_path / "resnet.onnx")
    for line in re.findall(r"(?m)^stowage (.*)", README):
        command(*shlex.split(line, comments=True))
    written = sorted(file.name for file in (tmp_path / "out").iterdir())
    assert written == "kws.h kws.html kws.o resnet.sweep.html resnet.sweep.json".split()


def test_the_python():
    model, x = torch.nn.Linear(1024, 1024), torch.ones(1, 1024)
    names = {"stowage": stowage, "model": model, "x": x}
    exec(re.search(r"(?s)```python\n(.*?)```", README)[1], names)
    np.testing.assert_allclose(names["y"], model(x).detach(), atol=1e-5)
