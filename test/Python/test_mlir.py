"""The API and the command, on models that need no importer."""

import html
import json
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import stowage

EXAMPLES = Path(__file__).parents[2] / "examples"
BLOCK = EXAMPLES / "tutorial" / "block.mlir"
ADD = """
func.func @main(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %z = arith.addf %x, %y : tensor<?x4xf32>
  return %z : tensor<?x4xf32>
}"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="model.mlir"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


def draw(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]


def test_budgets_keep_the_bits():
    x, up, down = draw((256, 64), (64, 512), (512, 64))
    whole = stowage.plan(BLOCK, budget="1 MB")
    streamed = stowage.plan(BLOCK, budget=16384, host=["arguments", "results"])
    assert (whole.total, whole.traffic) == (589824, 0)
    assert streamed.total <= 16384 < streamed.traffic
    y = whole.compile()(x, up, down)
    np.testing.assert_allclose(y, x + np.tanh(x @ up) @ down, atol=1e-5)
    np.testing.assert_array_equal(streamed.compile()(x, up, down), y)


def test_a_plan_describes_itself():
    plan = stowage.plan(BLOCK, budget="1MiB")
    assert sorted((b.kind, b.size) for b in plan.buffers) == [
        ("result", 65536),
        ("temporary", 524288),
    ]
    assert "stow.arena_size = 524288" in plan.mlir
    assert "STOW_BLOCK_ARENA_SIZE 524288" in plan.header
    assert "linalg.matmul, 256x512xf32" in plan.summary
    assert (
        html.unescape(re.search('srcdoc="([^"]*)"', plan._repr_html_())[1]) == plan.html
    )


def test_a_refusal_names_a_budget_that_works():
    with pytest.raises(stowage.DoesNotFit, match="least budget that works") as caught:
        stowage.plan(BLOCK, budget="1KiB")
    # As it comes back from a pool of processes.
    refusal = pickle.loads(pickle.dumps(caught.value))
    assert "results alone" in refusal.cause
    assert refusal.plan.total == refusal.least_budget
    assert (
        stowage.plan(BLOCK, budget=refusal.least_budget).total == refusal.least_budget
    )


def test_shapes_bounds_and_aliases(write):
    path, (x, y) = write(ADD), draw((3, 4), (3, 4))
    with pytest.raises(stowage.DoesNotFit) as caught:
        stowage.plan(path, budget="1KiB")
    assert caught.value.least_budget is None
    assert stowage.plan(path, x, y).total == 48

    run = stowage.plan(path, bound={0: (3, 4), 1: (3, 4)}, budget=48).compile()
    for rows in range(4):
        np.testing.assert_array_equal(run(x[:rows], y[:rows]), (x + y)[:rows])
    np.testing.assert_array_equal(run(x[::-1], y), x[::-1] + y)
    with pytest.raises(ValueError, match=r"\(4, 4\), not \(up to 3, 4\)"):
        run(*draw((4, 4), (4, 4)))
    with pytest.raises(TypeError, match="holds float64, not float32"):
        run(x.astype(float), y)
    with pytest.raises(TypeError, match="takes 2 arrays, not 1"):
        run(x)

    plan = stowage.plan(path, x, y, alias={1: 0})
    run, expected = plan.compile(), x + y
    assert plan.total == 0 and run(x, y) is y
    np.testing.assert_array_equal(y, expected)
    with pytest.raises(ValueError, match="must be a contiguous array"):
        run(x, y[::-1])
    with pytest.raises(ValueError, match="must not overlap"):
        run(y, y)


def test_scalars_and_narrow_types(write):
    model = """
    func.func @f(%x: tensor<2xbf16>, %h: tensor<2xf16>, %n: i8, %i: index)
        -> (i1, tensor<2xbf16>, f16, tensor<2xi1>, i8) {
      %y = arith.mulf %x, %x : tensor<2xbf16>
      %e = math.exp %h : tensor<2xf16>
      %v = tensor.extract %e[%i] : tensor<2xf16>
      %less = arith.cmpf olt, %y, %x : tensor<2xbf16>
      %odd = arith.trunci %n : i8 to i1
      %twice = arith.addi %n, %n : i8
      return %odd, %y, %v, %less, %twice : i1, tensor<2xbf16>, f16, tensor<2xi1>, i8
    }"""
    x, h = np.array([0.3, 7], ml_dtypes.bfloat16), np.array([0, 1], np.float16)
    odd, y, v, less, twice = stowage.plan(write(model)).compile()(x, h, -21, 1)
    assert (odd, v, less.tolist(), twice) == (True, np.exp(h[1]), [True, False], -42)
    np.testing.assert_array_equal(y, x * x)


def test_a_model_may_be_named_as_a_function_of_libm(write):
    model = """
    func.func @main(%x: f64) -> f64 {
      %y = math.erf %x : f64
      return %y : f64
    }"""
    run = stowage.plan(write(model, "erf.mlir")).compile()
    assert run(0.5) == pytest.approx(0.5204998778)


def test_a_failed_assertion_is_an_exception(write):
    model = """
    func.func @f(%ok: i1, %x: tensor<2xi32>) -> tensor<2xi32> {
      %y = arith.muli %x, %x : tensor<2xi32>
      cf.assert %ok, "not ok"
      return %y : tensor<2xi32>
    }"""
    run = stowage.plan(write(model)).compile()
    with pytest.raises(stowage.Error, match="not ok"):
        run(False, [1, 2])
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: run(True, [n, 2]).tolist(), range(64))
    assert list(found) == [[n * n, 4] for n in range(64)]


def test_a_missing_function_is_named(write):
    model = """
    func.func private @elsewhere()
    func.func @f() {
      call @elsewhere() : () -> ()
      return
    }"""
    with pytest.raises(stowage.Error, match="needs 'elsewhere'"):
        stowage.plan(write(model)).compile()


def test_mistaken_options():
    with pytest.raises(TypeError, match="no option 'hosts'"):
        stowage.plan(BLOCK, hosts=["constants"])
    with pytest.raises(stowage.Error, match="lots"):
        stowage.plan(BLOCK, budget="lots")
    with pytest.raises(stowage.Error, match="without `target`"):
        stowage.plan(BLOCK, target="aarch64-linux-gnu").compile()


def test_the_command_writes_what_c_calls(command, tmp_path):
    said = command(BLOCK, "--budget", "256KiB", "--arena", "argument", "-o", "out")
    assert "total: 196608 bytes of 262144" in said
    out = tmp_path / "out"
    assert sorted(p.name for p in out.iterdir()) == ["block.h", "block.html", "block.o"]
    main = BLOCK.with_name("main.c")
    subprocess.run(["cc", main, "block.o", "-I.", "-lm"], cwd=out, check=True)
    assert "y[0][0] = -0.0485" in subprocess.check_output(out / "a.out", text=True)


@pytest.mark.parametrize("start", "-@")
def test_odd_paths_stay_text(command, write, tmp_path, start):
    name = start + "a b,{c}'\"$(touch x);<i>é"
    write(ADD, f"{name}.mlir")
    shapes = ["--shape", "0:2x4", "--shape", "1:2x?"]
    command(*shapes, f"--output={name}", "--mlir", "--", f"{name}.mlir")
    command(*shapes, f"--output={name}", "--sweep", "--", f"{name}.mlir")
    assert {p.name for p in tmp_path.iterdir()} == {name, f"{name}.mlir"}
    assert (tmp_path / name / f"{name}.o").read_bytes().startswith(b"\x7fELF")
    assert "<i>" not in (tmp_path / name / f"{name}.sweep.html").read_text()


def test_a_refusal_leaves_only_its_page(command, tmp_path):
    said = command(BLOCK, "--budget=1KiB", "-o", "out", fails=True)
    assert "the least budget that works is 65792" in said
    assert [p.name for p in (tmp_path / "out").iterdir()] == ["block.refused.html"]


def test_sweep(command, tmp_path):
    table = command(BLOCK, "--sweep", "--steps=5")
    swept = json.loads((tmp_path / "block.sweep.json").read_text())
    points = swept["points"]
    assert (points[0]["budget"], points[-1]["budget"]) == (65792, 589824)
    assert all(point["total"] <= point["budget"] for point in points)
    assert points[0]["seconds"] > 1.1 * points[-1]["seconds"]
    assert points[0]["budget"] < swept["knee"] and swept["without_swaps"] == 65792
    assert re.search(rf"^ *{swept['knee']} .* knee$", table, re.M)
    page = (tmp_path / "block.sweep.html").read_text()
    assert page.count("<circle") == 2 * len(points) and "least without swaps" in page


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tflite", b"", "the file is empty"),
        ("a.txt", b"text", "must end in one of"),
        ("a.tflite", b"text", "not a .tflite file"),
        ("a.onnx", b"\x1c\0\0\0TFL3", "looks like a .tflite file"),
        ("a.mlir", b"\x08\x07\x12\0", "not a .mlir file"),
        ("a.mlirbc", b"ML\xefR\x0d", "error: "),
        ("a.onnx", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.mlir", None, "No such file"),
    ],
)
def test_a_bad_file_gets_one_line(command, write, tmp_path, name, content, cause):
    if content is not None:
        write(content, name)
    [line] = command(name, "-o", "out", fails=True).splitlines()
    assert name in line and cause in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "extra", "package"),
    [
        ("a.tflite", b"\0\0\0\0TFL3", "tflite", "flatbuffers"),
        ("a.onnx", b"\x08", "onnx", "onnx"),
        ("a.pt2", b"PK\3\4", "torch", "torch"),
    ],
)
def test_a_missing_extra_is_named(write, name, content, extra, package):
    hide = f"import sys; sys.modules['{package}'] = None; import stowage.__main__"
    arguments = [sys.executable, "-c", hide, write(content, name)]
    [line] = subprocess.run(
        arguments, capture_output=True, text=True
    ).stderr.splitlines()
    assert f"stowage-mlir[{extra}]" in line


def test_the_native_files_need_no_llvm():
    for file in Path(stowage.__file__).with_name("native").iterdir():
        needed = subprocess.check_output(["ldd", file], text=True)
        assert "libc.so" in needed and not re.search("LLVM|MLIR|z3", needed)


@pytest.mark.parametrize("blocked", ["block.o", "block.h", "block.html"])
def test_a_folder_in_the_way_keeps_every_file_out(tmp_path, blocked):
    (tmp_path / blocked).mkdir()
    with pytest.raises(IsADirectoryError, match=blocked):
        stowage.plan(BLOCK).save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [blocked]


def test_an_option_of_none_is_left_out():
    options = dict.fromkeys(["target", "host", "shape", "arena", "machine", "options"])
    plan = stowage.plan(BLOCK, **options)
    assert plan.total == stowage.plan(BLOCK).total and plan.compile()
    assert stowage.sweep(BLOCK, steps=2, progress=False, **options).points
