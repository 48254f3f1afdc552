"""Exports the corpus's JAX models as linalg on tensors, with StableHLO's own lowering.

usage: PYTHONPATH=tools/benchmarks python3 -m corpus.export FOLDER [NAME...]

It writes FOLDER/models and FOLDER/workloads, and needs requirements.txt. Weights are arguments.
"""

import argparse
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax._src.interpreters import mlir as jax_mlir
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

from .meter import LLVM
from .networks import (
    GPT2,
    LSTM,
    Bert,
    Decoder,
    DenseNet121,
    Llama,
    MobileNetV2,
    ResNet,
    UNet,
    ViT,
)

Shape: TypeAlias = jax.ShapeDtypeStruct
# Nested containers of arrays or shapes.
Tree: TypeAlias = Any
# A function, and the shapes of its arguments.
Program = tuple[Callable[..., Tree], Tree]

f32, f16, i32 = jnp.float32, jnp.float16, jnp.int32


def variables(model: nn.Module, *inputs: Tree) -> Tree:
    return jax.eval_shape(model.init, jax.random.key(0), *inputs)


def infer(model: nn.Module, *inputs: Shape) -> Program:
    return model.apply, (variables(model, *inputs), *inputs)


def train(
    model: nn.Module,
    x: Shape,
    labels: tuple[int, ...],
    tx: optax.GradientTransformation,
) -> Program:
    """(params, batch stats, optimiser state, x, labels) -> their successors, loss."""
    v = variables(model, x)
    stats = v.get("batch_stats", {})

    def step(params: Tree, stats: Tree, opt: Tree, x: jax.Array, y: jax.Array) -> Tree:
        def loss_fn(params: Tree) -> tuple[jax.Array, Tree]:
            new = stats
            if stats:
                logits, new = model.apply(
                    {"params": params, "batch_stats": stats},
                    x,
                    train=True,
                    mutable=["batch_stats"],
                )
                new = new["batch_stats"]
            else:
                logits = model.apply({"params": params}, x)
            target = nn.one_hot(y, logits.shape[-1])
            return optax.softmax_cross_entropy(logits, target).mean(), new

        (loss, new), grads = jax.value_and_grad(loss_fn, has_aux=True)(params)
        updates, opt = tx.update(grads, opt, params)
        return optax.apply_updates(params, updates), new, opt, loss

    return step, (
        v["params"],
        stats,
        jax.eval_shape(tx.init, v["params"]),
        x,
        Shape(labels, i32),
    )


