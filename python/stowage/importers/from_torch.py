"""PyTorch modules and exported programs, through torch-mlir."""

import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import ml_dtypes
import torch
from torch.export import Dim, ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, TensorArgument
from torch.utils import _pytree as pytree
from torch_mlir import ir
from torch_mlir.extras import fx_importer
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from ..errors import Error
from . import torch_dialect
from .model import Convention, Model, Request, matching_nests

TO_BACKEND = (
    "func.func(torch-match-quantized-custom-ops),"
    "torchdynamo-export-to-torch-backend-pipeline"
)


class _Weights(fx_importer.FxImporterHooks):  # type: ignore[misc]
    """Hands weights over as they lie; torch-mlir would make a list of each."""

    def __init__(self) -> None:
        self.known: dict[object, ir.Attribute] = {}

    def resolve_literal(self, importer: Any, literal: Any, info: Any) -> Any:
        if not isinstance(literal, torch.Tensor) or literal.numel() <= 1:
            return None
        # Tied weights are stored once.
        key = (literal.data_ptr(), literal.shape, literal.stride(), literal.dtype)
        if key not in self.known:
            self.known[key] = ir.DenseResourceElementsAttr.get_from_buffer(
                literal.detach().cpu().contiguous().view(torch.uint8).numpy(),
                f"weight{len(self.known)}",
                fx_importer.create_mlir_tensor_type(literal),
                alignment=literal.element_size(),
            )
        return ir.Operation.create(
            "torch.vtensor.literal",
            results=[importer._cc.tensor_to_vtensor_type(literal)],
            attributes={"value": self.known[key]},
        ).result


class _Locator(fx_importer.ContextCache):  # type: ignore[misc]
    __slots__ = ()

    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        """The node's layer, at the innermost line that is not PyTorch's own."""
        frames = re.findall(r'File "(.+)", line (\d+)', node.stack_trace or "")
        own = [f for f in frames if not Path(f[0]).is_relative_to(torch.__path__[0])]
        file, line = own[-1] if own else (node.meta.get("stowage.model", "model"), 0)
        place = ir.Location.file(file, int(line), 1 if own else 0)
        layers = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        # The root has no name, and export makes up one for its own nodes.
        layers = [path for path in layers if path and not path.startswith("_empty_")]
        return ir.Location.name(layers[-1] if layers else node.name, place)


@contextmanager
def _naming_failure(step: str) -> Iterator[None]:
    """These steps raise exceptions of any kind for a graph that they do not take."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:400]
        raise Error(f"{step}: {cause}") from error


def _load(path: Path) -> ExportedProgram:
    if not zipfile.is_zipfile(path):
        raise Error(f"{path}: the file is cut short or damaged")
    # PyTorch logs a traceback before it raises.
    logging.disable(logging.WARNING)
    try:
        with path.open("rb") as file:
            return torch.export.load(file)
    except Exception:
        raise Error(f"{path}: this is not what torch.export.save writes") from None
    finally:
        logging.disable(logging.NOTSET)


def _is_array(leaf: object) -> bool:
    return hasattr(leaf, "shape")


def _export(module: torch.nn.Module, request: Request) -> ExportedProgram:
    examples = pytree.tree_map_only(_is_array, torch.as_tensor, request.examples)
    # PyTorch would take one tensor that is passed twice for one input.
    examples = pytree.tree_map_only(torch.Tensor, torch.clone, examples)
    tensors = list(filter(_is_array, pytree.tree_leaves(examples)))
    dynamic = torch.export.ShapesCollection()
    for number, bound in request.start("the module", examples=tensors).bounds.items():
        if number not in range(len(tensors)):
            raise Error(f"a bound names input {number}, but there are {len(tensors)}")
        dynamic[tensors[number]] = {
            axis: Dim.DYNAMIC(max=most)
            for axis, most in enumerate(bound)
            if most not in (None, 1)
        }
    return torch.export.export(module, examples, dynamic_shapes=dynamic or None)


def _take_inputs(program: ExportedProgram) -> list[torch.fx.Node]:
    """The inputs that are tensors. Export has built the others into the graph."""
    nodes = {node.name: node for node in program.graph.find_nodes(op="placeholder")}
    inputs = []
    for spec in program.graph_signature.input_specs:
        if spec.kind == InputKind.USER_INPUT and isinstance(spec.arg, TensorArgument):
            inputs.append(nodes[spec.arg.name])
        elif spec.kind == InputKind.USER_INPUT:
            program.graph.erase_node(nodes[spec.arg.name])
    return inputs


def _share(leaf: Any) -> Any:
    """NumPy takes neither a tensor that has a gradient nor one of bfloat16."""
    if not isinstance(leaf, torch.Tensor):
        return leaf
    if leaf.dtype == torch.bfloat16:
        return leaf.detach().view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return leaf.detach()


def _get_flatten(program: ExportedProgram) -> Callable[[tuple[Any, ...]], list[Any]]:
    """Picks a call's tensors by their places, and a dictionary's by their keys."""
    nest = program.call_spec.in_spec
    is_tensor = [
        isinstance(spec.arg, TensorArgument)
        for spec in program.graph_signature.input_specs
        if spec.kind == InputKind.USER_INPUT
    ]
    positional, named = nest.unflatten(is_tensor)
    count, keywords = len(positional), list(named)

    def flatten(given: tuple[Any, ...]) -> list[Any]:
        if len(given) != (wanted := count + len(keywords)):
            raise TypeError(f"the model takes {wanted} inputs, not {len(given)}")
        call = given[:count], dict(zip(keywords, given[count:], strict=True))
        with matching_nests():
            return list(map(_share, compress(nest.flatten_up_to(call), is_tensor)))

    return flatten


def _find_unsigned(nodes: list[torch.fx.Node]) -> frozenset[int]:
    return frozenset(
        number
        for number, node in enumerate(nodes)
        if getattr(node.meta["val"], "dtype", None) == torch.uint8
    )


def _take_outputs(program: ExportedProgram, inputs: list[str], model: Model) -> None:
    """Returns the tensors, and after them the new value of each changed input."""
    output = program.graph.output_node()
    returned, changed = [], {}
    specs = program.graph_signature.output_specs
    for spec, value in zip(specs, output.args[0], strict=True):
        if spec.kind == OutputKind.USER_OUTPUT:
            returned.append(value)
        elif spec.kind == OutputKind.USER_INPUT_MUTATION:
            changed[inputs.index(spec.target)] = value
        else:
            raise Error(
                f"{model.name} changes its own {spec.target}; call eval() on it, or"
                " pass that state as an input"
            )
    results = [value for value in returned if isinstance(value, torch.fx.Node)]
    for number, value in changed.items():
        if value not in results:
            results.append(value)
        model.aliases[number] = results.index(value)
    output.args = (tuple(results),)

    # The plan outlives the graph, and must not keep its weights alive.
    constants = [... if isinstance(v, torch.fx.Node) else v for v in returned]
    tree = program.call_spec.out_spec

    def unflatten(arrays: list[Any]) -> Any:
        rest = iter(arrays)
        return tree.unflatten([next(rest) if c is ... else c for c in constants])

    model.convention = Convention(
        _get_flatten(program), unflatten, _find_unsigned(results)
    )


def _get_largest(extent: int | torch.SymInt) -> int | None:
    if isinstance(extent, int):
        return extent
    most = extent.node.shape_env.bound_sympy(extent.node.expr).upper
    return int(most) if most.is_Integer and most < 2**31 else None


def _note_dimensions(inputs: list[torch.fx.Node], convention: Convention) -> None:
    for number, node in enumerate(inputs):
        for axis, extent in enumerate(node.meta["val"].shape):
            if isinstance(extent, torch.SymInt):
                convention.dimensions[number, axis] = str(extent.node.expr)
                least = extent.node.shape_env.bound_sympy(extent.node.expr).lower
                # Export gives every dimension a least extent of 2, and enforces none.
                if least.is_Integer and least > 2:
                    convention.least[number, axis] = int(least)


def _get_guards(program: ExportedProgram) -> list[Any]:
    """What export assumed of extents, as at an `if`, in SymPy's terms."""
    for node in program.graph.find_nodes(op="placeholder"):
        for extent in getattr(node.meta.get("val"), "shape", ()):
            if isinstance(extent, torch.SymInt):
                return [guard.expr for guard in extent.node.shape_env.guards]
    return []


