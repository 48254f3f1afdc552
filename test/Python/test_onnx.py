import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import stowage

rng = np.random.default_rng(0)
GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
net (float[rows, 32] x, float[rows, 32] skip) => (float[rows, 32] y, float[rows, 256] h) {
  [up] wide = MatMul(x, w1)
  [bend] h = %s(wide)
  [down] narrow = MatMul(h, w2)
  [add] y = Add(narrow, skip)
}"""


def save(path, op="Erf"):
    model = onnx.parser.parse_model(GRAPH % op)
    for name, shape in ("w1", (32, 256)), ("w2", (256, 32)):
        weight = rng.normal(0, 0.1, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.save(model, path)
    return path


def check(path, run, rows):
    x, skip = rng.normal(size=(2, rows, 32)).astype(np.float32)
    expected = ReferenceEvaluator(str(path)).run(None, {"x": x, "skip": skip})
    for found, wanted in zip(run(x, skip), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_a_named_dimension_is_pinned_in_every_input(tmp_path):
    path = save(tmp_path / "net.onnx")
    plan = stowage.plan(
        path, shape={"x": (4, None)}, budget="16KiB", host=["constants"]
    )
    assert plan.traffic >= 2 * 32 * 256 * 4
    assert "weight" in {buffer.kind for buffer in plan.buffers}
    check(path, plan.compile(), 4)


def test_a_bound(tmp_path):
    path = save(tmp_path / "net.onnx")
    plan = stowage.plan(path, bound={0: (8, 32)}, budget="64KiB")
    assert {"up", "down"} & {buffer.name for buffer in plan.buffers}
    for rows in 1, 8:
        check(path, plan.compile(), rows)


def test_an_old_opset_and_computed_shapes(tmp_path):
    model = onnx.parser.parse_model("""
    <ir_version: 6, opset_import: ["": 11]>
    net (float[1, n, 8] x) => (float[1, n, 2, 4] y) <int64 one = {1}, int64[1] first = {1}, int64[2] rest = {2, 4}> {
      shape = Shape(x)
      n = Gather(shape, one)
      ns = Unsqueeze<axes = [0]>(n)
      new = Concat<axis = 0>(first, ns, rest)
      heads = Reshape(x, new)
      y = Tanh(heads)
    }""")
    onnx.save(model, tmp_path / "net.onnx")
    plan = stowage.plan(tmp_path / "net.onnx", bound={0: (1, 16, 8)}, budget=1024)
    x = rng.normal(size=(1, 5, 8)).astype(np.float32)
    np.testing.assert_allclose(plan.compile()(x), np.tanh(x).reshape(1, 5, 2, 4), 1e-6)


def test_a_sweep_with_weights_on_the_host(command, tmp_path):
    save(tmp_path / "net.onnx")
    table = command(
        "net.onnx", "--sweep", "--steps=3", "--host=constants", "--shape=x:4x32"
    )
    assert "knee" in table and (tmp_path / "net.sweep.html").exists()


def test_mistakes(command, tmp_path):
    path = save(tmp_path / "net.onnx")
    with pytest.raises(stowage.Error, match="its inputs are x, skip"):
        stowage.plan(path, shape={"z": (1, 32)})
    with pytest.raises(stowage.Error, match="does not suit input 0"):
        stowage.plan(path, shape={"x": (1, 33)})
    with pytest.raises(stowage.Error, match="rows is given as both 1 and 2"):
        stowage.plan(path, shape={0: (1, 32), 1: (2, 32)})
    path.write_bytes(path.read_bytes()[:999])
    [line] = command("net.onnx", fails=True).splitlines()
    assert "cut short" in line


def test_an_op_without_a_lowering_is_named(tmp_path):
    model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17, "ours": 1]>
    net (float[4] x) => (float[4] y) { [last] y = ours.Odd(x) }""")
    onnx.save(model, tmp_path / "net.onnx")
    with pytest.raises(stowage.Error, match='"last".*cannot lower onnx.Odd'):
        stowage.plan(tmp_path / "net.onnx")


def save_text(path, graph):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    onnx.save(onnx.parser.parse_model(header + graph), path)
    return path


@pytest.mark.parametrize("kind", ["uint8", "uint16", "uint32", "uint64"])
def test_unsigned_integers(tmp_path, kind):
    graph = f"net ({kind}[1] x) => ({kind}[1] y) {{ y = Add(x, x) }}"
    run = stowage.plan(save_text(tmp_path / "net.onnx", graph)).compile()
    x = np.array([np.iinfo(kind).max // 2], kind)
    np.testing.assert_array_equal(run(x), x + x, strict=True)


def test_a_named_dimension_is_one_extent_in_a_call(tmp_path):
    graph = """net (float[n, 3] a, float[n, 3] b) => (float[n, 6] c) {
      c = Concat<axis = 1>(a, b)
    }"""
    path, x = save_text(tmp_path / "net.onnx", graph), np.ones((8, 3), np.float32)
    run = stowage.plan(path, bound={"a": (8, 3)}).compile()
    assert run(x[:2], x[:2]).sum() == 12
    with pytest.raises(ValueError, match="argument 1 is 2, but .* 8 in argument 0"):
        run(x, x[:2])