def decode(model: Decoder, batch: int, length: int) -> Program:
    """(caches, weights, tokens, position) -> the caches, logits."""
    shape = (batch, model.kv_heads, length, model.dim // model.heads)
    caches = [(Shape(shape, jnp.bfloat16),) * 2] * model.layers
    inputs = tokens(batch), tokens()

    def step(caches: Tree, weights: Tree, *rest: jax.Array) -> Tree:
        return model.apply(weights, caches, *rest)

    return step, (caches, variables(model, caches, *inputs), *inputs)


def image(n: int, hw: int) -> Shape:
    return Shape((n, hw, hw, 3), f32)


def tokens(*shape: int) -> Shape:
    return Shape(shape, i32)


sgd, momentum, adamw = optax.sgd(0.1), optax.sgd(0.1, 0.9), optax.adamw(3e-4)
resnet8 = ResNet((1, 1, 1), 16, 10, imagenet_stem=False)
PROGRAMS: dict[str, Callable[[], Program]] = {
    "densenet121": lambda: infer(DenseNet121(), image(1, 224)),
    "unet": lambda: infer(UNet(), image(1, 256)),
    "bert_base": lambda: infer(Bert(), *[tokens(1, 384)] * 3),
    "vit_b16_f16": lambda: infer(ViT(dtype=f16), Shape((8, 3, 224, 224), f32)),
    "llama_1b_bf16": lambda: infer(Llama(), tokens(1, 512)),
    "resnet50_train": lambda: train(
        ResNet((3, 4, 6, 3), bottleneck=True), image(32, 224), (32,), momentum
    ),
    "gpt2_train": lambda: train(GPT2(), tokens(4, 512), (4, 512), sgd),
    "small_unet": lambda: infer(UNet(8, 3), image(1, 64)),
    "small_llama_bf16": lambda: infer(Llama(2, 64, 4, 2, 176, 256), tokens(1, 32)),
    "small_resnet8_train": lambda: train(resnet8, image(4, 32), (4,), momentum),
    "small_gpt_train": lambda: train(
        GPT2(2, 64, 4, 256), tokens(4, 32), (4, 32), adamw
    ),
    "small_lstm": lambda: infer(LSTM(), Shape((4, 32, 32), f32)),
    "small_lstm_train": lambda: train(LSTM(), Shape((4, 32, 32), f32), (4,), sgd),
}
WORKLOADS: dict[str, Callable[[], Program]] = {
    "resnet50": lambda: infer(ResNet((3, 4, 6, 3), bottleneck=True), image(1, 224)),
    "mobilenet_v2": lambda: infer(MobileNetV2(), image(1, 224)),
    "llama_1b_decode": lambda: decode(Decoder(), 1, 2048),
    "small_llama_decode": lambda: decode(Decoder(2, 64, 4, 2, 176, 256), 2, 512),
    **{f"{name}_in_place": it for name, it in PROGRAMS.items() if "_train" in name},
}
# Lowered to linalg.map/broadcast/transpose/reduce rather than linalg.generic.
PRIMITIVE_OPS = {"vit_b16_f16", "resnet50_train", "small_llama_bf16"}
KEEP_WHILE = {"small_lstm_train"}
# Neither inlined nor canonicalized.
RAW = {"small_llama_bf16"}


def spell_out_conv_defaults(op: ir.Operation) -> ir.WalkResult:
    """The lowering builds an invalid linalg conv if these attributes are absent."""
    if op.name == "stablehlo.convolution":
        ones = ir.DenseI64ArrayAttr.get([1] * (op.operands[0].type.rank - 2))
        for name in ("window_strides", "rhs_dilation"):
            if name not in op.attributes:
                op.attributes[name] = ones
    return ir.WalkResult.ADVANCE


WHILE = re.compile(
    r"^    (%\d+)(:\d+) = stablehlo\.while\((.*?)\) : ([^\n]*)\n    cond \{\n(.*?)"
    r"      stablehlo\.return (%\w+) : tensor<i1>\n    \} do \{\n(.*?)stablehlo\.return",
    re.S | re.M,
)


def lower_while(m: re.Match[str], counted: bool) -> str:
    """stablehlo.while (not nested) -> scf.while, or scf.for for a scan's counter."""
    res, count, inits, types, cond, pred, body = m.groups()
    n, init = res[1:], dict(p.split(" = ") for p in inits.split(", "))
    if counted:
        counter = re.findall(r"ins\((%iterArg\w*) : tensor<i32>\)", cond)[0]
        bound = re.findall(r"arith.constant (\d+) : i32", cond)[0]
        assert "cmpi slt" in cond
        return (
            f"%lb{n} = tensor.extract {init[counter]}[] : tensor<i32>\n"
            f"%ub{n} = arith.constant {bound} : i32\n%st{n} = arith.constant 1 : i32\n"
            f"{res}{count} = scf.for %iv{n} = %lb{n} to %ub{n} step %st{n} "
            f"iter_args({inits}) -> ({types}) : i32 {{\n"
            f"%ivt{n} = tensor.from_elements %iv{n} : tensor<i32>\n"
            + re.sub(counter + r"\b", f"%ivt{n}", body)
            + "scf.yield"
        )
    args = ", ".join(f"{a}: {t}" for a, t in zip(init, types.split(", "), strict=True))
    return (
        f"{res}{count} = scf.while ({inits}) : ({types}) -> ({types}) {{\n{cond}"
        f"%go{n} = tensor.extract {pred}[] : tensor<i1>\n"
        f"scf.condition(%go{n}) {', '.join(init)} : {types}\n"
        f"}} do {{\n^bb0({args}):\n{body}scf.yield"
    )


def nonnegative(args: Tree) -> list[int]:
    """Positions of Adam's second moments among the flattened arguments."""
    return [
        k
        for k, (path, _) in enumerate(jax.tree.leaves_with_path(args))
        if ".nu[" in jax.tree_util.keystr(path)
    ]


def lower(name: str, fn: Callable[..., Tree], args: Tree) -> str:
    primitive = str(name in PRIMITIVE_OPS).lower()
    with jax_mlir.make_ir_context():
        module = ir.Module.parse(jax.jit(fn, keep_unused=True).lower(*args).as_text())
        module.operation.walk(spell_out_conv_defaults)
        passmanager.PassManager.parse(
            "builtin.module(func.func(chlo-legalize-to-stablehlo),"
            f"stablehlo-legalize-to-linalg{{enable-primitive-ops={primitive}}})"
        ).run(module.operation)
        text = module.operation.get_asm(enable_debug_info=False)
    text = WHILE.sub(lambda m: lower_while(m, name not in KEEP_WHILE), text)
    text = re.sub(r' \{jax\.result_info = "[^"]*"\}', "", text)
    text = re.sub(r"^module @\w+ attributes \{.*\} \{$", "module {", text, flags=re.M)
    for k in nonnegative(args):
        text = re.sub(
            rf"(%arg{k}: tensor<\w+>)", r"\1 {corpus.nonnegative}", text, count=1
        )
    # The lowering leaves calls, and 0-d tensors inside reduction bodies.
    flags = [] if name in RAW else ["--inline", "--symbol-dce", "--canonicalize"]
    return subprocess.run(
        [LLVM / "bin/mlir-opt", *flags],
        input=text,
        text=True,
        check=True,
        stdout=subprocess.PIPE,
    ).stdout


def alias_results(text: str) -> str:
    """Every result but the last replaces the argument at its position."""
    header, results = re.findall(r"(func\.func .*?\) -> (.*))", text)[0]
    count = results.count("tensor<") - 1

    def mark(m: re.Match[str]) -> str:
        marks = [f"stow.alias = {m[2]}"] * (int(m[2]) < count) + (
            [m[3]] if m[3] else []
        )
        return m[1] + (f" {{{', '.join(marks)}}}" if marks else "")

    argument = r"(%arg(\d+): tensor<\w+>)(?: \{(.*?)\})?"
    return text.replace(header, re.sub(argument, mark, header), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    programs = PROGRAMS | WORKLOADS
    parser.add_argument("names", nargs="*", help=f"of {', '.join(programs)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(programs):
        parser.error(f"there is no {', '.join(sorted(unknown))}")
    stablehlo.register_stablehlo_passes()
    for name in options.names or programs:
        folder = options.folder / ("models" if name in PROGRAMS else "workloads")
        folder.mkdir(parents=True, exist_ok=True)
        text = lower(name.removesuffix("_in_place"), *programs[name]())
        path = folder / f"jax_{name}.mlir"
        path.write_text(text if name in PROGRAMS else alias_results(text), "utf-8")
        print(path, flush=True)


if __name__ == "__main__":
    main()
