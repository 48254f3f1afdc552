"""JAX functions, through StableHLO's lowering to linalg."""

from collections.abc import Callable
from typing import Any

import jax
from jax._src import config
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo
from jaxlib.mlir.passmanager import PassManager

from ..errors import Error
from .handover import describe_failure, describe_place, find_ops
from .model import Convention, Model, Request, matching_nests

TO_LINALG = (
    "builtin.module(inline,symbol-dce,func.func(chlo-legalize-to-stablehlo),"
    "stablehlo-legalize-to-linalg)"
)
stablehlo.register_stablehlo_passes()


def _spell_out_defaults(convolution: ir.Operation) -> None:
    """The lowering builds an invalid op if these attributes are absent."""
    ones = ir.DenseI64ArrayAttr.get([1] * (convolution.operands[0].type.rank - 2))
    for name in ("window_strides", "rhs_dilation"):
        if name not in convolution.attributes:
            convolution.attributes[name] = ones


def _extract(tensor: ir.Value) -> ir.Value:
    element = tensor.type.element_type
    return ir.Operation.create("tensor.extract", [element], [tensor]).result


def _move_body(source: ir.Region, target: ir.Region, is_test: bool = False) -> None:
    source.blocks[0].append_to(target)
    block = target.blocks[0]
    end = block.operations[len(block.operations) - 1]
    with ir.InsertionPoint(end):
        if is_test:
            operands = [_extract(end.operands[0]), *block.arguments]
            ir.Operation.create("scf.condition", [], operands)
        else:
            ir.Operation.create("scf.yield", [], list(end.operands))
    end.erase()


def _lower_control_flow(op: ir.Operation) -> None:
    """StableHLO's lowering leaves loops and branches as they are."""
    types, regions = [result.type for result in op.results], list(op.regions)
    with ir.InsertionPoint(op), op.location:
        if op.name == "stablehlo.while":
            new = ir.Operation.create("scf.while", types, list(op.operands), regions=2)
            _move_body(regions[0], new.regions[0], is_test=True)
            _move_body(regions[1], new.regions[1])
        else:
            choice = [_extract(op.operands[0])]
            index = ir.Operation.create(
                "arith.index_cast", [ir.IndexType.get()], choice
            )
            cases = {"cases": ir.DenseI64ArrayAttr.get(list(range(len(regions) - 1)))}
            new = ir.Operation.create(
                "scf.index_switch", types, [index.result], cases, regions=len(regions)
            )
            # The default is the last region of a case, and the first of a switch.
            for source, target in zip(
                [regions[-1], *regions[:-1]], new.regions, strict=True
            ):
                _move_body(source, target)
    for old, result in zip(op.results, new.results, strict=True):
        old.replace_all_uses_with(result)
    op.erase()


def _get_signless(kind: ir.Type) -> ir.Type:
    element = getattr(kind, "element_type", None)
    if not isinstance(element, ir.IntegerType) or element.is_signless:
        return kind
    return ir.RankedTensorType.get(
        kind.shape, ir.IntegerType.get_signless(element.width)
    )


def _drop_signs(module: ir.Operation) -> None:
    """The lowering leaves unsigned types, with casts, round all that it does not take."""
    for op in find_ops(module):
        arguments = [a for region in op.regions for b in region for a in b.arguments]
        for value in [*op.results, *arguments]:
            value.set_type(_get_signless(value.type))
        if op.name == "func.func":
            old = op.attributes["function_type"].value
            sides = [
                list(map(_get_signless, side)) for side in (old.inputs, old.results)
            ]
            op.attributes["function_type"] = ir.TypeAttr.get(
                ir.FunctionType.get(*sides)
            )
    for cast in find_ops(module, "builtin.unrealized_conversion_cast"):
        cast.result.replace_all_uses_with(cast.operands[0])
        cast.erase()


def _take_donations(main: ir.Operation) -> dict[int, int]:
    """Also drops JAX's other marks, whose dialects Stowage lacks."""
    aliases = {}
    if "arg_attrs" in main.attributes:
        for number, marks in enumerate(main.attributes["arg_attrs"]):
            if "tf.aliasing_output" in marks:
                aliases[number] = marks["tf.aliasing_output"].value
    for name in ("arg_attrs", "res_attrs"):
        if name in main.attributes:
            del main.attributes[name]
    return aliases


def _lower(function: Callable[..., Any], examples: tuple[Any, ...]) -> Any:
    # A second `jit` keeps the inputs that are not used, and must repeat the donations.
    donated = []
    if isinstance(function, jax.stages.Wrapped):
        inputs, _ = function.trace(*examples).args_info
        donated = [
            number
            for number, tree in enumerate(inputs)
            if any(leaf.donated for leaf in jax.tree.leaves(tree))
        ]
    jitted = jax.jit(function, donate_argnums=donated, keep_unused=True)
    return jitted.lower(*examples)


def _find_unsigned(tree: Any) -> frozenset[int]:
    return frozenset(
        number
        for number, leaf in enumerate(jax.tree.leaves(tree))
        if jax.dtypes.issubdtype(leaf.dtype, jax.numpy.unsignedinteger)
    )


def read(function: Callable[..., Any], request: Request) -> Model:
    if request.shapes or request.bounds:
        raise Error("a JAX function takes its shapes from its example inputs alone")
    model = request.start(getattr(function, "__name__", "model"), examples=())
    # Otherwise each location lists every Python frame, down to this one.
    with config.include_full_tracebacks_in_locations(False):
        lowered = _lower(function, request.examples)
    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(lowered.as_text(debug_info=True)).operation
        for convolution in find_ops(module, "stablehlo.convolution"):
            _spell_out_defaults(convolution)
        try:
            PassManager.parse(TO_LINALG).run(module)
        except ir.MLIRError as error:
            raise describe_failure("StableHLO", error) from None
        for name in ("stablehlo.while", "stablehlo.case"):
            for op in find_ops(module, name):
                _lower_control_flow(op)
        for op in find_ops(module, ("stablehlo.", "chlo.", "mhlo.", "sdy.")):
            if op.name != "stablehlo.return":
                place = describe_place(op.location)
                raise Error(f"{place}StableHLO cannot lower {op.name}")
        model.aliases |= _take_donations(ir.SymbolTable(module)["main"])
        _drop_signs(module)
        with model.path.open("wb") as file:
            # Later versions store properties in a way that changes between releases.
            module.write_bytecode(file, desired_version=4)

    nest = jax.tree.structure(request.examples)

    def flatten(given: tuple[Any, ...]) -> list[Any]:
        with matching_nests():
            return list(nest.flatten_up_to(given))

    model.convention = Convention(
        flatten,
        jax.tree.structure(lowered.out_info).unflatten,
        _find_unsigned(lowered.out_info),
        _find_unsigned(lowered.args_info),
    )
    return model