def _find_broken(guards: list[Any], extents: dict[str, int]) -> list[str]:
    # Export takes 0 and 1 for any other extent, so its guards do not speak of them.
    known = {name: extent for name, extent in extents.items() if extent > 1}
    return [
        str(guard)
        for guard in guards
        if all(symbol.name in known for symbol in guard.free_symbols)
        and not guard.subs(
            {symbol: known[symbol.name] for symbol in guard.free_symbols}
        )
    ]


def _check_largest(inputs: list[torch.fx.Node], model: Model) -> None:
    for number, asked in [*model.shapes.items(), *model.bounds.items()]:
        shape = inputs[number].meta["val"].shape if number < len(inputs) else ()
        for axis, (extent, size) in enumerate(zip(shape, asked, strict=False)):
            most = _get_largest(extent) if isinstance(extent, torch.SymInt) else None
            if most and size and size > most:
                raise Error(
                    f"{model.name} was traced for at most {most} in dimension {axis} of"
                    f" input {number}, not {size}"
                )


def read(source: Path | torch.nn.Module | ExportedProgram, request: Request) -> Model:
    with warnings.catch_warnings():
        # PyTorch says these of its own recurrent layers, and of its own trees.
        warnings.filterwarnings("ignore", "The tensor attributes .*_flat_weights")
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        if isinstance(source, Path):
            name, program = source.stem, _load(source)
        elif isinstance(source, ExportedProgram):
            name, program = "model", source
        else:
            name, program = type(source).__name__, _export(source, request)
        guards = _get_guards(program)
        with _naming_failure(f"PyTorch cannot decompose {name}"):
            program = program.run_decompositions(get_decomposition_table())

    inputs = _take_inputs(program)
    names = [node.name for node in inputs]
    examples = _get_flatten(program)(request.examples) if request.examples else []
    model = request.start(name, names, examples)
    _take_outputs(program, names, model)
    model.convention.unsigned_inputs = _find_unsigned(inputs)
    _note_dimensions(inputs, model.convention)
    _check_largest(inputs, model)
    model.convention.find_broken = partial(_find_broken, guards)
    for number, node in enumerate(inputs):
        shape = node.meta["val"].shape
        if all(isinstance(extent, int) for extent in shape):
            # Nothing is left to pin.
            if list(model.shapes.get(number, ())) == list(shape):
                model.shapes.pop(number, None)
        elif number not in model.shapes and None not in map(_get_largest, shape):
            model.bounds[number] = list(map(_get_largest, shape))

    for node in program.graph.nodes:
        node.meta["stowage.model"] = name
    # torch-mlir looks for buffers that are not persistent in the wrong place.
    program.state_dict.update(program.constants)
    with torch_dialect.create_context() as context:
        importer = fx_importer.FxImporter(context=context, hooks=_Weights())
        importer._cc.__class__ = _Locator
        with _naming_failure(f"torch-mlir cannot import {name}"):
            importer.import_frozen_program(program)
        torch_dialect.lower(importer.module.operation, TO_BACKEND, model)
    return model
