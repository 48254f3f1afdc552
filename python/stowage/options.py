"""The keyword arguments of `plan` and `sweep`, and how stow-compile spells them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict, cast

from .importers.model import Extents, Model


class Options(TypedDict, total=False):
    """docs/python.md describes each."""

    host: Sequence[str]
    host_budget: int | str
    count: Sequence[str]
    shape: Mapping[int | str, Sequence[int | None]]
    bound: Mapping[int | str, Sequence[int | None]]
    alias: Mapping[int | str, int]
    arena: Literal["alloc", "argument", "global"]
    machine: str
    target: str
    cpu: str
    features: str
    name: str
    options: str


def take_given(options: Options) -> Options:
    """An option of None is one that was left out."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"there is no option {unknown[0]!r}")
    return cast(Options, {k: v for k, v in options.items() if v is not None})


def get_name(model: Model, options: Options) -> str:
    """The entry point's name in C."""
    return options.get("name") or re.sub(r"\W", "_", model.name, flags=re.ASCII)


def get_target_flags(options: Options) -> list[str]:
    names = ("target", "cpu", "features")
    return [f"--{name}={options.get(name)}" for name in names if name in options]


def _spell_shapes(shapes: Mapping[int, Extents]) -> Iterable[str]:
    for argument, extents in shapes.items():
        if any(extent is not None for extent in extents):
            words = ("?" if extent is None else str(extent) for extent in extents)
            yield f"{argument}:{'x'.join(words)}"


def _spell_list(items: Iterable[str]) -> str:
    return items if isinstance(items, str) else ",".join(items)


def get_plan_flags(
    model: Model, budget: int | str | None, options: Options
) -> list[str]:
    sizes = {"budget": budget, "host-budget": options.get("host_budget")}
    lists = {
        "host": _spell_list(options.get("host", [])),
        "count": _spell_list(options.get("count", [])),
        "shape": _spell_list(_spell_shapes(model.shapes)),
        "bound": _spell_list(_spell_shapes(model.bounds)),
        "alias": _spell_list(f"{a}:{result}" for a, result in model.aliases.items()),
        "arena": options.get("arena", ""),
    }
    pipeline = [f'{key}="{size}"' for key, size in sizes.items() if size is not None]
    pipeline += [f"{key}={text}" for key, text in lists.items() if text]
    return [
        f"--options={' '.join([*pipeline, options.get('options', '')]).strip()}",
        f"--weights={model.weights or ''}",
        f"--machine={options.get('machine', '')}",
        f"--name={get_name(model, options)}",
        *(f"--quantized={text}" for text in model.quantized),
        *get_target_flags(options),
    ]
