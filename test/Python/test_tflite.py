"""A small int8 network of our own, against LiteRT's reference kernels."""

import re
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema

import stowage

BOARD = Path(__file__).parents[2] / "examples" / "cortex-m"
SHAPE = (1, 24, 24, 2)
MAIN = """
#include "board.h"
#include "net.h"
static const int8_t image[STOW_NET_ARG0_SIZE] = {IMAGE};
static _Alignas(STOW_NET_OUT0_ALIGNMENT) int8_t scores[STOW_NET_OUT0_SIZE];
int main(void) {
  stow_net(image, scores);
  for (unsigned i = 0; i < sizeof scores; ++i)
    printNumber(scores[i]);
  return 0;
}"""


def make(kind, **fields):
    made = getattr(schema, f"{kind}T")()
    vars(made).update(fields)
    return made


def build_network(last=schema.BuiltinOperator.MAX_POOL_2D):
    """A convolution, a pool and a dense layer, with a dynamic batch."""
    rng = np.random.default_rng(0)
    weights = rng.integers(-127, 127, (16, 3, 3, 2), np.int8)
    # Its sums are scaled by about a quarter, so rounding twice would often show.
    matrix = rng.integers(-1, 2, (64, 64), np.int8)
    bias = rng.integers(-999, 999, 16, np.int32)

    def tensor(name, shape, scale, zero, buffer=0, kind=schema.TensorType.INT8):
        return make(
            "Tensor",
            name=name,
            shape=list(shape),
            shapeSignature=None if buffer else [-1, *shape[1:]],
            type=kind,
            buffer=buffer,
            quantization=make(
                "QuantizationParameters", scale=[scale], zeroPoint=[zero]
            ),
        )

    window = {"strideW": 12, "strideH": 12, "filterWidth": 12, "filterHeight": 12}
    graph = make(
        "SubGraph",
        name="main",
        inputs=[0],
        outputs=[6],
        tensors=[
            tensor("image", SHAPE, 0.5, -3),
            tensor("weights", weights.shape, 0.01, 0, 1),
            tensor("bias", bias.shape, 0.005, 0, 2, schema.TensorType.INT32),
            tensor("features", (1, 24, 24, 16), 4.0, -20),
            tensor("pooled", (1, 2, 2, 16), 4.0, -20),
            tensor("matrix", matrix.shape, 0.01, 0, 3),
            tensor("scores", (1, 64), 0.17, 5),
        ],
        operators=[
            make(
                "Operator",
                inputs=[0, 1, 2],
                outputs=[3],
                builtinOptionsType=schema.BuiltinOptions.Conv2DOptions,
                builtinOptions=make("Conv2DOptions", strideW=1, strideH=1),
            ),
            make(
                "Operator",
                opcodeIndex=1,
                inputs=[3],
                outputs=[4],
                builtinOptionsType=schema.BuiltinOptions.Pool2DOptions,
                builtinOptions=make("Pool2DOptions", **window),
            ),
            make(
                "Operator",
                opcodeIndex=2,
                inputs=[4, 5, -1],
                outputs=[6],
                builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
                builtinOptions=make("FullyConnectedOptions"),
            ),
        ],
    )
    model = make(
        "Model",
        version=3,
        subgraphs=[graph],
        operatorCodes=[
            make(
                "OperatorCode", builtinCode=c, deprecatedBuiltinCode=c, customCode="Odd"
            )
            for c in (
                schema.BuiltinOperator.CONV_2D,
                last,
                schema.BuiltinOperator.FULLY_CONNECTED,
            )
        ],
        buffers=[make("Buffer")]
        + [
            make("Buffer", data=a.ravel().view(np.uint8))
            for a in (weights, bias, matrix)
        ],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@pytest.fixture
def network(tmp_path):
    (tmp_path / "net.tflite").write_bytes(build_network())
    return tmp_path / "net.tflite"


def draw(batch):
    return np.random.default_rng(1).integers(-128, 127, (batch, *SHAPE[1:]), np.int8)


def run_litert(path, x):
    reference = interpreter.OpResolverType.BUILTIN_REF
    model = interpreter.Interpreter(str(path), experimental_op_resolver_type=reference)
    model.resize_tensor_input(0, x.shape)
    model.allocate_tensors()
    model.set_tensor(0, x)
    model.invoke()
    scores = model.get_tensor(6)
    assert len(np.unique(scores)) > 10
    return scores


def test_the_stored_batch_is_the_default(network):
    plan = stowage.plan(network, budget="8KiB")
    assert "takes the one that the file stores: 1x24x24x2" in plan.summary
    assert 'net.tflite, layer "features"' in plan.summary
    np.testing.assert_array_equal(plan.compile()(draw(1)), run_litert(network, draw(1)))
    defines = dict(re.findall(r"#define STOW_NET_(\w+) \(?([^)\n]+)", plan.header))
    names = ("ARG0_SCALE", "ARG0_ZERO_POINT", "RESULT0_SCALE", "RESULT0_ZERO_POINT")
    assert [float(defines[name]) for name in names] == pytest.approx([0.5, -3, 0.17, 5])


@pytest.mark.parametrize("option", ["shape", "bound"])
def test_another_batch(network, option):
    plan = stowage.plan(
        network, **{option: {"image": (3, 24, 24, 2)}}, options="strict"
    )
    assert "file stores" not in plan.summary
    np.testing.assert_array_equal(plan.compile()(draw(3)), run_litert(network, draw(3)))


def test_the_command_alone_makes_firmware(command, network, tmp_path):
    command(network, "--budget=8KiB", "--target=thumbv7em-none-eabi")
    image = str(draw(1).ravel().tolist())[1:-1]
    (tmp_path / "main.c").write_text(MAIN.replace("IMAGE", image))
    flags = "--target=thumbv7em-none-eabi -meabi gnu -Os -ffreestanding -nostdlib -I."
    subprocess.run(
        [
            "clang",
            *flags.split(),
            "-fuse-ld=lld",
            "net.o",
            "-T",
            BOARD / "board.ld",
        ]
        + [f"-I{BOARD}", "main.c", BOARD / "board.c", BOARD / "runtime.c"],
        cwd=tmp_path,
        check=True,
    )
    flags = "-machine mps2-an386 -display none -monitor none -serial none -nic none"
    flags += " -chardev stdio,id=out -semihosting-config enable=on,chardev=out"
    said = subprocess.check_output(
        ["qemu-system-arm", *flags.split(), "-kernel", tmp_path / "a.out"],
        stdin=subprocess.DEVNULL,
        text=True,
        timeout=120,
    )
    scores = list(map(int, said.split()))
    assert scores == run_litert(network, draw(1)).ravel().tolist()


def test_a_cut_file(command, network):
    network.write_bytes(network.read_bytes()[:500])
    said = command(network.name, fails=True)
    assert said == "error: net.tflite: the file is cut short or damaged\n"


def test_an_op_without_a_lowering_is_named(network):
    network.write_bytes(build_network(last=schema.BuiltinOperator.CUSTOM))
    with pytest.raises(stowage.Error, match="Odd"):
        stowage.plan(network)
