"""The `stowage` command."""

import argparse
import dataclasses
import importlib.metadata
import json
import re
import sys
from pathlib import Path
from typing import Any, cast

from .errors import Error
from .options import Options
from .output import staging
from .planning import DoesNotFit, plan
from .sweeping import sweep


def _split_input(text: str, pattern: str, example: str) -> tuple[int | str, str]:
    name, _, value = text.rpartition(":")
    if not name or not re.fullmatch(pattern, value, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} must have the form {example}")
    return int(name) if name.isdecimal() else name, value


def _parse_shape(text: str) -> tuple[int | str, list[int | None]]:
    name, shape = _split_input(text, r"(\d+|\?)(x(\d+|\?))*", "0:1x128")
    return name, [None if word == "?" else int(word) for word in shape.split("x")]


def _parse_alias(text: str) -> tuple[int | str, int]:
    name, result = _split_input(text, r"\d+", "INPUT:RESULT")
    return name, int(result)


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stowage",
        description="Fits a model into a byte budget, and writes an object file,"
        " its C header and a page that draws the plan.",
        argument_default=argparse.SUPPRESS,
    )
    version = importlib.metadata.version("stowage-mlir")
    parser.add_argument("--version", action="version", version=f"stowage {version}")
    add = parser.add_argument
    add("model", type=Path, help="a .tflite, .onnx, .pt2, .mlir or .mlirbc file")
    add("-o", "--output", type=Path, default=Path(), metavar="FOLDER")
    add("--name", help="of the files and the C function; by default the model's")
    add("--mlir", action="store_true", default=False, help="write the planned IR too")

    memory = parser.add_argument_group("memory")
    add = memory.add_mutually_exclusive_group().add_argument
    add("--budget", default=None, metavar="BYTES", help="such as 16KiB")
    add("--sweep", action="store_true", default=False, help="plot time against budget")
    add = memory.add_argument
    add("--steps", type=int, default=12, help="the number of budgets in a sweep")
    add("--host", metavar="LIST", help="in slow memory: arguments,constants,results")
    add("--host-budget", metavar="BYTES", help="the most slow memory to take")
    add("--count", metavar="LIST", help="also in the budget: arguments,constants,stack")
    add("--arena", choices=("alloc", "argument", "global"), help="who provides it")
    add("--options", metavar="TEXT", help="further options of stow-pipeline")

    add = parser.add_argument_group("inputs, by number or name").add_argument
    shapes: dict[str, Any] = {"action": "append", "type": _parse_shape}
    add("--shape", **shapes, metavar="INPUT:1x49x10", help="fixed extents")
    add("--bound", **shapes, metavar="INPUT:1x128", help="the largest extents")
    aliases: dict[str, Any] = {"action": "append", "type": _parse_alias}
    add("--alias", **aliases, metavar="INPUT:RESULT", help="updated in place")

    add = parser.add_argument_group("target").add_argument
    add("--target", metavar="TRIPLE", help="such as thumbv7em-none-eabi")
    add("--cpu", help="such as cortex-m4, or native")
    add("--features", metavar="LIST", help="such as +f,-c")
    add("--machine", metavar="ATTRIBUTE", help="a #stow.target<...>, with its rates")
    return parser


def _get_options(arguments: argparse.Namespace) -> Options:
    options = {k: v for k, v in vars(arguments).items() if k in Options.__annotations__}
    for key in options.keys() & {"shape", "bound", "alias"}:
        options[key] = dict(options[key])
    return cast(Options, options)


def _write_texts(folder: Path, texts: dict[str, str]) -> list[Path]:
    with staging(folder) as place:
        for name, text in texts.items():
            (place / name).write_text(text, encoding="utf-8", errors="replace")
    return [folder / name for name in texts]


def _run(arguments: argparse.Namespace) -> list[Path]:
    options = _get_options(arguments)
    stem = options.get("name") or arguments.model.stem
    if arguments.sweep:
        swept = sweep(
            arguments.model,
            steps=arguments.steps,
            progress=sys.stderr.isatty(),
            **options,
        )
        print(swept)
        facts = json.dumps(dataclasses.asdict(swept) | {"knee": swept.knee}, indent=2)
        texts = {f"{stem}.sweep.html": swept.html, f"{stem}.sweep.json": f"{facts}\n"}
        return _write_texts(arguments.output, texts)
    try:
        planned = plan(arguments.model, budget=arguments.budget, **options)
    except DoesNotFit as refusal:
        # Under a name of its own, so that it is not taken for an older object's page.
        texts = {f"{stem}.refused.html": refusal.plan.html}
        [page] = _write_texts(arguments.output, texts)
        raise Error(f"{refusal}\n{page} draws the smallest plan") from None
    print(planned.summary, end="", flush=True)
    return planned.save(arguments.output, mlir=arguments.mlir)


def main() -> int:
    arguments = _create_parser().parse_args()
    try:
        print("wrote", ", ".join(map(str, _run(arguments))))
    except (Error, OSError) as error:
        text = str(error)
        is_labelled = "error: " in text.partition("\n")[0]
        print(text if is_labelled else f"error: {text}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
